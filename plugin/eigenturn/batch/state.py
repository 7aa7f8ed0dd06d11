"""What an output folder remembers of earlier runs, so that a rerun does only what is new or stale."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from eigenturn.batch.job import Facts
from eigenturn.batch.migrations import FORMAT_VERSION, Entry, migrated
from eigenturn.batch.origin import Origin
from eigenturn.conversation import Conversation
from eigenturn.errors import EigenturnError
from eigenturn.formats.files import append_line, write_atomically
from eigenturn.formats.outputs import OutputFolder, gated
from eigenturn.result import Confidence

FILE_NAME = ".eigenturn-done"
SAME_LENGTH = 0.5  # seconds; decoders may differ a little


@dataclass(frozen=True, slots=True)
class Record:
    """What became of one recording in one format. It holds no absolute path, since folders get shared."""

    output: Path  # where the result lies if it is accepted
    id: str
    file: str
    origin: Origin
    fingerprint: str | None = None  # a digest of the input and the settings
    content: str | None = None  # a digest of the result, if there is one
    facts: Facts = field(default_factory=Facts)
    rejection: str | None = None
    edited: bool = False
    error: str | None = None  # of the latest attempt; the result, if there is one, is an earlier one's
    given: str | None = None  # a digest of the path that the failed attempt was given
    attachments: tuple[str, ...] = ()  # the files that go with the result, such as clips

    @property
    def location(self) -> Path:
        return gated(self.output, rejected=bool(self.rejection))

    def is_of_same_recording(self, new: "Record") -> bool:
        if self.origin.is_same(new.origin):
            return True
        if self.origin.audio is not None:
            return False
        # The audio was gone when the state was migrated, so only the lengths can tell, once both are known.
        if self.facts.duration is None or new.facts.duration is None:
            return True
        return abs(self.facts.duration - new.facts.duration) <= SAME_LENGTH


class State:
    """A JSON line for each record; a later line about an output outranks an earlier one."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder
        self._path = folder.path / FILE_NAME
        self.records: dict[Path, Record] = {}
        versions = []
        for line in folder.read(Path(FILE_NAME)).splitlines():
            # A line that a kill cut short only means work done again.
            with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
                entry = json.loads(line)
                versions.append(int(entry.pop("format_version")))
                record = _record(migrated(entry, versions[-1]))
                self.records[record.output] = record
        if max(versions, default=0) > FORMAT_VERSION:
            raise EigenturnError(
                f"{folder.path}: a later release of eigenturn wrote here; upgrade, or write elsewhere"
            )
        if versions != [FORMAT_VERSION] * len(self.records):
            self._rewrite()

    def as_found(self) -> Iterator[Record]:
        """The records, allowing for results that someone has removed, or taken out of `rejected/`."""
        for record in self.records.values():
            if record.content is None or self._folder.has(record.location):
                yield record
            elif self._folder.has(record.output):
                yield replace(record, rejection=None, edited=True)
            else:
                yield replace(record, content=None, facts=Facts(), rejection=None)

    def add(self, record: Record) -> None:
        if record != self.records.get(record.output):
            self.records[record.output] = record
            append_line(self._path, _line(record))

    def remove(self, records: list[Record]) -> None:
        for record in records:
            del self.records[record.output]
        if records:
            self._rewrite()

    def _rewrite(self) -> None:
        write_atomically(self._path, "\n".join(map(_line, self.records.values())).encode())


def _record(entry: Entry) -> Record:
    output, facts = Path(entry["output"]), entry["facts"]
    entry["attachments"] = tuple(entry.get("attachments", ()))
    if any(name.anchor or ".." in name.parts for name in [output, *map(Path, entry["attachments"])]):
        raise ValueError("it leads out of the folder")
    facts |= {"warnings": tuple(facts["warnings"]), "confidence": Confidence.from_dict(facts["confidence"])}
    facts["conversation"] = facts["conversation"] and Conversation.from_dict(facts["conversation"])
    entry |= {"output": output, "origin": Origin(**entry["origin"]), "facts": Facts(**facts)}
    return Record(**entry)


def _line(record: Record) -> str:
    return json.dumps(
        {"format_version": FORMAT_VERSION} | asdict(record) | {"output": record.output.as_posix()}
    )
