"""The E and M steps that train the UBM and the NAP."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenturn.data.voices import RATE, Voice
from eigenturn.features import Filterbank, Mfcc
from eigenturn.numeric.arrays import Floats
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.extractor import speech_frames
from eigenturn.supervectors.statistics import AlignedFrames
from eigenturn.turns import Seconds


def voice_frames(
    voices: Iterable[Voice], filterbank: Filterbank, mfcc: Mfcc, seconds: Seconds
) -> list[Floats]:
    """Features of each voice's first `seconds` of speech, so that no long voice dominates."""
    takes = (voice.speech()[: round(seconds * RATE)].astype(np.float32) for voice in voices)
    powers = (filterbank.power(take, RATE) for take in takes)
    return [speech_frames(mfcc, power, np.ones(len(power), bool)) for power in powers]


@dataclass(frozen=True)
class UbmSteps:
    """The state is the mixture's moments."""

    components: int = 64
    initial: Gmm | None = None

    def start(self, voices: Sequence[Floats]) -> Floats:
        frames = np.concatenate([frames[::20] for frames in voices])
        moments: Floats = (self.initial or Gmm.scattered(frames, self.components)).moments(frames)
        return moments

    def expect(self, state: Floats, frames: Floats) -> tuple[Floats, float]:
        ubm = Gmm.from_moments(state)
        log_likelihood = ubm.log_likelihoods(frames[::10]).mean()
        return ubm.moments(frames), -float(log_likelihood)

    def maximise(self, statistics: Floats) -> Floats:
        return statistics


@dataclass(frozen=True)
class NapSteps:
    """EM for principal axes (Roweis, 1998), on differences between one voice's successive windows.

    The state is the axes, (n_dimensions, rank).
    """

    ubm: Gmm
    rank: int
    window_frames: int
    relevance: float

    def start(self, voices: Sequence[Floats]) -> Floats:
        return self.maximise(np.random.default_rng(0).standard_normal((self.ubm.means.size, self.rank)))

    def expect(self, state: Floats, frames: Floats) -> tuple[Floats, float]:
        if len(frames) < 2 * self.window_frames:
            return np.zeros_like(state), 0.0
        aligned = AlignedFrames.of(frames, self.ubm)
        differences = np.diff(aligned.window_supervectors(self.window_frames, 1, self.relevance), axis=0)
        along = differences @ state
        return differences.T @ along, float(1 - (along**2).sum() / (differences**2).sum())

    def maximise(self, statistics: Floats) -> Floats:
        return np.linalg.qr(statistics).Q
