"""One signal from several channels, which cuts to whichever speaks, so that a method sees the whole talk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.features import Samples, Spectrogram
from eigenturn.numeric.arrays import Array, Bools, Floats, Ints, spread
from eigenturn.speech.bleed import nearest_party
from eigenturn.speech.channels import Signal
from eigenturn.turns import FrameClock, Seconds

OVERLAP_SHIFT = 4.0  # seconds for which a channel has the first call on overlapped frames


@dataclass(frozen=True)
class Edit:
    """`own` is each channel's own speech, (n_channels, n_frames), and `shown` the part in the edit."""

    spectrogram: Spectrogram
    own: Bools
    shown: Bools

    @classmethod
    def of(cls, signals: Sequence[Signal], own: Bools) -> Self:
        first = signals[0].spectrogram
        frames = np.arange(own.shape[1])
        favoured = frames // first.clock.frames(OVERLAP_SHIFT) % len(own)
        source = np.where(own[favoured, frames], favoured, nearest_party(own))
        hints = np.full(len(frames), NOBODY)
        for index, signal in enumerate(signals):
            if signal.spectrogram.hints is not None:
                hinted = signal.spectrogram.hints != NOBODY
                source[hinted], hints[hinted] = index, signal.spectrogram.hints[hinted]
        taken = source == np.arange(len(own))[:, None]
        power = np.empty_like(first.power)
        for signal, where in zip(signals, taken, strict=True):
            np.divide(signal.spectrogram.power, np.float32(signal.level), out=power, where=where[:, None])
        spools = [spool for signal in signals for spool in signal.spectrogram.samples]
        samples = (_EditedSamples(spools, source, first.clock),) if spools else ()
        # The frame after a cut is left out, so that no segment spans one. None spans a hint's edge anyway.
        uncut = (np.diff(source, prepend=source[0]) == 0) | (hints != NOBODY)
        edited = replace(first, power=power, samples=samples, hints=None if first.hints is None else hints)
        return cls(edited, own, own & taken & uncut)

    @cached_property
    def speech(self) -> Bools:
        return np.asarray(self.shown.any(0))

    @cached_property
    def channels(self) -> Ints:
        """For each of its speech frames, the row of `own` that it came from."""
        return self.shown.argmax(0)[self.speech]

    def gather(self, values: Sequence[Array]) -> Array:
        """From values for each channel's own speech frames to those for the edit's."""
        everywhere = [spread(part, speech, 0) for part, speech in zip(values, self.own, strict=True)]
        return np.select(list(self.shown), everywhere)[self.speech]

    def scatter_to(self, channel: int, values: Array, elsewhere: float) -> Array:
        """From values for the edit's speech frames to those for one channel's own."""
        return spread(values[self.channels == channel], self.shown[channel], elsewhere)[self.own[channel]]


@dataclass(frozen=True)
class _EditedSamples:
    channels: Sequence[Samples]
    source: Ints
    clock: FrameClock

    def read(self, start: Seconds, end: Seconds, rate: int) -> Floats:
        return self.channels[self.source[self.clock.frames((start + end) / 2)]].read(start, end, rate)
