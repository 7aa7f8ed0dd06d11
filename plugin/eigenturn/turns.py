"""Value types: turns, speaker counts, and the clock that converts frames to seconds."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Integral
from typing import Self, TypeAlias

import numpy as np

from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Bools, Floats, Ints, runs

Seconds: TypeAlias = float
Region: TypeAlias = tuple[Seconds, Seconds]

MAX_SPEAKERS = 200
NOBODY = -1
"""The label of a frame without speech."""


@dataclass(frozen=True, order=True)
class Turn:
    """A stretch of one person's speech. `confidence` is the chance that the speaker is the right one."""

    start: Seconds
    end: Seconds
    speaker: str
    confidence: float | None = field(default=None, compare=False)

    @property
    def duration(self) -> Seconds:
        return self.end - self.start


def exclusive(turns: Iterable[Turn]) -> list[Turn]:
    """One speaker at a time: whoever has the floor keeps it until their turn ends."""
    kept: list[Turn] = []
    for turn in sorted(turns):
        start = max(turn.start, kept[-1].end) if kept else turn.start
        if start < turn.end:
            kept.append(replace(turn, start=start))
    return kept


def speaker_name(number: int) -> str:
    return f"SPEAKER_{number:02d}"


def speaker_names(labels: Ints) -> dict[int, str]:
    """For frame labels as (n_channels, n_frames), numbered in the order in which they first speak."""
    firsts = sorted((start, row[start]) for row in labels for start in runs(row)[0] if row[start] != NOBODY)
    return {label: speaker_name(number) for number, label in enumerate(dict.fromkeys(x for _, x in firsts))}


@dataclass(frozen=True)
class SpeakerCount:
    """The range in which the number of speakers lies. `most` is None where there is no limit."""

    least: int = 1
    most: int | None = None

    @classmethod
    def from_options(
        cls, num_speakers: int | None, min_speakers: int | None, max_speakers: int | None
    ) -> Self:
        given = {"minimum ": min_speakers, "": num_speakers, "maximum ": max_speakers}
        bounds = [(f"the {kind}number of speakers", n) for kind, n in given.items() if n is not None]
        for name, value in bounds:
            if not isinstance(value, Integral) or value < 1:
                raise EigenturnError(f"{name} is {value!r}; it must be a whole number, 1 or more")
            if value > MAX_SPEAKERS and "maximum" not in name:
                raise EigenturnError(f"{name} is {value}; the limit is {MAX_SPEAKERS}")
        for (name, value), (next_name, next_value) in pairwise(bounds):
            if value > next_value:
                raise EigenturnError(f"{name} ({value}) is above {next_name} ({next_value})")
        return cls(num_speakers or min_speakers or 1, num_speakers or max_speakers)

    def clamp(self, count: int) -> int:
        return max(self.least, min(count, self.most or count))


@dataclass(frozen=True)
class FrameClock:
    """Frame i stands for the time from i * hop to (i + 1) * hop."""

    hop: Seconds

    def frames(self, seconds: Seconds) -> int:
        return round(seconds / self.hop)

    def seconds(self, frames: int) -> Seconds:
        return round(float(frames * self.hop), 3)

    def mask(self, regions: Iterable[Region], n_frames: int) -> Bools:
        inside = np.zeros(n_frames, dtype=bool)
        for start, end in regions:
            if not 0 <= start <= end < math.inf:
                raise EigenturnError(f"speech region ({start}, {end}) needs 0 <= start <= end")
            inside[self.frames(start) : self.frames(end)] = True
        return inside

    def labels(self, turns: Iterable[Turn], n_frames: int) -> Ints:
        """A speaker's number for each frame, or NOBODY where nobody speaks, or several people do."""
        regions: dict[str, list[Region]] = {}
        for turn in turns:
            regions.setdefault(turn.speaker, []).append((turn.start, turn.end))
        labels, voices = np.zeros(n_frames, int), np.zeros(n_frames, int)
        for label, own in enumerate(regions.values()):
            speaks = self.mask(own, n_frames)
            labels[speaks] = label
            voices += speaks
        return np.where(voices == 1, labels, NOBODY)

    def turns(
        self,
        labels: Ints,
        duration: Seconds,
        doubts: Floats | None = None,
        first_frame: int = 0,
        names: dict[int, str] | None = None,
    ) -> tuple[Turn, ...]:
        """The turns of frame labels. Speakers are numbered as they first speak, and added to `names`."""
        names = {} if names is None else names
        turns = []
        for first, stop in zip(*runs(labels), strict=True):
            start = self.seconds(first_frame + first)
            end = min(self.seconds(first_frame + stop), round(duration, 3))
            if labels[first] != NOBODY and start < end:
                speaker = names.setdefault(labels[first], speaker_name(len(names)))
                confidence = None if doubts is None else round(1 - float(doubts[first:stop].mean()), 3)
                turns.append(Turn(start, end, speaker, confidence))
        return tuple(turns)
