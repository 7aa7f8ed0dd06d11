"""What headers say of a file's size. Recorders fill that in last, so a crash or a pipe leaves it wrong."""

import re
from dataclasses import dataclass, field
from struct import Struct

from eigenturn.audio.readers import ByteSource
from eigenturn.errors import EigenturnError

TAG = re.compile(rb"^TAG|ID3[\2-\4]\0|APETAGEX|LYRICSBEGIN")
CHUNK_ID = re.compile(rb"[ -~]{4}")
PADDING = 4096  # bytes; writers and file systems put up to this much after the sound
ENDLESS = 1 << 48  # bytes


@dataclass(frozen=True)
class Sizes:
    """`stated` is the byte at which the header says the sound ends; `patches` set a wrong header right."""

    stated: int = 0
    patches: dict[int, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Chunked:
    """A format of chunks, each with an ID and a size, from the offset `first` on."""

    first: int
    size: Struct
    id_length: int = 4
    alignment: int = 2
    counted_header: int = 0  # bytes of a chunk's own header that its size includes

    def chunk(self, source: ByteSource, offset: int) -> tuple[bytes, int, int] | None:
        """The ID of the chunk at `offset`, and where its content starts and ends."""
        length = self.id_length + self.size.size
        header = source.peek(offset, length)
        if len(header) < length or not CHUNK_ID.match(header):
            return None
        size = max(self.size.unpack(header[self.id_length :])[0] - self.counted_header, 0)
        return header[:4], offset + length, offset + length + size

    def aligned(self, offset: int) -> int:
        return offset + -offset % self.alignment


WAV = Chunked(12, Struct("<I"))
CHUNKED = {
    b"RIFF": WAV,
    b"RF64": WAV,
    b"BW64": WAV,
    b"RIFX": Chunked(12, Struct(">I")),
    b"FORM": Chunked(12, Struct(">I")),  # AIFF
    b"caff": Chunked(8, Struct(">Q"), alignment=1),
    b"riff": Chunked(40, Struct("<Q"), id_length=16, alignment=8, counted_header=24),  # Wave64
}
DS64_OFFSET, DS64_SIZE = 28, Struct("<Q")  # RF64 and BW64 keep the size of their sound here
# The size of a whole AVI, Matroska, ASF or FLV file, less a few bytes of header.
WHOLE_SIZES = (
    (re.compile(rb"RIFF(.{4})AVI ", re.DOTALL), Struct("<I")),
    (re.compile(rb"\x1aE\xdf\xa3.{,64}\x18S\x80g\x01\0\0\0(.{4})", re.DOTALL), Struct(">I")),
    (re.compile(rb"0&\xb2u.*?\xa1\xdc\xab\x8cG\xa9\xcf\x11.{32}(.{8})", re.DOTALL), Struct("<Q")),
    (re.compile(rb"FLV\x01.*?\x08filesize\0(.{8})", re.DOTALL), Struct(">d")),
)


def read_sizes(source: ByteSource) -> Sizes:
    for pattern, size in WHOLE_SIZES:
        if (match := pattern.match(source.head)) and not _is_placeholder(stated := size.unpack(match[1])[0]):
            return Sizes(int(stated))
    if form := CHUNKED.get(source.head[:4]):
        offset = form.first
        while chunk := form.chunk(source, offset):
            if chunk[0] in (b"data", b"SSND"):
                return _sound_chunk_sizes(source, form, *chunk[1:])
            offset = form.aligned(chunk[2])
    return Sizes()


def _sound_chunk_sizes(source: ByteSource, form: Chunked, start: int, end: int) -> Sizes:
    magic, size, offset = source.head[:4], form.size, start - form.size.size
    if source.head[12:16] == b"ds64" and start > DS64_OFFSET + DS64_SIZE.size:
        size, offset = DS64_SIZE, DS64_OFFSET
        end = start + size.unpack_from(source.head, offset)[0]
    riff_end = 8 + int.from_bytes(source.head[4:8], "little")
    if magic == b"RIFF" and riff_end >= end and source.peek(riff_end, 4) == magic:
        raise EigenturnError(f"{source.name}: holds WAV files end to end; join them with SoX or FFmpeg")
    unknown = _is_placeholder(end - start)
    if source.seekable:
        sound_follows = source.size - end > PADDING and not _is_metadata(source, form, end)
        wrong = sound_follows or (unknown and end > source.size)
    else:
        wrong = unknown or (magic == b"RIFF" and riff_end <= form.aligned(end))
    if not wrong:
        return Sizes(end)
    length = source.size - start + form.counted_header if source.seekable else ENDLESS
    patch = size.pack(min(length, 256**size.size - 1))
    # FFmpeg also needs an AIFF file's own size to be more than 0.
    return Sizes(0 if unknown else end, {offset: patch, 4: patch} if magic == b"FORM" else {offset: patch})


def _is_placeholder(size: int) -> bool:
    """Writers that cannot know the size put 0, or about the most that 31, 32 or 63 bits hold."""
    return not 8 < size < ENDLESS or any(-(1 << 24) <= size - 2**bits <= PADDING for bits in (31, 32))


def _is_metadata(source: ByteSource, form: Chunked, end: int) -> bool:
    for offset in (end, form.aligned(end)):  # some writers leave the padding out
        chunk = form.chunk(source, offset)
        if TAG.match(source.peek(offset, 16)) or (chunk and chunk[2] <= source.size + PADDING):
            return True
    return False
