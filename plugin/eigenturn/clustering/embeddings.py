"""Clusterings for anyone's vectors that compare by cosine: the two published ones, and the usual rival."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from eigenturn.clustering.affinity import neighbour_affinity
from eigenturn.clustering.spectral import (
    USUAL_MOST,
    cluster_rows,
    eigengap_count,
    nearest_cluster,
    spectrum,
    thinned,
)
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot, unit_length
from eigenturn.supervectors.axes import principal_axes
from eigenturn.turns import SpeakerCount

FEWEST_NEIGHBOURS = 6
# The cosine above which two clusters' centres are one speaker's. Chosen on simulated training voices.
SUPERVECTOR_SAME_VOICE = 0.78
NEURAL_SAME_VOICE = 0.75  # with CAM++


class VectorClustering(ABC):
    def check(self, count: SpeakerCount) -> None:  # noqa: B027
        """Raise if it can never give such a count."""

    def for_embedding(self, same_voice: float) -> Self:
        """With the cosine above which an embedding's clusters are one speaker."""
        return self

    @abstractmethod
    def __call__(self, vectors: Floats, count: SpeakerCount) -> Ints:
        """Labels from zero, without gaps."""


@dataclass(frozen=True)
class _Merging(VectorClustering):
    """Starts with too many clusters, and merges those whose centres have a cosine above `same_voice`."""

    same_voice: float = SUPERVECTOR_SAME_VOICE

    def for_embedding(self, same_voice: float) -> Self:
        return replace(self, same_voice=same_voice)

    @abstractmethod
    def start(self, directions: Floats, count: SpeakerCount) -> Ints: ...

    def __call__(self, vectors: Floats, count: SpeakerCount) -> Ints:
        directions = unit_length(vectors)
        sample = thinned(directions)
        labels = self.start(sample, count) if len(sample) > 1 else np.zeros(1, int)
        while (clusters := labels.max() + 1) > count.least:
            centres = unit_length(one_hot(labels) @ sample)
            cosines = centres @ centres.T - 3 * np.eye(clusters)
            kept, merged = np.unravel_index(cosines.argmax(), cosines.shape)
            if cosines[kept, merged] < self.same_voice and count.clamp(clusters) == clusters:
                break
            labels = gapless(np.where(labels == merged, kept, labels))
        return labels if len(sample) == len(vectors) else gapless(nearest_cluster(directions, sample, labels))


@dataclass(frozen=True)
class SpectralClustering(_Merging):
    """Spingarn's, on a graph that links each vector to its nearest `neighbours` share of the others.

    With her dense kernel, the largest eigengap of neural embeddings nearly always says "one".
    """

    neighbours: float = 0.1

    def start(self, directions: Floats, count: SpeakerCount) -> Ints:
        values, axes = spectrum(
            neighbour_affinity(directions, max(round(self.neighbours * len(directions)), FEWEST_NEIGHBOURS))
        )
        # Not within the count's own bounds, where there may be no gap at all.
        found = eigengap_count(values, 1, max(count.most or 0, USUAL_MOST))
        return cluster_rows(axes[:, : count.clamp(found)])


@dataclass(frozen=True)
class AgglomerativeClustering(_Merging):
    """AHC by Ward's method, to a cluster for every `size` vectors; a lone vector's cosines say little."""

    size: int = 15

    def start(self, directions: Floats, count: SpeakerCount) -> Ints:
        wanted = max(min(len(directions) // self.size + 1, 2 * USUAL_MOST), count.least)
        return (
            fcluster(
                linkage(directions, "ward"), count.least if count.least == count.most else wanted, "maxclust"
            )
            - 1
        )


@dataclass(frozen=True)
class PcaClustering(VectorClustering):
    """Toledo-Ronen and Aronowitz's: two speakers, who lie on either side of the first principal axis."""

    def check(self, count: SpeakerCount) -> None:
        if count.clamp(2) != 2:
            raise EigenturnError(
                "PCA clustering finds exactly two speakers; for another count use SpectralClustering"
            )

    def __call__(self, vectors: Floats, count: SpeakerCount) -> Ints:
        self.check(count)
        centred = unit_length(vectors) - unit_length(vectors).mean(0)
        projection = centred @ principal_axes(centred, 1)[1][:, 0]
        # The mean lies nearer to whoever talks more, so cut midway between the two sides' own means.
        side = projection > 0
        for _ in range(10 if side.any() and not side.all() else 0):
            side = projection > (projection[side].mean() + projection[~side].mean()) / 2
        return gapless(side.astype(int))
