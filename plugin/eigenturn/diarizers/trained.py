"""The default method: trained supervectors, a learnt count, and resegmentation."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenturn.activity import NOBODY
from eigenturn.clustering.constraints import pinned
from eigenturn.clustering.linking import SECTION
from eigenturn.clustering.pruning import Clustered, PruningClustering
from eigenturn.clustering.resegmentation import Resegmentation, TurnModel
from eigenturn.confidence.calibration import Assessment, Calibration
from eigenturn.confidence.scatter import Scatter, middles
from eigenturn.diarizers.method import Labelling, Method, enough_speech
from eigenturn.features import Spectrogram
from eigenturn.numeric.arrays import Bools, Floats, Ints
from eigenturn.supervectors.bandwidth import of_one_bandwidth
from eigenturn.supervectors.embedder import pool
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.trained import SpeakerModel
from eigenturn.turns import SpeakerCount

RESEGMENTATION = Resegmentation(TurnModel(switch_cost=42, pause_switch_cost=8, min_turn=0.2), passes=1)


@dataclass(frozen=True)
class TrainedMethod(Method):
    """Clusters segments of speech by their embeddings, then moves the boundaries frame by frame."""

    speakers: SpeakerModel
    clustering: PruningClustering
    resegmentation: Resegmentation = RESEGMENTATION
    calibration: Calibration | None = None
    cosine_weight: float = 10.0

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        spectrogram = of_one_bandwidth(spectrogram, speech)
        embeddings, clustered = self.cluster(spectrogram, speech, count)
        labels = clustered.labels
        frame_labels = self.resegment(spectrogram, embeddings, labels, embeddings.cosines(labels))
        return labelling(embeddings, frame_labels, self.assess(embeddings, clustered, count))

    def cluster(
        self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount
    ) -> tuple[SegmentEmbeddings, Clustered]:
        """The segments and their speakers. The encoder runs only if the merges are uncertain without it."""
        embeddings, encoder = self.embed(spectrogram, speech), self.speakers.encoder
        refine = partial(embeddings.refined, encoder, spectrogram) if encoder else None
        return self.clustering.refining(embeddings, refine, count)

    def embed(self, spectrogram: Spectrogram, speech: Bools, wide: bool | None = None) -> SegmentEmbeddings:
        kinds = None if spectrogram.hints is None else spectrogram.hints[speech] - NOBODY
        segments = Segments.cut(speech, spectrogram.clock.frames(self.clustering.model.segment), kinds)
        return SegmentEmbeddings.extract(self.speakers, spectrogram, segments, wide)

    def resegment(
        self, spectrogram: Spectrogram, embeddings: SegmentEmbeddings, labels: Ints, cosines: Floats
    ) -> Ints:
        """From a speaker for each segment to one for each speech frame.

        A frame also scores `cosine_weight` times its segment's cosine with each speaker, so the frames
        decide only where the segment is ambiguous, as it is when it holds a change of speaker.
        """
        model = self.speakers.frame_model(embeddings.wide)
        priors = self.cosine_weight * pinned(cosines, labels, embeddings.hints)
        sections = [
            self.resegmentation.of_segments(
                model, spectrogram, embeddings.segments[part], labels[part], priors[part]
            )
            for part in embeddings.sections(SECTION)
        ]
        frame_labels = np.concatenate(sections)
        if embeddings.hints is None:
            return frame_labels
        # A hint may be shorter than the shortest turn that decoding allows.
        hinted, own = np.repeat([embeddings.hints != NOBODY, labels], embeddings.segments.lengths, axis=1)
        return np.where(hinted, own, frame_labels)

    def assess(
        self,
        embeddings: SegmentEmbeddings,
        clustered: Clustered,
        count: SpeakerCount,
        is_channel: bool = False,
    ) -> Assessment | None:
        if self.calibration is None:
            return None
        return self.calibration.assess(embeddings, clustered, self.clustering, count, is_channel)

    @property
    def calibrated(self) -> bool:
        return self.calibration is not None

    @property
    def obeys_hints(self) -> bool:
        return True

    def scatter(self, spectrogram: Spectrogram, speech: Bools) -> Scatter:
        return Scatter.of(self.embed(of_one_bandwidth(spectrogram, speech), speech))

    def judge(self, spectrogram: Spectrogram, speech: Bools, labels: Ints) -> Labelling:
        segments = Segments.cut(speech, spectrogram.clock.frames(self.clustering.model.segment), labels)
        embeddings = SegmentEmbeddings.extract(self.speakers, of_one_bandwidth(spectrogram, speech), segments)
        if self.calibration is None:
            return labelling(embeddings, labels, None)
        by_segment = labels[middles(segments.lengths)]
        return labelling(embeddings, labels, self.calibration.judge(embeddings, by_segment, self.clustering))

    def one_speaker(self, spectrogram: Spectrogram, speech: Bools) -> Labelling:
        labels = np.zeros(speech.sum(), int)
        if not speech.any():
            return Labelling(labels)
        embeddings = self.embed(spectrogram, speech, wide=False)
        return Labelling(labels, speaker_embeddings=embeddings.speaker_embeddings(labels))

    def cautiously(self, spectrogram: Spectrogram, speech: Bools, caution: float) -> Labelling:
        if not enough_speech(spectrogram, speech):
            return self.one_speaker(spectrogram, speech)
        embeddings = self.embed(spectrogram, speech)
        clustered = self.clustering.cautious(caution).quick().weigh(embeddings, SpeakerCount())
        assessment = self.assess(embeddings, clustered, SpeakerCount(), is_channel=True)
        return labelling(embeddings, np.repeat(clustered.labels, embeddings.segments.lengths), assessment)

    def complete(self, spectrogram: Spectrogram, speech: Bools, labels: Ints) -> Labelling:
        known = labels != NOBODY
        if not known.any():
            return self.one_speaker(spectrogram, speech)
        embeddings = self.embed(spectrogram, speech)
        centres = pool(embeddings.vectors, embeddings.frames_by_speaker(labels))
        nearest = np.repeat((embeddings.vectors @ centres.T).argmax(1), embeddings.segments.lengths)
        labels = np.where(known, labels, nearest)
        return Labelling(labels, speaker_embeddings=embeddings.speaker_embeddings(labels))


def labelling(embeddings: SegmentEmbeddings, frame_labels: Ints, assessment: Assessment | None) -> Labelling:
    speakers = embeddings.speaker_embeddings(frame_labels)
    plain = Labelling(frame_labels, Scatter.of(embeddings.unrefined), speaker_embeddings=speakers)
    if assessment is None:
        return plain
    errors = assessment.error_probability
    if embeddings.hints is not None:
        errors = np.where(embeddings.hints == NOBODY, errors, 0)
    return replace(
        plain,
        error_probability=np.repeat(errors, embeddings.segments.lengths),
        count_probability=assessment.count_probability,
        causes=assessment.causes,
    )
