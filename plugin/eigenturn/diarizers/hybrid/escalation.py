"""Clustering that spends a budget of listening by a neural embedding where it helps most."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from eigenturn.clustering.pruning import PruningClustering
from eigenturn.diarizers.hybrid.fusion import FusedEmbeddings
from eigenturn.numeric.arrays import Floats, Ints, runs, unit_length
from eigenturn.supervectors.segment_embeddings import SegmentEmbeddings
from eigenturn.turns import Seconds, SpeakerCount

SHORTEST_UNIT = 0.7  # seconds; neural models fail on less, or say little
ROUNDS = ((2, 0.5, 4.0), (4, 0.7, 2.0))
"""Units to hear of each cluster, the share of the budget spent by then, and the log odds to prune at."""


class Listener:
    """Cuts clustered segments into units of two or three in one breath, and hears each at most once."""

    def __init__(
        self, embeddings: SegmentEmbeddings, labels: Ints, embed: Callable[[Seconds, Seconds], Floats]
    ) -> None:
        self._embeddings, self._embed = embeddings, embed
        starts, stops = runs(embeddings.stretches(labels))
        self.firsts = np.concatenate(
            [range(a, max(b - 1, a + 1), 2) for a, b in zip(starts, stops, strict=True)]
        )
        self.units = np.repeat(np.arange(len(self.firsts)), np.diff(self.firsts, append=len(embeddings)))
        self.seconds = np.bincount(self.units, embeddings.seconds)
        self.vectors: dict[int, Floats] = {}
        self.spent: Seconds = 0

    def hear(self, units: Ints, until: Seconds) -> FusedEmbeddings:
        """In the given order, as long as all that has been heard stays within `until`."""
        for unit in units.tolist():
            if unit not in self.vectors and SHORTEST_UNIT <= self.seconds[unit] <= until - self.spent:
                start = self._embeddings.clock.seconds(self._embeddings.segments.starts[self.firsts[unit]])
                self.vectors[unit] = unit_length(self._embed(start, start + self.seconds[unit]))
                self.spent += self.seconds[unit]
        neural = np.zeros((len(self.firsts), max(map(len, self.vectors.values()), default=1)), np.float32)
        for unit, vector in self.vectors.items():
            neural[unit] = vector
        return FusedEmbeddings(**self._embeddings.parts(), units=self.units, neural=neural[self.units])


def escalate(
    embeddings: SegmentEmbeddings,
    clustering: PruningClustering,
    count: SpeakerCount,
    embed: Callable[[Seconds, Seconds], Floats],
    budget: Seconds,
) -> tuple[FusedEmbeddings, Ints, Seconds]:
    """Hear typical speech of each cluster, prune, and then hear the doubtful speech. Also gives the cost."""
    labels = clustering.seed(embeddings, count.least)
    listener = Listener(embeddings, labels, embed)
    for wanted, share, threshold in ROUNDS:
        fused = listener.hear(_typical(embeddings, labels, listener, wanted), share * budget)
        lenient = replace(clustering, threshold=clustering.threshold + threshold)
        labels = lenient.prune(
            fused, clustering.reassign(fused, labels, count.least), SpeakerCount(count.least)
        )
    fused = listener.hear(_doubtful(fused, labels, listener), budget)
    labels = clustering.prune(fused, clustering.reassign(fused, labels, count.least), count)
    return fused, clustering.reassign(fused, labels, labels.max() + 1), listener.spent


def _typical(embeddings: SegmentEmbeddings, labels: Ints, listener: Listener, wanted: int) -> Ints:
    """Each cluster's best unit, largest cluster first, then each one's second best, and so on."""
    fit = np.bincount(
        listener.units, embeddings.seconds * embeddings.cosines(labels)[np.arange(len(labels)), labels]
    )
    fit[list(listener.vectors)] = np.inf
    turn = np.zeros(len(fit))
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels[listener.firsts] == label)
        turn[own[np.argsort(-fit[own], kind="stable")]] = np.arange(len(own)) + 1 / (len(own) + 1)
    return np.argsort(turn, kind="stable")[: np.count_nonzero(turn < wanted)]


def _doubtful(fused: FusedEmbeddings, labels: Ints, listener: Listener) -> Ints:
    """First the long units that lie between two speakers, or far from all."""
    ranked = np.sort(fused.cosines(labels), axis=1)
    certainty = 1.5 * ranked[:, -1] - (ranked[:, -2] if labels.any() else 0)
    mean = np.bincount(listener.units, certainty * fused.seconds) / listener.seconds
    return np.argsort(mean - 0.2 * np.minimum(listener.seconds, 2), kind="stable")
