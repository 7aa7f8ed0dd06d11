"""Supervectors of a UBM whose features come from a small convolutional network."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eigenturn.numeric.arrays import Array, like, namespace, relu
from eigenturn.numeric.gmm import Gmm
from eigenturn.supervectors.statistics import Statistics

Layer = Callable[[Array], Array]
STEP = 2  # frames; the first layer halves the rate, and with it the cost of all others
TYPICAL_LEVEL = 0.8  # of `relative_log_power` in speech, so that padding with zeros looks ordinary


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
        steps = None if inside is None else like(inside[:, STEP - 1 :: STEP, None, None], frames)
        if inside is not None:
            inputs *= inside[..., None]

        def activate(maps: Array) -> Array:
            return relu(maps if steps is None else maps * steps)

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
