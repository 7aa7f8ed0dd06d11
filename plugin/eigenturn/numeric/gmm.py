"""Diagonal Gaussian mixtures: posteriors, statistics and EM."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenturn.numeric.arrays import Array, Floats, namespace, slices, softmax

VARIANCE_FLOOR = 0.01  # of the data's own variance


@dataclass(frozen=True)
class Gmm:
    """`weights` is (n_components,); `means` and `variances` are (n_components, n_features).

    With one more leading axis on all three, it is that many mixtures side by side.
    """

    weights: Array
    means: Array
    variances: Array

    @classmethod
    def scattered(cls, frames: Floats, n_components: int, seed: int = 0) -> Self:
        """A starting point for EM: the data's variance around frames picked at random."""
        picked = np.random.default_rng(seed).choice(frames, n_components, len(frames) < n_components)
        weights = np.full(n_components, 1 / n_components, frames.dtype)
        return cls(weights, picked, np.tile(frames.var(0) + 1e-6, (n_components, 1)))

    @classmethod
    def from_moments(cls, moments: Array) -> Self:
        """The M step, from `moments` summed over all the data."""
        xp = namespace(moments)
        n_features = moments.shape[1] // 2
        counts = moments[:, :1] + 1e-6
        means, squares = moments[:, 1 : 1 + n_features] / counts, moments[:, 1 + n_features :] / counts
        weights = counts / xp.sum(counts)
        overall = xp.sum(weights * squares, axis=0) - xp.sum(weights * means, axis=0) ** 2
        floor = VARIANCE_FLOOR * xp.abs(overall) + 1e-6
        return cls(weights[:, 0], means, xp.maximum(squares - means**2, floor))

    def refit(self, frames: Floats, iterations: int) -> Self:
        gmm = self
        for _ in range(iterations):
            gmm = self.from_moments(sum(gmm.moments(frames[part]) for part in slices(len(frames), 2048)))
        return gmm

    def log_joint(self, frames: Array) -> Array:
        """log p(frame, component) as (..., n_components, n_frames), for (..., n_frames, n_features).

        Time is last here alone: sums over a short last axis are several times slower in NumPy.
        """
        xp = namespace(frames)
        precisions = 1 / self.variances
        spread = xp.log(2 * np.pi * self.variances) + self.means**2 * precisions
        constant = xp.log(self.weights) - xp.sum(spread, axis=-1) / 2
        joint = (self.means * precisions) @ frames.mT
        joint -= (precisions / 2) @ (frames * frames).mT
        joint += constant[..., None]
        return joint

    def log_likelihoods(self, frames: Floats) -> Floats:
        """(..., n_frames)."""
        joint = self.log_joint(frames)
        peak = joint.max(-2)
        return peak + np.log(np.exp((joint - peak[..., None, :]).clip(-30, 0)).sum(-2))

    def posteriors(self, frames: Array) -> Array:
        """(..., n_frames, n_components)."""
        return softmax(self.log_joint(frames), axis=-2).mT

    def moments(self, frames: Array) -> Array:
        """The E step: each component's count, sums and sums of squares, side by side."""
        xp = namespace(frames)
        powers = xp.concat([xp.ones_like(frames[:, :1]), frames, frames * frames], axis=1)
        return self.posteriors(frames).mT @ powers
