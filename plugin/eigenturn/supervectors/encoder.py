"""Supervectors of a UBM whose features come from a small convolutional network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from eigenturn.numeric.arrays import Array, Bools, Floats, like, namespace, relu, slices
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.statistics import Statistics
from eigenturn.supervectors.wccn import Wccn

Layer = Callable[[Array], Array]
STEP = 2  # frames; the first layer halves the rate, and with it the cost of all others
TYPICAL_LEVEL = 0.8  # of `relative_log_power` in speech, so that padding with zeros looks ordinary
SEGMENTS_AT_ONCE = 8  # few enough for their maps to stay in the CPU's cache


@dataclass(frozen=True)
class EncoderBranch:
    """`spectral` layers slide over the telephone band, and `dense` takes their maps with all the bands.

    `context` layers are residual, over time. `output` gives the features that `ubm` models.
    """

    narrow_bands: int
    spectral: Sequence[Layer]
    dense: Layer
    context: Sequence[Layer]
    output: Layer
    ubm: Gmm
    projection: Array
    relevance: float

    def __call__(self, frames: Array, upper: Array, inside: Array = None) -> Array:
        """(n_segments, n_frames, n_bands) to (n_segments, n_dimensions). The frames are a multiple of STEP.

        `upper`, (n_segments,), is 1 where the bands above the telephone's count, and 0 elsewhere.
        `inside`, (n_segments, n_frames), is 0 on padding, which then changes nothing.
        """
        xp = namespace(frames)
        inputs = frames - TYPICAL_LEVEL
        inputs[..., self.narrow_bands :] *= upper[:, None, None]
        steps = None
        if inside is not None:
            steps = like(inside[:, STEP - 1 :: STEP, None, None], frames)
            inputs.reshape(*steps.shape[:2], STEP, -1)[:] *= steps

        def activate(maps: Array) -> Array:
            if steps is not None:
                maps *= steps
            return relu(maps)

        maps = inputs[..., : self.narrow_bands, None]
        for layer in self.spectral:
            maps = activate(layer(maps))
        by_step = (*maps.shape[:2], 1, -1)
        both = [maps.reshape(by_step), xp.astype(inputs.reshape(by_step), maps.dtype)]
        hidden = activate(self.dense(xp.concat(both, axis=-1)))
        for layer in self.context:
            hidden = hidden + activate(layer(hidden))

        features = self.output(hidden)[:, :, 0]
        posteriors = self.ubm.posteriors(features.reshape(-1, features.shape[-1]))
        posteriors = posteriors.reshape(*features.shape[:2], -1)
        statistics = Statistics.of(features, posteriors if steps is None else posteriors * steps[..., 0])
        return statistics.offsets(self.ubm, self.relevance).reshape(len(frames), -1) @ self.projection


@dataclass(frozen=True)
class Encoder:
    """A second embedding, to join the linear branches'. `weight` is its share of a cosine."""

    branch: EncoderBranch
    wccn: Wccn
    weight: float
    for_wideband: "Encoder | None" = None  # where this one was adapted to the telephone band alone

    def __call__(self, frames: Floats, inside: Bools, wide: bool) -> Floats:
        """A unit vector for each of (n_segments, n_frames, n_bands), from the frames `inside` it."""
        if wide and self.for_wideband:
            return self.for_wideband(frames, inside, wide)
        odd = frames.shape[1] % STEP
        frames, inside = np.pad(frames, [(0, 0), (0, odd), (0, 0)]), np.pad(inside, [(0, 0), (0, odd)])
        projections = np.empty((len(frames), len(self.wccn.mean)), np.float32)
        lengths = inside.sum(1)
        by_length = np.argsort(lengths, kind="stable")  # so that little of the work is on padding
        for part in slices(len(frames), SEGMENTS_AT_ONCE):
            rows = by_length[part]
            stop = max(lengths[rows[-1]] // STEP, 1) * STEP
            upper = np.full(len(rows), wide, np.float32)
            projections[rows] = self.branch(frames[rows, :stop], upper, inside[rows, :stop])
        return self.wccn(projections)
