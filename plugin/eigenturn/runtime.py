"""What eigenturn sets in the process that it runs in: thread limits, the allocator, and telemetry."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import OpenBLASController, ThreadpoolController

_FINDING = threading.Lock()  # `cache` alone would let two first callers each make a limit


class _Limit:
    """Holds BLAS libraries to one thread, from the first entry to the last exit in whatever order."""

    def __init__(self, libraries: list[Any]) -> None:
        self._libraries = libraries
        self._lock = threading.Lock()
        self._holders = 0
        self._before: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._before = [library.num_threads for library in self._libraries]
                self._set([1] * len(self._libraries))
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                # A limit that the host has set in the meantime stays.
                now = [library.num_threads for library in self._libraries]
                self._set([old if new == 1 else new for old, new in zip(self._before, now, strict=True)])

    def _set(self, counts: list[int]) -> None:
        for library, count in zip(self._libraries, counts, strict=True):
            library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()  # or it would ignore the thread that exits last


@contextmanager
def one_thread() -> Iterator[None]:
    """Our products are too small to gain from threads, and one thread rounds the same every time."""
    _keep_freed_memory()
    with _FINDING:
        process_limit, per_thread = _blas()
    with process_limit, _Limit(per_thread):
        yield


def switch_off_telemetry() -> None:
    """For our own commands and recipes, never the library. Call before importing pyannote or onnxruntime."""
    os.environ.update(
        PYANNOTE_METRICS_ENABLED="false", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1"
    )


@cache
def _blas() -> tuple[_Limit, list[Any]]:
    """One limit for the libraries whose setting is the process's, and those whose setting is a thread's."""
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    per_thread = [library for library in libraries if _limits_each_thread(library)]
    return _Limit([library for library in libraries if library not in per_thread]), per_thread


def _limits_each_thread(library: Any) -> bool:
    on_openmp = library.internal_api == "openblas" and library.threading_layer == "openmp"
    return library.internal_api == "mkl" or (on_openmp and os.name != "nt")


@cache
def _keep_freed_memory() -> None:
    # Once it has freed a large block, glibc keeps smaller ones rather than map and fault them in afresh.
    # That saves a seventh of the time.
    np.empty(30 << 20, np.uint8)
