"""Samples to frames: band powers, and the cepstra made from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np

from eigenturn.audio import Audio, Resampler, Spool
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


@dataclass(frozen=True)
class Spectrogram:
    """A whole recording as band powers, (n_frames, n_bands), and its `samples` if they were asked for."""

    power: Floats
    filterbank: "Filterbank"
    duration: Seconds
    samples: Spool | None = None

    @property
    def clock(self) -> FrameClock:
        return self.filterbank.clock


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
        return self._analyse(audio, (mono(block)[None] for block in audio.native_blocks), 1)[0]

    def by_channel(self, audio: Audio) -> list[Spectrogram]:
        return self._analyse(audio, audio.native_blocks, audio.channels)

    def _analyse(self, audio: Audio, blocks: Iterator[Floats], channels: int) -> list[Spectrogram]:
        rate, n_samples = self.rate_for(audio.rate), 0
        # A bytearray grows in place; joining a list of blocks would double the peak memory.
        lines = [
            (Resampler(audio.rate, rate), Framer(self, rate, CHUNK), bytearray()) for _ in range(channels)
        ]
        for block in chain(blocks, [None]):
            for index, (resampler, framer, buffer) in enumerate(lines):
                parts = resampler(None if block is None else block[index])
                n_samples += 0 if index else sum(map(len, parts))
                for part in [*parts, None] if block is None else parts:
                    for power in framer(part):
                        buffer += power.data
        n_frames = -(-n_samples // round(self.hop * rate))
        powers = (np.frombuffer(buffer, np.float32).reshape(-1, self.n_bands) for *_, buffer in lines)
        return [Spectrogram(power[:n_frames], self, n_samples / rate) for power in powers]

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

    def __call__(self, frames: Array) -> Array:
        mapped = frames[..., : len(self.weights)] @ self.weights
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
    weights = like((np.arange(power.shape[-1])[:, None] < narrow_bands) / narrow_bands, power)
    # Running sums in single precision would lose a quiet stretch that follows a loud one.
    level = xp.abs(moving_mean(xp.astype(power @ weights, xp.float64), LEVEL_REACH)) + TINY
    gain = xp.astype(1 / level, power.dtype)
    if present is not None:
        gain = gain * moving_mean(present[..., None], LEVEL_REACH) * present[..., None]
    relative = power * gain if index is None else power[index] * gain[index]
    relative += 1e-4
    logs = xp.log(relative)
    logs += 4
    logs *= 1 / 3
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
