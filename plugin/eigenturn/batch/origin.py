"""Knowing where a result came from without keeping absolute paths, since output folders get shared."""

import os
import re
from collections.abc import Iterable, Sequence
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
    def of(cls, path: Path, files: Sequence[Path] = ()) -> Self:
        """`files` hold its audio, if `path` does not."""
        return cls(path_digest(path), audio_digest(*(files or [path])))

    def is_same(self, other: Self) -> bool:
        """A recording may be changed where it lies, or moved as it is."""
        return self.path == other.path or (self.audio is not None and self.audio == other.audio)


def path_digest(path: Path) -> str:
    return digest(os.fsencode(os.path.abspath(path)))


def without_parents(message: str, paths: Iterable[Path]) -> str:
    """Wherever the message names one of the paths in full, it loses the folders above it."""
    parents = {os.path.join(path.absolute().parent, "") for path in paths}
    longest_first = "|".join(map(re.escape, sorted(parents, key=len, reverse=True)))
    return re.sub(rf"""(?<![^\s'"(])(?:{longest_first})""", "", message)


def audio_digest(*paths: Path) -> str | None:
    if not all(map(os.path.isfile, paths)):  # a pipe can be read only once
        return None
    excerpts = []
    try:
        for path in paths:
            with path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                excerpts.append(str(size).encode())
                for number in range(EXCERPTS):
                    file.seek(size * number // EXCERPTS)
                    excerpts.append(file.read(EXCERPT_BYTES))
    except OSError:
        return None
    return digest(b"".join(excerpts))
