"""Detecting where several people speak at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.special import expit

from eigenturn.activity import NOBODY
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import (
    Array,
    Bools,
    Floats,
    namespace,
    relu,
    repeat_edges,
    runs,
    slices,
    spread,
    with_margin,
)
from eigenturn.numeric.convolution import Convolution
from eigenturn.numeric.dense import Dense
from eigenturn.speech.smoothing import Smoothing
from eigenturn.turns import FrameClock

STEP = 4  # frames for each output of the network
STEPS_AT_ONCE = 512
SMOOTHING = Smoothing(switch_cost=1.5, min_speech=0.16, min_pause=0.2)
LONG_OVERLAP = 101  # steps
LONG_OVERLAP_MEAN = 0.48  # of the probability over those
LEAST_ALONE = 0.3  # seconds; less than this beside an overlap is too little to embed
LEAST_ALONE_SHARE = 0.2  # of the speech; where less is left, all of it is embedded


@dataclass(frozen=True)
class OverlapNetwork:
    """The `spectral` convolutions follow harmonics, of which two voices have two sets.

    Each layer of `context` looks twice as far to either side as the one before.
    """

    n_bands: int
    spectral: tuple[Convolution, ...]
    dense: Dense
    context: tuple[Dense, ...]
    output: Dense

    @property
    def reach(self) -> int:
        """In steps, to either side."""
        return int(2 ** len(self.context))

    def log_odds(self, frames: Array) -> Array:
        """Relative log powers, (batch, STEP * n_steps, n_bands), to (batch, n_steps)."""
        xp, (batch, n_frames, n_bands) = namespace(frames), frames.shape
        # With pairs of frames as channels, the first layer gathers its inputs in half the time.
        maps = xp.moveaxis(frames.reshape(batch, -1, 2, n_bands), 2, 3)
        for convolution in self.spectral:
            maps = relu(convolution(maps))
        states = self.dense(maps.reshape(batch, n_frames // STEP, -1))
        for depth, layer in enumerate(self.context):
            reach = 2**depth
            padded = repeat_edges(states, reach)
            taps = xp.concat([padded[:, : -2 * reach], states, padded[:, 2 * reach :]], axis=-1)
            states = states + relu(layer(taps))
        return self.output(states)[..., 0]

    def log_odds_in_speech(self, spectrogram: Spectrogram, speech: Bools) -> Floats:
        """For each step of a recording. Pauses are cut short, to save time, and have no chance."""
        is_run = maximum_filter1d(speech[::STEP], 3)
        steps = np.flatnonzero(is_run)
        log_odds = np.empty(len(steps), np.float32)
        for part in slices(len(steps), STEPS_AT_ONCE):
            wider, inner = with_margin(part, self.reach)
            index = np.minimum(STEP * steps[wider, None] + np.arange(STEP), len(speech) - 1)
            frames = spectrogram.relative_log_power(index.reshape(1, -1), self.n_bands)
            log_odds[part] = self.log_odds(frames)[0, inner]
        return spread(log_odds, is_run, -np.inf)


@dataclass(frozen=True)
class Overlap:
    """For each frame: whether it is `speech`, whether one speaks `alone`, and the chance that several do."""

    speech: Bools
    alone: Bools
    probability: Floats

    @classmethod
    def none(cls, speech: Bools) -> Self:
        return cls(speech, speech, np.zeros(len(speech), np.float32))

    @classmethod
    def detect(
        cls, network: OverlapNetwork, spectrogram: Spectrogram, speech: Bools, threshold: float
    ) -> Self:
        """Frames that the user has named are `alone`."""
        clock, log_odds = spectrogram.clock, network.log_odds_in_speech(spectrogram, speech)
        probability = expit(log_odds)
        overlapped = SMOOTHING(np.clip(log_odds - threshold, -4, 4), FrameClock(STEP * clock.hop))
        # The doubtful moments of a long overlap would otherwise add up to a speaker.
        overlapped |= uniform_filter1d(probability, LONG_OVERLAP) > LONG_OVERLAP_MEAN
        alone = _without(speech, np.repeat(overlapped, STEP)[: len(speech)], clock.frames(LEAST_ALONE))
        if spectrogram.hints is not None:
            alone |= speech & (spectrogram.hints != NOBODY)
        if alone.sum() < LEAST_ALONE_SHARE * speech.sum():
            alone = speech
        return cls(speech, alone, np.repeat(probability, STEP)[: len(speech)] * speech)

    def filled(self, values: Array) -> Array:
        """From a value for each frame that is `alone` to one for each of the speech: the nearest one's."""
        known, wanted = np.flatnonzero(self.alone), np.flatnonzero(self.speech & ~self.alone)
        everywhere = spread(values, self.alone, 0)
        everywhere[wanted] = values[np.searchsorted(known[1:] + known[:-1], 2 * wanted)]
        return everywhere[self.speech]


def _without(speech: Bools, overlapped: Bools, shortest: int) -> Bools:
    """The speech less the overlaps, and less the scraps that they would leave beside them."""
    alone = speech & ~overlapped
    starts, stops = runs(alone)
    padded = np.pad(speech, 1)
    is_scrap = (stops - starts < shortest) & (padded[starts] | padded[stops + 1])
    return np.repeat(alone[starts] & ~is_scrap, stops - starts)
