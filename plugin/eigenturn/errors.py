"""The one exception that bad input raises."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import TypeVar

Formats = TypeVar("Formats", bound=StrEnum)


class EigenturnError(ValueError):
    """Input or options that cannot be used. The message is one line, written for the user."""


def chosen(formats: type[Formats], names: str | Iterable[str]) -> list[Formats]:
    """The formats of one name or several, each once."""
    names = list(dict.fromkeys([names] if isinstance(names, str) else names))
    for name in names:
        if name not in list(formats):
            raise EigenturnError(f"{name}: not a format; there are {', '.join(formats)}")
    return list(map(formats, names))


@contextmanager
def blaming(name: object, *kinds: type[Exception]) -> Iterator[None]:
    """Turn a system error, or a library's error of the given kinds, into `name: cause`."""
    caught: tuple[type[Exception], ...] = (OSError, *kinds)
    try:
        yield
    except (EigenturnError, BrokenPipeError):  # whoever read our output has had enough
        raise
    except caught as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise EigenturnError(f"{name}: {cause}") from error
