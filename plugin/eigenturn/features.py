"""Samples to frames: band powers, and the cepstra made from them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Protocol

import numpy as np

from eigenturn.audio import Audio, Resampler
from eigenturn.audio.samples import mono
from eigenturn.numeric.arrays import (
    TINY,
    Array,
    Floats,
    Ints,
    like,
    moving_mean,
    namespace,
    power_spectrum,
    repeat_edges,
    slices,
    sliding_windows,
)
from eigenturn.turns import FrameClock, Seconds

NARROW_RATE = 8000
WIDE_RATE = 16000
LEVEL_REACH = 25  # frames
CHUNK = 1 << 16  # samples transformed at once, few enough to stay in the CPU's cache

UPPER_BANDS = slice(6, 12)  # of the wide bands: about 5 to 6.3 kHz
UPPER_LEVEL = 0.01  # of the telephone band's mean power, which their loud frames must reach
UPPER_RANGE = 15  # how much more power their loud frames must have than their quiet ones

# Relative log power is (log(power / level + FLOOR) + SHIFT) / SCALE, which runs from about -1.7 to 2.
FLOOR = 1e-4
SHIFT = 4
SCALE = 3


class Samples(Protocol):
    def read(self, start: Seconds, end: Seconds, rate: int) -> Floats: ...


@dataclass(frozen=True)
class Spectrogram:
    """A whole recording as band powers, (n_frames, n_bands), and if asked for, its channels' `samples`.

    `hints` has, for each frame of speech that the user has named, the number of that name; else NOBODY.
    """

    power: Floats
    filterbank: "Filterbank"
    duration: Seconds
    samples: tuple[Samples, ...] = ()
    hints: Ints | None = None

    @property
    def clock(self) -> FrameClock:
        return self.filterbank.clock

    def telephone_power(self) -> Floats:
        """Each frame's, over the telephone band."""
        narrow_bands = self.filterbank.narrow_bands
        return self.power[:, :narrow_bands] @ np.ones(narrow_bands, np.float32)

    def relative_log_power(self, index: Ints, n_bands: int) -> Floats:
        """Of the frames that `index` numbers, in their lowest `n_bands`."""
        return relative_log_power(self.power[:, :n_bands], self.filterbank.narrow_bands, index)

    def is_wideband(self, speech: Ints) -> bool:
        """Whether in these frames the upper bands have sound that comes and goes as speech does."""
        narrow, wide = np.split(self.power[speech], [self.filterbank.narrow_bands], axis=1)
        quiet, loud = np.percentile(wide[:, UPPER_BANDS].mean(1), [20, 97])
        return bool(loud > UPPER_LEVEL * narrow.mean() and loud > UPPER_RANGE * quiet)


@dataclass(frozen=True)
class Filterbank:
    """Triangular mel filters over Hann-windowed frames, with the same output at any sample rate.

    `narrow_bands` cover the telephone band, and `wide_bands` go on from there to 7.4 kHz.
    """

    window: Seconds
    hop: Seconds
    narrow_bands: int
    wide_bands: int = 0

    @property
    def clock(self) -> FrameClock:
        return FrameClock(self.hop)

    @property
    def n_bands(self) -> int:
        return self.narrow_bands + self.wide_bands

    @property
    def edges(self) -> Floats:
        """In Hz: band i rises from edge i, peaks at edge i + 1 and ends at edge i + 2."""
        low, middle, high = np.log1p(np.array([50, 3750, 7400]) / 700)
        narrow = np.linspace(low, middle, self.narrow_bands + 2)
        wide = np.linspace(middle, high, self.wide_bands + 1)[1:]
        return 700 * np.expm1(np.concatenate([narrow, wide]))

    def __call__(self, audio: Audio) -> Spectrogram:
        """Of the channels' mix."""
        analyser = Analyser(self, audio.rate)
        for block in audio.native_blocks:
            analyser.feed(mono(block))
        return analyser.finish()

    def rate_for(self, native_rate: int) -> int:
        """The lowest rate that holds all the bands that a recording has."""
        return WIDE_RATE if self.wide_bands and native_rate > NARROW_RATE else NARROW_RATE

    def power(self, samples: Array, rate: int) -> Array:
        """(..., n_samples) to (..., n_frames, n_bands), for the frames that fit whole."""
        spectrum = self.spectrum(samples, rate)
        groups = [
            spectrum[..., bins] @ like(filters, samples) for bins, filters in _filter_groups(self, rate)
        ]
        return namespace(samples).concat(groups, axis=-1)

    def spectrum(self, samples: Array, rate: int) -> Array:
        size = round(self.window * rate)
        frames = sliding_windows(samples, size, round(self.hop * rate))
        return power_spectrum(frames * like(_hann(size), samples))

    def filters(self, rate: int, warp: float = 1.0) -> Floats:
        """(n_bins, n_bands). A `warp` above 1 raises every frequency, as a smaller speaker would."""
        hertz = np.fft.rfftfreq(round(self.window * rate), 1 / rate) * warp
        edges = self.edges
        triangles = [np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(len(edges) - 2)]
        emphasis = np.minimum(1 + (edges[1:-1] / 700) ** 2, 40)
        return (np.stack(triangles, axis=1) * emphasis).astype(np.float32)


