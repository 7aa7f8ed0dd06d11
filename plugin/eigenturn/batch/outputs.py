"""An output folder that knows which of its files are eigenturn's."""

import hashlib
from collections import defaultdict
from pathlib import Path

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import write_atomically

LEDGER = ".eigenturn-written"


class OutputFolder:
    """Replaces a file only if it still holds what eigenturn wrote there, or on `overwrite`.

    A reference RTTM looks just like a result, so a ledger keeps a digest of each file written.
    """

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder, self._overwrite = folder, overwrite
        self._written: defaultdict[str, set[str]] = defaultdict(set)
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)
            ledger = folder / LEDGER
            for line in ledger.read_text("ascii", "replace").splitlines() if ledger.exists() else []:
                name, _, content = line.partition(" ")
                self._written[name].add(content)

    def check(self, name: Path) -> None:
        path = self._folder / name
        with blaming(path):
            if self._overwrite or not path.exists():
                return
            if _digest(path.read_bytes()) not in self._written[_digest(bytes(name))]:
                raise EigenturnError(
                    f"{path}: eigenturn did not write this file, or it was edited since; "
                    "choose another --output-dir or pass --overwrite"
                )

    def write(self, name: Path, content: bytes) -> None:
        self.check(name)
        key, digest = _digest(bytes(name)), _digest(content)
        if digest not in self._written[key]:
            # The ledger comes first: a kill between the two steps must not orphan the file.
            with blaming(self._folder / LEDGER), (self._folder / LEDGER).open("a") as ledger:
                ledger.write(f"{key} {digest}\n")
            self._written[key].add(digest)
        write_atomically(self._folder / name, content)

    def remove(self, name: Path) -> None:
        self.check(name)
        with blaming(self._folder / name):
            (self._folder / name).unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=12).hexdigest()
