"""Baum-Welch statistics of stretches of frames, and the MAP supervectors made from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenturn.numeric.arrays import Array, Floats, Ints, namespace, runs, slices
from eigenturn.numeric.gmm import Gmm


@dataclass(frozen=True)
class Statistics:
    """`counts` is (..., n_components); `sums` of frames is (..., n_components, n_features)."""

    counts: Array
    sums: Array

    @classmethod
    def of(cls, frames: Array, posteriors: Array) -> Self:
        """Sum (..., n_frames, n_features) over its frames."""
        ones = namespace(frames).ones_like(frames[..., :1])
        return cls((posteriors.mT @ ones)[..., 0], posteriors.mT @ frames)

    def offsets(self, ubm: Gmm, relevance: float) -> Array:
        """How far MAP adaptation moves each mean of the UBM."""
        counts = self.counts[..., None]
        offsets = self.sums - counts * ubm.means
        offsets *= 1 / (counts + relevance)
        return offsets

    def supervectors(self, ubm: Gmm, relevance: float) -> Array:
        """The offsets end to end, scaled so that half a squared distance bounds the KL divergence."""
        offsets = self.offsets(ubm, relevance)
        offsets *= (ubm.weights[..., None] / ubm.variances) ** 0.5
        return offsets.reshape(*offsets.shape[:-2], -1)


@dataclass(frozen=True)
class AlignedFrames:
    """Frames (n_frames, n_features) with their posteriors (n_frames, n_components) under a UBM."""

    ubm: Gmm
    frames: Floats
    posteriors: Floats

    @classmethod
    def of(cls, frames: Floats, ubm: Gmm) -> Self:
        posteriors = np.empty((len(frames), len(ubm.weights)), np.float32)
        for part in slices(len(frames), 1024):
            posteriors[part] = ubm.posteriors(frames[part])
        return cls(ubm, frames, posteriors)

    def recentred(self) -> Self:
        """The same alignment, with the UBM's means and one shared variance fitted to these frames."""
        overall = Statistics.of(self.frames, self.posteriors)
        counts = overall.counts[:, None] + 0.01
        means = overall.sums / counts
        squares = np.einsum("tf,tf->f", self.frames, self.frames)
        variance = np.maximum((squares - (counts * means**2).sum(0)) / len(self.frames), 1e-3)
        return replace(self, ubm=Gmm(self.ubm.weights, means, np.broadcast_to(variance, means.shape)))

    def by_label(self, labels: Ints) -> Statistics:
        """The statistics of each label: of utterances, or of speakers."""
        counts = np.zeros((labels.max() + 1, len(self.ubm.weights)), np.float32)
        sums = np.zeros((*counts.shape, self.frames.shape[1]), np.float32)
        for start, stop in zip(*runs(labels), strict=True):
            stretch = Statistics.of(self.frames[start:stop], self.posteriors[start:stop])
            counts[labels[start]] += stretch.counts
            sums[labels[start]] += stretch.sums
        return Statistics(counts, sums)

    def window_supervectors(self, step: int, steps_per_window: int, relevance: float) -> Floats:
        """One supervector for every `step` frames, from a window centred on them."""
        n_steps = len(self.frames) // step
        frames = self.frames[: n_steps * step].reshape(n_steps, step, -1)
        posteriors = self.posteriors[: n_steps * step].reshape(n_steps, step, -1)
        supervectors = np.empty((n_steps, self.ubm.means.size), np.float32)
        for part in slices(n_steps, 64):
            starts = np.arange(part.start, part.stop) - steps_per_window // 2
            reach = slice(max(starts[0], 0), min(starts[-1] + steps_per_window, n_steps))
            position = np.arange(reach.start, reach.stop) - starts[:, None]
            inside = ((position >= 0) & (position < steps_per_window)).astype(np.float32)
            steps = Statistics.of(frames[reach], posteriors[reach])
            windows = Statistics(inside @ steps.counts, np.tensordot(inside, steps.sums, 1))
            supervectors[part] = windows.supervectors(self.ubm, relevance)
        return supervectors

    def log_ratios(self, offsets: Floats) -> Floats:
        """(n_frames, n_models): the log-likelihood that each adapted model gains over the UBM.

        Frames keep their UBM posteriors, which makes the gain linear in the frame.
        """
        slopes = offsets / self.ubm.variances
        intercepts = -(slopes * (self.ubm.means + offsets / 2)).sum(-1)
        side_by_side = np.concatenate(list(slopes), axis=1)
        ratios: Floats = self.posteriors @ intercepts.T
        for part in slices(len(self.frames), 2048):
            mixed = (self.posteriors[part] @ side_by_side).reshape(-1, len(offsets), slopes.shape[-1])
            ratios[part] += np.einsum("tmf,tf->tm", mixed, self.frames[part])
        return ratios
