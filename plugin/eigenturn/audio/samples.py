"""Blocks of samples: checking, mixing and resampling them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import av
import numpy as np
from av.audio.frame import AudioFrame

from eigenturn.errors import EigenturnError, blaming
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds

BLOCK = 1 << 16  # samples
MAX_CHANNELS = 64
RATES = (2000, 768_000)  # Hz
MAX_HOURS = 48
MAX_AMPLITUDE = 1e12  # the power spectrum of anything louder overflows float32


@dataclass(frozen=True)
class Channel:
    """`name` is FFmpeg's for its place in the layout (FL, FR, FC, LFE...), or empty where none is stated.

    Sound tracks are numbered from 0, the default one first. `speaker` is the user's name for who is on it.
    """

    name: str = ""
    track: int = 0
    speaker: str = ""


@dataclass(frozen=True)
class Audio:
    """An open recording: (n_channels, n_samples) blocks at its own rate, which can be read once.

    The channels are those of all its sound tracks, in the order of `layout`, on one clock. A film's
    clock is its picture's, so the blocks begin with silence if its default track begins `start` later.

    `apart` says whether each channel holds one party; None leaves that to be found out. `warnings`
    grows as the blocks are read.
    """

    name: str
    rate: int
    native_blocks: Iterator[Floats]
    layout: tuple[Channel, ...] = (Channel(),)
    start: Seconds = 0.0
    apart: bool | None = None
    first_channel: int = 0  # its number in the file, if one was picked
    warnings: list[str] = field(default_factory=list)

    @property
    def channels(self) -> int:
        return len(self.layout)

    @property
    def speakers(self) -> dict[int, str]:
        """The user's names, by channel number."""
        return {n: own.speaker for n, own in enumerate(self.layout, self.first_channel) if own.speaker}

    def only(self, numbers: Sequence[int]) -> Self:
        """These channels, which must exist."""
        if len(numbers) == self.channels:
            return self
        blocks = (block[list(numbers)] for block in self.native_blocks)
        return replace(self, native_blocks=blocks, layout=tuple(self.layout[number] for number in numbers))

    def blocks(self, rate: int) -> Iterator[Floats]:
        """Mono."""
        return chain.from_iterable(
            map(Resampler(self.rate, rate), chain(map(mono, self.native_blocks), [None]))
        )


class Resampler:
    """Mono blocks from one rate to another. It holds a few samples back until it is given None."""

    def __init__(self, rate: int, new_rate: int) -> None:
        self._rate = rate
        self._resampler = None if rate == new_rate else av.AudioResampler("flt", "mono", new_rate)

    def __call__(self, block: Floats | None) -> list[Floats]:
        if self._resampler is None:
            return [] if block is None else [block]
        frame = None if block is None else as_frame(block, self._rate)
        return [np.asarray(part.to_ndarray()[0], np.float32) for part in self._resampler.resample(frame)]


def as_frame(block: Floats, rate: int) -> AudioFrame:
    frame = AudioFrame.from_ndarray(np.ascontiguousarray(block, np.float32)[None], "flt", "mono")
    frame.sample_rate = rate
    return frame


def mono(block: Floats) -> Floats:
    mix = block[0]
    for other in block[1:]:
        # A channel wired in reverse would cancel the speech.
        inverted = 4 * np.vdot(mix, other) < -(np.vdot(mix, mix) + np.vdot(other, other))
        mix = mix - other if inverted else mix + other
    return mix if len(block) == 1 else mix / len(block)


def as_floats(block: Any, name: str) -> Floats:
    if block.dtype.kind != "f":
        limits = np.iinfo(block.dtype)
        half = (limits.max - limits.min + 1) / 2
        block = np.multiply(block, np.float32(1 / half), dtype=np.float32, order="C")
        return block if limits.min else block - 1
    if not (block.min() > np.float32(-MAX_AMPLITUDE) and block.max() < np.float32(MAX_AMPLITUDE)):
        raise EigenturnError(f"{name}: the audio holds NaN or infinite samples")
    return np.ascontiguousarray(block, np.float32)


def channels_first(source: Any, time_first: bool = False) -> Any:
    """The shorter axis is the channels. With `time_first` that is the second, if it is short enough."""
    with blaming("audio", TypeError, ValueError, RuntimeError):
        samples = np.atleast_2d(source)
    if samples.dtype.kind not in "fiu" or samples.ndim > 2 or min(samples.shape) > MAX_CHANNELS:
        raise EigenturnError(
            f"audio: expected a path, a binary file, or samples of at most {MAX_CHANNELS} channels; "
            f"got {samples.dtype} of shape {samples.shape}"
        )
    if time_first and np.ndim(source) == 2 and samples.shape[1] <= MAX_CHANNELS:
        return samples.T
    return samples.T if samples.shape[0] > samples.shape[1] > 0 else samples


def whole_rate(rate: int | None, name: str) -> int:
    if rate is None or not RATES[0] <= rate <= RATES[1] or rate % 1:
        raise EigenturnError(
            f"{name}: the sample_rate is {rate}; it must be whole Hz, {RATES[0]} to {RATES[1]}"
        )
    return int(rate)


def check_length(seconds: Seconds, name: str) -> None:
    if seconds > MAX_HOURS * 3600:
        raise EigenturnError(
            f"{name}: longer than {MAX_HOURS} hours; cut it in parts, or pipe it to `stream`"
        )
