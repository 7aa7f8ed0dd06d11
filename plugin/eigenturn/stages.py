"""Reading and changing one setting deep inside a stage, by its dotted path."""

from dataclasses import replace
from operator import attrgetter
from typing import Any, TypeVar

Stage = TypeVar("Stage")


def has_setting(stage: object, path: str) -> bool:
    try:
        return attrgetter(path)(stage) is not None
    except AttributeError:
        return False


def with_setting(stage: Stage, path: str, value: object) -> Stage:
    """A copy; stages are frozen."""
    name, _, rest = path.partition(".")
    frozen: Any = stage
    return replace(frozen, **{name: with_setting(getattr(stage, name), rest, value) if rest else value})
