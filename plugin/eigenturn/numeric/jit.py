"""Compiling the recursions that NumPy cannot vectorise."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Cached on disk where Numba can write, and otherwise compiled afresh by each process.

    Never in the shared temporary folder: the cache is code, which another user could replace.
    """
    try:
        return numba.njit(function, cache=True, nogil=True)
    except RuntimeError:  # neither the installation nor the home folder is writable
        return numba.njit(function, nogil=True)
