"""Defines a compiler that is a program on this machine, and takes flags as GCC's driver does."""

import os
import shutil
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

from ..errors import FeatlogError
from ..project import Project
from ..project.flag_kinds import ignored_flags
from .compiler import Compiler
from .database_compilers import other_compilers
from .processes import CompileError
from .self_report import Environment, ask_compiler

INSTALL_HINT = "Install GCC (on Debian or Ubuntu: apt install gcc), or name one with --cc."


class Driver(Compiler):
    oldest_tested: ClassVar[int]
    version_macros: ClassVar[tuple[str, str, str]]

    @classmethod
    def of(cls, path: str, found: Environment) -> Self:
        version = ".".join(found.macros[name] for name in cls.version_macros)
        return cls(path, version, found.target, found.build)

    def warnings(self, project: Project, users_flags: Sequence[str]) -> Iterator[str]:
        if self.major < self.oldest_tested:
            yield f"{self.title} is untested; featlog needs {self.oldest_tested}+"
        units = (unit for program in project.programs for unit in program.units)
        yield from other_compilers(units, project.names, self, self.advice_on)

    def advice_on(self, program: str, clang_target: str) -> str | None:
        """Tells how to get the values of another `program`, which a database names."""
        raise NotImplementedError

    def ignored_flags(self, flags: Sequence[str], *, keep_optimisation: bool) -> list[str]:
        return ignored_flags(flags, keep_optimisation=keep_optimisation, keeps=self.keeps)


def locate(command: str | os.PathLike[str]) -> tuple[str, Environment]:
    """Gives the path of a compiler's program, and what that says of itself."""
    name = os.fspath(command)
    if (found := shutil.which(name)) is None:
        where = "is not a program" if os.sep in name else "is not on the PATH"
        if "clang" in os.path.basename(name):
            raise FeatlogError(f"`{name}` {where}; on Debian or Ubuntu: apt install clang")
        raise FeatlogError(f"no GCC: `{name}` {where}. {INSTALL_HINT}")
    try:
        report = ask_compiler(path := os.path.abspath(found))
    except CompileError as error:
        said = str(error).strip().splitlines()[-1:] or ["it printed nothing"]
        raise FeatlogError(f"`{name}` is not a working GCC: {said[0]}. {INSTALL_HINT}") from None
    if not (report.target and report.macros.keys() & {"__GNUC__", "__clang__"}):
        raise FeatlogError(f"`{name}` is not GCC. {INSTALL_HINT}")
    return path, report
