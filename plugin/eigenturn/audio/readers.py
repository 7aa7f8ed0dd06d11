"""The bytes of a file or a pipe, as FFmpeg's demuxers read them."""

import io
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from eigenturn.errors import EigenturnError, blaming

HEAD = 1 << 16  # bytes that are read ahead, to look at the header
LIVE_HEAD = 1024
IN_MEMORY = 1 << 25  # bytes of a pipe or a temporary file that are held in memory
# An MP4 whose sound comes before its index: a pipe could not go back to it.
INDEX_COMES_LAST = re.compile(rb"....ftyp(?!.{,512}moov)", re.DOTALL)


class InterruptedReadError(Exception):
    """Carries Ctrl-C out of a read. PyAV swallows what is not an `Exception`."""


class ByteSource:
    """A binary file, from where it stood when given. A pipe's `size` is what has come so far.

    FFmpeg may open the `path` itself, if there is one.
    """

    def __init__(self, file: IO[bytes], name: str, live: bool = False, path: str | None = None) -> None:
        self.name, self.path, self._file = name, path, file
        self.seekable = file.seekable() if hasattr(file, "seekable") else hasattr(file, "seek")
        self._base = file.tell() if self.seekable else 0
        wanted = LIVE_HEAD if live else HEAD if self.seekable else IN_MEMORY
        head = bytearray()
        while len(head) < wanted and (more := file.read(min(wanted - len(head), HEAD))):
            head += more
        if not head:
            raise EigenturnError(f"{name}: the file is empty")
        self.head, self.size = bytes(head), len(head)
        if self.seekable:
            file.seek(0, os.SEEK_END)
            self.size = file.tell() - self._base
        elif self.size < wanted:  # all of the pipe has come, so it can be read as a file
            self.path, self._file, self.seekable = None, io.BytesIO(self.head), True

    def peek(self, offset: int, count: int) -> bytes:
        """Of a pipe, only the head can be seen."""
        return self.read(offset, count) if self.seekable else self.head[offset : offset + count]

    def read(self, offset: int, count: int) -> bytes:
        """A pipe must be read in order."""
        if self.seekable:
            self._file.seek(self._base + min(offset, self.size))
            return self._file.read(count)
        if offset < len(self.head):
            return self.head[offset : offset + count]
        content = self._file.read(count)
        self.size += len(content)
        return content


class Reader:
    """A position of its own in a source, and `patches` that replace its bytes at given offsets."""

    def __init__(self, source: ByteSource, patches: Mapping[int, bytes]) -> None:
        self.name, self._source, self._patches = source.name, source, patches
        self._position = 0

    def read(self, count: int) -> bytes:
        try:
            content = self._source.read(self._position, count)
        except KeyboardInterrupt:
            raise InterruptedReadError from None
        for offset, patch in self._patches.items():
            for index, byte in enumerate(patch, offset - self._position):
                if 0 <= index < len(content):
                    content = content[:index] + bytes([byte]) + content[index + 1 :]
        self._position += len(content)
        return content

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._source.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return self._source.seekable


@contextmanager
def open_bytes(file: Any, name: str, live: bool) -> Iterator[ByteSource]:
    """`file` is a path or a binary file."""
    with ExitStack() as stack:
        if isinstance(file, io.TextIOBase):
            raise EigenturnError(f"{name}: the file is open as text; open it with 'rb'")
        path = os.fspath(file) if isinstance(file, str | os.PathLike) else None
        if path is not None:
            file = stack.enter_context(io.FileIO(path))
            # On macOS, all who open /dev/stdin share one position in it.
            path = None if path.startswith(("/dev/stdin", "/dev/fd/")) else path
        source = ByteSource(file, name, live, path)
        if not source.seekable and INDEX_COMES_LAST.match(source.head):
            with blaming(f"{name}: copying it to the temporary folder"):
                copy = stack.enter_context(SpooledTemporaryFile(IN_MEMORY))
                while content := source.read(copy.tell(), HEAD):
                    copy.write(content)
            copy.seek(0)
            source = ByteSource(copy, name)
        yield source
