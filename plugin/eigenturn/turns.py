"""Value types: turns, speaker counts, and the clock that converts frames to seconds."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from numbers import Integral
from typing import Self, TypeAlias

import numpy as np

from eigenturn.activity import Activity
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Bools, Ints

Seconds: TypeAlias = float
Region: TypeAlias = tuple[Seconds, Seconds]

MAX_SPEAKERS = 200


@dataclass(frozen=True, order=True)
class Turn:
    """A stretch of one person's speech.

    `confidence` is the chance that the speaker is the right one, and `purity` that nobody else speaks in it.
    """

    start: Seconds
    end: Seconds
    speaker: str
    confidence: float | None = field(default=None, compare=False)
    purity: float | None = field(default=None, compare=False)

    @property
    def duration(self) -> Seconds:
        return self.end - self.start


def exclusive(turns: Iterable[Turn]) -> list[Turn]:
    """One speaker at a time: whoever has the floor keeps it until their turn ends."""
    kept: list[Turn] = []
    for turn in sorted(turns):
        start = max(turn.start, kept[-1].end) if kept else turn.start
        if start < turn.end:
            kept.append(turn if start == turn.start else replace(turn, start=start))
    return kept


def speaker_name(number: int) -> str:
    return f"SPEAKER_{number:02d}"


def is_numbered(label: str) -> bool:
    """Whether it is what diarizers and recognisers call someone whose name they do not know."""
    return re.fullmatch(r"(?:(?:speaker|spk)[ _-]?)?\d+|speaker[ _][a-z?]", label, re.IGNORECASE) is not None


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

    def from_clock(self, values: Bools, clock: "FrameClock", n_frames: int) -> Bools:
        """For each of our frames, the value of the other clock's frame that its centre lies in."""
        theirs = ((np.arange(n_frames) + 0.5) * self.hop / clock.hop).astype(int)
        return values[np.minimum(theirs, len(values) - 1)]

    def activity(self, turns: Iterable[Turn], n_frames: int) -> Activity:
        """Speakers are numbered in the order in which `turns` first names them."""
        regions: dict[str, list[Region]] = {}
        for turn in turns:
            regions.setdefault(turn.speaker, []).append((turn.start, turn.end))
        columns = [np.flatnonzero(self.mask(own, n_frames)) for own in regions.values()]
        return Activity.of_columns(n_frames, columns)

    def labels(self, turns: Iterable[Turn], n_frames: int) -> Ints:
        """A speaker's number for each frame, or NOBODY where nobody speaks, or several people do."""
        return self.activity(turns, n_frames).labels()

    def turns(
        self, activity: Activity, duration: Seconds, first_frame: int = 0, names: dict[int, str] | None = None
    ) -> tuple[Turn, ...]:
        """In order. Speakers are named as they first speak, and added to `names`."""
        names = {} if names is None else names
        turns = []
        for entries in activity.stretches():
            first, length = first_frame + activity.frames.item(entries.start), entries.stop - entries.start
            start, end = self.seconds(first), min(self.seconds(first + length), round(duration, 3))
            if start >= end:
                continue
            speaker = names.setdefault(activity.speakers.item(entries.start), speaker_name(len(names)))
            errors = activity.error_probability
            confidence = None if errors is None else round(1 - float(errors[entries].sum()) / length, 3)
            turns.append(Turn(start, end, speaker, confidence))
        return tuple(sorted(turns))
