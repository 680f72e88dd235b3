"""Talks to LLVM, which runs in a process of its own since some damaged input aborts it."""

import atexit
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_SCRIPT = Path(__file__).with_name("loading_process.py")
_PLACE = re.compile(r"<string>:(\d+):(\d+): error: (.*)")


class LoadError(Exception):
    def __init__(self, cause: str, line: int = 0, column: int = 0) -> None:
        super().__init__(cause)
        self.cause, self.line, self.column = cause, line, column

    @property
    def place(self) -> str:
        return f":{self.line}:{self.column}" if self.line else ""


class _Process:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)
        os.register_at_fork(after_in_child=self._disown)

    def checked(self, module: bytes, passes: Sequence[str] | None, mends_debug: bool) -> str:
        """Verifies a module, runs the passes unless they are None, and gives its text."""
        return self._ask(module, "checked", passes, mends_debug).decode()

    def unchecked(self, module: bytes) -> str:
        return self._ask(module, "unchecked").decode()

    def embedded_bitcode(self, object_file: bytes) -> bytes:
        return self._ask(object_file, "embedded_bitcode")

    def _ask(self, content: bytes, *settings: object) -> bytes:
        with self._lock:
            if self._running is None or self._running.poll() is not None:
                self._start()
            try:
                return self._exchange(json.dumps([len(content), *settings]).encode(), content)
            except LoadError:
                raise
            except BaseException:  # It may be in the middle of a reply.
                self._stop()
                raise

    def _start(self) -> None:
        self._stop()
        self._said = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._running = subprocess.Popen(
            [sys.executable, "-P", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._said,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )

    def _exchange(self, request: bytes, content: bytes) -> bytes:
        process = self._running
        assert process and process.stdin and process.stdout
        self._said.truncate(0)
        with suppress(BrokenPipeError):
            process.stdin.writelines([request, b"\n", content])
            process.stdin.flush()
        if not (line := process.stdout.readline()):
            raise LoadError(self._last_words(process.wait()))
        size, is_read = json.loads(line)
        reply = process.stdout.read(size)
        if is_read:
            return reply
        text = reply.decode()
        if found := _PLACE.search(text):
            raise LoadError(found[3], int(found[1]), int(found[2]))
        raise LoadError(_summary(text.removeprefix("LLVM bitcode parsing error")))

    def _last_words(self, status: int) -> str:
        self._said.seek(0)
        said = _summary(self._said.read(2000).decode(errors="replace"))
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        return f"LLVM stopped on it ({how}): {said}".removesuffix(": ")

    def _stop(self) -> None:
        if process := self._running:
            self._running = None
            process.kill()
            with suppress(BrokenPipeError), process, self._said:
                pass

    def _disown(self) -> None:
        self._running, self._lock = None, threading.Lock()


def _summary(text: str) -> str:
    """Shortens the verifier's complaint, which the instructions that it is about follow."""
    return "; ".join([line.strip()[:200] for line in text.splitlines() if line.strip()][:3])


LLVM = _Process()
