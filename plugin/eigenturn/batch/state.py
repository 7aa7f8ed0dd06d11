"""What an output folder remembers of earlier runs, so that a rerun does only what is new or stale."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from eigenturn.batch.job import Facts
from eigenturn.batch.migrations import FORMAT_VERSION, Entry, migrated
from eigenturn.batch.origin import Origin
from eigenturn.errors import EigenturnError
from eigenturn.formats.files import append_line, write_atomically
from eigenturn.formats.outputs import OutputFolder
from eigenturn.result import Confidence

FILE_NAME = ".eigenturn-done"


@dataclass(frozen=True, slots=True)
class Record:
    """One recording's result in one format. It holds no absolute path, since folders get shared."""

    output: Path
    id: str
    file: str
    origin: Origin
    fingerprint: str  # a digest of the input and the settings
    content: str  # a digest of the result
    facts: Facts


class State:
    """A JSON line for each record; a later line about an output outranks an earlier one."""

    def __init__(self, folder: OutputFolder) -> None:
        self._path = folder.path / FILE_NAME
        self.records: dict[Path, Record] = {}
        versions = []
        for line in (folder.read(Path(FILE_NAME)) or b"").splitlines():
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

    def add(self, record: Record) -> None:
        if record != self.records.get(record.output):
            self.records[record.output] = record
            append_line(self._path, _line(record))

    def _rewrite(self) -> None:
        write_atomically(self._path, "\n".join(map(_line, self.records.values())).encode())


def _record(entry: Entry) -> Record:
    output, facts = Path(entry["output"]), entry["facts"]
    if output.anchor or ".." in output.parts:
        raise ValueError("it leads out of the folder")
    facts |= {"warnings": tuple(facts["warnings"]), "confidence": Confidence(**facts["confidence"])}
    entry |= {"output": output, "origin": Origin(**entry["origin"]), "facts": Facts(**facts)}
    return Record(**entry)


def _line(record: Record) -> str:
    return json.dumps(
        {"format_version": FORMAT_VERSION} | asdict(record) | {"output": record.output.as_posix()}
    )
