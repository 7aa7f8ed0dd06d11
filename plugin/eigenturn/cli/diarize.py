"""`eigenturn diarize`."""

import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.batch.folder import FolderRun
from eigenturn.batch.job import Job
from eigenturn.batch.run import Batch
from eigenturn.batch.summary import INDEX, SUMMARY, Row
from eigenturn.batch.workers import cluster_workers, local_workers
from eigenturn.cli import options
from eigenturn.cli.terminal import complain, emit, figure, print_table, progress_bar, recordings_in
from eigenturn.confidence.gate import Gate
from eigenturn.errors import EigenturnError
from eigenturn.formats.labels import CSV_HEADER
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.regions import RttmFiles
from eigenturn.formats.writers import Format
from eigenturn.result import Diarization
from eigenturn.turns import SpeakerCount

HOLD_MANY = (None, Format.RTTM, Format.JSON, Format.CSV)


def diarize(
    inputs: options.Inputs,
    output_dir: Annotated[
        Path | None, typer.Option("--output-dir", "-o", help="Write a file for each recording here.")
    ] = None,
    format: Annotated[Format | None, typer.Option(help="rttm unless chosen; on a terminal, a table.")] = None,
    config: options.Config = "default",
    model: options.ModelPath = None,
    num_speakers: options.NumSpeakers = None,
    min_speakers: options.MinSpeakers = None,
    max_speakers: options.MaxSpeakers = None,
    speech: options.Speech = None,
    detector: options.Detector = None,
    embedding: options.Embedding = None,
    budget: options.Budget = None,
    max_expected_error: Annotated[
        float | None, typer.Option(help="Reject recordings with a higher expected error, from 0 to 1.")
    ] = None,
    min_spectral_ratio: Annotated[
        float | None, typer.Option(help="Reject recordings with a lower spectral ratio.")
    ] = None,
    keep_best: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Reject all but the most trusted recordings.")
    ] = None,
    channels: options.Channels = "auto",
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Recordings at once; by default, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, which sees the same files."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find who spoke when."""
    count = SpeakerCount.from_options(num_speakers, min_speakers, max_speakers)
    format = format or (Format.RTTM if output_dir or not sys.stdout.isatty() else None)
    job = Job(config, model, embedding, budget, detector, count, options.channel_choice(channels), format)
    job.check()
    gate = Gate(max_expected_error, min_spectral_ratio, keep_best)
    gate.check(job.diarizer().method.calibrated)
    speech_files = RttmFiles(speech) if speech else None
    folder = OutputFolder(output_dir, overwrite) if output_dir else None
    reserved = (
        {Format.CSV: Path(SUMMARY.stem), Format.HTML: Path(INDEX.stem)}.get(format)
        if folder and format
        else None
    )
    recordings, complete = recordings_in(inputs, reserved)
    if not folder and len(recordings) > 1 and format not in HOLD_MANY:
        raise EigenturnError(f"{format} holds one recording a file; give an --output-dir")

    rows, told = [Row(recording) for recording in recordings], set[int]()
    with (
        cluster_workers(scheduler)
        if scheduler
        else nullcontext(local_workers(job, jobs, len(rows))) as workers,
        progress_bar(len(rows)) as advance,
    ):

        def notify(row: Row) -> None:
            if id(row) not in told and row.facts:
                told.add(id(row))
                advance()
                for message in [row.facts.error] if row.facts.error else row.facts.warnings:
                    complain(message if row.facts.error else f"{row.recording.path}: {message}")
            if row.rejection:
                complain(f"{row.recording.path}: rejected: {row.rejection}")

        batch = Batch(job, gate, speech_files, workers, notify)
        if folder and format:
            FolderRun(batch, folder, format)(rows)
        else:
            _print(batch.results(rows), format)
    if not complete or any(row.status == "failed" for row in rows):
        raise typer.Exit(1)


def _print(results: Iterable[bytes | Diarization], format: Format | None) -> None:
    for number, result in enumerate(results):
        if isinstance(result, Diarization):
            _show(result)
        else:
            emit(result.removeprefix(CSV_HEADER.encode()) if number and format == Format.CSV else result)


def _show(result: Diarization) -> None:
    error, ratio = result.confidence.expected_error, result.confidence.spectral_ratio
    title = f"{result.uri}: {len(result.speakers)} speaker(s) in {result.duration:.1f} s"
    title += "" if error is None else f", expected error {error:.1%}"
    title += "" if ratio is None else f", spectral ratio {ratio:.2f}"
    title += f", {result.neural_seconds:.0f} s heard by the embedding" if result.neural_seconds else ""
    rows = (
        (t.speaker, *(figure(value, 2) for value in (t.start, t.end, t.confidence))) for t in result.turns
    )
    print_table(("speaker", "start", "end", "confidence"), rows, title)
