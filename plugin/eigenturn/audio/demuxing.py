"""Opening a file with FFmpeg, in the formats that hold their own sound."""

import errno
import re
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import av
from av.container import InputContainer

from eigenturn.audio.headerless import Headerless
from eigenturn.audio.readers import INDEX_COMES_LAST, ByteSource, Reader
from eigenturn.errors import EigenturnError

# Those that recorders, exchanges, editors and broadcasters write. Playlists are left out; so are video games'
# formats, whose little-used demuxers can crash the process on one bad byte.
FORMATS = (
    "aa,aac,ac3,act,aiff,amr,amrnb,amrwb,ape,aptx,asf,au,avi,avr,caf,dhav,dsf,dss,dts,dtshd,dv,eac3,flac,flv,"
    "g722,g723_1,g728,g729,gsm,gxf,iff,ilbc,ircam,lc3,live_flv,loas,matroska,mlp,mmf,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,mxf,nistsphere,nsp,nsv,nut,ogg,oma,pvf,qcp,qoa,rm,sbc,shn,sox,spdif,swf,tak,truehd,tta,voc,w64,"
    "wav,wtv,wv,wve,xwma"
)
OPTIONS = {
    "protocol_whitelist": "file",
    "max_size": "32768",  # large packets make WAV files read several times faster
}
# A recorder cannot know the length when it writes the header, and what it guesses runs out in hours.
LIVE_OPTIONS = OPTIONS | {"max_size": "1024", "ignore_length": "1"}
WAV_OPTIONS = {"max_probe_packets": "1"}  # or FFmpeg searches minutes of PCM for another codec
# Before version 19, PyAV refuses a file whose tags are not UTF-8.
ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}

# How a file that FFmpeg cannot read begins, and what to tell the user.
CAUSES = {
    rb"NIST_1A.{,1024}shorten": "this kind of shorten-compressed SPHERE cannot be decoded; use sph2pipe",
    rb"RIFX": "of big-endian WAV, only plain PCM can be read; convert it with SoX",
    rb"\x02?#!SILK": "SILK voice messages cannot be decoded; convert it to WAV",
    rb".ds2": "DSS Pro dictation cannot be decoded; export it as WAV",
    rb"(\xef\xbb\xbf)?(#EXTM3U|ffconcat|\[playlist\])": "not audio but a playlist, which is never followed",
}


def open_container(
    source: ByteSource, patches: Mapping[int, bytes], form: Headerless | None, live: bool, stack: ExitStack
) -> InputContainer:
    """Each call gives a demuxer with a position of its own, which `stack` closes."""
    file: Any = Reader(source, patches)
    if source.path and source.seekable and not patches:
        file = f"file:{source.path}"  # without the prefix, FFmpeg takes `12:30.wav` for a URL
    options = (LIVE_OPTIONS if live else OPTIONS) | (form.options if form else {"format_whitelist": FORMATS})
    if b"WAVE" in source.head[:12] or source.head.startswith(b"riff"):
        options |= WAV_OPTIONS
    try:
        # Unlike `container_options`, `options` that a demuxer has no use for raise no warning.
        container = av.open(file, "r", form.demuxer if form else None, options, **ANY_TAGS)
    except av.FFmpegError as error:
        if INDEX_COMES_LAST.match(source.head):
            raise refusal(
                source, "its MP4 index is missing: it is cut short, or was never finished"
            ) from error
        if error.errno == errno.EINVAL:
            raise refusal(source, "not audio, or in a format that eigenturn does not read") from error
        raise refusal(source, "not audio, or its header is damaged") from error
    return stack.enter_context(container)


def refusal(source: ByteSource, otherwise: str) -> EigenturnError:
    causes = (cause for start, cause in CAUSES.items() if re.match(start, source.head, re.DOTALL))
    return EigenturnError(f"{source.name}: {next(causes, otherwise)}")
