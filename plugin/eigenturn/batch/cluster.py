"""Running a job on a Dask cluster, which may be empty, run other code, or die."""

import logging
import pickle
import platform
import sys
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

from eigenturn.batch.job import Facts, Job, Outcome, Task
from eigenturn.batch.origin import audio_digest
from eigenturn.batch.versions import release, stage_digest
from eigenturn.batch.workers import AHEAD, chunks_of, lost
from eigenturn.errors import EigenturnError, blaming
from eigenturn.runtime import switch_off_telemetry

PATIENCE = 10.0  # seconds that the scheduler may stay silent, or have no worker
POLL = 0.5  # seconds


class ClusterWorkers:
    remote = True

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self._threads = self._count_threads()
        self._check_python()

    def run(self, job: Job, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        chunks, flying = chunks_of(tasks), deque[tuple[list[Task], Any]]()
        while True:
            room = max(AHEAD * max(self._threads, 1) - len(flying), 0)
            flying.extend((chunk, self._submit(job, chunk)) for chunk in islice(chunks, room))
            if not flying:
                return
            yield from self._collect(job, *flying.popleft())

    def _submit(self, job: Job, chunk: list[Task]) -> Any:
        digests = [audio_digest(*task.files) for task in chunk]
        work = partial(_run_if_same, job, stage_digest(job.diarizer()), chunk, digests)
        with self._connected():
            return self._client.submit(_envelope(), release(), pickle.dumps(work), pure=False)

    def _collect(self, job: Job, chunk: list[Task], future: Any) -> list[Outcome]:
        with blaming(f"{self._address}: the Dask cluster cannot run the job", Exception):
            answer = self._await(future)
        if answer is None:
            if len(chunk) == 1:
                return [lost(chunk[0])]
            return [one for task in chunk for one in self._collect(job, [task], self._submit(job, [task]))]
        if isinstance(answer, str):
            raise EigenturnError(f"{self._address}: {answer}")
        return pickle.loads(answer)

    def _await(self, future: Any) -> bytes | str | None:
        """None if Dask has given up on the chunk, after several workers died of it."""
        from distributed import KilledWorker

        had_workers = time.monotonic()
        while True:
            with self._connected(), suppress(TimeoutError):
                try:
                    return future.result(POLL)
                except KilledWorker:
                    return None
            self._threads = self._count_threads()
            if self._threads:
                had_workers = time.monotonic()
            elif time.monotonic() - had_workers > PATIENCE:
                raise EigenturnError(
                    f"{self._address}: the Dask cluster has had no workers for {PATIENCE:g} s"
                )

    def _check_python(self) -> None:
        """Code from one minor version of Python can crash another."""
        ours = f"{sys.version_info.major}.{sys.version_info.minor}"
        with self._connected(), suppress(TimeoutError):  # a worker that does not answer is Dask's to drop
            versions = self._client.sync(self._client.get_versions, callback_timeout=PATIENCE)
            for name, own in {self._address: versions["scheduler"], **versions["workers"]}.items():
                if not (theirs := own["host"]["python"]).startswith(f"{ours}."):
                    raise EigenturnError(f"{name}: runs Python {theirs}, and this command runs {ours}")

    def _count_threads(self) -> int:
        with self._connected():
            return sum(self._client.nthreads(callback_timeout=PATIENCE).values())

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise EigenturnError(f"{self._address}: the Dask scheduler was lost") from error


@contextmanager
def cluster_workers(address: str) -> Iterator[ClusterWorkers]:
    with blaming("--scheduler needs eigenturn[dask]", ModuleNotFoundError):
        from distributed import Client

    # Dask logs pages about each trouble that we report in a line.
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] == "distributed":
            logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
    with blaming(f"{address}: no Dask scheduler answers", Exception):
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    try:
        yield ClusterWorkers(client, address)
    finally:
        with suppress(OSError):
            client.close(timeout=POLL)


def _run_if_same(job: Job, stages: str, chunk: list[Task], digests: list[str | None]) -> list[Outcome]:
    """On another machine, the same path may lead to another file."""
    switch_off_telemetry()  # a cluster's workers do not share the command's environment
    if stage_digest(job.diarizer()) != stages:
        raise EigenturnError(f"a worker on {platform.node()} has another model or config at the same path")
    return [
        job(task)
        if audio_digest(*task.files) == expected
        else Outcome(Facts(error=f"{task.path}: a worker on {platform.node()} does not see this file there"))
        for task, expected in zip(chunk, digests, strict=True)
    ]


def _envelope() -> Callable[[str, bytes], bytes | str]:
    """What a worker runs. It gives the pickled outcomes, or says why it cannot.

    A worker exits if it cannot unpickle a task. A nested function travels as code, and so needs no eigenturn.
    """

    def diarize(wanted: str, work: bytes) -> bytes | str:
        worker = f"a worker on {platform.node()}"
        try:
            from eigenturn.batch.versions import release
        except ImportError as error:
            if error.name == "eigenturn.batch.versions":
                return f"{worker} has an older release of eigenturn; install {wanted} there"
            return f"{worker} cannot import eigenturn ({error}); install {wanted} there"
        if release() != wanted:
            return f"{worker} has another release of eigenturn, {release()}; install {wanted} there"
        return pickle.dumps(pickle.loads(work)())

    return diarize
