"""Defines what all kinds of compiler share. The base class stands for no compiler at all."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, NamedTuple

from ..errors import FeatlogError
from ..project import Project
from ..project.compiler_options import Option
from ..project.flag_kinds import is_kept, stage_flags
from ..project.flag_screening import Screened, screen_for_gcc
from ..project.languages import CXX, OPENCL, C
from .processes import run_program
from .self_report import Environment, ask_compiler

FIXED_STAGES = ("source", "early", "milepost")


@dataclass(frozen=True)
class Stage:
    """A stage is a point in a compiler's pipeline where facts are taken."""

    name: str
    gcc_pass: str = ""
    flags: tuple[str, ...] = ()
    uses_own_flags: bool = False
    in_ssa: bool = True
    is_local: bool = False
    """Tells whether the stage precedes the passes that make a function depend on its callers."""
    llvm_passes: tuple[str, ...] = ()
    """These passes, by llvmlite's names, run on unoptimised IR."""
    has_discarded_functions: bool = True
    """Whether the functions that the compiler discards get rows too."""


class AbsentWords(NamedTuple):
    """Matches the values of a relation's last column that a compiler never states."""

    pattern: str
    advice: str


@dataclass(frozen=True)
class Compiler:
    """The base class runs no program, and suits a front end that reads its files itself."""

    name: ClassVar[str] = "none"
    """Fingerprints call the kind of compiler by this name."""
    kind_title: ClassVar[str] = "no compiler"
    rebuild_flags: ClassVar[tuple[str, ...]] = ()
    """These flags keep the messages plain when the user's build is repeated."""
    plain_header_flags: ClassVar[tuple[str, ...]] = ()
    """These flags keep a precompiled header from hiding the headers that it was made of."""
    absent_words: ClassVar[Mapping[str, AbsentWords]] = {}

    path: str = ""
    version: str = ""
    target: str = "any target"
    build: str = ""
    """This digest tells the program from another of the same version."""
    leading_flags: tuple[str, ...] = ()
    lookup: bytes = field(default_factory=lambda: os.urandom(8), repr=False)
    """These random bytes keep a run from reusing what another learnt of folders and links."""
    memory_mb: int | None = None
    """One run of the program may take this much address space at most."""

    @classmethod
    def find(cls, command: str | os.PathLike[str]) -> "Compiler":
        """Finds the compiler of this kind that a user's `--cc` names. Raises `FeatlogError`."""
        return cls()

    @property
    def title(self) -> str:
        return f"{self.kind_title} {self.version}".strip()

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    def stage(self, name: str) -> Stage:
        if name not in FIXED_STAGES:
            raise FeatlogError(f"unknown stage `{name}`; choose from {', '.join(FIXED_STAGES)}")
        return Stage(name)

    @staticmethod
    def screen(options: Iterable[Option]) -> Screened:
        """Sorts out the options of a compilation database that must not reach the compiler."""
        return screen_for_gcc(options)

    @staticmethod
    def keeps(option: Option, keep_optimisation: bool) -> bool:
        """Tells whether an option of the project reaches the compiler when facts are taken."""
        return is_kept(option, keep_optimisation)

    def stage_flags(self, flags: Sequence[str], *, keep_optimisation: bool) -> list[str]:
        return stage_flags(flags, keep_optimisation=keep_optimisation, keeps=self.keeps)

    def lenient_flags(self, language: str) -> list[str]:
        """Gives the flags with which the program accepts as much old or cut-out code as it can."""
        return []

    def adapted(self, project: Project, users_flags: Collection[str]) -> Project:
        """Gives the project without those flags of its databases that this program refuses."""
        return project

    def warnings(self, project: Project, users_flags: Sequence[str]) -> Iterator[str]:
        """Tells where the values may not be those that the user expects."""
        if users_flags:
            yield "this input is not compiled, so the flags are ignored"

    def ignored_flags(self, flags: Sequence[str], *, keep_optimisation: bool) -> list[str]:
        """Gives the flags that a stage drops, although a user would expect them to matter."""
        return []

    def environment(
        self, flags: tuple[str, ...], directory: Path, language: str = C
    ) -> Environment:
        """Gives the macros and folders under some flags. Fortran has the folders of C."""
        return _environment(self, flags, directory, language)

    def run(self, arguments: Sequence[str], directory: Path | None = None) -> str:
        """Runs the program, and gives all that it printed."""
        return "".join(self._run(arguments, directory))

    def output(self, arguments: Sequence[str], directory: Path | None = None) -> str:
        """Runs the program, and gives its standard output."""
        return self._run(arguments, directory)[1]

    def command(self, arguments: Sequence[str]) -> list[str]:
        words = [self.path, *self.leading_flags, *arguments]
        if self.memory_mb is None:
            return words
        # A lower limit that is already in force stays.
        limited = f'ulimit -v {self.memory_mb * 1024} 2>/dev/null; exec "$0" "$@"'
        return ["/bin/sh", "-c", limited, *words]

    def _run(self, arguments: Sequence[str], directory: Path | None) -> tuple[str, str]:
        program, *words = self.command(arguments)
        return run_program(program, words, directory)


@lru_cache(maxsize=1024)
def _environment(
    compiler: Compiler, flags: tuple[str, ...], directory: Path, language: str
) -> Environment:
    if not compiler.path:
        return Environment({}, (), (), compiler.build, compiler.target)
    option = {CXX: "c++", OPENCL: "cl"}.get(language, "c")
    return ask_compiler(compiler.path, [*compiler.leading_flags, *flags], directory, option)
