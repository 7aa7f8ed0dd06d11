"""The extractor whose features, UBMs and projection are trained together to tell speakers apart."""

from dataclasses import dataclass

import numpy as np
from array_api_compat import device

from eigenturn.features import FrameMap, relative_log_power
from eigenturn.numeric.arrays import Array, Bools, Floats, Ints, contiguous, namespace, slices, unit_length
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.segments import Segments
from eigenturn.supervectors.statistics import AlignedFrames, Statistics

WINDOW = 25  # frames; the mean of such short windows' vectors is better than one vector of a long stretch


@dataclass(frozen=True)
class Branch:
    """A few small UBMs side by side, each on its own view of the frames.

    `projection` takes their MAP offsets, end to end, to the embedding space.
    """

    frames: FrameMap
    ubms: Gmm
    projection: Array
    relevance: float

    def views(self, mapped: Array) -> Array:
        """(..., n_frames, n_ubms * n_features) as (..., n_ubms, n_frames, n_features)."""
        n_ubms, _, n_features = self.ubms.means.shape
        return namespace(mapped).moveaxis(mapped.reshape(*mapped.shape[:-1], n_ubms, n_features), -2, -3)

    def statistics(self, frames: Array, weights: Array) -> Statistics:
        """Of (n_windows, n_frames, n_bands), each frame counting for its weight."""
        # All windows as one, because a few large products are much faster than many small ones.
        views = contiguous(self.views(self.frames(frames.reshape(-1, frames.shape[-1]))))
        posteriors = self.ubms.posteriors(views) * weights.reshape(-1, 1)
        return Statistics.of(
            *(x.reshape(len(x), *weights.shape, -1).swapaxes(0, 1) for x in (views, posteriors))
        )

    def project(self, statistics: Statistics) -> Array:
        """Statistics with leading axes (n_windows, n_ubms) to (n_windows, n_dimensions)."""
        offsets = statistics.offsets(self.ubms, self.relevance)
        return offsets.reshape(len(offsets), -1) @ self.projection


@dataclass(frozen=True)
class Wccn:
    """Centres projections and evens out how one speaker's vary, so that cosines compare them well."""

    mean: Array
    matrix: Array

    def __call__(self, projections: Array) -> Array:
        return unit_length((projections - self.mean) @ self.matrix)


@dataclass(frozen=True)
class SpeakerModel:
    """`narrow` hears the telephone band. Where there is more, `wide` adds its projection to that."""

    narrow: Branch
    wide: Branch
    narrow_whitening: Wccn
    wide_whitening: Wccn

    def embed(self, frames: Floats, inside: Bools, wide: bool) -> Floats:
        """A unit vector for each window of (n_windows, n_frames, n_bands), from the frames `inside` it."""
        branches = (self.narrow, self.wide) if wide else (self.narrow,)
        weights = inside.astype(np.float32)
        projections = sum(branch.project(branch.statistics(frames, weights)) for branch in branches)
        return (self.wide_whitening if wide else self.narrow_whitening)(projections)

    def frames(self, power: Floats, index: Ints, wide: bool) -> Floats:
        """What the branches take, for the frames that `index` numbers."""
        narrow_bands = len(self.narrow.frames.weights)
        return relative_log_power(power if wide else power[:, :narrow_bands], narrow_bands, index)

    def align(self, power: Floats, index: Ints, wide: bool) -> AlignedFrames:
        """Those frames under one of the UBMs."""
        branch = self.wide if wide else self.narrow
        ubm = Gmm(branch.ubms.weights[0], branch.ubms.means[0], branch.ubms.variances[0])
        width = ubm.means.shape[1]
        view = FrameMap(branch.frames.weights[:, :width], branch.frames.bias[:width])
        return AlignedFrames.of(view(self.frames(power, index, wide)), ubm)

    def is_wideband(self, power: Floats, segments: Segments) -> bool:
        """Judged by content: from about 5 to 6.3 kHz there is sound, and it comes and goes as speech does."""
        narrow_bands = len(self.narrow.frames.weights)
        sample = power[segments[:: 1 + len(segments) // 100].frames()]
        upper = sample[:, narrow_bands + 6 : narrow_bands + 12].mean(1)
        quiet, loud = np.percentile(upper, [20, 97])
        return bool(loud > 0.01 * sample[:, :narrow_bands].mean() and loud > 15 * quiet)


def pooled(branch: Branch, whitening: Wccn, frames: Array, weights: Array) -> Array:
    """(batch, n_frames, n_bands) and (batch, n_frames) to unit vectors; zero where all weights are."""
    xp, (batch, count, bands) = namespace(frames), frames.shape
    padding = frames[:, :1] * 0
    frames = xp.concat([frames, *[padding] * (-count % WINDOW)], axis=1).reshape(-1, WINDOW, bands)
    weights = xp.concat([weights, *[padding[..., 0]] * (-count % WINDOW)], axis=1).reshape(-1, WINDOW)
    totals = xp.sum(weights, axis=1)
    used = xp.nonzero(totals)[0]
    sums = xp.zeros((len(frames), whitening.matrix.shape[1]), dtype=frames.dtype, device=device(frames))
    for part in slices(len(used), 512):
        picked = used[part]
        projections = branch.project(branch.statistics(frames[picked], weights[picked]))
        sums[picked] = totals[picked, None] * whitening(projections)
    return unit_length(xp.sum(sums.reshape(batch, -1, sums.shape[1]), axis=1))
