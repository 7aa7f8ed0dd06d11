"""Toledo-Ronen and Aronowitz's two-speaker system."""

from dataclasses import dataclass

import numpy as np

from eigenturn.clustering.resegmentation import Resegmentation, TurnModel, after_pause
from eigenturn.confidence.scatter import Scatter
from eigenturn.confidence.spectral_ratio import spectral_ratio
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import TINY, Bools, Floats
from eigenturn.supervectors.axes import principal_axes
from eigenturn.supervectors.extractor import SupervectorExtractor
from eigenturn.supervectors.statistics import AlignedFrames
from eigenturn.turns import FrameClock, Seconds, SpeakerCount


@dataclass(frozen=True)
class PcaMethod(Method):
    """Splits sliding-window supervectors along their first principal axis, then resegments."""

    extractor: SupervectorExtractor
    turns: TurnModel
    resegmentation: Resegmentation
    window: Seconds = 1.0
    step: Seconds = 0.1

    def check(self, count: SpeakerCount) -> None:
        if count.clamp(2) != 2:
            raise EigenturnError(
                "the pca preset finds exactly two speakers; for another count use the default or "
                "spectral preset"
            )

    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        return self._project(self.extractor.align(spectrogram.power, speech), spectrogram.clock)[1]

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        clock, pauses = spectrogram.clock, after_pause(np.flatnonzero(speech))
        aligned = self.extractor.align(spectrogram.power, speech)
        projection, scatter = self._project(aligned, clock)
        step = clock.frames(self.step)
        nearest_window = np.minimum(np.arange(len(pauses)) // step, len(projection) - 1)
        evidence = projection[nearest_window] / (projection.std() + TINY) / step
        labels = self.turns.decode(np.stack([evidence, -evidence], axis=1), pauses, clock)
        return Labelling(self.resegmentation(aligned, labels, pauses, clock), scatter)

    def _project(self, aligned: AlignedFrames, clock: FrameClock) -> tuple[Floats, Scatter]:
        step = clock.frames(self.step)
        windows = self.extractor.windows(aligned, step, round(self.window / self.step))
        # Windows overlap, so a few in each window's length show the same axes as all of them.
        picked = np.arange(0, len(windows), max(1, round(self.window / self.step / 3)))
        sample = windows[picked]
        eigenvalues, axes = principal_axes(sample, 2)
        scatter = Scatter(sample, picked * step, eigenvalues, spectral_ratio(eigenvalues))
        return windows @ axes[:, 0], scatter
