"""A two-dimensional convolution layer, on NumPy and on torch."""

from dataclasses import dataclass

import numpy as np

from eigenturn.numeric.arrays import Array, namespace, relu


@dataclass(frozen=True)
class Convolution:
    """`kernel` is (n_frames, n_bands, n_inputs, n_outputs), and `strides` are in frames and bands.

    The edges are padded with zeros, so that each axis shrinks by just its stride.
    """

    kernel: Array
    bias: Array
    strides: tuple[int, int] = (1, 1)

    def __call__(self, maps: Array) -> Array:
        """(batch, n_frames, n_bands, n_inputs) to (batch, fewer frames, fewer bands, n_outputs)."""
        sizes = self.kernel.shape[:2]
        frames, bands = ((size - stride + 1) // 2 for size, stride in zip(sizes, self.strides, strict=True))
        if not isinstance(maps, np.ndarray):
            return self._on_torch(maps, (frames, bands))
        padded = np.zeros(np.add(maps.shape, (0, 2 * frames, 2 * bands, 0)), maps.dtype)
        padded[:, frames : frames + maps.shape[1], bands : bands + maps.shape[2]] = maps
        windows = np.lib.stride_tricks.sliding_window_view(padded, sizes, axis=(1, 2))
        patches = np.moveaxis(windows[:, :: self.strides[0], :: self.strides[1]], 3, -1)
        weights = self.kernel.reshape(-1, self.kernel.shape[-1])
        outputs = patches.reshape(-1, len(weights)) @ weights
        rows = outputs.reshape(-1, patches.shape[2] * len(self.bias))  # long rows add faster
        rows += np.tile(self.bias, patches.shape[2])
        return outputs.reshape(*patches.shape[:3], -1)

    def _on_torch(self, maps: Array, padding: tuple[int, int]) -> Array:
        kernel = self.kernel.permute(3, 2, 0, 1)
        conv2d = namespace(maps).conv2d
        return conv2d(maps.permute(0, 3, 1, 2), kernel, self.bias, self.strides, padding).permute(0, 2, 3, 1)


@dataclass(frozen=True)
class ResidualBlock:
    """Adds to each frame what a hidden layer makes of it and its neighbours."""

    hidden: Convolution
    output: Array  # (n_hidden, n_features)

    def __call__(self, frames: Array) -> Array:
        """(..., n_frames, n_features), to the same."""
        hidden = relu(self.hidden(frames.reshape(-1, frames.shape[-2], 1, frames.shape[-1])))
        return frames + hidden.reshape(*frames.shape[:-1], -1) @ self.output
