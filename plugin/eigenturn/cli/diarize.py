"""`eigenturn diarize`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.batch.folder import fill_folder
from eigenturn.batch.job import Job
from eigenturn.cli import options
from eigenturn.cli.batches import open_batch
from eigenturn.cli.terminal import complain, emit, figure, print_table
from eigenturn.confidence.gate import Gate
from eigenturn.errors import EigenturnError
from eigenturn.formats.labels import CSV_HEADER
from eigenturn.formats.outputs import OutputFolder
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
    hints: options.Hints = None,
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
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Redo every result, and replace files that are not eigenturn's."),
    ] = False,
) -> None:
    """Find who spoke when."""
    count = SpeakerCount.from_options(num_speakers, min_speakers, max_speakers)
    format = format or (Format.RTTM if output_dir or not sys.stdout.isatty() else None)
    job = Job(config, model, count, options.channel_choice(channels), embedding, budget, detector, format)
    gate = Gate(max_expected_error, min_spectral_ratio, keep_best)
    with open_batch(inputs, job, gate, speech=speech, hints=hints, jobs=jobs, scheduler=scheduler) as (
        batch,
        rows,
    ):
        if output_dir and format:
            fill_folder(batch, rows, OutputFolder(output_dir, overwrite), format, complain)
        elif len(rows) > 1 and format not in HOLD_MANY:
            raise EigenturnError(f"{format} holds one recording a file; give an --output-dir")
        else:
            _print((outcome.content for _, outcome in batch.accepted(rows)), format)


def _print(results: Iterable[bytes | Diarization | None], format: Format | None) -> None:
    for number, result in enumerate(results):
        if isinstance(result, Diarization):
            _show(result)
        elif result:
            emit(result.removeprefix(CSV_HEADER.encode()) if number and format == Format.CSV else result)


def _show(result: Diarization) -> None:
    error, ratio = result.confidence.expected_error, result.confidence.spectral_ratio
    title = f"{result.uri}: {len(result.speakers)} speaker(s) in {result.duration:.1f} s"
    title += "" if error is None else f", expected error {error:.1%}"
    title += "" if ratio is None else f", spectral ratio {ratio:.2f}"
    title += f", {result.neural_seconds:.0f} s through the embedding" if result.neural_seconds else ""
    rows = (
        (t.speaker, *(figure(value, 2) for value in (t.start, t.end, t.confidence))) for t in result.turns
    )
    print_table(("speaker", "start", "end", "confidence"), rows, title)
