"""Bytes to samples. Every way into the package reads its audio here."""

import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TypeAlias

import av
import numpy as np
from av.audio.frame import AudioFrame
from numpy.typing import ArrayLike

from eigenturn.arrays import Floats, slices
from eigenturn.errors import EigenturnError, blaming
from eigenturn.turns import Seconds

AudioSource: TypeAlias = str | os.PathLike[str] | IO[bytes] | ArrayLike

BLOCK = 1 << 16  # samples
SPOOL_MEMORY = 1 << 25  # bytes
MAX_CHANNELS = 64
MAX_AMPLITUDE = 1e12  # the power spectrum of anything louder overflows float32
# Large packets and a short probe make WAV files read several times faster. A playlist that poses
# as a recording must not make FFmpeg fetch from the network.
DEMUXER_OPTIONS = {"max_size": "32768", "max_probe_packets": "1", "protocol_whitelist": "file"}
# A recorder cannot know the length when it writes the header, and what it guesses runs out in hours.
LIVE_OPTIONS = DEMUXER_OPTIONS | {"max_size": "1024", "ignore_length": "1"}


@dataclass(frozen=True)
class Audio:
    """An open recording: mono blocks at its own rate, which can be read once."""

    name: str
    rate: int
    native_blocks: Iterator[Floats]

    def blocks(self, rate: int) -> Iterator[Floats]:
        blocks = (_checked(block, self.name) for block in self.native_blocks)
        return chain.from_iterable(map(Resampler(self.rate, rate), chain(blocks, [None])))


@contextmanager
def open_audio(
    source: AudioSource, sample_rate: int | None = None, channel: int | None = None
) -> Iterator[Audio]:
    """Open a path, a binary file or samples. The channels are averaged unless one is picked."""
    name = _name(source)
    if not isinstance(source, str | os.PathLike) and not hasattr(source, "read"):
        rate, samples = _whole_rate(sample_rate), _channels_first(source)
        blocks = (samples[:, part] for part in slices(samples.shape[1], BLOCK))
        yield Audio(name, rate, (_mono(block, channel, name) for block in blocks))
        return
    with _open_file(source, channel, DEMUXER_OPTIONS, BLOCK) as audio:
        yield audio


def open_live_audio(source: Path | IO[bytes], raw_rate: int | None = None) -> AbstractContextManager[Audio]:
    """Open a file or pipe so that each block comes as soon as it has arrived. Raw audio is 16-bit mono."""
    if raw_rate is not None:
        return _open_raw(source, _whole_rate(raw_rate))
    return _open_file(getattr(source, "raw", source), None, LIVE_OPTIONS, None)


