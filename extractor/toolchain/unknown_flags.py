"""Drops the flags of a compilation database that clang does not know. Clang itself names them."""

import os
import re
from collections.abc import Collection
from dataclasses import replace

from ..project import Project, Unit, stage_flags
from ..project.names import a_few
from ..project.options import option_words, parse_options
from .compiler import CompileError, Compiler
from .invocation import source_words

_UNKNOWN = re.compile(
    r"error: (?:unknown argument:?|unsupported option) '([^']*)'(?! for target)"
    r"|error: unsupported argument '([^']*)' to option '-?([^']*)'"
)


def without_unknown_flags(project: Project, clang: Compiler, users: Collection[str]) -> Project:
    """The `users` own flags stay, so that a mistake in them is an error."""
    listed = (unit for program in project.programs for unit in program.units if unit.compiler)
    flags = {unit.flags for unit in listed}
    words = {w for each in flags for w in stage_flags(each, keep_optimisation=True, for_clang=True)}
    unknown = _unknown_among(clang, sorted(w for w in words - {*users} if w[:2] in ("-f", "-m")))
    if not unknown:
        return project

    def cleaned(unit: Unit) -> Unit:
        options = parse_options(unit.flags)
        kept = option_words(option for option in options if option.name not in unknown)
        dropped = (option.name for option in options if option.name in unknown)
        return replace(unit, flags=tuple(kept), withheld=(*unit.withheld, *dropped))

    programs = (replace(each, units=tuple(map(cleaned, each.units))) for each in project.programs)
    note = f"ignored flags that clang does not know: {a_few(sorted(unknown), 6)}"
    return replace(project, programs=tuple(programs), notes=(*project.notes, note))


def _unknown_among(clang: Compiler, flags: list[str]) -> set[str]:
    flags = [flag for flag in flags if flag not in ("-mllvm", "-mthread-model")]  # A value follows.
    try:
        if flags:
            clang.run([*flags, "-ferror-limit=0", "-fsyntax-only", *source_words(os.devnull)])
    except CompileError as error:
        named = {whole or f"-{name}{value}" for whole, value, name in _UNKNOWN.findall(str(error))}
        return named.intersection(flags)
    return set()
