"""A row for each result and each failure of an output folder, as CSV and as the index of its reports."""

import math
from collections.abc import Iterable
from dataclasses import astuple, fields
from typing import Any

from eigenturn.batch.state import Record
from eigenturn.confidence.gate import rank_key
from eigenturn.conversation import Conversation, SpeakerFigures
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
    "silence",
    "overlap",
    "turns",
    "longest_monologue",
    "interruptions",
)


def summary_csv(records: Iterable[Record]) -> bytes:
    rows = ([cells.get(name) for name in COLUMNS] for cells in map(_cells, records))
    return _encoded(csv_rows([COLUMNS]) + csv_rows(rows))


def speakers_csv(records: Iterable[Record]) -> bytes:
    """A row for each speaker. Results of a recording that agree, as its formats do, are listed once."""
    header = ("file", "recording", "speaker", *(field.name for field in fields(SpeakerFigures)))
    rows = dict.fromkeys(
        (record.file, record.id, speaker, *astuple(figures))
        for record in records
        if record.facts.conversation
        for speaker, figures in record.facts.conversation.speakers.items()
    )
    return _encoded(csv_rows([header, *rows]))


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
        **(_totals(facts.conversation) if facts.conversation else {}),
    }


def _totals(conversation: Conversation) -> dict[str, float]:
    speakers = conversation.speakers.values()
    return {
        "silence": conversation.silence,
        "overlap": conversation.overlap,
        "turns": sum(speaker.turns for speaker in speakers),
        "longest_monologue": max((speaker.longest_monologue for speaker in speakers), default=0.0),
        "interruptions": sum(speaker.interruptions for speaker in speakers),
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