class Analyser:
    """Mono blocks at `native_rate`, as they are read, to a spectrogram."""

    def __init__(self, filterbank: Filterbank, native_rate: int) -> None:
        self._filterbank = filterbank
        self._rate = filterbank.rate_for(native_rate)
        self._resampler = Resampler(native_rate, self._rate)
        self._framer = Framer(filterbank, self._rate, CHUNK)
        self._n_samples = 0
        # A bytearray grows in place; joining a list of blocks would double the peak memory.
        self._power = bytearray()

    def feed(self, block: Floats | None) -> None:
        for part in self._resampler(block):
            self._n_samples += len(part)
            self._frame(part)

    def finish(self) -> Spectrogram:
        self.feed(None)
        self._frame(None)
        n_frames = math.ceil(self._n_samples / round(self._filterbank.hop * self._rate))
        power = np.frombuffer(self._power, np.float32).reshape(-1, self._filterbank.n_bands)
        return Spectrogram(power[:n_frames], self._filterbank, self._n_samples / self._rate)

    def _frame(self, samples: Floats | None) -> None:
        for power in self._framer(samples):
            self._power += power.data


class Framer:
    """Blocks of samples to the band powers of frames centred on their hops. None ends the audio.

    It works on about `chunk` samples at a time, whatever the sizes of the blocks. Without a
    `chunk` it gives each frame as soon as it is whole.
    """

    def __init__(self, filterbank: Filterbank, rate: int, chunk: int | None) -> None:
        self._filterbank, self._rate = filterbank, rate
        self._window, self._hop = round(filterbank.window * rate), round(filterbank.hop * rate)
        self._stride = chunk and chunk // self._hop * self._hop
        self._pending: Floats | None = None

    def __call__(self, block: Floats | None) -> Iterator[Floats]:
        if block is None:
            if self._pending is not None:
                yield self._filterbank.power(np.pad(self._pending, (0, self._window), "edge"), self._rate)
            return
        if self._pending is None:
            self._pending = np.repeat(block[:1], (self._window - self._hop) // 2)
        self._pending = np.concatenate([self._pending, block])
        overlap = self._window - self._hop
        stride = self._stride or max((len(self._pending) - overlap) // self._hop, 1) * self._hop
        while len(self._pending) >= stride + overlap:
            yield self._filterbank.power(self._pending[: stride + overlap], self._rate)
            self._pending = self._pending[stride:]


@dataclass(frozen=True)
class Mfcc:
    """Cepstral coefficients 1 to `coefficients`, then `derivatives` orders of their slopes.

    Coefficient 0 is left out, so the gain of a recording changes nothing.
    """

    coefficients: int = 13
    derivatives: int = 0
    absolute: bool = False

    def __call__(self, power: Array) -> Array:
        """(n_frames, n_bands) to (n_frames, coefficients * (1 + derivatives))."""
        xp = namespace(power)
        basis = like(cosine_basis(power.shape[1])[:, 1 : self.coefficients + 1], power)
        parts = (power[part] for part in slices(len(power), 2048))
        cepstra = xp.concat([xp.log(part + TINY) @ basis for part in parts])
        orders = [xp.abs(cepstra) if self.absolute else cepstra]
        for _ in range(self.derivatives):
            orders.append(slope(orders[-1]))
        return xp.concat(orders, axis=1)


@dataclass(frozen=True)
class FrameMap:
    """A learnt affine map of frames. `weights` is (n_inputs, n_outputs); further inputs are ignored."""

    weights: Array
    bias: Array

    @property
    def n_inputs(self) -> int:
        return len(self.weights)

    def __call__(self, frames: Array) -> Array:
        mapped = frames[..., : self.n_inputs] @ self.weights
        mapped += self.bias
        return mapped


def relative_log_power(
    power: Array, narrow_bands: int, index: Ints | None = None, present: Array = None
) -> Array:
    """Log band powers against the level of the surrounding second, scaled to about unit range.

    Gain changes nothing, and whatever lies 40 dB down, as silence and codec holes do, looks alike.
    `index` picks frames of (n_frames, n_bands), at a cost that does not grow with the rest.
    `present` is 0 for each frame that is only padding, and has no power, and 1 for the others.
    """
    xp = namespace(power)
    if index is not None:
        start = max(index.min() - LEVEL_REACH, 0)
        power, index = power[start : index.max() + LEVEL_REACH + 1], index - start
    weights = like(np.where(np.arange(power.shape[-1])[:, None] < narrow_bands, 1 / narrow_bands, 0), power)
    # Running sums in single precision would lose a quiet stretch that follows a loud one.
    level = xp.abs(moving_mean(xp.astype(power @ weights, xp.float64), LEVEL_REACH)) + TINY
    gain = xp.astype(1 / level, power.dtype)
    if present is not None:
        gain = gain * moving_mean(present[..., None], LEVEL_REACH) * present[..., None]
    relative = power * gain if index is None else power[index] * gain[index]
    relative += FLOOR
    logs = xp.log(relative)
    logs += SHIFT
    logs *= 1 / SCALE
    return logs


def slope(frames: Array) -> Array:
    """The regression slope over two frames either side."""
    padded = repeat_edges(frames, 2)
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


def cosine_basis(size: int) -> Floats:
    """The DCT-II as a matrix, (n_bands, n_coefficients)."""
    angles = np.outer(np.arange(size) + 0.5, np.arange(size)) * np.pi / size
    basis: Floats = np.cos(angles) * np.sqrt(2 / size)
    return basis


@cache
def _filter_groups(filterbank: Filterbank, rate: int) -> list[tuple[slice, Floats]]:
    """Neighbouring filters with only the bins that they reach; one product over all would be mostly zeros."""
    groups = []
    for filters in np.array_split(filterbank.filters(rate), 3, axis=1):
        reached = np.flatnonzero(filters.any(1))
        bins = slice(reached[0], reached[-1] + 1) if len(reached) else slice(0)
        groups.append((bins, filters[bins].copy()))
    return groups


@cache
def _hann(size: int) -> Floats:
    # Periodic, so a DC offset stays in the two lowest bins, which no filter reaches.
    return (np.hanning(size + 1)[:-1] * 2 / size).astype(np.float32)
