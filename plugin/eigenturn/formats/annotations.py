"""Matching what RTTM and UEM files say to the recordings that they say it of."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from eigenturn.audio.media import files_below
from eigenturn.errors import EigenturnError
from eigenturn.formats import audacity, rttm, uem
from eigenturn.formats.ids import recording_id, recording_ids, spellings
from eigenturn.turns import Region, Turn

RTTM, UEM, LABELS = ".rttm", ".uem", ".txt"
READERS: dict[str, Callable[[Path], Iterable[tuple[str, str, Turn | Region]]]] = {
    RTTM: rttm.entries,
    UEM: uem.entries,
    LABELS: audacity.entries,
}


@dataclass(eq=False)
class Annotation:
    """The lines of one file that name one recording. `place` is the first of them.

    `regions` are the parts that a UEM file says to score, or that an RTTM file's NOSCORE lines say not to.
    """

    file: Path
    place: str
    name: str
    whole_file: bool = False
    turns: list[Turn] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not self.turns and not self.regions

    def check_speakers(self, limit: int) -> None:
        if (count := len({turn.speaker for turn in self.turns})) > limit:
            raise EigenturnError(f"{self.file}: {self.name} has {count:,} speakers; the limit is {limit:,}")


class Fit(NamedTuple):
    """How well a name fits a recording. The greater wins."""

    whole_name: bool
    by_file_name: bool
    parts: int


class Claim(NamedTuple):
    fit: Fit
    annotation: Annotation
    ids: list[str]  # all the recordings that it fits equally well


class Annotations:
    """An RTTM or UEM file, or a folder of them, matched to a set of recordings.

    In a folder, a file that holds one recording goes by its own name. Where that fits none, and in any
    other file, the names in the lines count. A name fits the recording whose ID it is, or whose path it ends.
    """

    def __init__(
        self,
        path: Path,
        recordings: Mapping[str, Path | None],
        ending: str = RTTM,
        leave_out: Path | None = None,
        labels: bool = False,
    ) -> None:
        """`recordings` gives each ID's audio file, if there is one. `labels` admits Audacity's files too."""
        self.path, self._recordings, self._leave_out = path, recordings, leave_out
        self._endings = frozenset({ending, LABELS} if labels else {ending})
        self._shared = (
            None if path.is_dir() else _read(path, LABELS if labels and _ending(path) == LABELS else ending)
        )
        self._by_id = {spellings(own)[0]: own for own in recordings}
        self._by_tail = defaultdict[str, list[str]](list)
        for own in recordings:
            names = (spelt for name in self._names(own) for spelt in spellings(name))
            for tail in {tail for name in names for tail in _tails(name)}:
                self._by_tail[tail].append(own)

    @property
    def lone(self) -> Annotation | None:
        """All there is, if that is one file about one recording."""
        return self._shared[0] if self._shared and len(self._shared) == 1 else None

    def find(self, id: str) -> Annotation | None:
        # Most folders hold a file for each recording, and then no other has to be read.
        claims = self._claims(self._named_after(id)).get(id, [])
        if not any(claim.fit.by_file_name and claim.ids == [id] for claim in claims):
            claims = self._all_claims.get(id, [])
        if not claims:
            return None
        best, *others = sorted(claims, key=_merit, reverse=True)
        if len(best.ids) > 1:
            raise EigenturnError(_ambiguous(best))
        if others and _merit(others[0]) == _merit(best):
            raise EigenturnError(_repeated(others[0].annotation, id, best.annotation))
        return best.annotation

    def require(self, id: str) -> Annotation:
        if found := self.find(id):
            return found
        names = list(dict.fromkeys(own.name for own in self._all() if not own.is_empty))
        only = f", only {_listed(names)}" if names else ""
        raise EigenturnError(f"{self.path}: has no recording named {id}{only}")

    def turns(self, id: str, max_speakers: int | None = None) -> list[Turn]:
        """An empty file, named for all the recordings, means that none has speech."""
        if self.lone and self.lone.is_empty:
            return []
        found = self.require(id)
        if max_speakers:
            found.check_speakers(max_speakers)
        return found.turns

    def hints(self, id: str) -> list[Turn]:
        """Empty for a recording that has none. Labels name no recording, so a lone one takes any file's."""
        if self.lone and _ending(self.path) == LABELS and len(self._recordings) == 1:
            return self.lone.turns
        if len(self._recordings) == 1 and self._shared:
            return self.turns(id)
        found = self.find(id)
        return found.turns if found else []

    def without_hints(self) -> list[str]:
        """A warning if some recordings have none, since a file may be misnamed."""
        bare = []
        for id in self._recordings:
            with suppress(EigenturnError):  # that recording fails, and says why
                bare += [] if self.hints(id) else [id]
        return [f"{self.path}: has no hints for {_listed(bare)}"] if bare else []

    def unused(self) -> list[str]:
        """Why each annotation that no recording takes is left over."""
        causes = {own: f"{own.place}: no recording is named {own.name}" for own in self._all()}
        for id, claims in self._all_claims.items():
            best, *others = sorted(claims, key=_merit, reverse=True)
            causes.pop(best.annotation, None)
            for claim in others:
                repeated = _repeated(claim.annotation, id, best.annotation)
                causes[claim.annotation] = _ambiguous(claim) if len(claim.ids) > 1 else repeated
        return [cause for own, cause in causes.items() if not own.is_empty]

    def _names(self, id: str) -> list[str]:
        if (audio := self._recordings[id]) is None:
            return [id]
        path = Path(os.path.abspath(audio))
        return [path.with_suffix("").as_posix(), path.as_posix(), id]

    def _named_after(self, id: str) -> list[Annotation]:
        if self._shared is not None or self._recordings[id] is None:
            return []
        tails = {tail for name in self._names(id) for tail in _tails(name)}
        files = (self.path / f"{tail}{ending}" for tail in tails for ending in self._endings)
        return _read_all(sorted(filter(os.path.isfile, files)))

    def _all(self) -> list[Annotation]:
        if isinstance(self._all_or_error, str):
            raise EigenturnError(self._all_or_error)
        return self._all_or_error

    @cached_property
    def _all_or_error(self) -> list[Annotation] | str:
        """The error is kept too, or each of a batch's recordings would read the folder again."""
        try:
            return self._shared or _read_all(files_below(self.path, self._endings, self._leave_out))
        except EigenturnError as error:
            return str(error)

    @cached_property
    def _all_claims(self) -> dict[str, list[Claim]]:
        return self._claims(self._all())

    def _claims(self, annotations: Iterable[Annotation]) -> dict[str, list[Claim]]:
        claims = defaultdict(list)
        for annotation in annotations:
            if claim := self._claim(annotation):
                for id in claim.ids:
                    claims[id].append(claim)
        return claims

    def _claim(self, annotation: Annotation) -> Claim | None:
        """The first name that fits decides. Later ones only choose among the recordings that it fits."""
        claim = None
        for name, by_file_name in self._goes_by(annotation):
            ids, whole_name, parts = self._fitting(name)
            if claim:
                claim = _narrowed(claim, set(ids))
            elif ids:
                claim = Claim(Fit(whole_name, by_file_name, parts), annotation, ids)
            if claim and len(claim.ids) == 1:
                return claim
        folder = recording_id(self._relative(annotation).parent.as_posix())
        return claim and _narrowed(claim, {id for id in claim.ids if id.startswith(f"{folder}/")})

    def _goes_by(self, annotation: Annotation) -> list[tuple[str, bool]]:
        """Each name, and whether it is the file's. The lines of a file that was named alone come first."""
        file = self._relative(annotation)
        own = [(file.with_suffix("").as_posix(), True)] if annotation.whole_file else []
        if self._shared:
            return [(annotation.name, False), *own]
        return [*own, ((file.parent / annotation.name).as_posix(), False), (annotation.name, False)]

    def _relative(self, annotation: Annotation) -> Path:
        return annotation.file.relative_to(self.path.parent if self._shared else self.path)

    def _fitting(self, name: str) -> tuple[list[str], bool, int]:
        """The recordings that a name fits, whether all of it does, and how many of its parts."""
        for spelt in spellings(name):
            if spelt in self._by_tail:
                ids = [self._by_id[spelt]] if spelt in self._by_id else self._by_tail[spelt]
                return ids, True, len(_tails(spelt))
        # Of a recording without audio only the ID is known, so it may lie in any folder.
        for tail in _tails(spellings(name)[-1]):
            if tail in self._by_id and self._recordings[self._by_id[tail]] is None:
                return [self._by_id[tail]], False, len(_tails(tail))
        return [], False, 0


