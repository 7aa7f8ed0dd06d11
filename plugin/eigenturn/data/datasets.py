"""Recordings with their references: from a folder, or from a pyannote.database protocol."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from eigenturn.audio.media import files_below
from eigenturn.errors import EigenturnError, blaming
from eigenturn.evaluation.scoring import DerComponents, score
from eigenturn.formats import rttm, uem
from eigenturn.turns import Region, Seconds, Turn

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Item:
    """`name` is unique in its set, and may hold folders. `scored` comes from a UEM file."""

    name: str
    path: Path
    reference: Sequence[Turn] | None = None
    scored: Sequence[Region] | None = None

    @property
    def speech(self) -> list[Region]:
        if self.reference is None:
            raise EigenturnError(f"{self.path}: has no reference to take the speech from")
        return [(turn.start, turn.end) for turn in self.reference]

    def score(self, turns: Sequence[Turn], collar: Seconds = 0.25, overlap: bool = False) -> DerComponents:
        return (
            DerComponents()
            if self.reference is None
            else score(self.reference, turns, collar, overlap, self.scored)
        )


def folder_items(folder: Path, leave_out: Path | None = None) -> list[Item]:
    """Every recording at any depth, with what the folder's RTTM and UEM files say of it.

    Such a file is about the recording beside it that has its name, or else about those that its lines name.
    """
    paths: dict[Path, Path] = {}
    for path in files_below(folder, leave_out=leave_out):
        if (twin := paths.setdefault(path.with_suffix(""), path)) != path:
            raise EigenturnError(f"{path}: has the name of {twin.name}, so a reference could mean either")
    if not paths:
        raise EigenturnError(f"{folder}: not a folder with audio files")
    references = _assign(
        {file: list(rttm.entries(file)) for file in files_below(folder, frozenset({".rttm"}), leave_out)},
        paths,
    )
    maps = _assign(
        {file: list(uem.entries(file)) for file in files_below(folder, frozenset({".uem"}), leave_out)}, paths
    )
    return [
        Item(stem.relative_to(folder).as_posix(), path, references.get(stem), maps.get(stem))
        for stem, path in paths.items()
    ]


def referenced_items(folder: Path, leave_out: Path | None = None) -> list[Item]:
    return with_references(folder_items(folder, leave_out))


def with_references(items: list[Item]) -> list[Item]:
    if bare := [item for item in items if item.reference is None]:
        raise EigenturnError(f"{bare[0].path}: no RTTM file holds its reference")
    return items


def protocol_items(database: Path | None, protocol: str, subset: str) -> list[Item]:
    """Empty where the protocol has no such subset."""
    from pyannote.database import FileFinder, registry

    with blaming(protocol, Exception):
        if database is not None:
            registry.load_database(database)
        files = getattr(registry.get_protocol(protocol, preprocessors={"audio": FileFinder()}), subset)
        try:
            return [_protocol_item(file) for file in files()]
        except NotImplementedError:
            return []


def _protocol_item(file: Any) -> Item:
    item = Item(file["uri"], Path(file["audio"]))
    if "annotation" in file:
        tracks = file["annotation"].itertracks(yield_label=True)
        item = replace(item, reference=[Turn(part.start, part.end, str(who)) for part, _, who in tracks])
    return replace(item, scored=[tuple(part) for part in file["annotated"]]) if "annotated" in file else item


def _assign(
    files: dict[Path, list[tuple[str, str, Entry]]], stems: Iterable[Path]
) -> dict[Path, list[Entry]]:
    known, by_name = set(stems), defaultdict(list)
    for stem in sorted(known):
        by_name[rttm.field(stem.name)].append(stem)
    assigned: dict[Path, list[Entry]] = {}
    sources: dict[Path, Path] = {}
    for file, entries in files.items():
        own = file.with_suffix("") in known and len({name for _, name, _ in entries}) < 2
        if own:
            assigned.setdefault(file.with_suffix(""), [])
        for place, name, entry in entries:
            meant = [file.with_suffix("")] if own else by_name[name]
            meant = [stem for stem in meant if stem.is_relative_to(file.parent)] or meant
            if len(meant) != 1:
                raise EigenturnError(
                    f"{place}: {'several recordings are' if meant else 'no recording is'} named {name}"
                )
            if sources.setdefault(meant[0], file) != file:
                raise EigenturnError(f"{place}: {name} is in {sources[meant[0]]} too")
            assigned.setdefault(meant[0], []).append(entry)
    return assigned
