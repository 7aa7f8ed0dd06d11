"""What every command shows: tables, progress and errors."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from itertools import count
from typing import Any

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Column, Table

from eigenturn.errors import EigenturnError


def complain(message: object) -> None:
    print(f"eigenturn: {_printable(str(message))}", file=sys.stderr)


def failing_in_one_line(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(*args: Any, **kwargs: Any) -> None:
        if sys.stdout is None:  # it was closed, which matters only if something is written to it
            sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
        try:
            command(*args, **kwargs)
        except (EigenturnError, OSError) as error:
            named = isinstance(error, OSError) and error.filename and f"{error.filename}: {error.strerror}"
            complain(named or error)
            raise typer.Exit(2) from error

    return guarded


@contextmanager
def progress_bar(total: int) -> Iterator[Callable[[], None]]:
    """It is drawn only when it advances: a thread that drew it would not be safe beside forked workers."""
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=not sys.stderr.isatty(),
    ) as progress:
        task, ticks = progress.add_task("Recordings", total=total), count(1)
        yield lambda: progress.update(task, advance=1, refresh=next(ticks) % (total // 1000 + 1) == 0)


def emit(content: bytes) -> None:
    """Results are UTF-8, whatever the terminal's encoding."""
    try:
        if sys.stdout.isatty():
            print(content.decode(), end="", flush=True)  # so that it goes above the progress bar
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
    except OSError as error:
        # What is left in the buffer would fail again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise EigenturnError(f"standard output: {error.strerror}") from error


def emit_json(line: object) -> None:
    emit(f"{json.dumps(line, ensure_ascii=False)}\n".encode(errors="backslashreplace"))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], title: str | None = None) -> None:
    """The first column is text; the others are figures."""
    columns = [
        Column(name, justify="right" if i else "left", overflow="fold") for i, name in enumerate(header)
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_printable, row))
    text, is_terminal = io.StringIO(), sys.stdout.isatty()
    console = Console(
        file=text, width=None if is_terminal else 999, markup=False, emoji=False, highlight=False
    )
    if title:
        console.print(_printable(title), soft_wrap=True)
    console.print(table)
    emit(text.getvalue().encode())


def figure(value: float | None, decimals: int = 1) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def _printable(text: str) -> str:
    """A file's name may hold line breaks or terminal escapes."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
