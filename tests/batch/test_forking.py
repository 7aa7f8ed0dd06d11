import gc
import multiprocessing
import weakref
from types import SimpleNamespace

import pytest

from eigenturn.batch.workers import ProcessPool
from support import DEMO


class Cycle:
    """Stands for a filter graph, whose threads a forked worker does not have."""

    def __init__(self):
        self.itself = self


GARBAGE = []


def survives_collection(_task):
    gc.collect()
    return GARBAGE[0]() is not None


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="workers are not forked")
def test_a_forked_worker_leaves_its_parents_garbage_alone():
    cycle = Cycle()
    gc.collect()  # it is old now, so no minor collection in this process takes it
    GARBAGE[:] = [weakref.ref(cycle)]
    del cycle
    task = SimpleNamespace(files=[DEMO])
    assert list(ProcessPool(2, multiprocessing.get_context("fork")).run(survives_collection, [task])) == [
        True
    ]
