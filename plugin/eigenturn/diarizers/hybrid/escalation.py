"""Clustering that spends a budget of audio for a neural embedding where it helps most."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigenturn.clustering.pruning import PruningClustering
from eigenturn.diarizers.hybrid.fusion import FULL_UNIT, FusedEmbeddings
from eigenturn.numeric.arrays import Floats, Ints, runs, unit_length
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds, SpeakerCount


class Round(NamedTuple):
    units_per_cluster: int
    budget_share: float  # spent by its end
    leniency: float  # log odds by which a cluster must be more surely redundant than usual, to go this early


ROUNDS = (Round(2, 0.5, 4.0), Round(4, 0.7, 2.0))
SHORTEST_UNIT = 0.7  # seconds; neural models fail on less, or say little
BEST_FIT_WEIGHT = 1.5  # above 1, so that fitting no speaker well counts as ambiguous too
LENGTH_BONUS = 0.2  # cosine a second; a longer unit's embedding settles more


class Escalation(NamedTuple):
    embeddings: FusedEmbeddings
    labels: Ints
    neural_seconds: Seconds


class Units:
    """Runs of two or three segments of one cluster with no pause between, each embedded at most once."""

    def __init__(
        self, embeddings: SegmentEmbeddings, labels: Ints, embed: Callable[[Seconds, Seconds], Floats]
    ) -> None:
        self._embeddings = embeddings
        self._embed = embed
        stretches = zip(*runs(embeddings.stretches(labels)), strict=True)
        # A stretch's odd last segment joins the pair before it.
        self.firsts = np.concatenate([range(start, max(stop - 1, start + 1), 2) for start, stop in stretches])
        self.of_segment = np.repeat(np.arange(len(self.firsts)), np.diff(self.firsts, append=len(embeddings)))
        self.seconds = np.bincount(self.of_segment, embeddings.seconds)
        self.vectors: dict[int, Floats] = {}
        self.spent: Seconds = 0

    def embed(self, units: Ints, until: Seconds) -> FusedEmbeddings:
        """In the given order, as long as all that has been embedded stays within `until`."""
        for unit in units.tolist():
            if unit not in self.vectors and SHORTEST_UNIT <= self.seconds[unit] <= until - self.spent:
                start = self._embeddings.clock.seconds(self._embeddings.segments.starts[self.firsts[unit]])
                self.vectors[unit] = unit_length(self._embed(start, start + self.seconds[unit]))
                self.spent += self.seconds[unit]
        dimension = max(map(len, self.vectors.values()), default=1)
        neural = np.zeros((len(self.firsts), dimension), np.float32)
        for unit, vector in self.vectors.items():
            neural[unit] = vector
        return FusedEmbeddings(
            **self._embeddings.parts(), units=self.of_segment, neural=neural[self.of_segment]
        )


def escalate(
    embeddings: SegmentEmbeddings,
    clustering: PruningClustering,
    count: SpeakerCount,
    embed: Callable[[Seconds, Seconds], Floats],
    budget: Seconds,
) -> Escalation:
    """Embed typical speech of each cluster, prune, and spend what is left on the ambiguous speech."""
    labels = clustering.seed(embeddings, count.least)
    units = Units(embeddings, labels, embed)
    for units_per_cluster, budget_share, leniency in ROUNDS:
        fused = units.embed(_typical(embeddings, labels, units, units_per_cluster), budget_share * budget)
        lenient = replace(clustering, threshold=clustering.threshold + leniency)
        labels = clustering.reassign(fused, labels, count.least)
        labels = lenient.prune(fused, labels, SpeakerCount(count.least))
    fused = units.embed(_most_ambiguous(fused, labels, units), budget)
    labels = clustering.prune(fused, clustering.reassign(fused, labels, count.least), count)
    return Escalation(fused, clustering.reassign(fused, labels, labels.max() + 1), units.spent)


def _typical(embeddings: SegmentEmbeddings, labels: Ints, units: Units, per_cluster: int) -> Ints:
    """Each cluster's best unit, largest cluster first, then each one's second best, and so on.

    A unit's fit is Σ seconds × cosine with its cluster. Those already embedded count as the best.
    """
    own_cosines = embeddings.cosines(labels)[np.arange(len(labels)), labels]
    fit = np.bincount(units.of_segment, embeddings.seconds * own_cosines)
    fit[list(units.vectors)] = np.inf
    clusters = labels[units.firsts]
    ranks = np.zeros(len(fit), int)
    for cluster in range(labels.max() + 1):
        own = np.flatnonzero(clusters == cluster)
        ranks[own[np.argsort(-fit[own], kind="stable")]] = np.arange(len(own))
    order = np.lexsort((-np.bincount(clusters)[clusters], ranks))
    return order[ranks[order] < per_cluster]


def _most_ambiguous(fused: FusedEmbeddings, labels: Ints, units: Units) -> Ints:
    """All units, by their mean of BEST_FIT_WEIGHT × best cosine - second best, less a bonus for length."""
    ranked = np.sort(fused.cosines(labels), axis=1)
    margins = BEST_FIT_WEIGHT * ranked[:, -1] - (ranked[:, -2] if labels.any() else 0)
    mean_margins = np.bincount(units.of_segment, margins * fused.seconds) / units.seconds
    return np.argsort(mean_margins - LENGTH_BONUS * np.minimum(units.seconds, FULL_UNIT), kind="stable")
