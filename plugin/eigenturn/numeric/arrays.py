"""The few operations that the array API lacks, or that NumPy and torch each do faster their own way.

Features, posteriors and statistics are written once on top of these. They run on NumPy for
diarizing, and on torch, with gradients, for training.
"""

import math
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import scipy.fft
from array_api_compat import array_namespace, device
from numpy.typing import NDArray

from eigenturn.numeric.jit import compiled

Array: TypeAlias = Any
"""A NumPy array or a torch tensor."""
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

TINY = 1e-20


def namespace(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else array_namespace(array)


def like(constant: Floats, array: Array) -> Array:
    """`constant` in the library, precision and device of `array`."""
    return namespace(array).asarray(constant, dtype=array.dtype, device=device(array))


def sliding_windows(array: Array, size: int, step: int = 1) -> Array:
    """A view of the last axis as (n_windows, size)."""
    if isinstance(array, np.ndarray):
        return np.lib.stride_tricks.sliding_window_view(array, size, axis=-1)[..., ::step, :]
    return array.unfold(-1, size, step)


def power_spectrum(frames: Array) -> Array:
    if not isinstance(frames, np.ndarray):
        spectrum = namespace(frames).fft.rfft(frames)
        return spectrum.real**2 + spectrum.imag**2
    magnitudes = np.abs(scipy.fft.rfft(frames))
    return np.square(magnitudes, out=magnitudes)


def softmax(logits: Array, axis: int = -1) -> Array:
    """May overwrite `logits`."""
    if not isinstance(logits, np.ndarray):
        return logits.softmax(axis)
    logits -= logits.max(axis, keepdims=True)
    # The clip keeps denormal numbers, which are very slow, out of later products.
    weights = np.exp(logits.clip(-30, 0, out=logits), out=logits)
    weights *= 1 / weights.sum(axis, keepdims=True)
    return weights


def relu(array: Array) -> Array:
    """Overwrites `array`."""
    return np.maximum(array, 0, out=array) if isinstance(array, np.ndarray) else array.relu_()


def contiguous(array: Array) -> Array:
    return np.ascontiguousarray(array) if isinstance(array, np.ndarray) else array.contiguous()


def repeat_edges(frames: Array, reach: int) -> Array:
    """Extend (..., n_frames, n_features) by `reach` copies of the first and of the last frame."""
    xp, shape = namespace(frames), (*frames.shape[:-2], reach, frames.shape[-1])
    first, last = xp.broadcast_to(frames[..., :1, :], shape), xp.broadcast_to(frames[..., -1:, :], shape)
    return xp.concat([first, frames, last], axis=-2)


def moving_mean(frames: Array, reach: int) -> Array:
    """The mean over `reach` frames either side, or as many as there are, of (..., n_frames, n_features)."""
    if isinstance(frames, np.ndarray):
        rows = np.ascontiguousarray(frames).reshape(math.prod(frames.shape[:-2]), *frames.shape[-2:])
        return _running_mean(rows, reach).reshape(frames.shape)
    xp, n_frames = namespace(frames), frames.shape[-2]
    sums = repeat_edges(xp.cumulative_sum(frames, axis=-2, include_initial=True), reach)
    index = np.arange(n_frames)[:, None]
    counts = np.minimum(index + reach + 1, n_frames) - np.maximum(index - reach, 0)
    return (sums[..., 2 * reach + 1 :, :] - sums[..., :n_frames, :]) * like(1 / counts, frames)


@compiled
def _running_mean(batch: Floats, reach: int) -> Floats:
    # NumPy's cumulative sum down a column is thirty times slower.
    (count, n_frames, width), means = batch.shape, np.empty_like(batch)
    for item in range(count):
        frames, sums = batch[item], np.zeros(width)
        for t in range(-reach, n_frames):
            if t + reach < n_frames:
                for column in range(width):
                    sums[column] += frames[t + reach, column]
            if t > reach:
                for column in range(width):
                    sums[column] -= frames[t - reach - 1, column]
            if t >= 0:
                scale = 1 / (min(t + reach + 1, n_frames) - max(t - reach, 0))
                for column in range(width):
                    means[item, t, column] = sums[column] * scale
    return means


def unit_length(vectors: Array) -> Array:
    xp = namespace(vectors)
    return vectors / xp.sqrt(xp.sum(vectors * vectors, axis=-1, keepdims=True) + TINY)


def fuse(supervectors: Array, neural: Array, weight: float) -> Array:
    """Side by side, so that a cosine is `weight` of the supervectors' and the rest of the neural one."""
    parts = [weight**0.5 * unit_length(supervectors), (1 - weight) ** 0.5 * unit_length(neural)]
    return namespace(neural).concat(parts, axis=-1)


def one_hot(labels: Ints) -> Floats:
    """Membership as (n_labels, n_items), so that a product with it sums the items of each label."""
    return (np.arange(labels.max() + 1)[:, None] == labels).astype(np.float32)


def gapless(labels: Ints) -> Ints:
    """The labels renumbered from zero, in the same order."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def spread(values: Array, inside: Bools, elsewhere: float) -> Array:
    """From a value for each true entry of `inside` to one for every entry."""
    everywhere = np.full(len(inside), elsewhere, values.dtype)
    everywhere[inside] = values
    return everywhere


def runs(values: NDArray[Any]) -> tuple[Ints, Ints]:
    """Where each stretch of equal values starts and stops."""
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    edges = np.concatenate([[0], changes, [len(values)]]) if len(values) else changes
    return edges[:-1], edges[1:]


def slices(length: int, size: int) -> Iterator[slice]:
    """Consecutive slices that cover `length`, for work that should stay in the CPU's cache."""
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def with_margin(part: slice, margin: int) -> tuple[slice, slice]:
    """`part` widened on each side, and where `part` lies within that."""
    start = max(part.start - margin, 0)
    return slice(start, part.stop + margin), slice(part.start - start, part.stop - start)
