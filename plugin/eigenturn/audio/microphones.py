"""A file for each microphone, as the channels of one recording."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from eigenturn.audio.alignment import CLOCK, Envelope, align
from eigenturn.audio.decoding import open_file
from eigenturn.audio.media import files_below
from eigenturn.audio.samples import MAX_CHANNELS, Audio, Channel
from eigenturn.audio.tracks import side_by_side
from eigenturn.errors import EigenturnError, blaming
from eigenturn.numeric.arrays import Floats

SHORTEST = 1.0  # seconds; a file with less is a false start


@dataclass(frozen=True)
class Microphones:
    files: tuple[Path, ...]

    @classmethod
    def of(cls, given: Any) -> Self:
        """From a folder, or the paths of files."""
        if isinstance(given, str | os.PathLike):
            folder = Path(given)
            if not folder.is_dir():
                raise EigenturnError(f"{folder}: not a folder; give the microphones' folder, or their files")
            given = [file for file in files_below(folder) if file.parent == folder]
            if not given:
                raise EigenturnError(f"{folder}: the folder holds no audio or video files of its own")
        paths = list(given) if isinstance(given, Iterable) else []
        if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
            raise EigenturnError("the microphones must be a folder, or a list of the paths of files")
        return cls(tuple(dict.fromkeys(map(Path, paths))))

    def absolute(self) -> Self:
        return type(self)(tuple(file.absolute() for file in self.files))

    @property
    def folder(self) -> Path:
        """The innermost that holds them all. The recording is named after it."""
        return Path(os.path.commonpath([Path(os.path.abspath(file)).parent for file in self.files]))

    @contextmanager
    def open(self) -> Iterator[Audio]:
        """Each file is mixed to one channel, named after it. They are read twice, first to align them."""
        name = self.folder.name
        if len(self.files) > MAX_CHANNELS:
            raise EigenturnError(f"{name}: has {len(self.files)} microphones; the limit is {MAX_CHANNELS}")
        warnings: list[str] = []
        placements = align([_envelope(file) for file in self.files], warnings)
        with ExitStack() as stack:
            parts = [stack.enter_context(open_file(file, str(file))) for file in self.files]
            rate = max(part.rate for part in parts)

            def blocks() -> Iterator[Floats]:
                placed = [own.apply(x.blocks(rate), rate) for own, x in zip(placements, parts, strict=True)]
                yield from side_by_side(placed, [1] * len(placed))
                warnings.extend(f"{part.name}: {warning}" for part in parts for warning in part.warnings)

            stems = (os.fsencode(file.stem).decode(errors="replace") for file in self.files)
            layout = tuple(Channel(track=number, speaker=stem) for number, stem in enumerate(stems))
            yield Audio(name, rate, blocks(), layout, warnings=warnings)


def _envelope(file: Path) -> Envelope:
    with blaming(file):
        file.stat()
    if not file.is_file():
        raise EigenturnError(f"{file}: a microphone must be a plain file, since it is read twice")
    with open_file(file, str(file)) as audio:
        envelope = Envelope.of(audio)
    if len(envelope.power) < CLOCK.frames(SHORTEST):
        raise EigenturnError(f"{file}: shorter than {SHORTEST:g} s; leave it out")
    return envelope
