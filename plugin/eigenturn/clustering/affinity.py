"""Spingarn's kernels: how alike each pair of supervectors is."""

import numpy as np

from eigenturn.numeric.arrays import TINY, Floats
from eigenturn.numeric.distances import cosine_distances, squared_distances

__all__ = ["cosine_distances", "gaussian_affinity", "kl_distances", "neighbour_affinity"]


def kl_distances(supervectors: Floats) -> Floats:
    """The bound on the KL divergence between GMMs that differ only in their means."""
    return squared_distances(supervectors) / 2


def gaussian_affinity(distances: Floats, neighbour: int, width: float) -> Floats:
    """exp(-d²/2σ²) with a zero diagonal; σ is `width` times the median distance to a `neighbour`-th."""
    nearest = np.sort(distances, axis=1)[:, min(neighbour, len(distances) - 1)]
    scale = width * float(np.median(nearest)) + TINY
    affinity: Floats = np.exp(-0.5 * (distances.astype(float) / scale) ** 2)
    np.fill_diagonal(affinity, 0)
    return affinity


def neighbour_affinity(directions: Floats, neighbours: int) -> Floats:
    """The cosines of each unit vector with its nearest, itself counted; symmetric, with a zero diagonal."""
    cosines = (directions @ directions.T).astype(float)
    kept = np.where(
        cosines >= np.sort(cosines, axis=1)[:, -min(neighbours, len(cosines)), None], cosines, 0
    ).clip(0)
    np.fill_diagonal(kept, 0)
    return (kept + kept.T) / 2
