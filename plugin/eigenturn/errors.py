"""The one exception that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class EigenturnError(ValueError):
    """Input or options that cannot be used. The message is one line, written for the user."""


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
