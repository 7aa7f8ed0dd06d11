"""What eigenturn sets in the process that it runs in: thread limits, the allocator, and telemetry."""

import os
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController


def one_thread() -> AbstractContextManager[object]:
    """Our products are too small to gain from threads, and one thread rounds the same every time."""
    _keep_freed_memory()
    limit: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def switch_off_telemetry() -> None:
    """For our own commands and recipes, never the library. Call before importing pyannote or onnxruntime."""
    os.environ.update(
        PYANNOTE_METRICS_ENABLED="false", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1"
    )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _keep_freed_memory() -> None:
    # Once it has freed a large block, glibc keeps smaller ones rather than map and fault them in afresh.
    # That saves a seventh of the time.
    np.empty(30 << 20, np.uint8)
