"""Decoding a file with FFmpeg."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import tee
from pathlib import Path
from typing import Any

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition

from eigenturn.audio import damage
from eigenturn.audio.samples import MAX_CHANNELS, Audio, Channel, check_length, whole_rate
from eigenturn.audio.tracks import SHORTEST_GAP, Track, side_by_side
from eigenturn.errors import EigenturnError, blaming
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


@contextmanager
def open_file(source: Any, name: str, live: bool = False) -> Iterator[Audio]:
    """A `live` file gives each block of its default track as soon as it has arrived, for any length."""
    with blaming(name), ExitStack() as stack:
        if not live:
            damage.check_framing(source, name)
        container = stack.enter_context(_open_container(source, name, LIVE_OPTIONS if live else OPTIONS))
        streams = _sound_tracks(container, name)[: 1 if live else None]
        if len(streams) > 1 and isinstance(source, str | os.PathLike) and Path(source).is_file():
            # With a demuxer each, no track waits in memory for one that is stored later or has ended.
            demuxers = [stack.enter_context(_open_container(source, name, OPTIONS)) for _ in streams]
            packets = [demuxer.demux(stream.index) for demuxer, stream in zip(demuxers, streams, strict=True)]
        else:
            packets = list(tee(container.demux(*streams), len(streams)))
        with damage.blaming_damage(name):
            tracks = [Track(stream, own, name) for stream, own in zip(streams, packets, strict=True)]
        rate = max(whole_rate(track.rate, name) for track in tracks)
        layout = tuple(Channel(x, number) for number, track in enumerate(tracks) for x in track.channel_names)
        if len(layout) > MAX_CHANNELS:
            raise EigenturnError(f"{name}: has {len(layout)} channels; the limit is {MAX_CHANNELS}")
        origin, warnings = _origin(container, tracks), list[str]()
        widths = [len(track.channel_names) for track in tracks]
        blocks = side_by_side([track.blocks(origin, rate, live, warnings) for track in tracks], widths)
        if not live:
            promised = damage.promised_seconds(container, streams[0])
            check_length(promised or 0, name)
            blocks = damage.counted(blocks, rate, promised, name)
        yield Audio(name, rate, blocks, layout, tracks[0].start - origin, warnings=warnings)


def _sound_tracks(container: InputContainer, name: str) -> list[AudioStream]:
    streams = [stream for stream in container.streams.audio if stream.codec_context]
    if not streams:
        raise EigenturnError(f"{name}: the file has no sound track that can be decoded")
    streams = [stream for stream in streams if stream.codec_context.rate and stream.codec_context.channels]
    if not streams:
        raise EigenturnError(f"{name}: not audio, or its header is damaged")
    return sorted(streams, key=lambda stream: not stream.disposition & Disposition.default)


def _origin(container: InputContainer, tracks: list[Track]) -> Seconds:
    """The timestamp at which our clock starts. A film's sound may start after its picture."""
    sound = min(track.start for track in tracks)
    picture = (container.start_time or 0) / av.time_base
    return picture if container.streams.video and sound - picture > SHORTEST_GAP else sound


def _open_container(source: Any, name: str, options: dict[str, str]) -> InputContainer:
    if isinstance(source, str | os.PathLike):
        if Path(source).is_file() and Path(source).stat().st_size == 0:
            raise EigenturnError(f"{name}: the file is empty")
        source = f"file:{os.fspath(source)}"  # or FFmpeg takes `12:30.wav` for a URL
    try:
        return av.open(source, mode="r", options=options, **ANY_TAGS)
    except av.FFmpegError as error:
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            raise
        raise EigenturnError(f"{name}: not audio, or its header is damaged") from error
