"""How the commands that take many recordings report on them."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import typer

from eigenturn.batch.opening import Reporter
from eigenturn.cli.terminal import complain, progress_bar


class Terminal(Reporter):
    def say(self, message: str) -> None:
        complain(message)

    def progress(self, total: int) -> AbstractContextManager[Callable[[], None]]:
        return progress_bar(total)

    def fail(self, errors: Sequence[str]) -> None:
        raise typer.Exit(1)
