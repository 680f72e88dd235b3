"""Runs jobs in other processes, so that one that hangs or crashes costs only itself."""

import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Self, TypeVar

from featlog.datalog import kill_descendants

from .deadline import Overdue, deadline

Job = TypeVar("Job")
Result = TypeVar("Result")

# Enough to keep workers busy behind one slow file, and few enough to bound memory.
_JOBS_AHEAD_PER_THREAD = 16
_MOST_JOBS_WAITING = 512
# A worker stops its own job on time. This is for one that is stuck where no signal reaches it.
_GRACE_SECONDS = 15.0
_NO_LIMIT = 10**6
_PARENT_CHECK_SECONDS = 1.0
_kept_workers: "ContextVar[list[_Worker] | None]" = ContextVar("kept_workers", default=None)


class WorkerDiedError(Exception):
    """A job ended its worker, and then a second one."""


def available_cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def in_order(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    threads: int,
    first: Sequence[int] = (),
    ahead: int | None = None,
) -> Iterator[Result]:
    """Maps on threads, in order. The jobs at the positions `first` start before their turn."""
    if threads == 1 or len(jobs) <= 1:
        yield from map(function, jobs)
        return
    ahead = ahead or min(threads * _JOBS_AHEAD_PER_THREAD, threads + _MOST_JOBS_WAITING)
    pool = ThreadPoolExecutor(threads)
    try:
        started: dict[int, Future[Result]] = {k: pool.submit(function, jobs[k]) for k in first}
        reached = 0
        for turn in range(len(jobs)):
            while reached < min(turn + ahead, len(jobs)):
                if reached not in started:
                    started[reached] = pool.submit(function, jobs[reached])
                reached += 1
            yield started.pop(turn).result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def workers_kept() -> Iterator[None]:
    """Lets the runs in this context pass their idle workers on, since each is slow to start."""
    kept: list[_Worker] = []
    token = _kept_workers.set(kept)
    try:
        yield
    finally:
        _kept_workers.reset(token)
        for worker in kept:
            worker.stop()


class Workers:
    """Starts processes when they are needed, one for each thread that calls at a time."""

    def __init__(self, count: int = 1) -> None:
        self._count = count
        self._kept = _kept_workers.get()
        self._idle: list[_Worker] = []
        while self._kept:
            self._idle.append(self._kept.pop())
        self._all = set(self._idle)
        self._is_closed = False
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            workers, self._all = self._all, set()
            if self._kept is not None:
                self._kept += (idle := workers.intersection(self._idle))
                workers -= idle
        for worker in workers:
            worker.stop()

    def map(self, function: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        run = function if self._count == 1 else partial(self.call, function)
        return in_order(run, jobs, self._count)

    def call(
        self, function: Callable[[Job], Result], job: Job, seconds: float | None = None
    ) -> Result:
        """Calls a function in a worker. Raises `Overdue` or `WorkerDiedError`."""
        seconds = seconds or _NO_LIMIT
        try:
            return self._call_once(function, job, seconds)
        except WorkerDiedError:  # The system may have killed it for memory that another job took.
            return self._call_once(function, job, seconds)

    def _call_once(self, function: Callable[[Job], Result], job: Job, seconds: float) -> Result:
        with self._lock:
            if self._is_closed:
                raise WorkerDiedError
            worker = self._idle.pop() if self._idle else _Worker()
            self._all.add(worker)
            future: Future[Result] = worker.submit(_call_with_deadline, function, job, seconds)
        try:
            result = future.result(min(seconds + _GRACE_SECONDS, threading.TIMEOUT_MAX))
        except BaseException as error:
            self._discard(worker)
            if isinstance(error, BrokenExecutor):
                raise WorkerDiedError from None
            if isinstance(error, TimeoutError):
                raise Overdue from None
            raise
        self._idle.append(worker)
        return result

    def _discard(self, worker: "_Worker") -> None:
        with self._lock:
            is_ours_to_stop = worker in self._all
            self._all.discard(worker)
        if is_ours_to_stop:
            worker.stop()


class _Worker:
    """Wraps a pool of one, since a pool that loses a process fails all its jobs.

    Unlike multiprocessing's, loky's processes do not run the caller's script again.
    """

    def __init__(self) -> None:
        from loky import ProcessPoolExecutor

        self._scratch = tempfile.mkdtemp(prefix="featlog-")
        # Workers do no linear algebra, and starting its threads costs CPU.
        variables = {"OPENBLAS_NUM_THREADS": "1", "TMPDIR": self._scratch}
        self._executor = ProcessPoolExecutor(
            1, env=variables, initializer=_follow_parent, initargs=(os.getpid(), self._scratch)
        )

    def submit(self, function: Callable[..., Any], *arguments: object) -> "Future[Any]":
        try:
            future: Future[Any] = self._executor.submit(function, *arguments)
        except BrokenExecutor as error:  # It died while it was idle.
            future = Future()
            future.set_exception(error)
        return future

    def stop(self) -> None:
        self._executor.shutdown(wait=True, kill_workers=True)
        shutil.rmtree(self._scratch, ignore_errors=True)


def _call_with_deadline(function: Callable[[Job], Result], job: Job, seconds: float) -> Result:
    with deadline(seconds):
        return function(job)


def _follow_parent(parent: int, scratch: str) -> None:
    """Leaves Ctrl-C to the parent, and ends if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_PARENT_CHECK_SECONDS)
        kill_descendants(os.getpid())
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
