"""Checking a stage's settings against their annotations, since YAML lets anything stand anywhere."""

import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import partial
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from eigenturn.errors import EigenturnError

WRITTEN = (str, int, float, list, tuple, dict, NoneType)  # what YAML gives without a tag
WORDS = {
    float: "a number",
    int: "a whole number",
    bool: "true or false",
    str: "text",
    NoneType: "null",
    Callable: "a function or a stage",
    np.ndarray: "an array",
}


def check_types(stage: Any, prefix: str = "") -> None:
    """Raise for the first setting, at any depth, that cannot be what its stage takes."""
    if not is_dataclass(stage) or not _is_ours(stage):
        return
    for field in fields(stage):
        value = getattr(stage, field.name)
        choices = _choices(field.type)
        if not any(_fits(value, choice) for choice in choices):
            wanted = " or ".join(WORDS.get(choice, f"a {choice.__name__}") for choice in choices)
            raise EigenturnError(f"`{prefix}{field.name}` is {_described(value)}; it must be {wanted}")
        check_types(value, f"{prefix}{field.name}.")


def _choices(annotation: Any) -> list[Any]:
    """The classes of a union, without their parameters."""
    origin = get_origin(annotation)
    if origin in (Union, UnionType):
        return [choice for part in get_args(annotation) for choice in _choices(part)]
    return _choices(origin) if origin else [getattr(annotation, "__origin__", annotation)]


def _fits(value: Any, kind: Any) -> bool:
    if kind is Any or not isinstance(kind, type):
        return True
    if kind is bool:
        return isinstance(value, Integral | np.bool_) and value in (0, 1)
    if kind is int:
        return isinstance(value, Integral) and not isinstance(value, bool)
    if kind is float:
        return isinstance(value, Real) and not isinstance(value, bool) and not math.isnan(value)
    if kind in (list, tuple):
        return isinstance(value, list | tuple)
    if _is_unbuilt(value):
        return False
    if getattr(kind, "_is_protocol", False):
        return not isinstance(value, WRITTEN)
    # A user's own class may stand in for a stage without deriving from it.
    stands_in = (
        kind.__module__.startswith("eigenturn.") and not isinstance(value, WRITTEN) and not _is_ours(value)
    )
    return isinstance(value, kind) or stands_in


def _is_ours(value: object) -> bool:
    return type(value).__module__.startswith("eigenturn.")


def _is_unbuilt(value: object) -> bool:
    """A stage that has `!name:` where it needs `!new:`."""
    named = value.func if isinstance(value, partial) else value
    return isinstance(named, type) and is_dataclass(named)


def _described(value: object) -> str:
    if _is_unbuilt(value):
        return "a class, since it lacks `!new:`"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, str):
        return f"the text {value!r}"
    return str(value) if isinstance(value, Real) else f"a {type(value).__name__}"
