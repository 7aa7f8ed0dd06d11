"""Reading the text files that users bring."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from eigenturn.errors import EigenturnError, blaming

MEGABYTE = 1_000_000
MAX_MEGABYTES = 1000


def read_text(path: Path) -> str:
    """Without a BOM, and with plain line feeds."""
    text = _decoded(path, MAX_MEGABYTES, "utf-8-sig", "strict")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_verbatim(path: Path, max_megabytes: int) -> str:
    """Text that `verbatim_bytes` turns back into the very same bytes, even those that are not UTF-8."""
    return _decoded(path, max_megabytes, "utf-8", "surrogateescape")


def verbatim_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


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


def _decoded(path: Path, max_megabytes: int, encoding: str, errors: str) -> str:
    content = bytearray()
    with blaming(path), path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size  # a pipe states none, so the bytes are counted too
        while block := file.read(MEGABYTE):
            content += block
            if max(size, len(content)) > max_megabytes * MEGABYTE:
                raise EigenturnError(f"{path}: larger than the limit of {max_megabytes} MB")
            if b"\0" in block:
                raise EigenturnError(f"{path}: not UTF-8 text, as it holds NUL bytes; save it as UTF-8")
    try:
        return content.decode(encoding, errors)
    except UnicodeDecodeError as error:
        raise EigenturnError(f"{path}: not UTF-8 text; save it as UTF-8") from error
