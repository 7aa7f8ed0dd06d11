"""What every command shows: tables, progress and errors."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from eigenturn.batch.inputs import Recording, find_recordings
from eigenturn.errors import EigenturnError


def complain(message: object) -> None:
    print(f"eigenturn: {_printable(str(message))}", file=sys.stderr)


def failing_in_one_line(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            command(*args, **kwargs)
        except EigenturnError as error:
            complain(error)
            raise typer.Exit(2) from error

    return guarded


def for_each_recording(inputs: Iterable[Path], work: Callable[[Recording], None]) -> None:
    """Go on past a bad file, and exit with 1 at the end if there was one."""
    recordings, barren = find_recordings(inputs)
    for folder in barren:
        complain(f"{folder}: the folder holds no audio or video files")
    failed = bool(barren)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    ) as progress:
        for recording in progress.track(recordings, description="Recordings"):
            try:
                work(recording)
            except EigenturnError as error:
                complain(error)
                failed = True
    if failed:
        raise typer.Exit(1)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """The first column is text; the others are figures."""
    columns = [
        Column(name, justify="right" if i else "left", overflow="fold") for i, name in enumerate(header)
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_printable, row))
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 999)
    if title:
        console.print(_printable(title), style="bold", soft_wrap=True)
    console.print(table)


def figure(value: float | None, decimals: int = 1) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _printable(text: str) -> str:
    """A file's name may hold line breaks or terminal escapes."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
