"""What the commands that take many recordings share: finding them, the workers, and reporting progress."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

import typer

from eigenturn.audio.media import passed_over
from eigenturn.batch.cluster import cluster_workers
from eigenturn.batch.inputs import find_recordings
from eigenturn.batch.job import Job
from eigenturn.batch.run import Batch, Row
from eigenturn.batch.workers import local_workers
from eigenturn.cli.terminal import complain, progress_bar
from eigenturn.confidence.gate import Gate
from eigenturn.formats.annotations import Annotations
from eigenturn.presets import model_warnings


@contextmanager
def open_batch(
    inputs: Sequence[Path],
    job: Job,
    gate: Gate,
    *,
    speech: Path | None,
    judged: Path | None = None,
    hints: Path | None = None,
    jobs: int | None,
    scheduler: str | None,
) -> Iterator[tuple[Batch, Sequence[Row]]]:
    """On leaving, the command exits with status 1 if a recording failed or a folder held none."""
    job.check()
    gate.check(job.diarizer().method.calibrated)
    for warning in model_warnings(job.config, job.model, job.detector):
        complain(warning)
    recordings, barren = find_recordings(inputs)
    audio = {recording.id: recording.path for recording in recordings}
    speech_files, judged_files = (Annotations(path, audio) if path else None for path in (speech, judged))
    hint_files = Annotations(hints, audio, labels=True) if hints else None
    if hint_files:
        job.diarizer().check_hints()
        for warning in hint_files.without_hints():
            complain(warning)
    for note in filter(None, map(passed_over, inputs)):
        complain(note)
    for folder in barren:
        complain(f"{folder}: the folder holds no audio or video files")

    rows, told = [Row(recording) for recording in recordings], set[str]()
    pool = cluster_workers(scheduler) if scheduler else nullcontext(local_workers(job, jobs, len(rows)))
    with pool as workers, progress_bar(len(rows)) as advance:

        def notify(row: Row) -> None:
            if row.facts and row.recording.id not in told:
                told.add(row.recording.id)
                advance()
                for warning in row.facts.warnings:
                    complain(f"{row.recording.path}: {warning}")
            if row.facts and row.facts.error:
                complain(row.facts.error)
            if row.rejection:
                complain(f"{row.recording.path}: rejected: {row.rejection}")

        yield Batch(job, workers, notify, gate, speech_files, judged_files, hint_files), rows
    if barren or any(row.facts and row.facts.error for row in rows):
        raise typer.Exit(1)
