"""Reading the text files that users bring."""

import re
from collections.abc import Iterator
from pathlib import Path

from eigenturn.errors import EigenturnError, blaming


def read_text(path: Path) -> str:
    with blaming(path):
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            raise EigenturnError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise EigenturnError(f"{path}: not UTF-8 text; save it as UTF-8")
    return text


def records(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The fields of each line of a NIST-style file that has any, after where to blame it."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        # Files that were joined end to end have a BOM at each seam.
        if fields := re.split(r";;|(?:^|\s)#(?=\s|$)|^\s*[#;]", line.removeprefix("\ufeff"))[0].split():
            yield f"{path}, line {number}", fields
