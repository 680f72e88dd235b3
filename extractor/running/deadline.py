"""Stops work that goes on for too long."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_LONGEST_TIMER = 10**8


class Overdue(BaseException):
    """Like Ctrl-C, it must pass the handlers that guard against a file's surprises."""


def can_set_deadline() -> bool:
    """Only the main thread gets signals, and the caller may have an alarm of its own."""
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
