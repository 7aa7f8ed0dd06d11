"""The two kinds of learnt decision on which clusters are one speaker."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenturn.clustering.merge_features import merge_features
from eigenturn.clustering.pair_features import PairFeatures
from eigenturn.clustering.pair_network import PairNetwork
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
    most_clusters = 80  # to be judged at once
    rare_below = 0.1  # of a long recording's speech; a rarer voice needs more evidence

    def __call__(self, embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, Floats]:
        """Every cluster but the largest, and the log odds that each is no speaker of its own."""
        clusters, table = self.features(embeddings, labels)
        return clusters, self.classifier.log_odds(table)

    def features(self, embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, FeatureTable]:
        return merge_features(embeddings, labels, self.pitch_bands)


@dataclass(frozen=True)
class PairModel:
    """A network that judges all pairs of clusters at once. The settings are as for `MergeModel`."""

    network: PairNetwork
    segment: Seconds
    pitch_bands: int
    most_clusters = 12
    rare_below = 0.005

    def __call__(self, embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, Floats]:
        """Every cluster but the largest, and the log odds that each belongs with a larger one."""
        by_size = np.argsort(np.bincount(labels, embeddings.seconds), kind="stable")
        log_odds = self.judge(embeddings)(labels)[np.ix_(by_size[:-1], by_size)]
        is_larger = np.arange(len(log_odds))[:, None] < np.arange(len(by_size))
        return by_size[:-1], log_odds.max(1, where=is_larger, initial=-np.inf)

    def judge(self, embeddings: SegmentEmbeddings) -> Callable[[Ints], Floats]:
        """From labels to the log odds that two of their clusters have one speaker, for every two."""
        features = PairFeatures(embeddings, self.pitch_bands)
        return lambda labels: self.network(features.graph(labels, self.network.features)[1])[0]
