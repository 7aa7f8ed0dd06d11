"""The learnt decision to merge a cluster away."""

from dataclasses import dataclass

from eigenturn.clustering.merge_features import merge_features
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds


@dataclass(frozen=True)
class MergeModel:
    """A classifier of merge features, with the settings under which it was trained.

    Speech must be cut into segments of at most `segment` seconds: the scatter of embeddings depends on
    their length, and the calibration is fitted on the same segments. The lowest `pitch_bands` of the
    filterbank are those that resolve harmonics.
    """

    classifier: Classifier
    segment: Seconds
    pitch_bands: int

    def __call__(self, embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, Floats]:
        """Every cluster but the largest, and the log odds that each is no speaker of its own."""
        clusters, table = self.features(embeddings, labels)
        return clusters, self.classifier.log_odds(table)

    def features(self, embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, FeatureTable]:
        return merge_features(embeddings, labels, self.pitch_bands)
