"""The default method: trained supervectors, a learnt count, and resegmentation."""

from dataclasses import dataclass

import numpy as np

from eigenturn.arrays import Bools, Floats, Ints
from eigenturn.clustering.pruning import SECTION, PruningClustering
from eigenturn.clustering.resegmentation import Resegmentation, TurnModel, after_pause
from eigenturn.clustering.roster import cautious
from eigenturn.clustering.voiceprints import Voiceprints
from eigenturn.confidence.calibration import Calibration
from eigenturn.confidence.scatter import Scatter, middles
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.features import Spectrogram
from eigenturn.supervectors.pieces import Pieces
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import SpeakerCount

PIECE = 1.0  # seconds; the count and the calibration are trained on pieces of this length
PARTY_CAUTION = 4.0  # log odds
RESEGMENTATION = Resegmentation(TurnModel(switch_cost=42, pause_switch_cost=8, min_turn=0.2), passes=1)


@dataclass(frozen=True)
class TrainedMethod(Method):
    """Clusters pieces of speech by their embeddings, then moves the boundaries frame by frame.

    In that last step a frame also scores `cosine_weight` times its piece's cosine with each speaker,
    so the frames decide only where the piece is in doubt, as it is when it holds a change of speaker.
    """

    speakers: SpeakerModel
    clustering: PruningClustering
    resegmentation: Resegmentation = RESEGMENTATION
    calibration: Calibration | None = None
    cosine_weight: float = 10.0

    @property
    def calibrated(self) -> bool:
        return self.calibration is not None

    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        return Scatter.of(self.voiceprints(spectrogram, speech))

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        prints = self.voiceprints(spectrogram, speech)
        labels = self.clustering(prints, count)
        frames = self.resegment(spectrogram, prints, labels, prints.cosines(labels))
        return labelling(prints, frames, self.doubts(prints, labels, count))

    def judge(self, spectrogram: Spectrogram, speech: Bools, labels: Ints) -> Labelling:
        pieces = Pieces.cut(speech, spectrogram.clock.frames(PIECE), labels)
        prints = Voiceprints.extract(self.speakers, spectrogram, pieces)
        return labelling(prints, labels, self.outside_doubts(prints, labels[middles(pieces.lengths)]))

    def party(self, spectrogram: Spectrogram, speech: Bools) -> Ints:
        prints = self.voiceprints(spectrogram, speech)
        labels = cautious(self.clustering, PARTY_CAUTION)(prints, SpeakerCount())
        return np.repeat(labels, prints.pieces.lengths)

    def doubts(self, prints: Voiceprints, labels: Ints, count: SpeakerCount) -> Floats | None:
        return self.calibration.doubts(prints, labels, self.clustering, count) if self.calibration else None

    def outside_doubts(self, prints: Voiceprints, labels: Ints) -> Floats | None:
        """For labels that our clustering did not give."""
        return self.calibration.judge(prints, labels, self.clustering) if self.calibration else None

    def voiceprints(self, spectrogram: Spectrogram, speech: Bools, wide: bool | None = None) -> Voiceprints:
        pieces = Pieces.cut(speech, spectrogram.clock.frames(PIECE))
        return Voiceprints.extract(self.speakers, spectrogram, pieces, wide)

    def resegment(self, spectrogram: Spectrogram, prints: Voiceprints, labels: Ints, cosines: Floats) -> Ints:
        """From a speaker for each piece to one for each speech frame."""
        parts = prints.sections(SECTION)
        return np.concatenate([self._resegment(spectrogram, prints[p], labels[p], cosines[p]) for p in parts])

    def _resegment(
        self, spectrogram: Spectrogram, prints: Voiceprints, labels: Ints, cosines: Floats
    ) -> Ints:
        present, labels = np.unique(labels, return_inverse=True)
        labels = np.repeat(labels, prints.pieces.lengths)
        if len(present) > 1:
            frames = prints.pieces.frames()
            aligned = self.speakers.align(spectrogram.power, frames, prints.wide).recentred()
            prior = self.cosine_weight * np.repeat(cosines[:, present], prints.pieces.lengths, axis=0)
            labels = self.resegmentation(aligned, labels, after_pause(frames), spectrogram.clock, prior)
        return present[labels]


def labelling(prints: Voiceprints, frame_labels: Ints, piece_doubts: Floats | None) -> Labelling:
    doubts = None if piece_doubts is None else np.repeat(piece_doubts, prints.pieces.lengths)
    return Labelling(frame_labels, Scatter.of(prints), doubts)
