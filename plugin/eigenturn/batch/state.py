"""What an output folder remembers of earlier runs, so that a rerun does only what is new or stale."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from eigenturn.batch.job import Facts
from eigenturn.formats.files import append_line
from eigenturn.formats.outputs import OutputFolder
from eigenturn.result import Confidence

FILE_NAME = ".eigenturn-done"
FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Record:
    """`fingerprint` is a digest of the input and the settings, and `content` one of the result."""

    source: str
    fingerprint: str
    content: str
    facts: Facts


class State:
    """A JSON line for each recording done; a later line about an output outranks an earlier one."""

    def __init__(self, folder: OutputFolder) -> None:
        self._path, self._records = folder.path / FILE_NAME, dict[str, Record]()
        for line in (folder.read(Path(FILE_NAME)) or b"").splitlines():
            # A line that a kill cut short, or that a later release wrote, only means work done again.
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if entry["format_version"] == FORMAT_VERSION:
                    facts = entry["facts"] | {"warnings": tuple(entry["facts"]["warnings"])}
                    facts = Facts(**facts | {"confidence": Confidence(**facts["confidence"])})
                    self._records[entry["output"]] = Record(
                        entry["source"], entry["fingerprint"], entry["content"], facts
                    )

    def get(self, output: Path) -> Record | None:
        return self._records.get(output.as_posix())

    def add(self, output: Path, record: Record) -> None:
        self._records[output.as_posix()] = record
        append_line(
            self._path,
            json.dumps({"format_version": FORMAT_VERSION, "output": output.as_posix(), **asdict(record)}),
        )
