"""Runs commands so that neither their processes nor their files outlive the run."""

import contextlib
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple, Self

from featlog.datalog import kill_group, supervised

_MARK = "FEATLOG_RUN"
_MESSAGE_BYTES = 2**16


class TrialError(Exception):
    pass


class StoppedError(Exception):
    """The run is over, so whatever a command did says nothing about its configuration."""


class Finished(NamedTuple):
    status: int | None
    """The status is negative for a signal, and None if the time ran out."""
    seconds: float
    messages: str


class Sandbox:
    def __init__(self) -> None:
        self.root = Path(tempfile.mkdtemp(prefix="featlog-"))
        self._mark = secrets.token_hex(8)
        self._running: set[int] = set()
        self._is_stopped = False
        script = Path(__file__).with_name("reaper.py")
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", script, f"{_MARK}={self._mark}", self.root],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._reaper.communicate()

    def stop(self) -> None:
        self._is_stopped = True
        for group in list(self._running):
            kill_group(group)

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.root))

    @contextlib.contextmanager
    def folder(self) -> Iterator[Path]:
        path = self.new_folder()
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)

    def run(
        self,
        words: Sequence[str | Path],
        folder: Path,
        environment: Mapping[str, str],
        seconds: float,
        stdin: IO[bytes] | None = None,
        stdout: IO[bytes] | None = None,
    ) -> Finished:
        """Without `stdout`, standard output joins the messages."""
        if self._is_stopped:
            raise StoppedError
        with tempfile.TemporaryFile(dir=self.root) as messages:
            start = time.perf_counter()
            try:
                with supervised(
                    words,
                    cwd=folder,
                    env={**environment, _MARK: self._mark},
                    stdin=stdin or subprocess.DEVNULL,
                    stdout=stdout or messages,
                    stderr=messages,
                    start_new_session=True,
                ) as process:
                    status, end = self._wait(process, seconds)
            except OSError as error:
                raise TrialError(f"can't run {words[0]}: {error.strerror}") from None
            messages.seek(0)
            text = messages.read(_MESSAGE_BYTES).decode(errors="replace")
        if self._is_stopped:
            raise StoppedError
        timed_out = status == -signal.SIGKILL and end - start >= seconds
        return Finished(None if timed_out else status, end - start, text)

    def _wait(self, process: "subprocess.Popen[bytes]", seconds: float) -> tuple[int, float]:
        # Popen's own time-out polls, which would blur a timing.
        alarm = threading.Timer(0 if self._is_stopped else seconds, kill_group, [process.pid])
        alarm.daemon = True
        self._running.add(process.pid)
        try:
            alarm.start()
            return process.wait(), time.perf_counter()
        finally:
            alarm.cancel()
            self._running.discard(process.pid)
