"""Keeps GCC waiting with the standard headers loaded, so that a snippet costs only its own text.

GCC compiles a stub that includes an empty gate, and then the source. At the gate, the plugin's
`residing.h` forks a copy for each snippet, which finds the source as it is by then.
"""

import atexit
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from featlog.datalog import supervised

from ...project import Unit
from ...toolchain.compiler import Compiler
from ...toolchain.invocation import source_words
from ...toolchain.processes import CompileError, compiler_variables

_MOST_KEPT = 4
_STUB = "featlog_stub"
_INCLUDED_FROM_STUB = re.compile(rf"^In file included from .*{_STUB}:\d+:\n", re.MULTILINE)
_SUCCESS, _REFUSAL = b"0\n", b"1\n"
_EXIT_SECONDS = 1


class NoAnswerError(Exception):
    """The resident GCC has crashed or does not serve, so an ordinary one must be asked."""


class Resident:
    def __init__(self, compiler: Compiler, unit: Unit) -> None:
        self._compiler, self._unit = compiler, unit
        self._exit = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None
        self.has_ended = False
        self.folder = Path(tempfile.mkdtemp(dir=unit.source.parent))
        self._exit.callback(shutil.rmtree, self.folder, ignore_errors=True)
        self._stub, self._gate = self.folder / _STUB, self.folder / "gate"
        self._gate.touch()
        atexit.register(self.close)
        self._stub.write_text(f'#include "gate"\n#include "../{unit.source.name}"\n')

    @property
    def request(self) -> list[tuple[str, object]]:
        return [("gate", self._gate), ("source", self._unit.source)]

    def compile(self, flags: Sequence[str]) -> None:
        """Compiles the source as it is now. The flags must be the same in each call."""
        try:
            process = self._process or self._start(flags)
            assert process.stdin and process.stdout
            self._messages.truncate(0)
            process.stdin.write(b"\n")
            status = process.stdout.readline()
        except OSError:
            status = b""
        except BaseException:
            self._end()
            raise
        if not status:
            self._end()
        if status == _REFUSAL:
            self._messages.seek(0)
            said = self._as_unit(self._messages.read().decode(errors="surrogateescape"))
            raise CompileError(_INCLUDED_FROM_STUB.sub("", said))
        if status != _SUCCESS:
            raise NoAnswerError

    def without_stub(self, files: Sequence[str]) -> list[str]:
        own = str(self._stub), str(self._gate)
        return [self._as_unit(file) for file in files if file not in own]

    def close(self) -> None:
        if self._process and self._process.stdin and not self.has_ended:
            with suppress(OSError, subprocess.TimeoutExpired):
                self._process.stdin.close()
                self._process.wait(_EXIT_SECONDS)
        self._end()

    def _start(self, flags: Sequence[str]) -> "subprocess.Popen[bytes]":
        self._messages = self._exit.enter_context((self.folder / "said").open("a+b", buffering=0))
        words = self._compiler.command(
            [*flags, *source_words(self._stub, self._unit.language_option)]
        )
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._messages}
        place = {"cwd": self._unit.directory, "env": compiler_variables()}
        self._process = self._exit.enter_context(supervised(words, bufsize=0, **streams, **place))
        return self._process

    def _end(self) -> None:
        self.has_ended = True
        self._exit.close()

    def _as_unit(self, text: str) -> str:
        return text.replace(f"{self.folder}/../", f"{self.folder.parent}/")


_residents: dict[object, Resident] = {}


def resident_for(compiler: Compiler, unit: Unit, settings: object) -> Resident:
    """Gives this process's GCC for a unit. `settings` holds all else that must stay the same."""
    key = compiler, unit, settings
    _residents[key] = found = _residents.pop(key, None) or Resident(compiler, unit)
    if len(_residents) > _MOST_KEPT:
        _residents.pop(next(iter(_residents))).close()
    return found
