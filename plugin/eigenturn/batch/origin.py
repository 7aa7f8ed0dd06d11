"""Telling whether a stored result is a recording's, without keeping the recording's path."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from eigenturn.formats.outputs import digest

EXCERPTS, EXCERPT_BYTES = 4, 4096


@dataclass(frozen=True, slots=True)
class Origin:
    """Digests of a recording's absolute path, and of its size and some of its bytes if it can be read."""

    path: str
    audio: str | None

    @classmethod
    def of(cls, path: Path) -> Self:
        return cls(path_digest(path), _audio_digest(path))

    def is_same(self, other: Self) -> bool:
        """A recording may be changed where it lies, or moved as it is."""
        return self.path == other.path or (self.audio is not None and self.audio == other.audio)


def path_digest(path: Path) -> str:
    return digest(os.fsencode(os.path.abspath(path)))


def _audio_digest(path: Path) -> str | None:
    if not os.path.isfile(path):  # a pipe can be read only once
        return None
    try:
        with path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            excerpts = [str(size).encode()]
            for number in range(EXCERPTS):
                file.seek(size * number // EXCERPTS)
                excerpts.append(file.read(EXCERPT_BYTES))
    except OSError:
        return None
    return digest(b"".join(excerpts))
