from dataclasses import astuple

import pytest

from eigenturn import Turn
from eigenturn.conversation import Conversation, SpeakerFigures


def figures(spans, duration=60):
    return Conversation.of(sorted(Turn(start, end, name) for name, start, end in spans), duration)


def test_a_call_counted_by_hand():
    call = figures(
        [
            ("agent", 1, 6),
            ("caller", 3, 3.5),  # mm-hm
            ("agent", 7, 12),  # after a pause, the same turn
            ("caller", 11, 20),  # cuts in
            ("agent", 19.8, 23),  # an ordinary handover
            ("agent", 40, 42),  # back from a hold
        ],
        duration=45,
    )
    assert (call.silence, call.overlap) == (22, 1.7)
    assert call.speakers == {
        "agent": SpeakerFigures(15.2, 3, 11, interruptions=0, interrupted=1, backchannels=0),
        "caller": SpeakerFigures(9.5, 1, 9, interruptions=1, interrupted=0, backchannels=1),
    }


@pytest.mark.parametrize(
    ("reply", "turns", "interruptions", "monologue"),
    [
        ((4, 4.8), 0, 0, 20),  # over the other's speech
        ((10.2, 10.8), 0, 0, 20),  # in their pause
        ((9.4, 10.3), 0, 0, 20),  # as they pause
        ((4, 7), 1, 1, 20),  # cuts in, but does not get the floor
        ((8, 11), 1, 1, 10),
        ((9.8, 11), 1, 0, 10),
        ((20.5, 21), 1, 0, 20),  # a short answer
        ((0, 2), 1, 0, 20),  # both begin at once
    ],
)
def test_what_a_second_voice_counts_as(reply, turns, interruptions, monologue):
    speakers = figures([("a", 0, 10), ("a", 11, 20), ("b", *reply)]).speakers
    assert (speakers["b"].turns, speakers["b"].interruptions) == (turns, interruptions)
    assert speakers["a"].longest_monologue == monologue


def test_time_counts_once_and_only_within_the_recording():
    talk = figures([("a", 0, 6), ("a", 4, 8), ("b", 5, 7), ("c", 5, 99), ("d", 20, 30)], duration=10)
    assert (talk.silence, talk.overlap) == (0, 3)
    assert {name: own.talk_time for name, own in talk.speakers.items()} == {"a": 8, "b": 2, "c": 5, "d": 0}


def test_silence():
    assert astuple(figures([])) == (60, 0, {})
