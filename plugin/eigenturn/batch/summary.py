"""A row for each result and each failure of an output folder, as CSV and as the index of its reports."""

import math
from collections.abc import Iterable
from typing import Any

from eigenturn.batch.state import Record
from eigenturn.confidence.gate import rank_key
from eigenturn.formats.labels import csv_rows
from eigenturn.formats.report import index_page
from eigenturn.formats.writers import Format

COLUMNS = (
    "file",
    "output",
    "status",
    "duration",
    "speakers",
    "expected_error",
    "spectral_ratio",
    "note",
    "recording",
    "expected_missed",
    "count_probability",
    "doubts",
)


def summary_csv(records: Iterable[Record]) -> bytes:
    rows = ([cells[name] for name in COLUMNS] for cells in map(_cells, records))
    return _encoded(csv_rows([COLUMNS]) + csv_rows(rows))


def index_html(records: Iterable[Record]) -> bytes:
    """A recording with results in several formats is listed once, with its report if it has one."""
    reports_last = sorted(records, key=lambda record: record.output.suffix == Format.HTML.ending)
    listed = {(record.id, record.origin.path): record for record in reports_last}.values()
    return _encoded(index_page([_cells(record) for record in sorted(listed, key=_urgency, reverse=True)]))


def _urgency(record: Record) -> tuple[int, float]:
    if record.error or record.content is None:
        return 2, math.inf
    if record.edited or not record.facts.speakers:  # there is nothing to check
        return 0, 0
    return 1, rank_key(record.facts.confidence)


def _cells(record: Record) -> dict[str, Any]:
    facts = record.facts
    kept = "the result of an earlier run is kept" if record.error and record.content else None
    return {
        "file": record.file,
        "output": record.location.as_posix() if record.content else None,
        "status": _status(record),
        "duration": facts.duration,
        "speakers": facts.speakers,
        "expected_error": facts.confidence.expected_error,
        "spectral_ratio": facts.confidence.spectral_ratio,
        "note": "; ".join(filter(None, (record.error, kept, record.rejection, *facts.warnings))),
        "recording": record.id,
        "expected_missed": facts.confidence.expected_missed,
        "count_probability": facts.confidence.count_probability,
        "doubts": "; ".join(doubt.reason for doubt in facts.confidence.doubts),
    }


def _status(record: Record) -> str:
    if record.error:
        return "failed"
    if record.content is None:
        return "not run"
    if record.edited:
        return "edited"
    return "rejected" if record.rejection else "done"


def _encoded(text: str) -> bytes:
    """A file's name need not be valid UTF-8."""
    return text.encode(errors="backslashreplace")
