"""From the paths that a user names to recordings, each with an ID and an output name of its own."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from eigenturn.audio import Microphones
from eigenturn.audio.media import files_below
from eigenturn.formats.ids import recording_ids


@dataclass(frozen=True, slots=True)
class Recording:
    """`name` is its place among the others, less the ending. `given` is the file or folder that led to it.

    With `microphones`, `path` is their folder, or the first of them if they were given singly.
    """

    path: Path
    name: Path
    id: str
    given: Path
    microphones: Microphones | None = None
    transcript: Path | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return self.microphones.files if self.microphones else (self.path,)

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


def find_microphones(
    paths: Iterable[Path], leave_out: Path | None = None
) -> tuple[list[Recording], list[Path]]:
    """As `find_recordings`, but the files of each folder are one recording, as are all those given singly."""
    paths = list(paths)
    files, barren = find_recordings(filter(Path.is_dir, paths), leave_out)
    by_folder = defaultdict(list)
    for file in files:
        by_folder[file.path.parent, file.given].append(file.path)
    found = [(path, given, Microphones.of(own)) for (path, given), own in by_folder.items()]
    if singles := [path for path in paths if not path.is_dir()]:
        found.append((singles[0], singles[0], Microphones.of(singles)))
    relative = {
        Path(os.path.abspath(path)): Path(own.folder.name) if path == given else path.relative_to(given)
        for path, given, own in found
    }
    names = _names(relative, have_endings=False)
    ids = recording_ids([name.as_posix() for name in names])
    return [
        Recording(path, name, id, given, own)
        for (path, given, own), name, id in zip(found, names, ids, strict=True)
    ], barren


def _names(relative: dict[Path, Path], have_endings: bool = True) -> list[Path]:
    """Names mirror the folders. Those that would collide keep their endings, then their parents."""
    names = {full: name.with_suffix("") if have_endings else name for full, name in relative.items()}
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
