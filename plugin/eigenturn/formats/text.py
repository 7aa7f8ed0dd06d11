"""Reading the text files that users bring."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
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


def table_rows(path: Path, delimiter: str, needed: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line and filled cells, by the header's names in lower case."""
    rows = csv.DictReader(
        io.StringIO(read_text(path)), delimiter=delimiter, skipinitialspace=delimiter == ","
    )
    with blaming(path, csv.Error):
        for row in rows:
            cells = {
                name.strip().lower(): cell.strip()
                for name, cell in row.items()
                if name and cell and cell.strip()
            }
            if cells and not cells.keys() >= set(needed):
                kind, names = "tab" if delimiter == "\t" else "comma", "` and `".join(needed)
                raise EigenturnError(
                    f"{path}, line {rows.line_num}: needs {kind}-separated `{names}` columns"
                )
            if cells:
                yield rows.line_num, cells