def read_references(path: Path) -> dict[str, Annotation]:
    """The recordings of an RTTM file or folder by ID, where there is no audio to say which there are."""
    if not path.is_dir():
        return {own.name: own for own in _read(path, RTTM)}
    if not (annotations := _read_all(files_below(path, frozenset({RTTM})))):
        raise EigenturnError(f"{path}: the folder holds no RTTM files")
    names = [
        own.file.relative_to(path).with_suffix("").as_posix() if own.whole_file else own.name
        for own in annotations
    ]
    first: dict[str, Annotation] = {}
    for name, own in zip(names, annotations, strict=True):
        if first.setdefault(name, own) is not own:
            raise EigenturnError(_repeated(own, name, first[name]))
    return dict(zip(recording_ids(names), annotations, strict=True))


def scored_regions(reference: Annotation | None, uem: Annotation | None) -> list[Region] | None:
    """The UEM's regions, less the reference's NOSCORE ones. None is the whole recording."""
    if not reference or not reference.regions:
        return uem.regions if uem else None
    left_out, scored = sorted(reference.regions), []
    for start, end in uem.regions if uem else [(0, rttm.LATEST)]:
        for gap_start, gap_end in left_out:
            scored.append((start, min(gap_start, end)))
            start = max(start, gap_end)
        scored.append((start, end))
    return [(start, end) for start, end in scored if start < end]


