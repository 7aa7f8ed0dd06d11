"""The `eigenturn` command."""

from typing import Annotated

import typer

from eigenturn import __version__
from eigenturn.cli.confidence import confidence
from eigenturn.cli.diarize import diarize
from eigenturn.cli.export import export
from eigenturn.cli.export_pyannote import export_pyannote
from eigenturn.cli.label import label
from eigenturn.cli.score import score
from eigenturn.cli.simulate import simulate
from eigenturn.cli.stream import stream
from eigenturn.cli.terminal import emit, failing_in_one_line
from eigenturn.runtime import switch_off_telemetry

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (diarize, label, export, stream, confidence, score, simulate, export_pyannote):
    app.command(no_args_is_help=True)(failing_in_one_line(command))


@failing_in_one_line
def _print_version(asked: bool) -> None:
    if asked:
        emit(f"eigenturn {__version__}\n".encode())
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Who spoke when, fast, with a confidence."""
    switch_off_telemetry()
