"""Filling a folder with results in which each person has one label.

Nobody's label is known until every recording has been diarized, so the results are stored at first, and
written out afterwards. That makes the labels the same in whatever order and runs the work was done.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from eigenturn.audio import Audio
from eigenturn.batch.folder import Pages, fill_locked_folder, fingerprint_of, locked
from eigenturn.batch.inputs import Recording
from eigenturn.batch.job import Diarize, Facts, Outcome, Task
from eigenturn.batch.layout import PEOPLE
from eigenturn.batch.origin import Origin
from eigenturn.batch.run import Batch, Row
from eigenturn.batch.state import Record, State
from eigenturn.batch.voice_store import VoiceStore, decode, encode, open_store
from eigenturn.errors import EigenturnError, blaming
from eigenturn.formats.labels import csv_rows
from eigenturn.formats.outputs import OutputFolder
from eigenturn.identity.people import appearances_in, people_of
from eigenturn.result import Diarization
from eigenturn.voices import load_matcher

COLUMNS = ("person", "recordings", "recording", "file", "speaker", "talk_time")
STORED = "stored"


def fill_linked(
    batch: Batch,
    rows: Sequence[Row],
    folder: OutputFolder,
    warn: Callable[[str], None],
    more_pages: Pages = lambda _: {},
) -> None:
    """The recordings of earlier runs take part, as long as they have a result in the folder."""
    matcher, identity = load_matcher(batch.job.model)
    with locked(folder, warn), open_store(folder.path, identity) as store:
        errors = _diarize(batch, rows, store, identity, redo=folder.overwrite)
        done = {row.recording.id for row in rows} - errors.keys()
        store.keep_only(done | {record.id for record in State(folder).as_found() if record.content})
        speakers = store.appearances()
        store.assign(speakers, people_of(matcher, speakers, store.highest_number() + 1), done)

        def linked_result(recording: str) -> Diarization:
            if recording in errors:
                raise EigenturnError(errors[recording])
            return store.linked_result(recording)

        def pages(records: Sequence[Record]) -> dict[Path, bytes]:
            return {PEOPLE: _people_csv(store, records)} | more_pages(records)

        fill_locked_folder(replace(batch, finished=linked_result), rows, folder, warn, pages)


def _diarize(
    batch: Batch, rows: Sequence[Row], store: VoiceStore, identity: str, redo: bool
) -> dict[str, str]:
    """Stores what is new or stale. Gives the errors by ID, which are reported as the results are written."""
    errors, fingerprints = {}, {}

    def notify(row: Row) -> None:
        if row.facts and row.facts.error:
            errors[row.recording.id] = row.facts.error
        batch.notify(Row(row.recording, Facts()))

    storing = replace(batch, job=replace(batch.job, product=_Storing()), notify=notify)
    settings = storing.job.fingerprint()

    def plan(row: Row) -> Task | None:
        recording = row.recording
        with blaming(recording.path):
            recording.path.stat()
        origin = Origin.of(recording.path, recording.files)
        if origin.audio is None:
            raise EigenturnError(f"{recording.path}: linking needs a file that can be read twice")
        task = storing.task(row)
        fingerprints[recording.id] = fingerprint_of(settings, origin, task)
        if redo or not store.has(recording.id, fingerprints[recording.id]):
            return task
        notify(row)
        return None

    for row, outcome in storing.outcomes([Row(row.recording) for row in rows], plan):
        if content := outcome.files.get(STORED):
            id = row.recording.id
            store.put(id, fingerprints[id], content, appearances_in(decode(content), id, identity))
        notify(replace(row, facts=outcome.facts))
    return errors


class _Storing:
    def __repr__(self) -> str:
        return STORED

    def outputs(self, recording: Recording) -> dict[str, Path]:
        return {}

    def companion(self, recording: Recording) -> None:
        return None

    def __call__(self, task: Task, audio: Audio, diarize: Diarize) -> Outcome:
        return Outcome(Facts(), {STORED: encode(diarize(audio, task))})


def _people_csv(store: VoiceStore, records: Sequence[Record]) -> bytes:
    files = {record.id: record.file for record in records if record.content}
    table = [row for row in store.table() if row[1] in files]
    counts = Counter(person for person, *_ in table)
    rows = ((person, counts[person], id, files[id], label, seconds) for person, id, label, seconds in table)
    return csv_rows([COLUMNS, *rows]).encode(errors="backslashreplace")
