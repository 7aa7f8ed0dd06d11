"""Reading and changing the settings deep inside a stage, by their dotted paths."""

from collections.abc import Callable, Mapping
from dataclasses import fields, replace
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


def with_settings(stage: Stage, settings: Mapping[str, object]) -> Stage:
    for path, value in settings.items():
        stage = with_setting(stage, path, value)
    return stage


def extended(stage: Any, subclass: Callable[..., Stage], **settings: object) -> Stage:
    """The stage as an instance of a subclass, with that class's further settings."""
    inherited = {field.name: getattr(stage, field.name) for field in fields(stage)}
    return subclass(**inherited | settings)
