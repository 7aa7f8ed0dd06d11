"""The default method: trained supervectors, a learnt count, and resegmentation."""

from dataclasses import dataclass

import numpy as np

from eigenturn.clustering.pruning import SECTION, PruningClustering
from eigenturn.clustering.resegmentation import Resegmentation, TurnModel, after_pause
from eigenturn.confidence.calibration import Calibration
from eigenturn.confidence.scatter import Scatter, middles
from eigenturn.diarizers.method import Labelling, Method
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import SpeakerCount

PARTY_CAUTION = 4.0  # log odds
RESEGMENTATION = Resegmentation(TurnModel(switch_cost=42, pause_switch_cost=8, min_turn=0.2), passes=1)


@dataclass(frozen=True)
class TrainedMethod(Method):
    """Clusters segments of speech by their embeddings, then moves the boundaries frame by frame.

    In that last step a frame also scores `cosine_weight` times its segment's cosine with each speaker,
    so the frames decide only where the segment is in doubt, as it is when it holds a change of speaker.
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
        return Scatter.of(self.embed(spectrogram, speech))

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        embeddings = self.embed(spectrogram, speech)
        labels = self.clustering(embeddings, count)
        frames = self.resegment(spectrogram, embeddings, labels, embeddings.cosines(labels))
        return labelling(embeddings, frames, self.doubts(embeddings, labels, count))

    def judge(self, spectrogram: Spectrogram, speech: Bools, labels: Ints) -> Labelling:
        segments = Segments.cut(speech, spectrogram.clock.frames(self.clustering.model.segment), labels)
        embeddings = SegmentEmbeddings.extract(self.speakers, spectrogram, segments)
        return labelling(
            embeddings, labels, self.outside_doubts(embeddings, labels[middles(segments.lengths)])
        )

    def party(self, spectrogram: Spectrogram, speech: Bools) -> Ints:
        embeddings = self.embed(spectrogram, speech)
        labels = self.clustering.cautious(PARTY_CAUTION)(embeddings, SpeakerCount())
        return np.repeat(labels, embeddings.segments.lengths)

    def doubts(self, embeddings: SegmentEmbeddings, labels: Ints, count: SpeakerCount) -> Floats | None:
        return (
            self.calibration.error_probabilities(embeddings, labels, self.clustering, count)
            if self.calibration
            else None
        )

    def outside_doubts(self, embeddings: SegmentEmbeddings, labels: Ints) -> Floats | None:
        """For labels that our clustering did not give."""
        return self.calibration.judge(embeddings, labels, self.clustering) if self.calibration else None

    def embed(self, spectrogram: Spectrogram, speech: Bools, wide: bool | None = None) -> SegmentEmbeddings:
        segments = Segments.cut(speech, spectrogram.clock.frames(self.clustering.model.segment))
        return SegmentEmbeddings.extract(self.speakers, spectrogram, segments, wide)

    def resegment(
        self, spectrogram: Spectrogram, embeddings: SegmentEmbeddings, labels: Ints, cosines: Floats
    ) -> Ints:
        """From a speaker for each segment to one for each speech frame."""
        parts = embeddings.sections(SECTION)
        return np.concatenate(
            [self._resegment(spectrogram, embeddings[p], labels[p], cosines[p]) for p in parts]
        )

    def _resegment(
        self, spectrogram: Spectrogram, embeddings: SegmentEmbeddings, labels: Ints, cosines: Floats
    ) -> Ints:
        present, labels = np.unique(labels, return_inverse=True)
        labels = np.repeat(labels, embeddings.segments.lengths)
        if len(present) > 1:
            frames = embeddings.segments.frames()
            aligned = self.speakers.align(spectrogram.power, frames, embeddings.wide).recentred()
            prior = self.cosine_weight * np.repeat(cosines[:, present], embeddings.segments.lengths, axis=0)
            labels = self.resegmentation(aligned, labels, after_pause(frames), spectrogram.clock, prior)
        return present[labels]


def labelling(embeddings: SegmentEmbeddings, frame_labels: Ints, segment_errors: Floats | None) -> Labelling:
    doubts = None if segment_errors is None else np.repeat(segment_errors, embeddings.segments.lengths)
    return Labelling(frame_labels, Scatter.of(embeddings), doubts)
