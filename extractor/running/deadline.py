"""Stops work that goes on for too long."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")
WAITING_FACTOR = 10
"""Work that uses no CPU at all is stopped after this many times its limit."""

_LONGEST_TIMER = 10**8
_LOOKS = 50
_LEAST_PROGRESS = 0.05
_GRACE_SECONDS = 15.0


class Overdue(BaseException):
    """The time is up. Like Ctrl-C, this must pass the handlers that catch a file's surprises."""


class Stalled(Overdue):
    """The work has long been waiting, and doing nothing else."""


def can_set_deadline() -> bool:
    """Tells whether the alarm is free: only the main thread gets it, and the caller may use it."""
    return (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
    )


@contextlib.contextmanager
def deadline(seconds: float) -> Iterator[None]:
    """Raises `Overdue` inside the block once the time is up."""

    def expire(*_: object) -> None:
        raise Overdue

    previous = signal.signal(signal.SIGALRM, expire)
    try:
        signal.setitimer(signal.ITIMER_REAL, min(seconds, _LONGEST_TIMER))
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def within_cpu_time(function: Callable[[Job], Result], seconds: float, job: Job) -> Result:
    """Raises `Overdue` once a worker and its children have computed for so long on the job.

    The load of the machine makes no difference. It takes over the worker's alarm.
    """
    interval = min(max(seconds / _LOOKS, 0.02), 1.0)
    start = _own_cpu_seconds()
    progress: tuple[float, float] | None = None  # The CPU time at the last advance, and its moment.

    def look(*_: object) -> None:
        nonlocal start, progress
        before, own, running = time.process_time(), _own_cpu_seconds(), _running_cpu_seconds()
        if progress is None:  # A helper may be left from earlier jobs. Quick jobs need not ask.
            start += running
        used, now = own + running - start, time.monotonic()
        if used > seconds:
            raise Overdue
        if progress is None or used > progress[0] + _LEAST_PROGRESS:
            progress = used, now
        elif now - progress[1] > seconds * WAITING_FACTOR:
            raise Stalled
        start += time.process_time() - before
        signal.setitimer(signal.ITIMER_REAL, interval)

    previous = signal.signal(signal.SIGALRM, look)
    try:
        # This signal ends a worker that is stuck where no handler of Python's runs.
        signal.setitimer(signal.ITIMER_PROF, min(2 * seconds + _GRACE_SECONDS, _LONGEST_TIMER))
        signal.setitimer(signal.ITIMER_REAL, interval)
        return function(job)
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGALRM, previous)


def _own_cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _running_cpu_seconds() -> float:
    import psutil

    total = 0.0
    for descendant in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            total += sum(descendant.cpu_times()[:4])
    return total
