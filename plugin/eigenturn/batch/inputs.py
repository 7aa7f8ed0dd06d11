"""From the paths that a user names to recordings, each with an output name of its own."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from eigenturn.audio import uri_of
from eigenturn.audio.media import files_below
from eigenturn.formats.regions import RttmFiles
from eigenturn.turns import Region, Turn


@dataclass(frozen=True, slots=True)
class Recording:
    """`name` is the path of its output within the output folder, less the format's ending."""

    path: Path
    name: Path

    def uri(self, own_file: bool) -> str:
        """Results that share one stream need the folders in their names to be told apart."""
        name = self.name.name if own_file else self.name.as_posix()
        return os.fsencode(name).decode(errors="replace")

    def output(self, ending: str) -> Path:
        return Path(f"{self.name}{ending}")

    def turns(self, files: RttmFiles) -> list[Turn]:
        return files.turns(uri_of(self.path), self.name.parent)

    def regions(self, files: RttmFiles | None) -> list[Region] | None:
        return [(turn.start, turn.end) for turn in self.turns(files)] if files else None


def find_recordings(
    paths: Iterable[Path], reserved: Path | None = None
) -> tuple[list[Recording], list[Path]]:
    """The recordings, and the folders that hold none.

    Outputs mirror the folders. Names that would collide keep their endings, then their parents.
    So does one that would take the `reserved` name.
    """
    relative: dict[Path, Path] = {}
    as_given: dict[Path, Path] = {}
    barren = []
    for path in paths:
        found = files_below(path) if path.is_dir() else [path]
        if not found:
            barren.append(path)
        for file in found:
            full = Path(os.path.abspath(file))
            as_given.setdefault(full, file)
            relative.setdefault(full, file.relative_to(path if path.is_dir() else path.parent))

    names = {full: name.with_suffix("") for full, name in relative.items()}
    while clashing := _clashing(names, reserved):
        longer = {full: relative[full] for full in clashing if names[full].name != full.name}
        longer = longer or {full: Path(*full.parts[1:][-len(names[full].parts) - 1 :]) for full in clashing}
        if longer.items() <= names.items():
            longer = {full: Path(f"{names[full]}~{n}") for n, full in enumerate(clashing, start=1)}
        names |= longer
    return [Recording(as_given[full], name) for full, name in names.items()], barren


def _clashing(names: dict[Path, Path], reserved: Path | None) -> list[Path]:
    # The output may go to a disk that ignores case and the spelling of accents.
    folded = {full: unicodedata.normalize("NFC", str(name)).casefold() for full, name in names.items()}
    uses = Counter([*folded.values(), str(reserved) if reserved else ""])
    return [full for full, name in folded.items() if uses[name] > 1]
