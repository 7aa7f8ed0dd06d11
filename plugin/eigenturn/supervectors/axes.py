"""Principal axes, and the nuisance attribute projection (NAP) that removes some."""

import numpy as np

from eigenturn.numeric.arrays import Floats


def principal_axes(vectors: Floats, count: int, iterations: int = 4) -> tuple[Floats, Floats]:
    """The largest mean squares of (n_vectors, n_features), falling, and their axes as columns.

    Subspace iteration (Halko, Martinsson and Tropp, 2011). Importing scikit-learn for it would
    take longer than diarizing an hour.
    """
    size = min(count + 14, *vectors.shape)
    basis = vectors[np.linspace(0, len(vectors) - 1, size).astype(int)].T
    for _ in range(iterations):
        basis = np.linalg.qr(vectors.T @ (vectors @ basis)).Q
    projected = (vectors @ basis).astype(float)
    values, rotation = np.linalg.eigh(projected.T @ projected / len(vectors))
    return values[::-1][:count], (basis @ rotation[:, ::-1][:, :count]).astype(vectors.dtype)


def remove_axes(vectors: Floats, axes: Floats) -> Floats:
    remainder: Floats = vectors - (vectors @ axes) @ axes.T
    return remainder


def nuisance_axes(supervectors: Floats, rank: int, lag: int) -> Floats:
    """The directions in which supervectors `lag` apart, mostly of one speaker, differ most."""
    if len(supervectors) <= lag + rank:
        return np.zeros((supervectors.shape[1], 0), supervectors.dtype)
    return principal_axes(supervectors[lag:] - supervectors[:-lag], rank)[1]
