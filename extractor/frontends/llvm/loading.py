"""Has LLVM read a module and print it again, which brings every version to one syntax.

LLVM ends its process on some damaged input, so it runs in one of its own, which is used again.
"""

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

from featlog.datalog.syntax.files import decode

from ...project.languages import is_bitcode
from .old_text import modernised

_SCRIPT = Path(__file__).with_name("loading_process.py")
_PLACE = re.compile(r"<string>:(\d+):(\d+): error: (.*)")
_PRODUCER = re.compile(rb"(?:clang|rustc|flang|[Ss]wift) version \d[\d.]*")
_SIX_BIT_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_IDENTIFICATION = slice(16, 48)


class LoadError(Exception):
    """The arguments are the cause, and the place in the text if there is one, as in ":3:14"."""


def load(content: bytes, passes: Sequence[str], *, is_fresh: bool = False) -> str:
    if is_bitcode(content):
        return _PROCESS.ask(content, True, list(passes), is_fresh)
    text = decode(content)
    if not text.strip():
        raise LoadError("it is empty", "")
    if "\0" in text:
        raise LoadError("it is neither bitcode nor text", "")
    try:
        return _PROCESS.ask(text.encode(), False, list(passes), is_fresh)
    except LoadError:
        if (modern := modernised(text)) == text:
            raise
    return _PROCESS.ask(modern.encode(), False, list(passes), is_fresh)


def producer_of(content: bytes) -> str | None:
    if found := _PRODUCER.search(content):
        return found[0].decode()
    # Bitcode starts with a length and then a name, all in six bits.
    bits = int.from_bytes(content[_IDENTIFICATION], "little") if is_bitcode(content) else 0
    name = "".join(_SIX_BIT_CHARACTERS[bits >> 6 * k & 63] for k in range(1, (bits & 31) + 1))
    return f"LLVM {name[4:]}" if name.startswith("LLVM") else None


class _Process:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)
        os.register_at_fork(after_in_child=self._disown)

    def ask(self, content: bytes, *settings: object) -> str:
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

    def _exchange(self, request: bytes, content: bytes) -> str:
        process = self._running
        assert process and process.stdin and process.stdout
        self._said.truncate(0)
        with suppress(BrokenPipeError):
            process.stdin.writelines([request, b"\n", content])
            process.stdin.flush()
        if not (line := process.stdout.readline()):
            raise LoadError(self._last_words(process.wait()), "")
        size, is_read = json.loads(line)
        text = process.stdout.read(size).decode()
        if is_read:
            return text
        if found := _PLACE.search(text):
            raise LoadError(found[3], f":{found[1]}:{found[2]}")
        raise LoadError(_summary(text.removeprefix("LLVM bitcode parsing error")), "")

    def _last_words(self, status: int) -> str:
        self._said.seek(0)
        said = _summary(self._said.read(2000).decode(errors="replace"))
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        return f"LLVM stopped on it ({how}){': ' * bool(said)}{said}"

    def _stop(self) -> None:
        if process := self._running:
            self._running = None
            process.kill()
            with suppress(BrokenPipeError), process, self._said:
                pass

    def _disown(self) -> None:
        self._running, self._lock = None, threading.Lock()


def _summary(text: str) -> str:
    """The verifier gives its complaint, and then the instructions that it is about."""
    return "; ".join([line.strip()[:200] for line in text.splitlines() if line.strip()][:3])


_PROCESS = _Process()
