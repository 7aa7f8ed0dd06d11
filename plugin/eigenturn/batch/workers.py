"""Running a job on many recordings, in this process or in a pool of them."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from multiprocessing.context import BaseContext
from typing import Protocol

from threadpoolctl import threadpool_limits

from eigenturn.batch.job import Facts, Job, Outcome, Task
from eigenturn.formats.files import file_version

AHEAD = 8  # chunks in flight for each worker, so that one long recording does not leave the others idle
CHUNK_BYTES, CHUNK_FILES = 2_000_000, 16  # short recordings travel together
MOST_ON_WINDOWS = 61  # processes; it cannot wait for more at once


class Workers(Protocol):
    remote: bool

    def run(self, job: Job, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        """The outcomes, in the order of the tasks."""


class ThisProcess:
    remote = False

    def run(self, job: Job, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        yield from map(job, tasks)


@dataclass
class ProcessPool:
    count: int
    context: BaseContext
    remote = False

    def run(self, job: Job, tasks: Iterable[Task]) -> Generator[Outcome, None, None]:
        chunks = chunks_of(tasks)
        while True:
            flying, futures = deque[list[Task]](), deque[Future[list[Outcome]]]()
            try:
                with self._start() as pool:
                    while True:
                        for chunk in islice(chunks, AHEAD * self.count - len(flying)):
                            flying.append(chunk)  # first, since submitting may fail
                            futures.append(pool.submit(_run_chunk, job, chunk))
                        if not flying:
                            return
                        yield from futures.popleft().result()
                        flying.popleft()
            except BrokenExecutor:
                # Any recording in flight may be to blame, so each gets a try on its own.
                yield from self._one_by_one(job, deque(task for chunk in flying for task in chunk))

    def _one_by_one(self, job: Job, waiting: deque[Task]) -> Iterator[Outcome]:
        while waiting:
            try:
                with self._start() as pool:
                    while waiting:
                        yield from pool.submit(_run_chunk, job, [waiting[0]]).result()
                        waiting.popleft()
            except BrokenExecutor:
                yield lost(waiting.popleft())

    @contextmanager
    def _start(self) -> Iterator[Executor]:
        others = set(multiprocessing.active_children())
        with _frozen_garbage(), ProcessPoolExecutor(self.count, self.context, _start_worker) as pool:
            try:
                yield pool
            except BaseException:
                for worker in set(multiprocessing.active_children()) - others:
                    worker.kill()
                raise


def local_workers(job: Job, count: int | None, recordings: int) -> Workers:
    """By default one for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    count = min(count or cores, recordings)
    if sys.platform == "win32":
        count = min(count, MOST_ON_WINDOWS)
    if count < 2:
        return ThisProcess()
    # Forked workers start at once, but the neural libraries' threads do not survive a fork.
    forks = sys.platform == "linux" and not job.diarizer().method.needs_samples
    return ProcessPool(count, multiprocessing.get_context("fork" if forks else "spawn"))


@contextmanager
def _frozen_garbage() -> Iterator[None]:
    """A forked worker that collected one of our FFmpeg objects would wait for its threads for ever."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def chunks_of(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    chunk: list[Task] = []
    size = 0
    for number, task in enumerate(tasks):
        chunk.append(task)
        size += sum((file_version(file) or (0, 0))[0] for file in task.files)
        # The first go singly, so that a small batch reaches every worker.
        if size >= CHUNK_BYTES or len(chunk) >= min(number // 32, CHUNK_FILES):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _run_chunk(job: Job, tasks: list[Task]) -> list[Outcome]:
    return list(map(job, tasks))


def lost(task: Task) -> Outcome:
    return Outcome(Facts(error=f"{task.path}: its worker died, perhaps for lack of memory"))


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends them
    os.environ["OMP_NUM_THREADS"] = "1"
    threadpool_limits(1)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
