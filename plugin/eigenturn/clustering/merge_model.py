"""The two kinds of learnt decision on which clusters are one speaker."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenturn.clustering.constraints import cannot_link, guided
from eigenturn.clustering.merge_features import merge_features
from eigenturn.clustering.pair_features import PairFeatures
from eigenturn.clustering.pair_network import Graph, PairNetwork
from eigenturn.numeric.arrays import Floats, Ints
from eigenturn.numeric.feature_table import Classifier, FeatureTable
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds

Judge = Callable[[Ints], Floats]
"""From labels to the log odds that two of their clusters have one speaker, for every two.

They are -inf where hints give the two different names.
"""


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
        log_odds = self.classifier.log_odds(table)
        if embeddings.hints is not None:
            centres = embeddings.centres(labels)
            nearest = (centres @ centres.T - 3 * np.eye(len(centres))).argmax(1)
            log_odds[cannot_link(labels, embeddings.hints)[clusters, nearest[clusters]]] = -np.inf
        return clusters, log_odds

    def features(self, embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, FeatureTable]:
        return merge_features(embeddings, labels, self.pitch_bands)


@dataclass(frozen=True)
class PairModel:
    """Networks that judge all pairs of clusters at once. The settings are as for `MergeModel`.

    They take the same features, and differ by their random start, so they seldom share a confident mistake.
    """

    networks: tuple[PairNetwork, ...]
    segment: Seconds
    pitch_bands: int
    for_wideband: "PairModel | None" = None  # where this one was adapted to the telephone band alone
    most_clusters = 12
    rare_below = 0.005

    def __call__(self, embeddings: SegmentEmbeddings, labels: Ints) -> tuple[Ints, Floats]:
        """Every cluster but the largest, and the log odds that each belongs with a larger one."""
        by_size = np.argsort(np.bincount(labels, embeddings.seconds), kind="stable")
        graph = self._graphs(embeddings)(labels)
        log_odds = np.mean([network(graph)[0] for network in self._networks(embeddings)], axis=0)
        log_odds = guided(log_odds, labels, embeddings.hints)[np.ix_(by_size[:-1], by_size)]
        is_larger = np.arange(len(log_odds))[:, None] < np.arange(len(by_size))
        return by_size[:-1], log_odds.max(1, where=is_larger, initial=-np.inf)

    def judges(self, embeddings: SegmentEmbeddings) -> list[Judge]:
        """One for each network."""
        graph_of = self._graphs(embeddings)

        def judge(network: PairNetwork, labels: Ints) -> Floats:
            return guided(network(graph_of(labels))[0], labels, embeddings.hints)

        return [partial(judge, network) for network in self._networks(embeddings)]

    def _networks(self, embeddings: SegmentEmbeddings) -> tuple[PairNetwork, ...]:
        return (self.for_wideband if embeddings.wide and self.for_wideband else self).networks

    def _graphs(self, embeddings: SegmentEmbeddings) -> Callable[[Ints], Graph]:
        features = PairFeatures(embeddings, self.pitch_bands)
        return lambda labels: features.graph(labels, self.networks[0].features)[1]
