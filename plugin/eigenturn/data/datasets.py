"""Recordings with their references: from a folder, or from a pyannote.database protocol."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eigenturn.audio.media import files_below
from eigenturn.errors import EigenturnError, blaming
from eigenturn.evaluation.scoring import DerComponents, score
from eigenturn.formats.annotations import RTTM, UEM, Annotations, scored_regions
from eigenturn.formats.ids import recording_ids
from eigenturn.turns import Region, Seconds, Turn


@dataclass(frozen=True)
class Item:
    """`name` is unique in its set, and may hold folders. `scored` comes from UEM and NOSCORE lines."""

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
    """Every recording at any depth, with what the folder's RTTM and UEM files say of it."""
    paths: dict[str, Path] = {}
    for path in files_below(folder, leave_out=leave_out):
        name = path.relative_to(folder).with_suffix("").as_posix()
        if (twin := paths.setdefault(name, path)) != path:
            raise EigenturnError(f"{path}: has the name of {twin.name}, so a reference could mean either")
    if not paths:
        raise EigenturnError(f"{folder}: not a folder with audio files")
    audio = dict(zip(recording_ids(list(paths)), paths.values(), strict=True))
    references, maps = (Annotations(folder, audio, ending, leave_out) for ending in (RTTM, UEM))
    if unused := references.unused() + maps.unused():
        raise EigenturnError(unused[0])
    items = []
    for id, (name, path) in zip(audio, paths.items(), strict=True):
        reference = references.find(id)
        scored = scored_regions(reference, maps.find(id))
        items.append(Item(name, path, reference.turns if reference else None, scored))
    return items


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
