from dataclasses import replace

import pytest

from eigenturn import Confidence, Diarization, EigenturnError, Turn
from eigenturn.exporting.selection import Selection


def selected(turns, pauses=(), **limits):
    def quietest(speaker, start, end):
        return next((pause for pause in pauses if start <= pause <= end), round((start + end) / 2, 3))

    result = Diarization("talk", 100, tuple(Turn(*turn) for turn in turns), Confidence())
    return Selection(**{"min_purity": 0.8, "min_confidence": 0.9} | limits)(result, quietest)


def spans(segments):
    return [(segment.start, segment.end, segment.speaker) for segment in segments]


def test_only_what_is_pure_sure_and_long_enough_is_kept():
    turns = [(0, 3, "a", 0.95, 0.9), (5, 8, "a", 0.95, 0.5), (10, 13, "b", 0.5, 0.9), (15, 15.5, "b", 1, 1)]
    assert spans(selected([*turns, (20, 23, "b"), (98, 120, "a")], min_duration=1)) == [
        (0, 3, "a"),
        (20, 23, "b"),
        (98, 100, "a"),
    ]


def test_other_speakers_are_cut_out_at_the_nearest_pause():
    turns = [(0, 10, "a"), (4, 4.5, "b"), (9, 15, "b")]
    assert spans(selected(turns, pauses=[3.8, 4.7, 8.6, 10.3])) == [
        (0, 3.8, "a"),
        (4.7, 8.6, "a"),
        (10.3, 15, "b"),
    ]


def test_short_pauses_are_bridged_while_the_whole_stays_pure():
    turns = [(0, 2, "a", 0.99, 0.9), (2.4, 4, "a", 0.95, 0.9), (4.4, 6, "a", 1, 0.9), (8, 10, "a", 1, 1)]
    segments = selected(turns)
    assert spans(segments) == [(0, 4, "a"), (4.4, 6, "a"), (8, 10, "a")]
    assert (segments[0].confidence, segments[0].purity) == (0.95, 0.81)


def test_a_monologue_is_split_at_its_pauses_and_loses_nothing():
    segments = selected([(0, 45, "a")], pauses=[17, 33, 44.5], max_duration=20)
    assert spans(segments) == [(0, 17, "a"), (17, 33, "a"), (33, 45, "a")]


@pytest.mark.parametrize(
    "limits",
    [{"min_purity": 80}, {"min_confidence": float("nan")}, {"min_duration": 30}, {"max_duration": 0}],
)
def test_impossible_limits_are_refused(limits):
    with pytest.raises(EigenturnError, match=next(iter(limits)).replace("_", "-")):
        Selection(**limits)


def test_a_doubtful_moment_costs_only_its_part_of_a_long_turn():
    def with_purities(turns):
        return tuple(replace(turn, purity=0.1 if turn.start < 9 < turn.end else 1) for turn in turns)

    result = Diarization("talk", 16, (Turn(0, 16, "a"),), Confidence(), with_purities=with_purities)
    segments = Selection()(result, lambda speaker, start, end: (start + end) / 2)
    assert spans(segments) == [(0, 8, "a"), (10, 16, "a")]
