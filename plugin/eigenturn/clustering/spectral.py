"""Spectral clustering (Ng, Jordan and Weiss, 2001), with the count read from the eigengap."""

import numpy as np
from scipy.cluster.vq import kmeans, vq

from eigenturn.numeric.arrays import Floats, Ints, gapless, one_hot, unit_length

MAX_CLUSTERED = 1000  # vectors; the rest of a longer recording join the nearest cluster
USUAL_MOST = 10  # speakers


def thinned(vectors: Floats) -> Floats:
    return vectors[:: 1 + len(vectors) // MAX_CLUSTERED]


def spectrum(affinity: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues of D^-½ W D^-½, falling, and its eigenvectors as columns."""
    scale = (affinity.sum(1) + 1e-300) ** -0.5
    values, vectors = np.linalg.eigh(affinity * scale * scale[:, None])
    return values[::-1], vectors[:, ::-1]


def eigengap_count(eigenvalues: Floats, least: int, most: int) -> int:
    """The count within the bounds after which the eigenvalues fall furthest."""
    gaps = -np.diff(eigenvalues)[least - 1 : most]
    return least + int(gaps.argmax()) if len(gaps) else min(least, len(eigenvalues))


def cluster_rows(eigenvectors: Floats, count: int | None = None, restarts: int = 10) -> Ints:
    """k-means on the unit rows of (n_items, k), for k clusters unless told. The labels have no gaps."""
    rows = unit_length(eigenvectors)
    centres, _ = kmeans(rows, count or rows.shape[1], iter=restarts, rng=np.random.default_rng(0))
    return gapless(vq(rows, centres)[0])


def nearest_cluster(vectors: Floats, members: Floats, labels: Ints) -> Ints:
    """For each vector, the cluster of labelled `members` whose centre has the highest cosine with it."""
    return (vectors @ unit_length(one_hot(labels) @ unit_length(members)).T).argmax(1)
