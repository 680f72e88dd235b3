"""Runs a built program in a folder of its own, and sums up all that it put out."""

import contextlib
import hashlib
import os
import shutil
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..workload import BINARY, Run
from .launchers import COUNTS, read_count
from .sandbox import Sandbox, TrialError

STANDARD_OUTPUT = "standard output"

_NOTHING = hashlib.sha256().hexdigest()


@dataclass(frozen=True)
class Outcome:
    outputs: Mapping[str, str]
    """Holds a digest of standard output and of each file, or else of standard error."""
    seconds: float
    instructions: int | None

    @property
    def is_silent(self) -> bool:
        return all(digest == _NOTHING for digest in self.outputs.values())

    def difference(self, other: "Outcome") -> str | None:
        names = {**self.outputs, **other.outputs}
        return next((n for n in names if self.outputs.get(n) != other.outputs.get(n)), None)


@dataclass(frozen=True)
class Runner:
    run: Run
    words: tuple[str, ...]
    launcher: Sequence[str]
    counts: bool
    sandbox: Sandbox
    keeps_profile: bool = False

    def __call__(self, binaries: Sequence[Path], seconds: float) -> Outcome:
        with self.sandbox.folder() as outer, contextlib.ExitStack() as files:
            folder = outer / "run"
            folder.mkdir()
            words = self._prepare(binaries, folder)
            given = _stamps(folder)
            stdout = files.enter_context((outer / "stdout").open("wb"))
            stdin = None
            if self.run.stdin:
                stdin = files.enter_context((self.run.folder / self.run.stdin).open("rb"))
            variables = _variables(outer)
            if self.keeps_profile:
                del variables["GCOV_PREFIX"]
            finished = self.sandbox.run(words, folder, variables, seconds, stdin, stdout)
            self._check_status(finished.status, finished.messages, seconds)
            outputs = {STANDARD_OUTPUT: _digest(outer / "stdout")} | {
                str(path.relative_to(folder)): _digest(path)
                for path, stamp in _stamps(folder).items()
                if given.get(path) != stamp
            }
            if outputs == {STANDARD_OUTPUT: _NOTHING}:
                outputs["standard error"] = hashlib.sha256(finished.messages.encode()).hexdigest()
            return Outcome(outputs, finished.seconds, read_count(folder) if self.counts else None)

    def _prepare(self, binaries: Sequence[Path], folder: Path) -> list[str]:
        for path in self.run.inputs:
            _copy(self.run.folder / path, folder / (path if _is_inside(path) else path.name))
        words: list[str] = []
        for word in self.words:
            if word == BINARY:
                words += [*self.launcher, f"./{binaries[0].name}"]
            elif not word or not os.path.exists(self.run.folder / word):
                words.append(word)
            elif _is_inside(Path(word)):
                _copy(self.run.folder / word, folder / word)
                words.append(word)
            else:
                words.append(os.path.abspath(self.run.folder / word))
        for binary in binaries:
            (folder / binary.name).unlink(missing_ok=True)
            os.link(binary, folder / binary.name)
        return words

    def _check_status(self, status: int | None, messages: str, seconds: float) -> None:
        if status is None:
            raise TrialError(f"its run timed out after {seconds:.3g} s")
        if status < 0:
            raise TrialError(f"crashed: {signal.strsignal(-status)}")
        if status != self.run.status:
            said = "".join(f": {line}" for line in messages.strip().splitlines()[:1])
            raise TrialError(f"exit status {status}, not {self.run.status}{said}")


def _variables(outer: Path) -> dict[str, str]:
    """The size of the environment changes instruction counts, so it is always the same."""
    return {
        "PATH": os.defpath + ":/usr/local/bin",
        "LC_ALL": "C",
        "HOME": str(outer),
        "TMPDIR": str(outer),
        "LD_LIBRARY_PATH": ".",
        # A program built for profiling writes neither to the user's tree nor among its outputs.
        "GCOV_PREFIX": str(outer),
        "GMON_OUT_PREFIX": str(outer / "gmon"),
        "FEATLOG_COUNTS": os.path.normpath(outer / "run" / COUNTS),
    }


def _is_inside(path: Path) -> bool:
    return not path.is_absolute() and ".." not in path.parts


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if source.is_dir():
            shutil.copytree(source, target, dirs_exist_ok=True, ignore_dangling_symlinks=True)
        else:
            shutil.copy(source, target)
    except OSError as error:
        raise TrialError(f"can't copy the input {source}: {error.strerror or error}") from None


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path: ((status := path.stat()).st_size, status.st_mtime_ns) for path in files}


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
