"""Tells when a database's entries are meant for another compiler than the one that featlog runs."""

import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterable

from featlog.datalog.errors import plural
from featlog.extractor.project.command import program_of
from featlog.extractor.project.model import Unit
from featlog.extractor.project.names import PathNames, a_few, printable

_NAME = re.compile(r"(?:(?P<target>.+)-)?(?P<kind>g?cc|g\+\+|c89|c99|clang(?:\+\+)?)(?P<rest>.*)")
_DRIVERS = re.compile(r"(?<!clan)g\+\+|gfortran")
_USUAL = ("", "cc", "gcc", "c++", "f77", "f95")
_CLANG_TARGET = re.compile(r"--?target[ =](.+)")


def other_compilers(units: Iterable[Unit], names: PathNames, path: str, target: str) -> list[str]:
    """A note for each. `path` and `target` are those of featlog's compiler. Nothing is run."""
    files: dict[tuple[str, str], list[str]] = defaultdict(list)
    advice: dict[tuple[str, str], str | None] = {}
    for unit in units:
        targets = [found[1] for found in map(_CLANG_TARGET.fullmatch, unit.withheld) if found]
        where = os.path.join(unit.directory, unit.compiler) if os.sep in unit.compiler else ""
        key = (where or unit.compiler, "".join(targets[-1:]))
        if key not in advice:
            advice[key] = _advice(*key, path, target)
        if advice[key]:
            files[key].append(names.display(unit.source))
    return [
        printable(
            f"the database compiles {plural(len(named), 'file')} with {program}"
            f"{f' for {machine}' if machine else ''} ({a_few(named)}), and featlog uses {path} "
            f"for {target}; {advice[program, machine]}"
        )
        for (program, machine), named in files.items()
    ]


def _advice(program: str, clang_target: str, ours: str, our_target: str) -> str | None:
    """None for featlog's own compiler, and for a name that only stands for the machine's usual."""
    program = _DRIVERS.sub("gcc", program).replace("clang++", "clang")
    found = shutil.which(program)
    if program in _USUAL or program_of(program) == "nvcc" or (found and _is_same_gcc(found, ours)):
        return None
    name = _NAME.fullmatch(program_of(program))
    if "clang" in os.path.realpath(ours):
        return (
            None
            if "clang" in program and not found
            else f"give `--cc {shlex.quote(program)}` to get that build's values"
        )
    if name is None:
        return f"if that is a GCC, give `--cc {shlex.quote(program)}`"
    if name["kind"].startswith("clang"):
        machine = clang_target or name["target"] or our_target
        if machine.partition("-")[0] == our_target.partition("-")[0]:
            return "code that tests for clang is read as GCC sees it, unless you give `--cc clang`"
        gcc = f"{machine.replace('-unknown-', '-')}-gcc"
        return f"give the GCC for that target, as in `--cc {shlex.quote(gcc)}`"
    if found:
        return f"give `--cc {shlex.quote(program)}` to get that build's values"
    if name["target"] and name[0] == program_of(ours):
        return None
    return f"it is not on this machine: install it, and give `--cc {shlex.quote(name[0])}`"


def _is_same_gcc(program: str, ours: str) -> bool:
    """Also under another driver: /usr/bin/c++ leads to the g++ beside the gcc."""
    theirs, own = (_DRIVERS.sub("gcc", os.path.realpath(each)) for each in (program, ours))
    return theirs == own or os.path.samefile(program, ours)
