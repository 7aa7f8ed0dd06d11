"""Bringing a line of an older batch state up to date."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from eigenturn.batch.origin import Origin
from eigenturn.formats.ids import recording_id

Entry = dict[str, Any]


def _without_absolute_path(entry: Entry) -> Entry:
    output = PurePosixPath(entry["output"])
    source = entry.pop("source")
    return entry | {
        "id": recording_id(str(output.with_suffix(""))),
        "file": str(output.with_name(PureWindowsPath(source).name)),  # which splits at either slash
        "origin": asdict(Origin.of(Path(source))),
    }


def _with_conversation(entry: Entry) -> Entry:
    """The figures are unknown until the recording is done again."""
    return entry | {"facts": entry["facts"] | {"conversation": None}}


MIGRATIONS: dict[int, Callable[[Entry], Entry]] = {1: _without_absolute_path, 2: _with_conversation}
"""From each format to the next."""

FORMAT_VERSION = max(MIGRATIONS) + 1


def migrated(entry: Entry, version: int) -> Entry:
    for step in range(version, FORMAT_VERSION):
        entry = MIGRATIONS[step](entry)
    return entry
