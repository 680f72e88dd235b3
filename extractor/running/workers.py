"""Runs jobs in other processes, so that one that hangs or crashes costs only itself."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from ..errors import FeatlogError
from .deadline import Overdue, deadline

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from .fork_server import ForkServer

Job = TypeVar("Job")
Result = TypeVar("Result")

# Enough to keep workers busy behind one slow file, and few enough to bound memory.
_JOBS_AHEAD_PER_THREAD = 16
_MOST_JOBS_WAITING = 512
# A worker stops its own job on time. This is for one that is stuck where no signal reaches it.
_GRACE_SECONDS = 15.0
_NO_LIMIT = 10**6
_kept_workers: "ContextVar[Workers | None]" = ContextVar("kept_workers", default=None)
_is_own_process = False


class WorkerDiedError(Exception):
    """A job ended its worker, and then a second one."""


def claim_process() -> None:
    """Declares that only featlog runs in this process, so that workers may be copies of it."""
    global _is_own_process
    _is_own_process = True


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
    from concurrent.futures import Future, ThreadPoolExecutor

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
    """Lets the runs in this context share their workers, and what those have remembered."""
    with Workers() as workers:
        token = _kept_workers.set(workers)
        try:
            yield
        finally:
            _kept_workers.reset(token)


@contextmanager
def workers_of_run() -> "Iterator[Workers]":
    if kept := _kept_workers.get():
        yield kept
    else:
        with Workers() as workers:
            yield workers


class _Worker(NamedTuple):
    server: "ForkServer"
    process: int
    connection: "Connection"

    def kill(self) -> None:
        self.server.stop(self.process, is_busy=True)
        self.connection.close()


class Workers:
    """Starts processes when they are needed, one for each thread that calls at a time."""

    def __init__(self) -> None:
        self._servers: list[ForkServer] = []
        self._idle: list[_Worker] = []
        self._is_closed = False
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.connection.close()
        for worker in idle:
            worker.server.stop(worker.process, is_busy=False)
        for server in self._servers:
            server.close()

    def prepare(self) -> None:
        """Starts the server of the workers, which is quickest before any thread has started."""
        with self._lock:
            if not self._servers:
                self._add_server()

    def call(
        self, function: Callable[[Job], Result], job: Job, seconds: float | None = None
    ) -> Result:
        """Calls a function in a worker. Raises `Overdue` or `WorkerDiedError`."""
        import cloudpickle

        seconds = seconds or _NO_LIMIT
        request = cloudpickle.dumps(partial(_call_with_deadline, function, job, seconds))
        try:
            result: Result = self._exchange(request, seconds)
        except WorkerDiedError:  # The system may have killed it for memory that another job took.
            result = self._exchange(request, seconds)
        return result

    def _exchange(self, request: bytes, seconds: float) -> Any:
        worker = self._take()
        try:
            worker.connection.send_bytes(request)
            if not worker.connection.poll(min(seconds + _GRACE_SECONDS, _NO_LIMIT)):
                raise Overdue
            result, failure = worker.connection.recv()
        except BaseException as error:
            worker.kill()
            if isinstance(error, EOFError | OSError):
                raise WorkerDiedError from None
            raise
        if failure:  # It may have been stopped halfway through anything.
            worker.kill()
            raise failure
        self._idle.append(worker)
        return result

    def _take(self) -> _Worker:
        with self._lock:
            if self._is_closed:
                raise WorkerDiedError
            if self._idle:
                return self._idle.pop()
            if self._servers:
                with suppress(OSError):
                    return _Worker(self._servers[-1], *self._servers[-1].start())
            try:
                self._add_server()
                return _Worker(self._servers[-1], *self._servers[-1].start())
            except OSError as error:
                raise FeatlogError(f"can't start a worker process: {error}") from None

    def _add_server(self) -> None:
        from .fork_server import ForkServer

        self._servers.append(ForkServer(may_copy_owner=_is_own_process))


def _call_with_deadline(function: Callable[[Job], Result], job: Job, seconds: float) -> Result:
    with deadline(seconds):
        return function(job)
