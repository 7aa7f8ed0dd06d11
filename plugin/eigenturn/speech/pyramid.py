"""The Laplacian pyramid, which extends a function from training points to new ones at ever finer scales."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.numeric.arrays import Floats, slices

MOST_LEVELS = 20


@dataclass(frozen=True)
class Pyramid:
    """Level l smooths `residuals[l]` with the kernel exp(-Q / τ), where τ is `widest` / 2^l."""

    points: Floats
    residuals: Floats  # (n_levels, n_points)
    widest: float

    @classmethod
    def fit(cls, points: Floats, values: Floats) -> Self:
        """Each point is left out of its own estimate, and levels are added while the residual shrinks."""
        distances = squared_distances(points, points)
        widest, residuals = float(distances.max()) + 1e-9, [values]
        np.fill_diagonal(distances, np.inf)
        for _, kernel in zip(range(MOST_LEVELS), _kernels(distances, widest), strict=False):
            residuals.append(residuals[-1] - kernel @ residuals[-1] / kernel.sum(1))
        levels = int(np.linalg.norm(residuals[1:], axis=1).argmin()) + 1
        return cls(points.astype(np.float32), np.array(residuals[:levels], np.float32), widest)

    def __call__(self, points: Floats) -> Floats:
        values = np.zeros(len(points), np.float32)
        with_ones = np.stack([self.residuals, np.ones_like(self.residuals)], axis=2)
        for part in slices(len(points), 64):
            kernels = _kernels(squared_distances(points[part], self.points), self.widest)
            for level, kernel in zip(with_ones, kernels, strict=False):
                sums = kernel @ level
                values[part] += sums[:, 0] / sums[:, 1]
        return values


def squared_distances(rows: Floats, others: Floats) -> Floats:
    return np.maximum((rows**2).sum(1)[:, None] + (others**2).sum(1) - 2 * rows @ others.T, 0)


def _kernels(distances: Floats, widest: float) -> Iterator[Floats]:
    """Halving the width squares the kernel. Each row peaks at 1, so that none vanishes."""
    kernel = np.exp((distances.min(1, keepdims=True) - distances) / widest)
    while True:
        # The floor keeps denormal numbers, which are very slow, out of the products.
        yield np.maximum(kernel, 1e-15, out=kernel)
        kernel *= kernel
