"""Describes what is tuned: a program's sources, and how to build and run it."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from featlog.extractor import FeatlogError
from featlog.extractor.project import PathNames, Unit

BINARY = "{binary}"

_SHELL_OPERATORS = ("<", ">", ">>", "2>", "2>&1", "|", "||", "&&", ";")


@dataclass(frozen=True)
class Run:
    words: tuple[str, ...]
    folder: Path
    timed_words: tuple[str, ...] | None = None
    inputs: tuple[Path, ...] = ()
    stdin: Path | None = None
    status: int = 0
    training_words: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Wishes:
    added: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    forbidden: tuple[str, ...] = ()
    march: str | None = None

    def forbids(self, word: str) -> bool:
        """A name without a value forbids all its values."""
        spellings = word, word.rpartition("=")[0]
        return any(fnmatchcase(each, glob) for each in spellings for glob in self.forbidden)


@dataclass(frozen=True)
class OwnBuild:
    """Holds a project's own build command, which runs in a copy of its folder."""

    command: str
    folder: Path
    binaries: tuple[Path, ...]
    """All binaries count towards the size, and the first is the one to run."""


@dataclass(frozen=True)
class Workload:
    name: str
    family: str
    units: tuple[Unit, ...]
    link: tuple[str, ...] = ()
    build: OwnBuild | None = None
    run: Run | None = None
    suite: Path | None = None
    wishes: Wishes = Wishes()
    assembly: tuple[Unit, ...] = ()
    """These files are only linked, and are the same in every trial."""
    folder: Path = Path()
    """The linker runs here, since the paths in `link` start here."""

    @property
    def languages(self) -> list[str]:
        return sorted({unit.language for unit in self.units})

    @cached_property
    def root(self) -> Path:
        return Path(os.path.commonpath([unit.source.parent for unit in self.units]))

    def file_name(self, unit: Unit) -> str:
        return unit.source.relative_to(self.root).as_posix()

    def each_file(self, names: PathNames) -> Iterator["Workload"]:
        for source, units in by_source(self.units).items():
            name = names.display(source)
            yield replace(self, name=name, units=tuple(units), link=(), build=None, run=None)


def by_source(units: Iterable[Unit]) -> dict[Path, list[Unit]]:
    grouped: dict[Path, list[Unit]] = {}
    for unit in units:
        grouped.setdefault(unit.source, []).append(unit)
    return grouped


def joined_units(parts: Iterable[Sequence[Unit]]) -> tuple[Unit, ...]:
    files = {source: units for part in parts for source, units in by_source(part).items()}
    return tuple(unit for units in files.values() for unit in units)


def run_words(command: str | Sequence[str]) -> tuple[str, ...]:
    """Splits a run command. No shell runs it, so that a counter sees the program alone."""
    try:
        words = tuple(shlex.split(command) if isinstance(command, str) else command)
    except ValueError as error:
        raise FeatlogError(f"can't split the run command: {str(error).lower()}") from None
    if BINARY not in words:
        raise FeatlogError(
            f"the run command needs {BINARY} where the program goes, as in '{BINARY} input.txt'"
        )
    if isinstance(command, str) and (found := [w for w in words if w in _SHELL_OPERATORS]):
        raise FeatlogError(
            f"no shell runs the run command, so `{found[0]}` has no meaning in it; "
            "name standard input with `stdin`, and leave the output where it is"
        )
    return words
