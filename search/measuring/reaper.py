"""Runs as a script, and ends featlog's children and files once featlog is gone.

Arguments: the `NAME=value` that marks the children's environment, and the scratch folder.
"""

import contextlib
import glob
import os
import shutil
import signal
import sys
import time

_MOST_SWEEPS = 200


def _kill_marked(mark: bytes) -> bool:
    found = False
    for path in glob.glob("/proc/[0-9]*/environ"):
        with contextlib.suppress(OSError), open(path, "rb") as environment:
            if mark in environment.read().split(b"\0"):
                os.kill(int(path.split("/")[2]), signal.SIGKILL)
                found = True
    return found


if __name__ == "__main__":
    sys.stdin.read()  # returns when the other end closes
    # A child may fork between the listing and the kill.
    for _ in range(_MOST_SWEEPS):
        if not _kill_marked(os.fsencode(sys.argv[1])):
            break
        time.sleep(0.01)
    shutil.rmtree(sys.argv[2], ignore_errors=True)
