"""How long a track should be, and how much it has lost. FFmpeg reads most cut files without a word."""

import re

import av

from eigenturn.audio.headers import PADDING
from eigenturn.audio.readers import ByteSource
from eigenturn.audio.tracks import Track
from eigenturn.turns import Seconds

STATE_THEIR_LENGTH = ("aiff", "ape", "au", "flac", "mov", "nistsphere", "tta", "wv")
SLACK = 0.5  # seconds; codecs pad and trim
LARGEST_OGG_PAGE = 65307  # bytes


def stated_end(track: Track, source: ByteSource) -> Seconds | None:
    """The timestamp at which the header says that a track ends, as against FFmpeg's guess from the size."""
    container, stream = track.container, track.stream
    clock = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
    if track.format == "matroska" and clock:
        return 3600 * float(clock[1]) + 60 * float(clock[2]) + float(clock[3])
    if track.format in ("matroska", "flv") and len(container.streams) == 1 and container.duration:
        return None if track.duration else container.duration / av.time_base  # only a guess sets the track's
    if track.format == "mp3" and track.duration:
        implied_size = track.first_byte + track.duration * (stream.codec_context.bit_rate or 0) / 8
        return None if abs(implied_size - source.size) < PADDING else track.duration
    if track.format in STATE_THEIR_LENGTH and track.duration:
        return track.duration + (track.start if track.format == "mov" else 0)
    return None


def loss_warning(track: Track, source: ByteSource, end: Seconds | None, stated_size: int) -> str | None:
    """For a track that has been read through, and whose header promised that `end` and size."""
    left = f"{track.seconds - track.lost:.1f} s are left"
    if (shortfall := _shortfall(track, source, end, stated_size)) > SLACK:
        return f"about {shortfall + track.lost:.1f} s of its sound are missing, cut off or damaged; {left}"
    if track.lost:
        return f"{track.lost:.1f} s of its sound are missing, or damaged, and count as silence"
    if track.format == "ogg" and source.seekable and _ends_within_a_page(source):
        return f"its end is missing, and it does not state its length; {left}"
    return None


def _shortfall(track: Track, source: ByteSource, end: Seconds | None, stated_size: int) -> Seconds:
    # FFmpeg skips damage in raw AAC without counting the bytes, so they are left over at the end.
    failed = track.ended_in_error or (track.format == "aac" and track.errors)
    left_over = source.size - track.last_byte
    undecoded = track.seconds_in(left_over) if failed and left_over > PADDING else 0.0
    if end is None:
        return undecoded + track.seconds_in(stated_size - source.size)
    if track.format == "flac" and not left_over:
        return 0.0  # FFmpeg keeps the old length when it trims FLAC by copying
    shortfall = end - (track.start + track.seconds)
    # A fragmented MP4 states only the length of the fragments that could be found.
    return max(shortfall, undecoded) if shortfall > SLACK and track.format == "mov" else shortfall


def _ends_within_a_page(source: ByteSource) -> bool:
    tail = source.peek(max(source.size - LARGEST_OGG_PAGE, 0), LARGEST_OGG_PAGE)
    _, found, page = tail.rpartition(b"OggS\0")
    # After 21 more bytes come the number of segments, the size of each, and the segments.
    return bool(found) and (len(page) < 22 or len(page) < 22 + page[21] + sum(page[22 : 22 + page[21]]))