def names_agree(one: Annotation, other: Annotation) -> bool:
    """Whether their lines could name the same recording."""
    if one.is_empty or other.is_empty:
        return True
    return one.name in _tails(other.name) or other.name in _tails(one.name)


def _read_all(files: Iterable[Path]) -> list[Annotation]:
    wanted = (file for file in files if _ending(file) != LABELS or audacity.holds_labels(file))
    return [own for file in wanted for own in _read(file, _ending(file))]


def _ending(file: Path) -> str:
    return file.suffix.lower()


def _read(file: Path, ending: str) -> list[Annotation]:
    """An empty file is about the recording that has its name."""
    by_name: dict[str, Annotation] = {}
    for place, name, entry in READERS[ending](file):
        if name not in by_name:
            by_name[name] = Annotation(file, place, name)
        if isinstance(entry, Turn):
            by_name[name].turns.append(entry)
        else:
            by_name[name].regions.append(entry)
    annotations = list(by_name.values()) or [Annotation(file, str(file), recording_id(file.stem))]
    annotations[0].whole_file = len(annotations) == 1
    return annotations


def _tails(name: str) -> list[str]:
    """`a/b/c`, `b/c` and `c`."""
    parts = [part for part in name.split("/") if part]
    return ["/".join(parts[first:]) for first in range(len(parts))]


def _narrowed(claim: Claim, ids: set[str]) -> Claim:
    return claim._replace(ids=[id for id in claim.ids if id in ids] or claim.ids)


def _merit(claim: Claim) -> tuple[bool, Fit]:
    return len(claim.ids) == 1, claim.fit


def _ambiguous(claim: Claim) -> str:
    name = PurePosixPath(claim.ids[0]).name
    return f"{claim.annotation.place}: several recordings are named {name}; say which of {_listed(claim.ids)}"


def _repeated(annotation: Annotation, id: str, first: Annotation) -> str:
    return f"{annotation.place}: {id} is in {first.file} too"


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + (", ..." if len(names) > 3 else "")
