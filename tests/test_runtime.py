"""Running inside someone else's process, or container."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations

import pytest
from threadpoolctl import ThreadpoolController

import eigenturn
from eigenturn.runtime import one_thread
from support import DEMO, ROOT

BLAS = ThreadpoolController().select(user_api="blas")


def limits():
    return {library["num_threads"] for library in BLAS.info()}


def set_by_the_host(limit):
    """From a thread that then ends, since threadpoolctl lets only one live thread set OpenBLAS's."""
    with ThreadPoolExecutor(1) as host:
        host.submit(BLAS.limit, limits=limit).result()


@pytest.fixture
def three_threads():
    before = max(limits())
    set_by_the_host(3)
    yield
    set_by_the_host(before)


@pytest.mark.usefixtures("three_threads")
@pytest.mark.parametrize("exits", list(permutations(range(3))))
def test_blas_is_held_until_the_last_thread_leaves(exits):
    threads = [ThreadPoolExecutor(1) for _ in exits]
    contexts = [one_thread() for _ in exits]
    for thread, context in zip(threads, contexts, strict=True):
        thread.submit(context.__enter__).result()
    for index in exits:
        assert limits() == {1}
        threads[index].submit(contexts[index].__exit__, None, None, None).result()
    assert limits() == {3}


@pytest.mark.usefixtures("three_threads")
def test_the_hosts_limit_survives_a_failure_and_its_own_later_change():
    with pytest.raises(ZeroDivisionError), one_thread():
        _ = 1 / 0
    assert limits() == {3}
    with one_thread():
        set_by_the_host(2)
    assert limits() == {2}


@pytest.mark.usefixtures("three_threads")
def test_threads_get_the_results_that_they_would_alone(sample):
    cases = [(audio, config) for config in ("default", "pca", "spectral") for audio in (sample, DEMO)]

    def outcome(case):
        return eigenturn.diarize(case[0], config=case[1]).to_dict()

    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(outcome, cases * 2))
    assert together == list(map(outcome, cases)) * 2
    assert limits() == {3}


def test_a_read_only_installation_with_no_home(tmp_path):
    """Files stand where the caches' folders would go, which stops even root."""
    package = shutil.copytree(
        ROOT / "plugin/eigenturn", tmp_path / "eigenturn", ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.copytree(ROOT / "hparams", package / "hparams")
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    process = subprocess.run(
        [sys.executable, "-m", "eigenturn", "diarize", DEMO],
        cwd=tmp_path,
        env=environment | {"HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert (process.stdout, process.stderr) == (eigenturn.diarize(DEMO).render("rttm"), "")


def test_a_second_process_loads_the_compiled_code():
    script = (
        "import numpy; from eigenturn.numeric.viterbi import _decode, viterbi;"
        "viterbi(numpy.zeros((2, 2)), 1); print(len(_decode.stats.cache_hits))"
    )
    eigenturn.diarize(DEMO)
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"]
