"""Reading Audacity's label tracks: a start, an end and a text on each line."""

import re
from collections.abc import Iterator
from pathlib import Path

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.ids import recording_id
from eigenturn.formats.text import read_text
from eigenturn.turns import Turn

TIME = r"-?\d+(?:[.,]\d*)?"  # some versions write the decimal mark of the user's language
LABEL = re.compile(rf"({TIME})\s+({TIME})(?:\s+(.*))?")
FREQUENCIES = "\\"  # starts the second line of a label that has a spectral selection
HEAD = 256  # bytes


def entries(path: Path) -> Iterator[tuple[str, str, Turn]]:
    """Each label, after its place in the file and its recording, which only the file's name tells."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        place, line = f"{path}, line {number}", line.removeprefix("\ufeff").strip()
        if not line or line.startswith(FREQUENCIES):
            continue
        if not (label := LABEL.fullmatch(line)):
            raise EigenturnError(f"{place}: expected a label: its start and end in seconds, and a name")
        start, end = (float(time.replace(",", ".")) for time in label.group(1, 2))
        if not label[3]:
            raise EigenturnError(f"{place}: the label has no name")
        if end < start:
            raise EigenturnError(f"{place}: the label ends before it starts")
        yield place, recording_id(path.stem), Turn(start, end, label[3])


def holds_labels(path: Path) -> bool:
    """Whether it starts with a time or two, unlike the notes and transcripts that share its ending."""
    with blaming(path), path.open("rb") as file:
        # Without its NUL bytes UTF-16 passes, so that reading it names the cause.
        head = file.read(HEAD).replace(b"\0", b"").decode(errors="ignore")
    return bool(LABEL.match(head.removeprefix("\ufeff").lstrip()))
