"""What a diarization method is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from eigenturn.confidence.scatter import Scatter
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.result import Confidence
from eigenturn.turns import Seconds, SpeakerCount


@dataclass(frozen=True)
class Labelling:
    """For each speech frame, a speaker and, from a calibrated method, the chance that it is wrong."""

    labels: Ints
    scatter: Scatter | None = None
    doubts: Floats | None = None
    neural_seconds: Seconds = 0.0

    def confidence(self) -> Confidence:
        return self.scatter.confidence(self.labels, self.doubts) if self.scatter else Confidence()


class Method(ABC):
    """A way to diarize. It is given at least half a second of speech."""

    @property
    def needs_samples(self) -> bool:
        """Whether it listens to the spectrogram's `samples`."""
        return False

    @property
    def calibrated(self) -> bool:
        return False

    def check(self, count: SpeakerCount) -> None:  # noqa: B027
        """Raise if the method can never give such a count."""

    @abstractmethod
    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        """The recording's vectors, without diarizing."""

    @abstractmethod
    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        """Tell the speakers apart."""

    def party(self, spectrogram: Spectrogram, speech: Bools) -> Ints:
        """Labels for a channel that most likely holds one person."""
        return np.zeros(speech.sum(), int)

    def judge(self, spectrogram: Spectrogram, speech: Bools, labels: Ints) -> Labelling:
        """Say what it can of someone else's labels."""
        return Labelling(labels, self.scatter(spectrogram, speech))
