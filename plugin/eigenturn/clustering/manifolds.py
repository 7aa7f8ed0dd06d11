"""The embeddings that Spingarn sets against the spectral one. Each maps rows to `dimensions` columns."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy.linalg

from eigenturn.numeric.arrays import Floats, Ints, unit_length

RIDGE = 1e-3  # of the trace
CONSTANT_COST = 100
TIE_BREAK = 1e-10  # above rounding error, and below any real cost


class Manifold(Protocol):
    def __call__(self, vectors: Floats, dimensions: int) -> Floats: ...


@dataclass(frozen=True)
class Pca:
    def __call__(self, vectors: Floats, dimensions: int) -> Floats:
        from sklearn.decomposition import PCA  # takes a second to import

        return PCA(min(dimensions, *vectors.shape), random_state=0).fit_transform(unit_length(vectors))


@dataclass(frozen=True)
class Lle:
    """Locally linear embedding (Roweis and Saul, 2000), after PCA to at most `reduced` dimensions.

    Each separate part of the neighbour graph adds a solution of no cost. scikit-learn lets rounding choose
    among those, so here the constant one is ruled out, and those that follow the rows come first.
    """

    neighbours: int = 10
    reduced: int = 30

    def __call__(self, vectors: Floats, dimensions: int) -> Floats:
        rows = _reduce(vectors, self.reduced, dimensions)
        centred = rows - rows.mean(0)
        preference = (CONSTANT_COST - TIE_BREAK * centred @ centred.T) / len(rows)
        cost = _reconstruction_cost(rows, self.neighbours) + preference
        return np.linalg.eigh(cost)[1][:, : min(dimensions, rows.shape[1])]


@dataclass(frozen=True)
class Lpp:
    """Locality preserving projections (He and Niyogi, 2003): the linear map that keeps neighbours close."""

    neighbours: int = 10
    reduced: int = 30

    def __call__(self, vectors: Floats, dimensions: int) -> Floats:
        rows = _reduce(vectors, self.reduced, dimensions)
        graph = np.zeros((len(rows),) * 2)
        np.put_along_axis(graph, _nearest(rows, self.neighbours), 1, axis=1)
        graph = np.maximum(graph, graph.T)
        degrees = np.diag(graph.sum(1))
        return _smallest(rows, degrees - graph, degrees, dimensions)


@dataclass(frozen=True)
class Npe:
    """Neighbourhood preserving embedding (He, Cai, Yan and Zhang, 2005): LLE as a linear map."""

    neighbours: int = 10
    reduced: int = 30

    def __call__(self, vectors: Floats, dimensions: int) -> Floats:
        rows = _reduce(vectors, self.reduced, dimensions)
        return _smallest(rows, _reconstruction_cost(rows, self.neighbours), np.eye(len(rows)), dimensions)


def reconstruction_weights(rows: Floats, neighbours: int) -> Floats:
    """(n_rows, n_rows): the weights, adding up to one, that best rebuild each row from its neighbours."""
    nearest = _nearest(rows, neighbours)
    offsets = rows[nearest] - rows[:, None]
    grams = offsets @ offsets.mT
    grams += (RIDGE * np.trace(grams, axis1=1, axis2=2)[:, None, None] + 1e-12) * np.eye(nearest.shape[1])
    solved, weights = np.linalg.solve(grams, np.ones(nearest.shape[1])), np.zeros((len(rows),) * 2)
    np.put_along_axis(weights, nearest, solved / solved.sum(1, keepdims=True), axis=1)
    return weights


def _reconstruction_cost(rows: Floats, neighbours: int) -> Floats:
    residual = np.eye(len(rows)) - reconstruction_weights(rows, neighbours)
    return residual.T @ residual


def _reduce(vectors: Floats, most: int, least: int) -> Floats:
    """With nearly as many dimensions as rows, a linear map could fit any graph."""
    return unit_length(Pca()(vectors, max(min(most, len(vectors) // 4), least)).astype(float))


def _few(neighbours: int, rows: Floats) -> int:
    """In a short recording, so many would take in other speakers."""
    return min(neighbours, max(len(rows) // 4, 2), len(rows) - 1)


def _nearest(rows: Floats, count: int) -> Ints:
    cosines = rows @ rows.T - 3 * np.eye(len(rows))
    return np.argsort(-cosines, axis=1)[:, : _few(count, rows)]


def _smallest(rows: Floats, cost: Floats, scale: Floats, dimensions: int) -> Floats:
    """The rows along the smallest solutions of XᵀCXa = λXᵀSXa."""
    spread = rows.T @ scale @ rows
    return (
        rows @ scipy.linalg.eigh(rows.T @ cost @ rows, spread + 1e-9 * np.eye(len(spread)))[1][:, :dimensions]
    )
