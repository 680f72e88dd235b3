"""Lists the kinds of compiler, and finds out which of them a command is."""

import os

from .compiler import Compiler
from .driver import Driver, locate
from .gcc import Gcc
from .llvm_compilers import Clang, GivenIr

DRIVERS: tuple[type[Driver], ...] = (Clang, Gcc)
"""Clang comes first, since it defines GCC's macros too."""
WITHOUT_PROGRAM: tuple[type[Compiler], ...] = (Compiler, GivenIr)


def find_driver(command: str | os.PathLike[str]) -> Driver:
    path, report = locate(command)
    return next(kind for kind in DRIVERS if kind.version_macros[0] in report.macros).of(
        path, report
    )


def title_of(name: str, version: str = "") -> str:
    """Gives what messages call the compiler that a fingerprint names."""
    titles = {kind.name: kind.kind_title for kind in DRIVERS + WITHOUT_PROGRAM}
    return f"{titles.get(name, name)} {version}".strip()
