"""NIST's Rich Transcription Time Marked format."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote, unquote

from eigenturn.errors import blaming
from eigenturn.formats.text import records
from eigenturn.turns import Region, Turn

# The format's other record types, which say nothing of who speaks or what is scored.
OTHER_RECORDS = frozenset(
    "SEGMENT NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT IP SU CB A/P SPKR-INFO".split()  # noqa: SIM905
)
LATEST = 1e9  # seconds; a time past this is a date
UNFIT = re.compile(r"\s|^#$|(?<=;);")  # whitespace separates fields, and `;;` or a lone `#` starts a comment
ESCAPES = re.compile(r"(?:%[0-9A-F]{2})+")


def field(name: str) -> str:
    """A recording's name as RTTM can hold it."""
    return UNFIT.sub("_", name)


def speaker_field(name: str) -> str:
    """A speaker's name, which must come back as it was: `Ada King` is `Ada%20King`."""
    return UNFIT.sub(lambda match: quote(match[0]), name)


def speaker_of(field: str) -> str:
    """Any other `%` belongs to the name."""
    name = ESCAPES.sub(lambda match: unquote(match[0]), field)
    return name if speaker_field(name) == field else field


def render(uri: str, turns: Iterable[Turn]) -> str:
    return "".join(
        f"SPEAKER {field(uri)} 1 {turn.start:.3f} {turn.duration:.3f} "
        f"<NA> <NA> {speaker_field(turn.speaker)} <NA> <NA>\n"
        for turn in turns
    )


def read(path: Path) -> dict[str, list[Turn]]:
    """The turns of each recording that the file names."""
    recordings: dict[str, list[Turn]] = {}
    for _, name, entry in entries(path):
        if isinstance(entry, Turn):
            recordings.setdefault(name, []).append(entry)
    return recordings


def entries(path: Path) -> Iterator[tuple[str, str, Turn | Region]]:
    """Each turn or NOSCORE region, after its place in the file and its recording."""
    for place, fields in records(path):
        if fields[0].upper() not in OTHER_RECORDS:
            with blaming(place, ValueError):
                entry = _region(fields) if fields[0].upper() == "NOSCORE" else _turn(fields)
            yield place, fields[1], entry


def _turn(fields: list[str]) -> Turn:
    if fields[0].upper() != "SPEAKER":
        raise ValueError(f"expected a SPEAKER record, found {fields[0][:40]!r}")
    if not 8 <= len(fields) <= 10:
        raise ValueError(f"expected 10 fields, found {len(fields)}")
    if len(fields) > 8 and not re.fullmatch(r"<NA>|[\d.]+", fields[8], re.IGNORECASE):
        raise ValueError(f"expected <NA> after the speaker, found {fields[8]!r}; write a space as %20")
    return Turn(*_region(fields), speaker_of(fields[7]))


def _region(fields: list[str]) -> Region:
    if len(fields) < 5:
        raise ValueError(f"expected 10 fields, found {len(fields)}")
    start, duration = float(fields[3]), float(fields[4])
    if not (0 <= start <= LATEST and 0 <= duration <= LATEST):
        raise ValueError(
            f"start {fields[3]} and duration {fields[4]} must be seconds, from 0 to {LATEST:,.0f}"
        )
    return start, round(start + duration, 6)
