"""Toledo-Ronen and Aronowitz's four measures of how well labels separate vectors, for any count.

Each takes Euclidean distances, (n_vectors, n_vectors), and labels that run from zero without gaps.
"""

import math

import numpy as np

from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot
from eigenturn.numeric.distances import squared_distances

MOST_VECTORS = 300  # distances grow with the square, so a longer recording is sampled evenly


def validity_indices(vectors: Floats, labels: Ints) -> dict[str, float]:
    """All four by name, or none where there are not two clusters with some scatter to compare."""
    step = math.ceil(len(vectors) / MOST_VECTORS)
    labels = gapless(labels[::step])
    distances = np.sqrt(squared_distances(vectors[::step].astype(float)))
    if not labels.any() or distances[labels[:, None] == labels].max() < 1e-6:
        return {}
    return {index.__name__: index(distances, labels) for index in (dunn, davies_bouldin, c_index, silhouette)}


def dunn(distances: Floats, labels: Ints) -> float:
    """The smallest distance between clusters over the largest within one. High is good."""
    within = labels[:, None] == labels
    return float(distances[~within].min() / distances[within].max())


def davies_bouldin(distances: Floats, labels: Ints) -> float:
    """Two RMS radii over the distance between their centres, for each cluster's worst rival. Low is good."""
    shares = one_hot(labels) / np.bincount(labels)[:, None]
    mean_squares = shares @ distances**2 @ shares.T
    variances = np.diag(mean_squares) / 2
    gaps = np.sqrt(np.maximum(mean_squares - variances - variances[:, None], 1e-12))
    np.fill_diagonal(gaps, np.inf)
    return float(((np.sqrt(variances) + np.sqrt(variances)[:, None]) / gaps).max(1).mean())


def c_index(distances: Floats, labels: Ints) -> float:
    """Where the sum of distances within clusters lies between the least and most it could be. Low is good."""
    pairs = np.tri(len(labels), k=-1, dtype=bool)
    within, ranked = distances[pairs & (labels[:, None] == labels)], np.sort(distances[pairs])
    least, most = ranked[: len(within)].sum(), ranked[-len(within) :].sum()
    return float((within.sum() - least) / max(most - least, 1e-12))


def silhouette(distances: Floats, labels: Ints) -> float:
    """The share of vectors that lie nearer, on average, to another cluster than their own. Low is good."""
    sizes, own = np.bincount(labels), (np.arange(len(labels)), labels)
    sums = distances @ one_hot(labels).T
    to_own = sums[own] / np.maximum(sizes[labels] - 1, 1)
    sums[own] = np.inf
    return float(np.mean((sums / sizes).min(1) < to_own))
