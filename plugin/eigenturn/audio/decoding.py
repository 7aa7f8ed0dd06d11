"""Decoding a file with FFmpeg."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from pathlib import Path
from typing import Any
from warnings import catch_warnings, filterwarnings

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.container import InputContainer

from eigenturn.audio import damage
from eigenturn.audio.samples import BLOCK, MAX_CHANNELS, Audio, as_floats, check_length, whole_rate
from eigenturn.errors import EigenturnError, blaming
from eigenturn.numeric.arrays import Floats, slices
from eigenturn.turns import Seconds

# Only formats that hold their own sound: a playlist that poses as a recording must not be followed.
FORMATS = (
    "aac,ac3,aiff,alaw,amr,amrnb,amrwb,ape,asf,au,avi,caf,dss,dts,eac3,flac,flv,g722,g729,gsm,ircam,loas,"
    "matroska,mov,mp3,mpeg,mpegts,mulaw,mxf,nistsphere,ogg,rm,sox,tta,voc,w64,wav,wv"
)
# Large packets and a short probe make WAV files read several times faster.
OPTIONS = {
    "format_whitelist": FORMATS,
    "protocol_whitelist": "file",
    "max_size": "32768",
    "max_probe_packets": "1",
}
# A recorder cannot know the length when it writes the header, and what it guesses runs out in hours.
LIVE_OPTIONS = OPTIONS | {"max_size": "1024", "ignore_length": "1"}
# Before version 19, PyAV refuses a file whose tags are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
SHORTEST_GAP = 0.1  # seconds; timestamps jitter by less

Key = tuple[int, Seconds, tuple[str, str, int]]


@contextmanager
def open_file(source: Any, name: str, live: bool = False) -> Iterator[Audio]:
    """A `live` file gives each block as soon as it has arrived, and may have any length."""
    with blaming(name):
        if not live:
            damage.check_framing(source, name)
        with _open_container(source, name, LIVE_OPTIONS if live else OPTIONS) as container:
            tracks = container.streams.audio
            if not tracks or not (codec := tracks[0].codec_context):
                raise EigenturnError(f"{name}: the file has no sound track that can be decoded")
            if not codec.rate or not codec.channels:
                raise EigenturnError(f"{name}: not audio, or its header is damaged")
            if codec.channels > MAX_CHANNELS:
                raise EigenturnError(f"{name}: has {codec.channels} channels; the limit is {MAX_CHANNELS}")
            rate = whole_rate(codec.rate, name)
            warnings = [f"only the first of its {len(tracks)} sound tracks was heard"] * (len(tracks) > 1)
            blocks = _blocks(container, name, rate, None if live else BLOCK, warnings)
            if not live:
                promised = damage.promised_seconds(container)
                check_length(promised or 0, name)
                blocks = damage.counted(blocks, rate, promised, name)
            yield Audio(name, rate, blocks, codec.channels, warnings=warnings)


def _open_container(source: Any, name: str, options: dict[str, str]) -> InputContainer:
    if isinstance(source, str | os.PathLike):
        if Path(source).is_file() and Path(source).stat().st_size == 0:
            raise EigenturnError(f"{name}: the file is empty")
        source = f"file:{os.fspath(source)}"  # or FFmpeg takes `12:30.wav` for a URL
    try:
        with catch_warnings():
            filterwarnings("ignore", "The demuxer did not use")  # some options are for WAV alone
            return av.open(source, mode="r", container_options=options, **ANY_TAGS)
    except av.FFmpegError as error:
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            raise
        raise EigenturnError(f"{name}: not audio, or its header is damaged") from error


def _blocks(
    container: InputContainer, name: str, rate: int, size: int | None, warnings: list[str]
) -> Iterator[Floats]:
    """Gaps in the timestamps become silence, so that our times stay those of a player."""
    codec = container.streams.audio[0].codec_context
    layout, channels, lost = codec.layout, codec.channels, 0.0
    with damage.blaming_damage(name):
        for (number, gap, shape), run in groupby(_runs(container), key=lambda pair: pair[0]):
            lost += gap * bool(number)
            yield from (
                np.zeros((channels, part.stop - part.start), np.float32)
                for part in slices(round(gap * rate), BLOCK)
            )
            # Interleaved, because PyAV mishandles planar frames of eight channels or more. Plain 16-bit
            # PCM comes in large frames already, and passes through.
            plain = codec.name.startswith("pcm_") and shape[0] == "s16"
            resampler = av.AudioResampler("s16" if plain else "flt", layout, rate, None if plain else size)
            for frame in chain((frame for _, frame in run), [None]):
                for block in resampler.resample(frame):
                    yield as_floats(block.to_ndarray().reshape(block.samples, -1).T, name)
    if lost:
        warnings.append(damage.gap_warning(container, lost, name))


def _runs(container: InputContainer) -> Iterator[tuple[Key, AudioFrame]]:
    """Each frame, after a key that changes at a gap or with the format: a number, the gap, and the format."""
    # A film's sound may start after its picture.
    expected = (container.start_time or 0) / av.time_base if container.streams.video else None
    key: Key = (-1, 0, ("", "", 0))
    for frame in container.decode(audio=0):
        time = None if frame.pts is None else frame.time
        gap = 0 if time is None or expected is None else time - expected
        shape = (frame.format.name, frame.layout.name, frame.rate)
        if gap > SHORTEST_GAP or shape != key[2]:
            key = (key[0] + 1, gap * (gap > SHORTEST_GAP), shape)
        expected = None if time is None else time + frame.samples / frame.rate
        yield key, frame
