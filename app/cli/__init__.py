"""Runs the `featlog` command. This package only reads arguments and prints."""

import atexit
import gc
import os
import signal
import sys
import threading
from contextlib import suppress

_ALLOCATIONS_PER_COLLECTION = 700_000


def main() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    # featlog does no linear algebra, and starting its threads costs CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most objects live until the end, so looking for garbage is mostly wasted time.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _wind_down)
    from featlog.extractor import claim_process

    from .dispatch import run

    claim_process()
    status = run(sys.argv[1:])
    gc.freeze()
    if threading.active_count() == 1 and not (sys.getprofile() or sys.gettrace()):
        _leave(status)
    sys.exit(status)


def _leave(status: int) -> None:
    """Exits at once, since taking the interpreter apart would be a twentieth of a short run."""
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)


def _wind_down(number: int, _: object) -> None:
    """Ends as Ctrl-C does, with the workers stopped and the temporary files removed."""
    signal.signal(number, signal.SIG_IGN)  # `timeout` sends it twice.
    sys.exit(128 + number)