@contextmanager
def _open_raw(source: Path | IO[bytes], rate: int) -> Iterator[Audio]:
    with blaming(_name(source)):
        file = source.open("rb") if isinstance(source, Path) else source
    with file:
        reads = iter(lambda: file.read(2 * max(rate // 50, 1)), b"")
        yield Audio(
            _name(source),
            rate,
            (_as_floats(np.frombuffer(x, "<i2", len(x) // 2)) for x in reads if len(x) > 1),
        )


@contextmanager
def _open_file(
    source: Any, channel: int | None, options: dict[str, str], block: int | None
) -> Iterator[Audio]:
    name = _name(source)
    with blaming(name), _open_container(source, name, options) as container:
        if not container.streams.audio or not container.streams.audio[0].codec_context:
            raise EigenturnError(f"{name}: the file has no sound track that can be decoded")
        rate = container.streams.audio[0].rate
        if not rate:
            raise EigenturnError(f"{name}: not audio, or its header is damaged")
        yield Audio(name, rate, (_mono(x, channel, name) for x in _decoded(container, rate, name, block)))


def read_samples(source: AudioSource, rate: int, sample_rate: int | None = None) -> Floats:
    """A whole recording in memory, mono, at `rate`."""
    with open_audio(source, sample_rate) as audio:
        return np.concatenate([np.zeros(0, np.float32), *audio.blocks(rate)])


def uri_of(source: AudioSource) -> str:
    """What results call a recording: its file name without the ending."""
    return Path(os.fsencode(_name(source)).decode(errors="replace")).stem


def _whole_rate(sample_rate: int | None) -> int:
    if sample_rate is None or not 1 <= sample_rate < 2**31 or sample_rate % 1:
        raise EigenturnError(f"audio: samples need a sample_rate in whole Hz, not {sample_rate}")
    return int(sample_rate)


def _checked(block: Floats, name: str) -> Floats:
    if not (block.min() > -MAX_AMPLITUDE and block.max() < MAX_AMPLITUDE):
        raise EigenturnError(f"{name}: the audio holds NaN or infinite samples")
    return block


def _name(source: AudioSource) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fspath(name) if isinstance(name, str | os.PathLike) else "audio"


def _open_container(source: Any, name: str, options: dict[str, str]) -> av.container.InputContainer:
    if isinstance(source, str | os.PathLike):
        if Path(source).is_file() and Path(source).stat().st_size == 0:
            raise EigenturnError(f"{name}: the file is empty")
        source = f"file:{os.fspath(source)}"  # or FFmpeg takes `12:30.wav` for a URL
    try:
        return av.open(source, mode="r", container_options=options, metadata_errors="ignore")
    except (av.InvalidDataError, av.EOFError, av.ArgumentError) as error:
        raise EigenturnError(f"{name}: not audio, or its header is damaged") from error


def _decoded(container: av.container.InputContainer, rate: int, name: str, size: int | None) -> Iterator[Any]:
    # Interleaved, because PyAV mishandles planar frames of eight channels or more.
    to_float = av.AudioResampler("flt", rate=rate, frame_size=size)
    with blaming(f"{name}: the audio is damaged", av.FFmpegError, ValueError):
        for frame in chain(container.decode(audio=0), [None]):
            for block in to_float.resample(frame):
                yield block.to_ndarray().reshape(block.samples, -1).T


def _channels_first(source: Any, time_first: bool = False) -> Any:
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


def _as_floats(block: Any) -> Floats:
    if block.dtype.kind != "f":
        limits = np.iinfo(block.dtype)
        half = (limits.max - limits.min + 1) / 2
        block = (block - (limits.min + half)) / half
    return np.ascontiguousarray(block, np.float32)


def _mono(block: Any, channel: int | None, name: str) -> Floats:
    if channel is not None:
        if not 0 <= channel < len(block):
            raise EigenturnError(f"{name}: no channel {channel}; it has 0 to {len(block) - 1}")
        block = block[channel : channel + 1]
    block = _as_floats(block)
    mix = block[0]
    with np.errstate(invalid="ignore", over="ignore"):  # samples that are not finite are reported later
        for other in block[1:]:
            # A channel wired in reverse would cancel the speech.
            inverted = 4 * np.vdot(mix, other) < -(np.vdot(mix, mix) + np.vdot(other, other))
            mix = mix - other if inverted else mix + other
    return mix if len(block) == 1 else mix / len(block)


class Chunks:
    """Live samples, in chunks of any size, to mono blocks of one size."""

    def __init__(self, sample_rate: int, block: Seconds) -> None:
        self.rate = _whole_rate(sample_rate)
        self._size = max(int(block * self.rate), 1)
        self._pending: list[Floats] = []
        self._count = 0

    def feed(self, samples: ArrayLike) -> list[Floats]:
        chunk = _as_floats(_channels_first(samples, time_first=True))
        if chunk.size:
            if self._pending and len(chunk) != len(self._pending[0]):
                raise EigenturnError(f"audio: a chunk has {len(chunk)} channel(s), and earlier ones did not")
            self._pending.append(_checked(chunk, "audio").copy())  # recorders use their buffers again
            self._count += chunk.shape[1]
        return self._take(self._count // self._size * self._size)

    def finish(self) -> list[Floats]:
        return self._take(self._count)

    def _take(self, count: int) -> list[Floats]:
        if not count:
            return []
        samples = np.concatenate(self._pending, axis=1)
        self._pending, self._count = [samples[:, count:]], self._count - count
        return [_mono(samples[:, part], None, "audio") for part in slices(count, self._size)]


class Resampler:
    """Mono blocks from one rate to another. It holds a few samples back until it is given None."""

    def __init__(self, rate: int, new_rate: int) -> None:
        self._rate = rate
        self._resampler = None if rate == new_rate else av.AudioResampler("flt", "mono", new_rate)

    def __call__(self, block: Floats | None) -> list[Floats]:
        if self._resampler is None:
            return [] if block is None else [block]
        frame = None
        if block is not None:
            frame = AudioFrame.from_ndarray(np.ascontiguousarray(block, np.float32)[None], "flt", "mono")
            frame.sample_rate = self._rate
        return [np.asarray(part.to_ndarray()[0], np.float32) for part in self._resampler.resample(frame)]


class Spool:
    """Samples to come back to. Beyond a few minutes they go to a nameless temporary file, not memory."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._file = SpooledTemporaryFile(SPOOL_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def append(self, block: Floats) -> None:
        with blaming("the temporary folder"):
            self._file.write(np.ascontiguousarray(block, np.float32).data)

    def read(self, start: Seconds, end: Seconds, rate: int) -> Floats:
        first, stop = (round(time * self._rate) for time in (start, end))
        self._file.seek(4 * first)
        return read_samples(np.frombuffer(self._file.read(4 * (stop - first)), np.float32), rate, self._rate)


def spooled(audio: Audio) -> tuple[Audio, Spool]:
    """The same recording, and a spool that fills as it is read."""
    spool = Spool(audio.rate)

    def blocks() -> Iterator[Floats]:
        for block in audio.native_blocks:
            spool.append(block)
            yield block

    return replace(audio, native_blocks=blocks()), spool
