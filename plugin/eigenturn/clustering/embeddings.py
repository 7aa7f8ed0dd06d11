"""The two published clusterings, for anyone's vectors that compare by cosine."""

from dataclasses import dataclass

import numpy as np

from eigenturn.arrays import Floats, Ints, gapless, one_hot, unit_length
from eigenturn.clustering.affinity import cosine_distances, gaussian_affinity
from eigenturn.clustering.spectral import USUAL_MOST, cluster_rows, eigengap_count, spectrum, thinned
from eigenturn.errors import EigenturnError
from eigenturn.supervectors.axes import principal_axes
from eigenturn.turns import SpeakerCount

SPARE = 5  # clusters


@dataclass(frozen=True)
class SpectralClustering:
    """Spingarn's. The kernel is as wide as the distance to the nearest `neighbours` share of the vectors.

    The eigengap cannot answer "one", and may hide a speaker. So it makes a few clusters more than the gap
    says, and merges those whose centres have a cosine above `same_voice`.
    """

    same_voice: float = 0.72
    neighbours: float = 0.1

    def check(self, count: SpeakerCount) -> None:
        """Any count will do."""

    def __call__(self, vectors: Floats, count: SpeakerCount) -> Ints:
        directions = unit_length(vectors)
        sample = thinned(directions)
        distances = cosine_distances(sample)
        values, axes = spectrum(gaussian_affinity(distances, max(round(self.neighbours * len(sample)), 3), 1))
        found = eigengap_count(values, count.least, max(count.most or USUAL_MOST, count.least))
        labels = cluster_rows(axes[:, : found if count.least == count.most else found + SPARE])
        while (clusters := labels.max() + 1) > count.least:
            centres = unit_length(one_hot(labels) @ sample)
            cosines = centres @ centres.T - 3 * np.eye(clusters)
            kept, merged = np.unravel_index(cosines.argmax(), cosines.shape)
            if cosines[kept, merged] < self.same_voice and count.clamp(clusters) == clusters:
                break
            labels = gapless(np.where(labels == merged, kept, labels))
        if len(sample) == len(vectors):
            return labels
        return gapless((directions @ unit_length(one_hot(labels) @ sample).T).argmax(1))


@dataclass(frozen=True)
class PcaClustering:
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
