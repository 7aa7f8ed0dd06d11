"""Noticing a file that is cut short or has lost a part. FFmpeg reads most such files without a word."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import av
from av.container import InputContainer

from eigenturn.audio.samples import check_length
from eigenturn.errors import EigenturnError
from eigenturn.numeric.arrays import Floats
from eigenturn.turns import Seconds

STATE_THEIR_LENGTH = ("aiff", "au", "flac", "mov", "nistsphere", "ogg")
NEVER_HAVE_GAPS = ("flac", "ogg")
SLACK = 0.3  # seconds; codecs pad and trim
UNKNOWN_SIZE = 0x7FFF0000  # bytes; a recorder that writes to a pipe puts this much or more in the header
LARGEST_OGG_PAGE = 65307  # bytes


def check_framing(source: Any, name: str) -> None:
    """For WAV and Ogg, whose length FFmpeg takes from whatever is left of the file."""
    is_path = isinstance(source, str | os.PathLike)
    if not (Path(source).is_file() if is_path else hasattr(source, "seekable") and source.seekable()):
        return
    with open(source, "rb") if is_path else nullcontext(source) as file:
        start, head, end = file.tell(), file.read(12), file.seek(0, os.SEEK_END)
        declared = int.from_bytes(head[4:8], "little") if head[:4] == b"RIFF" else 0
        cut = end - start + 1024 < declared < UNKNOWN_SIZE or (
            head[:4] == b"OggS" and _ends_within_a_page(file, end)
        )
        file.seek(start)
    if cut:
        raise EigenturnError(f"{name}: the audio is damaged: the file is cut short")


@contextmanager
def blaming_damage(name: str) -> Iterator[None]:
    """FFmpeg's own words for it, such as "Operation not permitted", would only mislead."""
    try:
        yield
    except av.FFmpegError as error:
        raise EigenturnError(f"{name}: the audio is damaged: a part of it cannot be decoded") from error


def promised_seconds(container: InputContainer, track: Any) -> Seconds | None:
    """The length that the header states, as against one that FFmpeg guesses from the file's size."""
    kind = container.format.name.split(",")[0]
    if (
        kind == "matroska"
        and container.duration
        and (len(container.streams) == 1 or "DURATION" in track.metadata)
    ):
        clock = track.metadata.get("DURATION", str(container.duration / av.time_base)).split(":")
        return sum(float(part) * 60**power for power, part in enumerate(reversed(clock))) - _start(container)
    # Only an MP3 file with a Xing header, which counts its frames, has a start time.
    if (
        track.duration
        and track.time_base
        and (kind in STATE_THEIR_LENGTH or (kind == "mp3" and track.start_time))
    ):
        return float(track.duration * track.time_base)
    return None


def counted(blocks: Iterator[Floats], rate: int, promised: Seconds | None, name: str) -> Iterator[Floats]:
    seconds = 0.0
    for block in blocks:
        seconds += block.shape[1] / rate
        check_length(seconds, name)
        yield block
    if promised is not None and seconds < 0.998 * promised - SLACK:
        raise EigenturnError(f"{name}: the audio is damaged: it holds {seconds:.1f} s of {promised:.1f} s")


def gap_warning(container: InputContainer, seconds: Seconds, name: str) -> str:
    """Screen and call recorders leave gaps on purpose, but only in some formats."""
    if container.format.name in NEVER_HAVE_GAPS:
        raise EigenturnError(f"{name}: the audio is damaged: {seconds:.1f} s of it are missing")
    return f"{seconds:.1f} s of its sound are missing, or damaged, and count as silence"


def _start(container: InputContainer) -> Seconds:
    return (container.start_time or 0) / av.time_base


def _ends_within_a_page(file: IO[bytes], end: int) -> bool:
    file.seek(max(end - LARGEST_OGG_PAGE, 0))
    _, found, page = file.read().rpartition(b"OggS\0")
    return bool(found) and (len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]]))
