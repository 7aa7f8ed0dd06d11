"""Filling an output folder with a batch's results, going on from where an earlier run stopped."""

import os
from collections.abc import Sequence
from pathlib import Path

from eigenturn.batch.job import Facts, Outcome, Task
from eigenturn.batch.origin import Origin
from eigenturn.batch.run import Batch
from eigenturn.batch.state import Record, State
from eigenturn.batch.summary import INDEX, SUMMARY, Row, index_html, output_name, summary_csv
from eigenturn.errors import EigenturnError
from eigenturn.formats.files import file_version
from eigenturn.formats.outputs import OutputFolder, digest
from eigenturn.formats.writers import Format


class FolderRun:
    def __init__(self, batch: Batch, folder: OutputFolder, format: Format) -> None:
        self._batch, self._folder, self._format = batch, folder, format
        self._state, self._settings = State(folder), batch.job.fingerprint()
        self._fingerprints: dict[Path, str] = {}  # of the recordings in flight, taken before they are read
        self._owed: list[Row] = []

    def __call__(self, rows: Sequence[Row]) -> None:
        """Write what the gate accepts, and a summary, even if the run is interrupted."""
        has_index = self._format == Format.HTML
        for name in (SUMMARY, *[INDEX] * has_index):
            self._folder.check(name)
        try:
            for row, outcome in self._batch.outcomes(rows, self._plan):
                self._store(row, outcome)
            self._batch.rank(rows)
            # An earlier run's gate rejected these, so only their confidence was kept.
            for row, outcome in self._batch.outcomes([r for r in self._owed if not r.rejection], self._task):
                self._store(row, outcome)
            for row in rows:
                if row.rejection and self._is_ours(row):
                    self._folder.remove(self._output(row))
        finally:
            self._folder.write(SUMMARY, summary_csv(rows, self._format.ending))
            if has_index:
                self._folder.write(INDEX, index_html(rows))

    def _output(self, row: Row) -> Path:
        return output_name(row.recording, self._format.ending)

    def _task(self, row: Row) -> Task:
        task = self._batch.task(row)
        inputs = (self._settings, os.path.abspath(task.path), file_version(task.path), task.uri, task.regions)
        self._fingerprints[self._output(row)] = digest(repr(inputs).encode())
        return task

    def _plan(self, row: Row) -> Task | None:
        output, record = self._output(row), self._state.records.get(self._output(row))
        self._folder.check(output)
        if (
            record
            and not self._folder.overwrite
            and self._is_ours(row)
            and record.origin.audio is not None
            and not record.origin.is_same(Origin.of(row.recording.path))
        ):
            raise EigenturnError(
                f"{self._folder.path / output}: holds the result of another recording, {record.file}; "
                "write elsewhere, or pass --overwrite"
            )
        task = self._task(row)
        if record is None or record.fingerprint != self._fingerprints[output]:
            return task
        if not self._is_ours(row):
            if not self._batch.gate.is_set:
                return task
            self._owed.append(row)
        del self._fingerprints[output]
        self._batch.settle(row, record.facts)
        return None

    def _is_ours(self, row: Row) -> bool:
        """Whether the output holds what the state says was last made for it."""
        record, content = self._state.records.get(self._output(row)), self._folder.read(self._output(row))
        return record is not None and content is not None and digest(content) == record.content

    def _store(self, row: Row, outcome: Outcome) -> None:
        output, facts = self._output(row), outcome.facts
        fingerprint, recording = self._fingerprints.pop(output), row.recording
        try:
            if not isinstance(outcome.content, bytes):
                # An old result would pass for this one's. A file that is only missing keeps its own.
                if self._is_ours(row) and row.recording.path.exists():
                    self._folder.remove(output)
            else:
                if self._batch.gate.objection(facts.confidence):
                    self._folder.remove(output)
                else:
                    self._folder.write(output, outcome.content)
                self._state.add(
                    Record(
                        output,
                        recording.id,
                        recording.shown_path,
                        Origin.of(recording.path),
                        fingerprint,
                        digest(outcome.content),
                        facts,
                    )
                )
        except EigenturnError as error:
            facts = Facts(error=str(error))
        self._batch.settle(row, facts)
