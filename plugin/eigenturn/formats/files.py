"""Writing files so that a reader, or a crash, never meets half of one."""

import os
from pathlib import Path

from eigenturn.errors import blaming


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".eigenturn-{os.urandom(8).hex()}.tmp")
    with blaming(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def append_line(path: Path, line: str) -> None:
    """The line break comes first, so that a line left unfinished by a crash spoils no other."""
    with blaming(path), path.open("a", encoding="ascii") as file:
        file.write(f"\n{line}")


def file_version(path: Path) -> tuple[int, int] | None:
    """Its size and the time of its last change, or None if it cannot be reached."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
