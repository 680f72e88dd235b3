"""Sends work to a Dask scheduler, once its workers are found fit."""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, Self, TypeVar

from ...errors import FeatlogError
from ...toolchain.compiler import Compiler
from ..workers import WorkerDiedError
from . import cluster_worker

Result = TypeVar("Result")

CONNECT_SECONDS = 10.0
SECONDS_WITHOUT_WORKERS = 60.0

_POLL_SECONDS = 1.0
# A second job waits at each of the cluster's threads while the first one's result travels.
_JOBS_PER_THREAD = 2
_MOST_JOBS = 256
_SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1TB"}


class Cluster:
    def __init__(self, address: str, cc: str, compiler: Compiler, *packages: str) -> None:
        """Connects, and raises `FeatlogError` unless there are workers and all are fit.

        `packages` are those that the jobs run, besides the extractor.
        """
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise FeatlogError(
                "--scheduler needs Dask: install featlog with its extra, as in "
                "`pip install '.[dask]'`"
            ) from None
        self._address = address
        packages = ("featlog.extractor", *packages)
        self._required = cluster_worker.Requirements(
            type(compiler),
            cc,
            compiler.title,
            compiler.target,
            packages,
            cluster_worker.installed_code(packages),
            os.urandom(8).hex(),
        )
        self._lock = threading.Lock()
        self._last_check = self._last_worker = time.monotonic()
        with ExitStack() as stack:
            stack.enter_context(_quiet())
            stack.enter_context(dask.config.set(_SETTINGS))
            try:
                self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, TypeError, RuntimeError) as error:
                raise FeatlogError(f"can't reach a Dask scheduler at {address}: {error}") from None
            stack.callback(self._client.close)
            with self._failures_named():
                self.capacity = min(self._admit_workers() * _JOBS_PER_THREAD, _MOST_JOBS)
            self._exit = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def busy_machines(self) -> list[str]:
        threads = Counter[str]()
        with self._failures_named():
            for worker, count in self._client.nthreads().items():
                threads[worker.rpartition(":")[0]] += count
        return sorted(machine for machine, count in threads.items() if count > 1)

    def call(self, function: Callable[[Compiler], Result], seconds: float | None) -> Result:
        """Calls `function` with a worker's compiler. Raises `Overdue` or `WorkerDiedError`.

        If the worker is lost, Dask gives the call to another.
        """
        from distributed import KilledWorker

        with self._failures_named():
            task = partial(cluster_worker.run, self._required, function, seconds)
            future = self._client.submit(task, key=f"featlog-{os.urandom(16).hex()}")
            try:
                reply = self._wait_for(future)
            except KilledWorker:
                reply = cluster_worker.Reply(error=WorkerDiedError())
            finally:
                future.release()
        if isinstance(reply.error, cluster_worker.RefusedError):
            raise _refusal([str(reply.error)])
        if reply.error:
            raise reply.error
        result: Result = reply.value
        return result

    def _wait_for(self, future: Any) -> Any:
        while True:
            try:
                return future.result(_POLL_SECONDS)
            except TimeoutError:
                self._check_for_workers()

    def _check_for_workers(self) -> None:
        """Raises once there has long been no worker, since Dask would wait for ever."""
        with self._lock:
            if time.monotonic() - self._last_check > _POLL_SECONDS:
                if self._client.nthreads():
                    self._last_worker = time.monotonic()
                self._last_check = time.monotonic()
            if self._last_check - self._last_worker > SECONDS_WITHOUT_WORKERS:
                raise FeatlogError(
                    f"the cluster at {self._address} has had no worker for "
                    f"{SECONDS_WITHOUT_WORKERS:g} s; start one, and run this again to resume"
                )

    def _admit_workers(self) -> int:
        """Checks that all workers are fit, and gives the number of their threads."""
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise FeatlogError(
                f"the cluster at {self._address} has no worker; "
                f"start one with `dask worker {self._address}`"
            ) from None
        replies = self._client.run(partial(cluster_worker.check, self._required), on_error="return")
        refusals = [
            f"{worker} {_unfitness(reply)}"
            for worker, reply in sorted(replies.items())
            if _unfitness(reply)
        ]
        if refusals:
            raise _refusal(refusals)
        return max(1, sum(self._client.nthreads().values()))

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except FeatlogError:
            raise
        except (Exception, CancelledError) as error:  # Dask's come in many kinds.
            cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
            raise FeatlogError(
                f"the cluster at {self._address} failed: {cause}; check that the scheduler is "
                "running and that it has featlog installed"
            ) from None


def _unfitness(reply: object) -> str:
    if isinstance(reply, cluster_worker.Reply):
        return str(reply.error or "")
    if isinstance(reply, OSError):  # It has just left.
        return ""
    return f"can't run this version of featlog ({type(reply).__name__}: {reply})"


def _refusal(causes: list[str]) -> FeatlogError:
    lines = [f"the worker {cause}" for cause in causes]
    return FeatlogError("\n".join([*lines, "  hint: mend or stop it; values would differ"]))


@contextmanager
def _quiet() -> Iterator[None]:
    """Silences Dask, which logs tracebacks of what it then raises or recovers from."""
    names = [name for name in logging.root.manager.loggerDict if name.startswith("distributed")]
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
