"""Overlapping speech: keeping it from the method, and then saying whose it is."""

from dataclasses import dataclass

import numpy as np

from eigenturn.activity import NOBODY, Activity
from eigenturn.clustering.candidates import Candidates
from eigenturn.confidence.purity import Purity, PurityEvidence
from eigenturn.diarizers.method import Labelling
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, spread
from eigenturn.numeric.logistic import QuadraticLogistic
from eigenturn.speech.overlap import Overlap, OverlapNetwork
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import FrameClock


@dataclass(frozen=True)
class OverlapModel:
    """`talkers` judges whether a speaker is in an overlap, and `purity` whether a turn has nobody else."""

    network: OverlapNetwork
    talkers: QuadraticLogistic | None = None
    purity: QuadraticLogistic | None = None


@dataclass(frozen=True)
class OverlapHandling:
    """Without a `model` it finds no overlap. Both thresholds are log odds.

    Speech above `mask_threshold` stays out of the embeddings. A second speaker needs `label_threshold`.
    """

    model: OverlapModel | None = None
    speakers: SpeakerModel | None = None
    mask_threshold: float = 1.5
    label_threshold: float = 0.0

    def detect(self, spectrogram: Spectrogram, speech: Bools) -> Overlap:
        if self.model is None or not speech.any():
            return Overlap.none(speech)
        return Overlap.detect(self.model.network, spectrogram, speech, self.mask_threshold)

    def activities(
        self, spectrogram: Spectrogram, overlap: Overlap, labelling: Labelling
    ) -> tuple[Activity, Activity]:
        """With the second speakers, and without. `labelling` is of the speech that is `alone`."""
        speech, labels = overlap.speech, overlap.filled(labelling.labels)
        errors = None if labelling.error_probability is None else overlap.filled(labelling.error_probability)
        talkers = self.model and self.model.talkers
        if not talkers or not (candidates := self.candidates(spectrogram, overlap, labelling)):
            exclusive = Activity.of_speech(speech, labels, errors)
            return exclusive, exclusive
        log_odds = candidates.log_odds(talkers)
        labels = candidates.first_speakers(log_odds, spread(labels, speech, NOBODY), overlap.alone)
        if errors is not None:
            errors = np.maximum(
                errors, candidates.first_errors(log_odds, labels, overlap.probability)[speech]
            )
        exclusive = Activity.of_speech(speech, labels[speech], errors)
        seconds = candidates.second_speakers(log_odds, labels, self.label_threshold)
        return Activity.union([exclusive, seconds]), exclusive

    def candidates(
        self, spectrogram: Spectrogram, overlap: Overlap, labelling: Labelling
    ) -> Candidates | None:
        """None where there is nobody to choose between."""
        centres = labelling.speaker_embeddings
        if self.speakers is None or centres is None or len(centres) < 2:
            return None
        labels = spread(labelling.labels, overlap.alone, NOBODY)
        return Candidates.of(self.speakers.telephone, spectrogram, overlap, labels, centres)

    def purity(
        self, activity: Activity, overlap_probability: Floats, clock: FrameClock, apart: bool = False
    ) -> Purity | None:
        if self.model is None or self.model.purity is None:
            return None
        return Purity(self.model.purity, PurityEvidence.of(activity, overlap_probability, clock, apart))
