"""An output folder that knows which of its files are eigenturn's."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import append_line, write_atomically

LEDGER, LOCK, DRAFTS = ".eigenturn-written", ".eigenturn-lock", ".eigenturn-drafts"
REJECTED = Path("rejected")

_hash = partial(hashlib.blake2b, digest_size=12)


class OutputFolder:
    """Replaces a file only if it is empty or still holds what eigenturn wrote there, or on `overwrite`.

    A reference RTTM looks just like a result, so a ledger keeps a digest of each file written.
    """

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.path, self.overwrite = folder, overwrite
        self.drafts = folder / DRAFTS  # is there while the folder is locked
        self._ledger: set[str] | None = None  # read when it is first needed
        with blaming(folder):
            folder.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        """Wait for any other run into the folder to end. The system frees the lock of one that is killed."""
        from filelock import FileLock, Timeout  # only batches need it

        lock = FileLock(self.path / LOCK)
        with blaming(self.path):
            try:
                lock.acquire(blocking=False)
            except Timeout:
                on_wait()
                lock.acquire()
        self._ledger = None
        try:
            with blaming(self.drafts):
                self.drafts.mkdir(exist_ok=True)
            yield
        finally:
            shutil.rmtree(self.drafts, ignore_errors=True)
            lock.release()

    def has(self, name: Path) -> bool:
        return os.path.isfile(self.path / name)

    def read(self, name: Path) -> bytes:
        with blaming(self.path / name):
            return (self.path / name).read_bytes() if self.has(name) else b""

    def digest_of(self, name: Path) -> str | None:
        if not self.has(name):
            return None
        with blaming(self.path / name), (self.path / name).open("rb") as file:
            return hashlib.file_digest(file, _hash).hexdigest()

    def is_ours(self, name: Path) -> bool:
        """Whether there is such a file, and it holds what eigenturn wrote there."""
        if (content := self.digest_of(name)) is None:
            return False
        if self._ledger is None:
            self._ledger = set(self.read(Path(LEDGER)).decode("ascii", "replace").splitlines())
        return _entry(name, content) in self._ledger

    def is_foreign(self, name: Path) -> bool:
        return self.has(name) and not self.is_ours(name)

    def check(self, name: Path, *, even_if_empty: bool = False) -> None:
        """An empty file is mostly a temporary one, made to be written to. In a batch it is a reference."""
        path = self.path / name
        if os.path.exists(path) and not self.has(name):
            raise EigenturnError(f"{path}: is a folder, a pipe or a device; write to a file")
        if not self.overwrite and self.is_foreign(name) and (even_if_empty or path.stat().st_size):
            raise EigenturnError(
                f"{path}: eigenturn did not write this file, or it was edited since; "
                "write elsewhere, or pass --overwrite"
            )

    def write(self, name: Path, content: bytes) -> None:
        self.check(name)
        self._note(name, digest(content))
        write_atomically(self.path / name, content)

    def write_result(self, name: Path, content: bytes, rejected: bool) -> None:
        """It takes the place of our earlier result of that name, whichever way the gate judged that one."""
        self.write(gated(name, rejected), content)
        self.remove(gated(name, not rejected))

    def adopt(self, drafts: dict[Path, Path]) -> None:
        """Move each of these files of `drafts` to its name; or none, if someone else's is in the way."""
        for name in drafts:
            self.check(name)
        for name, draft in drafts.items():
            self._move(DRAFTS / Path(draft.name), name)

    def remove(self, name: Path) -> None:
        """What is not ours stays."""
        if self.is_ours(name):
            with blaming(self.path / name):
                (self.path / name).unlink()
            self._tidy(name)

    def move_result(self, name: Path, rejected: bool) -> None:
        """Into `rejected/`, or out of it. What is not ours stays."""
        source, target = gated(name, not rejected), gated(name, rejected)
        if self.is_ours(source):
            self.check(target, even_if_empty=True)
            self._move(source, target)
            self._tidy(source)

    def _move(self, source: Path, target: Path) -> None:
        self._note(target, str(self.digest_of(source)))
        with blaming(self.path / target):
            (self.path / target).parent.mkdir(parents=True, exist_ok=True)
            (self.path / source).replace(self.path / target)

    def _note(self, name: Path, content: str) -> None:
        """The ledger comes before the file: a kill between the two steps must not orphan it."""
        entry = _entry(name, content)
        if self._ledger is None or entry not in self._ledger:
            append_line(self.path / LEDGER, entry)
        if self._ledger is not None:
            self._ledger.add(entry)

    def _tidy(self, name: Path) -> None:
        """Remove the folders of `rejected/` that a file's going has left empty."""
        with suppress(OSError):
            for folder in name.parents:
                if folder.is_relative_to(REJECTED):
                    (self.path / folder).rmdir()


def gated(name: Path, rejected: bool) -> Path:
    return REJECTED / name if rejected else name


def digest(content: bytes) -> str:
    return _hash(content).hexdigest()


def _entry(name: Path, content: str) -> str:
    return f"{digest(bytes(name))} {content}"
