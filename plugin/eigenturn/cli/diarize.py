"""`eigenturn diarize`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from eigenturn.batch.folder import fill_folder
from eigenturn.batch.job import Outcome, Rendering
from eigenturn.batch.opening import open_batch
from eigenturn.cli import options
from eigenturn.cli.batches import Terminal
from eigenturn.cli.terminal import complain, emit, figure, print_table
from eigenturn.confidence.gate import Gate
from eigenturn.errors import EigenturnError
from eigenturn.formats.labels import CSV_HEADER
from eigenturn.formats.outputs import OutputFolder
from eigenturn.formats.writers import Format
from eigenturn.result import Diarization

HOLD_MANY = (Format.RTTM, Format.JSON, Format.CSV)


@options.diarizes
def diarize(
    inputs: options.Inputs,
    output_dir: Annotated[
        Path | None, typer.Option("--output-dir", "-o", help="Write a file for each recording here.")
    ] = None,
    formats: Annotated[
        list[Format] | None,
        typer.Option("--format", help="rttm unless chosen; on a terminal, a table. It can be repeated."),
    ] = None,
    *,
    diarizing: options.Diarizing,
    link: options.Link = False,
    vectors: Annotated[
        bool, typer.Option("--vectors", help="Put each speaker's voice vector in the JSON.")
    ] = False,
    max_expected_error: Annotated[
        float | None,
        typer.Option(help="Reject recordings with more expected error plus missed speech, from 0 to 1."),
    ] = None,
    min_spectral_ratio: Annotated[
        float | None, typer.Option(help="Reject recordings with a lower spectral ratio.")
    ] = None,
    keep_best: Annotated[
        float | None, typer.Option(metavar="PERCENT", help="Reject all but the most trusted recordings.")
    ] = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    overwrite: options.Redo = False,
) -> None:
    """Find who spoke when."""
    formats = list(dict.fromkeys(formats or ([Format.RTTM] if output_dir or not sys.stdout.isatty() else [])))
    if len(formats) > 1 and not output_dir:
        raise EigenturnError("several formats need an --output-dir")
    if link and not output_dir:
        raise EigenturnError("--link needs an --output-dir")
    if vectors and Format.JSON not in formats:
        raise EigenturnError("--vectors needs --format json")
    product = Rendering(tuple(formats), is_indexed=bool(output_dir), vectors=vectors) if formats else None
    gate = Gate(max_expected_error, min_spectral_ratio, keep_best)
    with open_batch(
        inputs, Terminal(), product, gate=gate, jobs=jobs, scheduler=scheduler, **diarizing.keywords()
    ) as (batch, rows):
        if output_dir and link:
            from eigenturn.batch.linking import fill_linked  # other runs start without it

            fill_linked(batch, rows, OutputFolder(output_dir, overwrite), complain)
        elif output_dir:
            fill_folder(batch, rows, OutputFolder(output_dir, overwrite), complain)
        elif len(rows) > 1 and formats and formats[0] not in HOLD_MANY:
            raise EigenturnError(f"{formats[0]} holds one recording a file; give an --output-dir")
        else:
            _print(outcome for _, outcome in batch.accepted(rows))


def _print(outcomes: Iterable[Outcome]) -> None:
    for number, outcome in enumerate(outcomes):
        if outcome.result:
            _show(outcome.result)
        for ending, content in outcome.files.items():
            repeats_header = number and ending == Format.CSV.ending
            emit(content.removeprefix(CSV_HEADER.encode()) if repeats_header else content)


def _show(result: Diarization) -> None:
    error, ratio = result.confidence.expected_error, result.confidence.spectral_ratio
    missed = result.confidence.expected_missed
    title = f"{result.uri}: {len(result.speakers)} speaker(s) in {result.duration:.1f} s"
    title += "" if error is None else f", expected error {error:.1%}"
    title += "" if missed is None else f", {missed:.1%} missed"
    title += "" if ratio is None else f", spectral ratio {ratio:.2f}"
    title += f", {result.neural_seconds:.0f} s through the embedding" if result.neural_seconds else ""
    rows = (
        (t.speaker, *(figure(value, 2) for value in (t.start, t.end, t.confidence))) for t in result.turns
    )
    print_table(("speaker", "start", "end", "confidence"), rows, title)
    for doubt in result.confidence.doubts:
        emit(f"In doubt: {doubt.reason}. To help, {doubt.remedy}.\n".encode())
