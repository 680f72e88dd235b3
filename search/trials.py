"""Reads and writes the trial log, which has a line of JSON for each build that was tried."""

import fcntl
import json
import math
import os
from collections.abc import Iterable
from dataclasses import MISSING, asdict, dataclass, fields
from pathlib import Path
from typing import NamedTuple

from featlog.extractor import FeatlogError

from .stored_paths import stored_name

FORMAT_VERSION = 1

_VERSION_KEY = "format_version"
_LINE_START = b'{"%b":' % _VERSION_KEY.encode()


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Holds the measured cost of one configuration of one program, or why it has none."""

    program: str
    space: str
    configuration: tuple[str, ...]
    objective: str
    value: float | None = None
    """A lower value is better."""
    baseline: float | None = None
    failure: str | None = None
    compiler: str
    target: str
    family: str | None = None
    """Programs of one family are held out together."""
    suite: str | None = None
    """The suite is the file that describes the program. A log names it from its own folder."""
    language: str | None = None
    """Lists the program's languages with commas between them, unless it is all C."""
    default_build: str | None = None
    """This digest tells the trials of one version of a program from those of another."""

    def __post_init__(self) -> None:
        for name in ("program", "space", "objective", "compiler", "target"):
            if not isinstance(getattr(self, name), str):
                raise ValueError(f"`{name}` must be text")
        for name in ("family", "suite", "language", "default_build"):
            if not isinstance(getattr(self, name), str | None):
                raise ValueError(f"`{name}` must be text")
        words = self.configuration
        if not (isinstance(words, tuple) and all(isinstance(word, str) for word in words)):
            raise ValueError("`configuration` must be a list of words")
        if self.failure is not None and not (isinstance(self.failure, str) and self.failure):
            raise ValueError("`failure` must be text that gives the cause")
        if (self.value is None) == (self.failure is None):
            raise ValueError("a trial has either a `value` or a `failure`")
        if self.value is not None and self.baseline is None:
            raise ValueError("a `value` needs a `baseline`")
        for name in ("value", "baseline"):
            if (number := getattr(self, name)) is not None and not _is_positive(number):
                raise ValueError(f"`{name}` must be a number above zero")

    @property
    def gain(self) -> float | None:
        if self.value is None or self.baseline is None:
            return None
        return math.log(self.baseline) - math.log(self.value)


class TrialLog(NamedTuple):
    trials: list[Trial]
    is_cut_short: bool


def append_trials(path: Path, trials: Iterable[Trial]) -> None:
    """Puts the trials on disk before it returns. Several processes may append to one log."""
    lines = b"".join(_line(trial, path) for trial in trials)
    try:
        with path.open("a+b") as stream:
            fcntl.flock(stream, fcntl.LOCK_EX)
            start = _last_line_start(stream.fileno())
            stream.seek(start)
            if _is_cut_short(tail := stream.read()):
                stream.truncate(start)
            elif tail:
                lines = b"\n" + lines
            stream.write(lines)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        raise FeatlogError(f"can't write {path}: {error.strerror}") from None


def read_trials(path: Path) -> TrialLog:
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError as error:
        raise FeatlogError(f"can't read the trial log {path}: {error.strerror}") from None
    is_cut_short = _is_cut_short(lines[-1])
    trials = []
    for number, line in enumerate(lines[: -1 if is_cut_short else None], 1):
        try:
            if line.strip():
                trials.append(_trial(line))
        except ValueError as error:
            raise FeatlogError(f"{path}:{number}: {error}") from None
    return TrialLog(trials, is_cut_short)


def _is_positive(number: object) -> bool:
    return isinstance(number, int | float) and number is not True and 0 < number < math.inf


def _line(trial: Trial, log: Path) -> bytes:
    record = asdict(trial) | {"suite": trial.suite and stored_name(trial.suite, log)}
    known = {name: value for name, value in record.items() if value is not None}
    return json.dumps({_VERSION_KEY: FORMAT_VERSION, **known}).encode() + b"\n"


def _record(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _trial(line: bytes) -> Trial:
    record = _record(line)
    if not isinstance(record, dict) or _VERSION_KEY not in record:
        raise ValueError(f"this is not a trial: a line is a JSON object with a `{_VERSION_KEY}`")
    if record[_VERSION_KEY] != FORMAT_VERSION:
        raise ValueError(
            f"the format version is {record[_VERSION_KEY]!r}, "
            f"and this featlog reads {FORMAT_VERSION}"
        )
    for field in fields(Trial):
        if field.default is MISSING and field.name not in record:
            raise ValueError(f"the trial has no `{field.name}`")
    if isinstance(record["configuration"], list):
        record["configuration"] = tuple(record["configuration"])
    return Trial(**{f.name: record[f.name] for f in fields(Trial) if f.name in record})


def _is_cut_short(tail: bytes) -> bool:
    return bool(tail) and _LINE_START.startswith(tail[: len(_LINE_START)]) and not _record(tail)


def _last_line_start(descriptor: int) -> int:
    end = os.fstat(descriptor).st_size
    while end:
        start = max(0, end - 2**16)
        if (newline := os.pread(descriptor, end - start, start).rfind(b"\n")) >= 0:
            return start + newline + 1
        end = start
    return 0
