"""A row for each recording of a batch, as CSV and as the index of its reports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenturn.batch.inputs import Recording
from eigenturn.batch.job import Facts
from eigenturn.confidence.gate import rank_key
from eigenturn.formats.labels import csv_rows
from eigenturn.formats.report import index_page

SUMMARY, INDEX = Path("summary.csv"), Path("index.html")
COLUMNS = ("file", "output", "status", "duration", "speakers", "expected_error", "spectral_ratio", "note")


def output_name(recording: Recording, ending: str) -> Path:
    """A result that would take the summary's or the index's name keeps its recording's ending."""
    output = Path(f"{recording.name}{ending}")
    if Path(str(output).lower()) in (SUMMARY, INDEX):
        return Path(f"{recording.name}{recording.path.suffix or '~'}{ending}")
    return output


@dataclass(slots=True)
class Row:
    """`facts` is None until the recording has been done."""

    recording: Recording
    facts: Facts | None = None
    rejection: str | None = None

    @property
    def status(self) -> str:
        if self.facts is None:
            return "not run"
        return "failed" if self.facts.error else "rejected" if self.rejection else "done"

    def cells(self, ending: str) -> dict[str, Any]:
        facts = self.facts or Facts()
        return {
            "file": str(self.recording.path),
            "name": self.recording.id,
            "output": output_name(self.recording, ending).as_posix() if self.status == "done" else None,
            "status": self.status,
            "duration": facts.duration,
            "speakers": facts.speakers,
            "expected_error": facts.confidence.expected_error,
            "spectral_ratio": facts.confidence.spectral_ratio,
            "note": "; ".join(filter(None, (facts.error, self.rejection, *facts.warnings))),
        }


def summary_csv(rows: Sequence[Row], ending: str) -> bytes:
    cells = (row.cells(ending) for row in rows)
    return _encoded(csv_rows([COLUMNS]) + csv_rows([own[name] for name in COLUMNS] for own in cells))


def index_html(rows: Sequence[Row]) -> bytes:
    def urgency(row: Row) -> float:
        if row.facts is None or row.facts.error:
            return math.inf
        return (
            min(rank_key(row.facts.confidence), 1e6) if row.facts.speakers else -1
        )  # silence is not doubtful

    return _encoded(index_page([row.cells(".html") for row in sorted(rows, key=urgency, reverse=True)]))


def _encoded(text: str) -> bytes:
    """A file's name need not be valid UTF-8."""
    return text.encode(errors="backslashreplace")
