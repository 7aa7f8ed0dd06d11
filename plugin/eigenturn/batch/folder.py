"""Filling an output folder with a batch's results, going on from where an earlier run stopped.

A result leaves the folder only when a newer one of the same recording has been written.
"""

import errno
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path

from eigenturn.batch.inputs import Recording
from eigenturn.batch.job import Facts, Outcome, Task
from eigenturn.batch.layout import INDEX, SPEAKERS, SUMMARY
from eigenturn.batch.origin import Origin, path_digest, without_parents
from eigenturn.batch.run import Batch, Row
from eigenturn.batch.state import Record, State
from eigenturn.batch.summary import index_html, speakers_csv, summary_csv
from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.files import file_version
from eigenturn.formats.outputs import REJECTED, OutputFolder, digest
from eigenturn.formats.writers import Format

EDITED = "its result was edited, and is kept; --overwrite replaces it"
UNRANKED = "the run ended before the recordings were ranked"

Pages = Callable[[Sequence[Record]], dict[Path, bytes]]


def fill_folder(
    batch: Batch,
    rows: Sequence[Row],
    folder: OutputFolder,
    warn: Callable[[str], None],
    more_pages: Pages = lambda _: {},
) -> None:
    with locked(folder, warn):
        fill_locked_folder(batch, rows, folder, warn, more_pages)


def locked(folder: OutputFolder, warn: Callable[[str], None]) -> AbstractContextManager[None]:
    return folder.locked(on_wait=lambda: warn(f"{folder.path}: another run is writing here; waiting for it"))


def fill_locked_folder(
    batch: Batch, rows: Sequence[Row], folder: OutputFolder, warn: Callable[[str], None], more_pages: Pages
) -> None:
    """The pages, which cover the whole folder, are written even if the run is interrupted."""
    run = _FolderRun(batch, folder)
    try:
        run.diarize(rows)
        run.apply_gate(rows)
    finally:
        records = run.whole_folder(rows)
        pages = {SUMMARY: summary_csv(records), SPEAKERS: speakers_csv(records)}
        if folder.is_ours(INDEX) or any(own.output.suffix == Format.HTML.ending for own in records):
            pages[INDEX] = index_html(records)
        _write_pages(pages, folder, warn)
        _write_pages(more_pages(records), folder, warn)


def fingerprint_of(settings: str, origin: Origin, task: Task) -> str:
    versions = [(path.name, file_version(path)) for path in (*task.files, task.companion) if path]
    return digest(repr((settings, origin.audio, versions, replace(task, path=Path()))).encode())


def _write_pages(pages: dict[Path, bytes], folder: OutputFolder, warn: Callable[[str], None]) -> None:
    for name, page in pages.items():
        if folder.is_foreign(name) and not folder.overwrite:
            warn(f"{folder.path / name}: is not eigenturn's, or was edited; remove it to get a new one")
        else:
            folder.write(name, page)


