"""Running a job on many recordings: here, in a pool of processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import islice

from threadpoolctl import threadpool_limits

from eigenturn.batch.job import Facts, Job, Outcome, Task
from eigenturn.errors import blaming
from eigenturn.formats.files import file_version
from eigenturn.runtime import switch_off_telemetry

AHEAD = 8  # chunks in flight for each worker, so that one long recording does not leave the others idle
CHUNK_BYTES, CHUNK_FILES = 2_000_000, 16  # short recordings travel together


@dataclass(frozen=True)
class Workers:
    """`start` gives an executor. It is called again if a worker's death breaks that one."""

    start: Callable[[], AbstractContextManager[Executor]] | None = None
    count: int = 1
    remote: bool = False

    def run(self, job: Job, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        """The outcomes, in the order of the tasks."""
        if self.start is None:
            yield from map(job, tasks)
            return
        chunks, flying = _chunks(tasks), deque[tuple[list[Task], Future[list[Outcome]] | None]]()
        while True:
            try:
                with self.start() as executor:
                    while True:
                        for chunk in islice(chunks, AHEAD * self.count - len(flying)):
                            flying.append((chunk, None))  # noted first, since submitting may fail
                            flying[-1] = (chunk, executor.submit(_run_chunk, job, chunk))
                        if not flying:
                            return
                        yield from self._collect(job, executor, *flying[0])
                        flying.popleft()
            except BrokenExecutor:
                suspects = [task for chunk, _ in flying for task in chunk]
                flying.clear()
            # Any recording in flight may be to blame, so each gets a try on its own.
            yield from self._one_by_one(job, suspects)

    def _collect(
        self, job: Job, executor: Executor, chunk: list[Task], future: Future[list[Outcome]] | None
    ) -> list[Outcome]:
        try:
            return (future or executor.submit(_run_chunk, job, chunk)).result()
        except BrokenExecutor:
            raise
        except Exception as error:  # Dask has given up on the chunk, after several workers died of it
            if len(chunk) == 1:
                return [_lost(chunk[0], error)]
            return [outcome for task in chunk for outcome in self._collect(job, executor, [task], None)]

    def _one_by_one(self, job: Job, tasks: list[Task]) -> Iterator[Outcome]:
        waiting = deque(tasks)
        while waiting and self.start:
            try:
                with self.start() as executor:
                    while waiting:
                        yield from self._collect(job, executor, [waiting[0]], None)
                        waiting.popleft()
            except BrokenExecutor as error:
                yield _lost(waiting.popleft(), error)


def local_workers(job: Job, count: int | None, recordings: int) -> Workers:
    """By default one for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    count = min(count or cores, recordings)
    # Forked workers start at once, but the neural libraries' threads do not survive a fork.
    forks = sys.platform == "linux" and not job.diarizer().method.needs_samples
    context = multiprocessing.get_context("fork" if forks else "spawn")

    @contextmanager
    def start() -> Iterator[Executor]:
        others = set(multiprocessing.active_children())
        with ProcessPoolExecutor(count, context, _start_worker) as pool:
            try:
                yield pool
            except BaseException:
                for worker in set(multiprocessing.active_children()) - others:
                    worker.kill()
                raise

    return Workers(start, count) if count > 1 else Workers()


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    with blaming("--scheduler needs eigenturn[dask]", ModuleNotFoundError):
        from distributed import Client

    with blaming(f"{address}: no Dask scheduler answers", Exception):
        client = Client(address, timeout="10s", set_as_default=False)
    with client:
        yield Workers(
            lambda: nullcontext(client.get_executor(pure=False)),
            max(sum(client.nthreads().values()), 4),
            remote=True,
        )


def _chunks(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    chunk: list[Task] = []
    size = 0
    for number, task in enumerate(tasks):
        chunk.append(task)
        size += (file_version(task.path) or (0, 0))[0]
        # The first go singly, so that a small batch reaches every worker.
        if size >= CHUNK_BYTES or len(chunk) >= min(number // 32, CHUNK_FILES):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _run_chunk(job: Job, tasks: list[Task]) -> list[Outcome]:
    switch_off_telemetry()  # a cluster's workers do not share the command's environment
    return list(map(job, tasks))


def _lost(task: Task, error: Exception) -> Outcome:
    return Outcome(
        Facts(error=f"{task.path}: its worker died, perhaps for lack of memory ({type(error).__name__})")
    )


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends them
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
