"""SpeechBrain's data manifests: JSON keyed by ID, or CSV with an ID column."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.text import read_text, table_rows

Row = dict[str, Any]


def manifest_rows(path: Path, data_root: Path) -> Iterator[tuple[str, str, Path, Row]]:
    """Each entry's place, ID, audio file and fields. A file may be relative to, or name, the `data_root`."""
    for line, name, row in (_json_rows if path.suffix.lower() == ".json" else _csv_rows)(path):
        place = f"{path}, line {line}"
        if isinstance(row.get("wav"), dict):
            row = row | row["wav"] | {"wav": row["wav"].get("file")}
        if not isinstance(row.get("wav"), str) or not row["wav"]:
            raise EigenturnError(f"{place}: needs a `wav` field that names an audio file")
        file = data_root / re.sub(r"^(\{data_root\}|\$data_root|\$data_folder)[/\\]*", "", row["wav"])
        if not file.is_file():
            raise EigenturnError(f"{place}: {file} does not exist")
        yield place, name, file, row


def _json_rows(path: Path) -> Iterator[tuple[int, str, Row]]:
    text, position, line = read_text(path), 0, 1
    with blaming(path, ValueError, RecursionError):
        entries = json.loads(text)
    if not isinstance(entries, dict) or not all(isinstance(row, dict) for row in entries.values()):
        raise EigenturnError(f"{path}: expected an object that has an object for each ID")
    for name, row in entries.items():
        found = max(text.find(json.dumps(name, ensure_ascii=text.isascii()), position), position)
        position, line = found, line + text.count("\n", position, found)
        yield line, name, row


def _csv_rows(path: Path) -> Iterator[tuple[int, str, Row]]:
    return ((line, cells.get("id", ""), cells) for line, cells in table_rows(path, ",", ["wav"]))
