"""The default method, which calls in a neural embedding where that may change the answer."""

from dataclasses import dataclass, replace

import numpy as np

from eigenturn.clustering.constraints import with_names
from eigenturn.clustering.linking import reassign_among_present
from eigenturn.clustering.partitions import Partitions
from eigenturn.clustering.pruning import Clustered
from eigenturn.diarizers.hybrid.clips import Clips
from eigenturn.diarizers.hybrid.merges import settle_merges
from eigenturn.diarizers.hybrid.segments import settle_segments
from eigenturn.diarizers.hybrid.subclusters import Subclusters
from eigenturn.diarizers.method import Labelling
from eigenturn.diarizers.trained import TrainedMethod, labelling
from eigenturn.errors import EigenturnError
from eigenturn.features import Spectrogram
from eigenturn.neural.embedding import EmbeddingSource, load_embedding
from eigenturn.neural.scale import CLIP
from eigenturn.numeric.arrays import Bools
from eigenturn.supervectors.bandwidth import of_one_bandwidth
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds, SpeakerCount

BEYOND_DOUBT = 4.0  # log odds; a merge this likely is never checked


@dataclass(frozen=True)
class HybridMethod(TrainedMethod):
    """`embedding` gets speech while a second of it is expected to mend `least_gain` seconds of labels.

    It gets at most `budget` of a recording's length, or `least_budget` seconds if that is more. The share
    shrinks with the expected error below `doubtful`, and below `trusted` it gets nothing.
    """

    embedding: EmbeddingSource | None = None
    budget: float = 0.2
    least_budget: Seconds = 13.0
    trusted: float = 0.0
    doubtful: float = 0.0
    least_gain: float = 0.07

    @property
    def needs_samples(self) -> bool:
        return True

    def check(self, count: SpeakerCount) -> None:
        if not 0 <= self.budget <= 1:
            raise EigenturnError(f"the budget is {self.budget}; it must be a share from 0 to 1, such as 0.2")
        if not self.least_gain > 0:
            raise EigenturnError(f"least_gain is {self.least_gain}; it must be above 0, such as 0.05")
        load_embedding(self.embedding)

    def label(self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount) -> Labelling:
        spectrogram = of_one_bandwidth(spectrogram, speech)
        embeddings, clustered = self.cluster(spectrogram, speech, count)
        budget = self._budget(embeddings, clustered, count, spectrogram.duration)
        clips = self.clips(embeddings, spectrogram, budget)
        if clips.left and count.most != 1:
            clustered = self._recluster(embeddings, clustered, with_names(count, embeddings.hints), clips)
        labels = clustered.labels
        cosines = embeddings.cosines(labels) + settle_segments(embeddings, labels, clips, self.least_gain)
        frame_labels = self.resegment(spectrogram, embeddings, labels, cosines)
        result = labelling(embeddings, frame_labels, self.assess(embeddings, clustered, count))
        return replace(result, neural_seconds=round(len(clips) * CLIP, 2), warnings=clips.warnings())

    def clips(self, embeddings: SegmentEmbeddings, spectrogram: Spectrogram, budget: Seconds) -> Clips:
        return Clips(embeddings, spectrogram.samples, self.embedding, budget)

    def recheck(
        self, spectrogram: Spectrogram, speech: Bools, count: SpeakerCount, caution: float
    ) -> Labelling | None:
        return replace(self, clustering=self.clustering.cautious(caution)).label(spectrogram, speech, count)

    def _recluster(
        self, embeddings: SegmentEmbeddings, clustered: Clustered, count: SpeakerCount, clips: Clips
    ) -> Clustered:
        """The same result, unless some merge is worth checking."""
        labels = self.clustering.cautious(-BEYOND_DOUBT).quick()(embeddings, SpeakerCount(count.least))
        # The rivals of several sections say nothing of how those are linked.
        rivals = clustered.rivals[0] if len(clustered.rivals) == 1 else Partitions.certain(clustered.labels)
        subclusters = Subclusters.of(embeddings, labels, self.clustering, rivals)
        tree = settle_merges(subclusters, embeddings, clips, count, self.least_gain)
        if not clips.members(labels).any():
            return clustered
        rivals = tree.rivals(count)
        labels, risk = rivals.least_risk(embeddings.seconds)
        labels = reassign_among_present(self.clustering, embeddings, labels, count.least)
        return Clustered(labels, risk, (rivals,), is_escalated=True)

    def _budget(
        self, embeddings: SegmentEmbeddings, clustered: Clustered, count: SpeakerCount, duration: Seconds
    ) -> Seconds:
        share = self.budget
        if (self.trusted or self.doubtful) and (assessment := self.assess(embeddings, clustered, count)):
            error = float(np.average(assessment.error_probability, weights=embeddings.seconds))
            if error < self.trusted:
                return 0
            if error < self.doubtful:
                share *= error / self.doubtful
        return max(share * duration, self.least_budget)
