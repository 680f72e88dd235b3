"""Tells when a database's entries are meant for another compiler than the one that featlog runs."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable

from featlog.datalog import plural

from ..project.build_command import program_of
from ..project.path_names import PathNames, a_few, printable
from ..project.project_model import Unit
from .compiler import Compiler

_DRIVERS = re.compile(r"(?<!clan)g\+\+|gfortran")
_USUAL = ("", "cc", "gcc", "c++", "f77", "f95")
_CLANG_TARGET = re.compile(r"--?target[ =](.+)")


def other_compilers(
    units: Iterable[Unit],
    names: PathNames,
    ours: Compiler,
    advise: Callable[[str, str], str | None],
) -> list[str]:
    """Gives a note for each other compiler. None of them is run."""
    files: dict[tuple[str, str], list[str]] = defaultdict(list)
    advice: dict[tuple[str, str], str | None] = {}
    for unit in units:
        targets = [found[1] for found in map(_CLANG_TARGET.fullmatch, unit.withheld) if found]
        where = os.path.join(unit.directory, unit.compiler) if os.sep in unit.compiler else ""
        key = (where or unit.compiler, "".join(targets[-1:]))
        if key not in advice:
            driver = _DRIVERS.sub("gcc", key[0]).replace("clang++", "clang")
            advice[key] = None if _is_ours(driver, ours.path) else advise(driver, key[1])
        if advice[key]:
            files[key].append(names.display(unit.source))
    return [
        printable(
            f"the database compiles {plural(len(named), 'file')} with {program}"
            f"{f' for {machine}' if machine else ''} ({a_few(named)}), and featlog uses "
            f"{ours.path} "
            f"for {ours.target}; {advice[program, machine]}"
        )
        for (program, machine), named in files.items()
    ]


def _is_ours(program: str, ours: str) -> bool:
    """Tells whether a program is featlog's compiler, or only a name for the machine's usual one."""
    found = shutil.which(program)
    return (
        program in _USUAL
        or program_of(program) == "nvcc"
        or bool(found and _is_same_gcc(found, ours))
    )


def _is_same_gcc(program: str, ours: str) -> bool:
    """Tells whether two drivers are of one GCC, as /usr/bin/c++ is of the gcc beside its g++."""
    theirs, own = (_DRIVERS.sub("gcc", os.path.realpath(each)) for each in (program, ours))
    return theirs == own or os.path.samefile(program, ours)
