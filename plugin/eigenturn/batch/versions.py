"""Digests of what decides a result, to tell whether an earlier run or another machine would give the same."""

import zlib
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path

import numpy as np

from eigenturn import __version__
from eigenturn.formats.outputs import digest

PACKAGE = Path(__file__).parent.parent


@cache
def release() -> str:
    """The version and a digest of the code, since two checkouts of one version may give different results."""
    files = sorted(path for pattern in ("*.py", "*.html", "*.css", "*.js") for path in PACKAGE.rglob(pattern))
    return f"{__version__}+{digest(b''.join(path.read_bytes() for path in files))[:8]}"


def stage_digest(stage: object) -> str:
    """Of its settings and weights, whichever files they came from."""
    return digest(repr(_described(stage)).encode())


def _described(value: object) -> object:
    if is_dataclass(value) and not isinstance(value, type):
        return type(value).__name__, [_described(getattr(value, field.name)) for field in fields(value)]
    if isinstance(value, np.ndarray):
        return value.shape, zlib.crc32(value.tobytes())
    if isinstance(value, dict):
        return _described(list(value.items()))
    if isinstance(value, list | tuple):
        return [_described(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__qualname__", type(value).__name__)  # its repr may hold an address
