"""From what a user asks for to a batch that is ready to run, for the commands and for Python."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from eigenturn.api import check_given_turns
from eigenturn.audio import Channels, channel_names_of
from eigenturn.audio.media import passed_over
from eigenturn.batch.cluster import cluster_workers
from eigenturn.batch.inputs import find_microphones, find_recordings
from eigenturn.batch.job import Job, Product
from eigenturn.batch.run import Batch, Row
from eigenturn.batch.workers import local_workers
from eigenturn.confidence.gate import Gate
from eigenturn.errors import EigenturnError
from eigenturn.formats.annotations import Annotations
from eigenturn.presets import model_warnings
from eigenturn.turns import SpeakerCount
from eigenturn.voices import enrol

PathLike: TypeAlias = str | os.PathLike[str]
NO_GATE = Gate()


class Reporter:
    """Tells a Python caller what happens. The commands have their own."""

    def say(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)

    def progress(self, total: int) -> AbstractContextManager[Callable[[], None]]:
        return nullcontext(lambda: None)

    def fail(self, errors: Sequence[str]) -> None:
        """Called once the rest has been done."""
        raise EigenturnError(errors[0] + (f"; {len(errors) - 1} more failed too" if errors[1:] else ""))


@contextmanager
def open_batch(
    inputs: Sequence[Path],
    reporter: Reporter,
    product: Product | None = None,
    *,
    gate: Gate = NO_GATE,
    spectral_only: bool = False,
    leave_out: Path | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    num_speakers: int | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    config: PathLike = "default",
    model: PathLike | None = None,
    speech: PathLike | None = None,
    detector: str | None = None,
    embedding: str | None = None,
    budget: float | None = None,
    channels: Channels = "auto",
    channel_names: str | Sequence[str] | None = None,
    microphones: bool = False,
    turns: PathLike | None = None,
    hints: PathLike | None = None,
    voices: PathLike | None = None,
) -> Iterator[tuple[Batch, Sequence[Row]]]:
    """The options from `num_speakers` on are those of `diarize`, as far as they can be given by name.

    Nothing in `leave_out`, an output folder, is taken for a recording.
    """
    count = SpeakerCount.from_options(num_speakers, min_speakers, max_speakers)
    if turns is not None:
        check_given_turns(count, hints)
    weights = None if model is None else Path(model)
    job = Job(str(config), weights, count, channels, embedding, budget, detector, product, spectral_only)
    job = replace(job, channel_names=channel_names_of(channel_names, channels))
    job.check()
    gate.check(job.diarizer().method.calibrated)
    for warning in model_warnings(config, model, detector):
        reporter.say(warning)
    recordings, barren = (find_microphones if microphones else find_recordings)(inputs, leave_out)
    audio = {recording.id: recording.path for recording in recordings}
    speech_files, judged_files = (
        Annotations(Path(path), audio) if path else None for path in (speech, turns)
    )
    errors = [f"{folder}: the folder holds no audio or video files" for folder in barren]
    for note in [*filter(None, (passed_over(path, leave_out) for path in inputs)), *errors]:
        reporter.say(note)
    hint_files = Annotations(Path(hints), audio, labels=True) if hints else None
    if hint_files:
        job.diarizer().check_hints()
        for warning in hint_files.without_hints():
            reporter.say(warning)

    if voices is not None:
        known = enrol(voices, model)
        job = replace(job, voices=known)
        for warning in known.warnings:
            reporter.say(warning)

    rows = [Row(recording) for recording in recordings]
    told: dict[str, tuple[str, ...]] = {}  # the warnings of each recording that has been done
    pool = cluster_workers(scheduler) if scheduler else nullcontext(local_workers(job, jobs, len(rows)))
    with pool as workers, reporter.progress(len(rows)) as advance:

        def notify(row: Row) -> None:
            if row.facts and not told.get(row.recording.id):
                if row.recording.id not in told:
                    advance()
                told[row.recording.id] = row.facts.warnings
                for warning in row.facts.warnings:
                    reporter.say(f"{row.recording.path}: {warning}")
            if row.facts and row.facts.error:
                reporter.say(row.facts.error)
            if row.rejection:
                reporter.say(f"{row.recording.path}: rejected: {row.rejection}")

        yield Batch(job, workers, notify, gate, speech_files, judged_files, hint_files), rows
    errors += [row.facts.error for row in rows if row.facts and row.facts.error]
    if errors:
        reporter.fail(errors)
