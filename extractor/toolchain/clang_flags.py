"""Tells which of a project's flags reach clang."""

import os
import re
from collections.abc import Collection
from dataclasses import replace

from ..project import Project, Unit
from ..project.compiler_options import Option, option_words, parse_options
from ..project.flag_kinds import flag_pattern, is_kept
from ..project.path_names import a_few
from .compiler import Compiler
from .invocation import source_words
from .processes import CompileError

_SETS_MEANING = flag_pattern("""
    -fapple-* -fapprox-func -fblocks -fborland-extensions -fbracket-depth -fcoroutines-ts
    -fcxx-exceptions -fdeclspec -fdelayed-template-parsing -fdenormal-fp-math -fdigraphs
    -fdouble-square-bracket-attributes -fenable-matrix -fexperimental-library -ffixed-point
    -ffp-eval-method -ffp-exception-behavior -ffp-model -fgnuc-version -fhonor-* -fms-*
    -fmsc-version -fopenmp-version -foperator-arrow-depth -fpascal-strings
    -frelaxed-template-template-args
    -fstrict-float-cast-overflow -fstrict-return -ftrigraphs -fwritable-strings -fzvector
""")
_UNKNOWN = re.compile(
    r"error: (?:unknown argument:?|unsupported option) '([^']*)'(?! for target)"
    r"|error: unsupported argument '([^']*)' to option '-?([^']*)'"
)


def is_kept_for_clang(option: Option, keep_optimisation: bool) -> bool:
    name = option.name
    if name == "-gcc-toolchain" or _SETS_MEANING.match(name):
        return True
    if name.startswith(("-R", "-emit-")) or (name == "-mllvm" and not keep_optimisation):
        return False
    return is_kept(option, keep_optimisation)


def without_unknown_flags(project: Project, clang: Compiler, users: Collection[str]) -> Project:
    """Drops the databases' flags that clang refuses. A mistake in the user's own stays an error."""
    listed = (unit for program in project.programs for unit in program.units if unit.compiler)
    flags = {unit.flags for unit in listed}
    words = {w for each in flags for w in clang.stage_flags(each, keep_optimisation=True)}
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
