"""From the paths that a user names to recordings, each with an ID and an output name of its own."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from eigenturn.audio.media import files_below
from eigenturn.formats.ids import recording_ids


@dataclass(frozen=True, slots=True)
class Recording:
    """`name` is its place among the others, less the ending. `given` is the file or folder that led to it."""

    path: Path
    name: Path
    id: str
    given: Path

    @property
    def shown_path(self) -> str:
        """For outputs, which get shared: an absolute path loses the folders above what was given."""
        return str(self.path.relative_to(self.given.parent) if self.path.anchor else self.path)


def find_recordings(
    paths: Iterable[Path], leave_out: Path | None = None
) -> tuple[list[Recording], list[Path]]:
    """The recordings, and the folders that hold none."""
    sources: dict[Path, tuple[Path, Path]] = {}
    barren = []
    for path in paths:
        found = files_below(path, leave_out=leave_out) if path.is_dir() else [path]
        if not found:
            barren.append(path)
        for file in found:
            sources.setdefault(Path(os.path.abspath(file)), (file, path))
    names = _names(
        {
            full: Path(file.name) if file == given else file.relative_to(given)
            for full, (file, given) in sources.items()
        }
    )
    ids = recording_ids([name.as_posix() for name in names])
    recordings = [
        Recording(file, name, id, given)
        for (file, given), name, id in zip(sources.values(), names, ids, strict=True)
    ]
    return recordings, barren


def _names(relative: dict[Path, Path]) -> list[Path]:
    """Names mirror the folders. Those that would collide keep their endings, then their parents."""
    names = {full: name.with_suffix("") for full, name in relative.items()}
    while clashing := _clashing(names):
        longer = {full: relative[full] for full in clashing if names[full].name != full.name}
        longer = longer or {full: Path(*full.parts[1:][-len(names[full].parts) - 1 :]) for full in clashing}
        if longer.items() <= names.items():
            longer = {full: Path(f"{names[full]}~{n}") for n, full in enumerate(clashing, start=1)}
        names |= longer
    return list(names.values())


def _clashing(names: dict[Path, Path]) -> list[Path]:
    # The output may go to a disk that ignores case and the spelling of accents.
    folded = {full: unicodedata.normalize("NFC", str(name)).casefold() for full, name in names.items()}
    uses = Counter(folded.values())
    return [full for full, name in folded.items() if uses[name] > 1]