class _FolderRun:
    def __init__(self, batch: Batch, folder: OutputFolder) -> None:
        self._batch, self._folder = batch, folder
        self._state = State(folder)
        self._settings = batch.job.fingerprint()
        self._planned: dict[str, dict[str, Record]] = {}  # by ID and ending, as before the recording was read
        self._edited: set[Path] = set()

    def diarize(self, rows: Sequence[Row]) -> None:
        for row, outcome in self._batch.outcomes(rows, self._plan):
            with self._failing_alone(row):
                self._store(row, outcome)
                self._settle(row, outcome.facts)

    def apply_gate(self, rows: Sequence[Row]) -> None:
        """Put each result where the verdict says. A gate moves the same result in other formats with it."""
        self._batch.rank(rows)
        formats = defaultdict(list)
        if self._batch.gate.is_set:
            for record in self._state.records.values():
                formats[record.id, record.facts.confidence].append(record)
        for row in rows:
            if not row.facts or row.facts.error or row.edited:
                continue
            for new in self._planned[row.recording.id].values():  # the recording may have been moved
                record = replace(self._state.records[new.output], file=new.file, origin=new.origin)
                with self._failing_alone(row):
                    self._move(replace(record, edited=False, error=None, given=None), row.rejection)
            for other in formats[row.recording.id, row.facts.confidence]:
                if other.output not in self._outputs(row).values() and self._is_movable(other):
                    self._move(other, row.rejection)

    def whole_folder(self, rows: Sequence[Row]) -> list[Record]:
        """What the folder holds of this run and earlier ones, and this run's rows that left nothing."""
        self._forget_gone_failures(rows)
        passing = [
            record
            for row in rows
            for output in self._outputs(row).values()
            if (record := self._note(row, output))
        ]
        records = [record for record in self._state.as_found() if record.content or record.error]
        listed = {record.output for record in records}
        records += [record for record in passing if record.error or record.output not in listed]
        return sorted(records, key=lambda record: record.output)

    def _outputs(self, row: Row) -> dict[str, Path]:
        """By ending."""
        product = self._batch.job.product
        return product.outputs(row.recording) if product else {}

    def _plan(self, row: Row) -> Task | None:
        """None if the folder's results can stay. Nothing is written yet."""
        recording, olds = row.recording, self._state.records
        with blaming(recording.path):
            recording.path.stat()
        origin = Origin.of(recording.path, recording.files)
        outputs = self._outputs(row)
        wanted = {ending: _blank(recording, output, origin) for ending, output in outputs.items()}
        wanted = {ending: new for ending, new in wanted.items() if self._is_replaceable(new)}
        if not wanted:
            row.edited = True
            self._settle(row, replace(olds[min(outputs.values())].facts, warnings=()))
            return None
        task = self._batch.task(row)
        fingerprint = fingerprint_of(self._settings, origin, task)
        wanted = {ending: replace(new, fingerprint=fingerprint) for ending, new in wanted.items()}
        self._planned[recording.id] = wanted
        if self._folder.overwrite or not all(map(self._is_fresh, wanted.values())):
            return task
        self._settle(row, olds[min(new.output for new in wanted.values())].facts)
        return None

    def _is_replaceable(self, new: Record) -> bool:
        """A result that was edited is not. Any other file in the way is an error."""
        if not self._folder.overwrite:
            self._check_origin(new)
            old = self._state.records.get(new.output)
            if old and old.content and any(map(self._folder.is_foreign, {old.output, old.location})):
                self._edited.add(new.output)
                return False
        self._folder.check(new.output, even_if_empty=True)
        return True

    def _settle(self, row: Row, facts: Facts) -> None:
        if self._edited.intersection(self._outputs(row).values()):
            facts = replace(facts, warnings=(*facts.warnings, EDITED))
        self._batch.settle(row, facts)

    def _is_fresh(self, new: Record) -> bool:
        old = self._state.records.get(new.output)
        if old is None or new.origin.audio is None or old.fingerprint != new.fingerprint:
            return False
        is_whole = all(self._folder.has(Path(name)) for name in old.attachments)
        return is_whole and self._folder.digest_of(old.location) == old.content

    def _check_origin(self, new: Record) -> None:
        for output in (new.output, REJECTED / new.output):
            old = self._state.records.get(output)
            if old and old.content and self._folder.has(old.location) and not old.is_of_same_recording(new):
                raise EigenturnError(
                    f"{self._folder.path / old.location}: holds the result of another recording, {old.file}; "
                    "write elsewhere, or pass --overwrite"
                )

    def _store(self, row: Row, outcome: Outcome) -> None:
        if outcome.facts.error:
            return
        gate, facts = self._batch.gate, outcome.facts
        # Until it is ranked, a result must neither pass for accepted nor replace a file as if it were.
        rejection = gate.objection(facts.confidence) or (None if gate.keep_best is None else UNRANKED)
        facts = replace(facts, warnings=tuple(self._without_paths(text, row) for text in facts.warnings))
        for ending, new in self._planned[row.recording.id].items():
            content = outcome.files[ending]
            record = replace(new, content=digest(content), facts=facts, rejection=rejection)
            record = replace(record, attachments=tuple(name.as_posix() for name in outcome.attachments))
            if not self._folder.overwrite:
                self._check_origin(record)
            self._folder.adopt(outcome.attachments)
            self._folder.write_result(record.output, content, rejected=bool(rejection))
            for name in set(self._state.records.get(record.output, new).attachments) - set(
                record.attachments
            ):
                self._folder.remove(Path(name))
            self._state.add(record)

    def _is_movable(self, record: Record) -> bool:
        return self._folder.is_ours(record.location) and not any(
            map(self._folder.is_foreign, (record.output, REJECTED / record.output))
        )

    def _move(self, record: Record, rejection: str | None) -> None:
        if bool(rejection) != bool(record.rejection):
            self._folder.move_result(record.output, rejected=bool(rejection))
        self._state.add(replace(record, rejection=rejection))

    def _note(self, row: Row, output: Path) -> Record | None:
        """Keep what became of an output in the state, or else return it, to be listed this once."""
        recording = row.recording
        if row.facts is None:  # after Ctrl-C there is no time to read them all
            return _blank(recording, output, Origin(path_digest(recording.path), None))
        old = self._state.records.get(output)
        if old and output in self._edited:
            rejection = None if self._folder.is_foreign(old.output) else old.rejection
            self._state.add(replace(old, edited=True, rejection=rejection, error=None))
        if not row.facts.error:
            return None
        error = self._without_paths(row.facts.error, row)
        blank = _blank(recording, output, Origin.of(recording.path, recording.files))
        failure = replace(blank, error=error, given=path_digest(recording.given))
        if old and old.content and old.origin.is_same(failure.origin):
            self._state.add(replace(old, error=error, given=failure.given))
        elif (old and old.content) or not os.path.exists(recording.path):
            return failure
        else:
            self._state.add(failure)
        return None

    def _forget_gone_failures(self, rows: Sequence[Row]) -> None:
        """A failure is listed until its recording is done, or no longer in the folder that was given."""
        given = set(map(path_digest, {row.recording.given for row in rows}))
        failures = [r for r in self._state.records.values() if r.content is None and r.given in given]
        paths = {path_digest(row.recording.path) for row in rows} if failures else set()
        self._state.remove([record for record in failures if record.origin.path not in paths])

    def _without_paths(self, message: str, row: Row) -> str:
        job, speech = self._batch.job, self._batch.speech
        named = (
            row.recording.given,
            self._folder.path,
            speech and speech.path,
            self._batch.judged and self._batch.judged.path,
            self._batch.hints and self._batch.hints.path,
            job.config,
            job.model,
            job.embedding,
        )
        return without_parents(message, [Path(path) for path in named if path])

    @contextmanager
    def _failing_alone(self, row: Row) -> Iterator[None]:
        """A file that cannot be written fails its recording. A full disk ends the run."""
        try:
            yield
        except EigenturnError as error:
            if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EROFS):
                raise
            self._batch.settle(row, Facts(error=str(error)))


def _blank(recording: Recording, output: Path, origin: Origin) -> Record:
    return Record(output, recording.id, recording.shown_path, origin)
