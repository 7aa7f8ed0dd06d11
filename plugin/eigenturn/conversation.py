"""Figures about a conversation: who talks how much, who holds the floor, and who cuts in."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

from eigenturn.turns import Seconds, Turn

BREATH = 0.3  # seconds; a pause up to this long does not end an utterance
LONGEST_BACKCHANNEL = 1.0  # seconds
RESUMPTION = 1.0  # seconds after a backchannel within which the other goes on
LAPSE = 3.0  # seconds of silence that end a turn
HANDOVER = 0.5  # seconds; people overlap by less than this in an ordinary change of speaker


@dataclass(frozen=True)
class SpeakerFigures:
    """`turns` counts the times that they took the floor, so pauses and backchannels add none."""

    talk_time: Seconds
    turns: int
    longest_monologue: Seconds
    interruptions: int  # that they made
    interrupted: int
    backchannels: int


@dataclass(frozen=True)
class Conversation:
    """`silence` is the time in which nobody speaks, and `overlap` that in which several people do."""

    silence: Seconds
    overlap: Seconds
    speakers: dict[str, SpeakerFigures]

    @classmethod
    def of(cls, turns: Sequence[Turn], duration: Seconds) -> Self:
        within = [Turn(t.start, min(t.end, duration), t.speaker) for t in turns if t.start < duration]
        speech = joined(within, 0)
        floor = _Floor(joined(within, BREATH))
        talk = dict.fromkeys((turn.speaker for turn in turns), 0.0)
        for turn in speech:
            talk[turn.speaker] += turn.duration
        speakers = {
            name: SpeakerFigures(
                round(seconds, 3),
                floor.turns[name],
                round(floor.longest.get(name, 0.0), 3),
                floor.interruptions[name],
                floor.interrupted[name],
                floor.backchannels[name],
            )
            for name, seconds in talk.items()
        }
        spans = list(_speaker_counts(speech))
        spoken = math.fsum(seconds for seconds, count in spans if count > 0)
        overlap = math.fsum(seconds for seconds, count in spans if count > 1)
        return cls(round(max(duration - spoken, 0.0), 3), round(overlap, 3), speakers)

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> Self:
        speakers = {name: SpeakerFigures(**figures) for name, figures in entry["speakers"].items()}
        return cls(entry["silence"], entry["overlap"], speakers)


def joined(turns: Iterable[Turn], pause: Seconds) -> list[Turn]:
    """Each speaker's turns, joined across their own pauses of up to this length. In order."""
    kept = []
    by_speaker = sorted(turns, key=lambda turn: (turn.speaker, turn.start))
    for speaker, own in groupby(by_speaker, lambda turn: turn.speaker):
        spans: list[list[Seconds]] = []
        for turn in own:
            if spans and round(turn.start - spans[-1][1], 3) <= pause:
                spans[-1][1] = max(spans[-1][1], turn.end)
            else:
                spans.append([turn.start, turn.end])
        kept += [Turn(start, end, speaker) for start, end in spans if start < end]
    return sorted(kept)


class _Floor:
    """Follows the floor from one speaker to the next, through their utterances in order."""

    def __init__(self, utterances: Sequence[Turn]) -> None:
        self.turns = Counter[str]()
        self.interruptions = Counter[str]()
        self.interrupted = Counter[str]()
        self.backchannels = Counter[str]()
        self.longest: dict[str, Seconds] = {}
        held = Turn(0, -math.inf, "")  # the turn so far of whoever has the floor
        for index, utterance in enumerate(utterances):
            speaker = utterance.speaker
            if speaker == held.speaker and utterance.start - held.end <= LAPSE:
                held = Turn(held.start, utterance.end, speaker)
                self._note_length(held)
            elif _is_backchannel(utterances, index, held):
                self.backchannels[speaker] += 1
            else:
                self.turns[speaker] += 1
                self._note_length(utterance)
                if held.start < utterance.start and round(held.end - utterance.start, 3) >= HANDOVER:
                    self.interruptions[speaker] += 1
                    self.interrupted[held.speaker] += 1
                if utterance.end > held.end:
                    held = utterance

    def _note_length(self, turn: Turn) -> None:
        self.longest[turn.speaker] = max(self.longest.get(turn.speaker, 0.0), turn.duration)


def _is_backchannel(utterances: Sequence[Turn], index: int, held: Turn) -> bool:
    """It is short, and begins while another has the floor, who is still speaking or soon goes on."""
    utterance = utterances[index]
    if round(utterance.duration, 3) > LONGEST_BACKCHANNEL or utterance.start - held.end > LAPSE:
        return False
    if held.end - utterance.start >= min(utterance.duration, HANDOVER):
        return True
    for later in range(index + 1, len(utterances)):
        if utterances[later].start > utterance.end + RESUMPTION:
            break
        if utterances[later].speaker == held.speaker:
            return True
    return False


def _speaker_counts(speech: Iterable[Turn]) -> Iterator[tuple[Seconds, int]]:
    """The length of each span between two edges of turns, and how many speak in it."""
    count = 0
    before = 0.0
    for time, step in sorted(edge for turn in speech for edge in ((turn.start, 1), (turn.end, -1))):
        yield time - before, count
        count += step
        before = time
