"""An output folder that knows which of its files are eigenturn's."""

import hashlib
from functools import cached_property
from pathlib import Path

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import append_line, write_atomically

LEDGER = ".eigenturn-written"


class OutputFolder:
    """Replaces a file only if it is empty or still holds what eigenturn wrote there, or on `overwrite`.

    A reference RTTM looks just like a result, so a ledger keeps a digest of each file written.
    """

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.path, self.overwrite = folder, overwrite
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)

    def read(self, name: Path) -> bytes | None:
        with blaming(self.path / name):
            return (self.path / name).read_bytes() if (self.path / name).exists() else None

    def check(self, name: Path) -> None:
        if not self.overwrite and (content := self.read(name)) and _entry(name, content) not in self._written:
            raise EigenturnError(
                f"{self.path / name}: eigenturn did not write this file, or it was edited since; "
                "write elsewhere, or pass --overwrite"
            )

    def write(self, name: Path, content: bytes) -> None:
        self.check(name)
        entry, known = _entry(name, content), vars(self).get("_written", set())  # read only if it was needed
        if entry not in known:
            # The ledger comes first: a kill between the two steps must not orphan the file.
            append_line(self.path / LEDGER, entry)
            known.add(entry)
        write_atomically(self.path / name, content)

    def remove(self, name: Path) -> None:
        self.check(name)
        with blaming(self.path / name):
            (self.path / name).unlink(missing_ok=True)

    @cached_property
    def _written(self) -> set[str]:
        return set((self.read(Path(LEDGER)) or b"").decode("ascii", "replace").splitlines())


def digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()


def _entry(name: Path, content: bytes) -> str:
    return f"{digest(bytes(name))} {digest(content)}"
