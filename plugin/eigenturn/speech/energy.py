"""The adaptive energy detector."""

from dataclasses import dataclass, field

import numpy as np

from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import TINY, Bools
from eigenturn.numeric.gmm import Gmm
from eigenturn.speech.smoothing import Smoothing

SILENCE = 75  # dB below the loudest frames: digital silence, which says nothing of the background
MAX_FITTED_FRAMES = 8000


@dataclass(frozen=True)
class EnergyDetector:
    """Two Gaussians on the recording's log energy; the louder one is speech.

    Nothing is speech where they lie within `min_contrast` dB of each other, as in steady noise.
    Frames within `sure_range` dB of the louder one always are, for talk that has no pauses.
    """

    min_contrast: float = 4.0
    sure_range: float = 25.0
    smoothing: Smoothing = field(default_factory=Smoothing)

    def __call__(self, spectrogram: Spectrogram) -> Bools:
        power = spectrogram.power
        level = 10 * np.log10(power @ np.ones(power.shape[1], np.float32) + TINY)
        audible = level[level > max(level.max(initial=-np.inf) - SILENCE, -170)].astype(float)
        if len(audible) < spectrogram.clock.frames(self.smoothing.min_speech):
            return np.zeros(len(level), bool)

        sample = audible[:: 1 + len(audible) // MAX_FITTED_FRAMES, None]
        start = Gmm(np.full(2, 0.5), np.percentile(sample, [10, 90])[:, None], np.full((2, 1), 25.0))
        gmm = start.refit(sample, iterations=8)
        quiet, loud = np.sort(gmm.means[:, 0])
        if loud - quiet < self.min_contrast:
            return np.zeros(len(level), bool)

        # The crossing between the means: far out, the wider Gaussian would win on both sides.
        between = np.linspace(quiet, loud, 100)
        crossing = between[np.abs(np.subtract(*gmm.log_joint(between[:, None]))).argmin()]
        threshold = min(crossing, max(loud - self.sure_range, np.percentile(sample, 5) + 3))
        return self.smoothing(np.clip((level - threshold) / 3, -2, 2), spectrogram.clock)
