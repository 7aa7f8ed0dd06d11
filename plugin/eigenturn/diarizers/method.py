"""What a diarization method is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_cdt

from eigenturn.activity import NOBODY
from eigenturn.clustering.constraints import count_names
from eigenturn.confidence.doubts import Cause
from eigenturn.confidence.scatter import Scatter
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.result import Confidence
from eigenturn.turns import Seconds, SpeakerCount

MIN_SPEECH = 0.5  # seconds; less than this is one speaker's, unless hints say otherwise


def enough_speech(spectrogram: Spectrogram, speech: Bools) -> bool:
    return bool(speech.sum() >= spectrogram.clock.frames(MIN_SPEECH)) or count_names(spectrogram.hints) > 1


@dataclass(frozen=True)
class Labelling:
    """What a method makes of one signal's speech."""

    labels: Ints  # a speaker for each speech frame
    scatter: Scatter | None = None
    error_probability: Floats | None = None  # of each label, from a calibrated method
    speaker_embeddings: Floats | None = None  # (n_speakers, n_dimensions), from the trained extractor
    neural_seconds: Seconds = 0.0
    warnings: tuple[str, ...] = ()
    count_probability: float | None = None
    causes: tuple[Cause, ...] = ()  # of any error

    def confidence(self) -> Confidence:
        if self.scatter is None:
            return Confidence()
        return self.scatter.confidence(self.labels, self.error_probability, self.count_probability)


class Method(ABC):
    """A way to diarize. To `label`, `scatter` and `judge`, it is given `enough_speech`."""

    @property
    def needs_samples(self) -> bool:
        """Whether it reads the spectrogram's `samples`."""
        return False

    @property
    def calibrated(self) -> bool:
        return False

    @property
    def obeys_hints(self) -> bool:
        """Whether its labels give each name in the spectrogram's `hints` one speaker of its own."""
        return False

    def check(self, count: SpeakerCount) -> None:  # noqa: B027
        """Raise if the method can never give such a count."""

    @abstractmethod
    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        """The recording's vectors, without diarizing."""

    @abstractmethod
    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        """Tell the speakers apart."""

    def one_speaker(self, spectrogram: Spectrogram, speech: Bools) -> Labelling:
        """For speech that is too short to divide, or none."""
        return Labelling(np.zeros(speech.sum(), int))

    def cautiously(self, spectrogram: Spectrogram, speech: Bools, caution: float) -> Labelling:
        """For any amount of a channel's speech. Each further speaker needs `caution` log odds more."""
        return self.one_speaker(spectrogram, speech)

    def recheck(
        self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount, caution: float
    ) -> Labelling | None:
        """Where `cautiously` may have missed a speaker: labels from dearer evidence, if there is any."""
        return None

    def complete(self, spectrogram: Spectrogram, speech: Bools, labels: Ints) -> Labelling:
        """Give the speech frames that are NOBODY's to the speakers of the others."""
        if (labels == NOBODY).all():
            return self.one_speaker(spectrogram, speech)
        nearest = distance_transform_cdt(labels == NOBODY, return_distances=False, return_indices=True)[0]
        return Labelling(labels[nearest])

    def judge(self, spectrogram: Spectrogram, speech: Bools, labels: Ints) -> Labelling:
        """Say what it can of someone else's labels."""
        return Labelling(labels, self.scatter(spectrogram, speech))
