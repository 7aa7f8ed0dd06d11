"""The user's hints at who speaks when: from turns in seconds to frames of speech."""

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Self, TypeAlias

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.formats.labels import one_line
from eigenturn.formats.rttm import LATEST
from eigenturn.numeric.arrays import Bools
from eigenturn.result import Diarization
from eigenturn.speech.energy import EnergyDetector
from eigenturn.turns import MAX_SPEAKERS, FrameClock, Seconds, SpeakerCount, Turn

Hint: TypeAlias = Turn | tuple[Seconds, Seconds, str]

POINT = 1.0  # seconds that a hint without a length stands for; points are put where a turn starts, or in it


@dataclass(frozen=True)
class Hints:
    """`turns` are in order. A frame's hint is the number of its name in `names`, or NOBODY."""

    turns: tuple[Turn, ...] = ()

    @classmethod
    def of(cls, hints: Iterable[Hint]) -> Self:
        turns = sorted(map(_checked, hints))
        starts = np.array([*(turn.start for turn in turns), math.inf])
        for index, turn in enumerate(turns):
            if not turn.duration:
                following = starts[np.searchsorted(starts, turn.start, side="right")]
                turns[index] = replace(turn, end=min(turn.start + POINT, float(following)))
        return cls(tuple(turns))

    def __bool__(self) -> bool:
        return bool(self.turns)

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(turn.speaker for turn in self.turns))

    def check(self, count: SpeakerCount, recording: str) -> None:
        most = min(count.most or MAX_SPEAKERS, MAX_SPEAKERS)
        if len(self.names) > most:
            listed = ", ".join(self.names[:5]) + (", ..." if len(self.names) > 5 else "")
            raise EigenturnError(
                f"{recording}: the hints name {len(self.names)} speakers ({listed}), "
                f"but there may be at most {most}"
            )

    def with_missed(self, spectrogram: Spectrogram, speech: Bools) -> Bools:
        """The VAD's speech and, in each hint where it found none, whatever stands out from the background."""
        spans = [_span(turn, spectrogram.clock) for turn in self.turns]
        missed = [span for span in spans if len(speech[span]) and not speech[span].any()]
        if missed:
            sound, speech = EnergyDetector()(spectrogram), speech.copy()
            for span in missed:
                speech[span] = sound[span]
        return speech

    def mark(self, channels: Sequence[Spectrogram], speech: Bools) -> Sequence[Spectrogram]:
        """The channels with their `hints`, which only their `speech`, (n_channels, n_frames), takes.

        A hint is for the channel with the most speech in it. Where two overlap there, the shorter counts.
        """
        if not self:
            return channels
        hints = np.full(speech.shape, NOBODY, np.int16)
        for turn in sorted(self.turns, key=lambda turn: -turn.duration):
            span = _span(turn, channels[0].clock)
            hints[speech[:, span].sum(1).argmax(), span] = self.names.index(turn.speaker)
        hints[~speech] = NOBODY
        return [replace(channel, hints=own) for channel, own in zip(channels, hints, strict=True)]

    def warnings(self, result: Diarization) -> list[str]:
        """Of the hints that have left no trace in the result."""
        spans = {
            name: np.reshape([(t.start, t.end) for t in result.turns if t.speaker == name], (-1, 2))
            for name in self.names
        }
        unused = [
            hint
            for hint in self.turns
            if not ((spans[hint.speaker][:, 0] < hint.end) & (spans[hint.speaker][:, 1] > hint.start)).any()
        ]
        if not unused:
            return []
        first = unused[0]
        outside = first.end <= 0 or first.start >= result.duration
        cause = "lies outside the recording" if outside else "marks no speech of its own"
        others = f"; {len(unused) - 1} more went unused too" if len(unused) > 1 else ""
        return [f"the hint for {first.speaker} at {first.start:g} s {cause}{others}"]


NO_HINTS = Hints()


def _span(turn: Turn, clock: FrameClock) -> slice:
    """At least one frame, unless it lies before the recording."""
    first = clock.frames(turn.start)
    return slice(max(first, 0), max(clock.frames(turn.end), first + 1, 0))


def _checked(hint: Hint) -> Turn:
    match (hint.start, hint.end, hint.speaker) if isinstance(hint, Turn) else hint:
        case (Real() as start, Real() as end, str(name)) if name.strip():
            if -LATEST < float(start) <= float(end) < LATEST:
                return Turn(float(start), float(end), unicodedata.normalize("NFC", one_line(name)))
    raise EigenturnError(f"a hint needs a start, an end that is no earlier, and a name; got {hint!r}")
