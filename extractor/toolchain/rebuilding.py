"""Compiles a unit as the user's build does, with all outputs in a scratch folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..project.languages import FORTRAN
from .fortran_modules import working_folder
from .invocation import unit_words
from .pipes import Pipe
from .unit_build import Build
from .unit_inputs import listed_files, listing_flags

OUTPUT_STEM = "unit"
PLACE = r"(?P<file>.+?):(?P<line>\d+):(?P<column>\d+)"
FUNCTION_HEADING = re.compile(r"^;; Function (.*) \((\S+), funcdef_no=", re.MULTILINE)


def rebuild(build: Build, added: Sequence[str], folder: Path) -> list[str] | None:
    """Compiles a unit with all its flags and the `added` ones, and gives the files read."""
    unit, output = build.unit, folder / f"{OUTPUT_STEM}.s"
    words = [*build.all_flags(), *added, *build.compiler.rebuild_flags, "-S", "-o", str(output)]
    if unit.language == FORTRAN:
        with working_folder(
            build.compiler, unit, lambda u: replace(build, unit=u).all_flags()
        ) as at:
            build.compiler.run([*words, *unit_words(unit)], at)
        return unit.prerequisites.all_files()
    with Pipe(folder, "rule") as rule:
        words += [*build.compiler.plain_header_flags, *listing_flags(rule), *unit_words(unit)]
        build.compiler.run(words, unit.directory)
    rule.path.unlink(missing_ok=True)
    return listed_files(rule)


def dump_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Gives each line with the linkage name of its function. A pass that is off has no lines."""
    if not path.exists():
        return
    function = ""
    with path.open(encoding="utf-8", errors="surrogateescape") as lines:
        for line in lines:
            if line.startswith(";; Function ") and (found := FUNCTION_HEADING.match(line)):
                function = original_name(found[2])
            else:
                yield function, line


def original_name(linkage_name: str) -> str:
    """Removes what GCC adds to a name for a copy, as in `f.part.0`, or for an `asm` label."""
    return re.sub(
        r"(\.(part|isra|constprop|cold|localalias)(\.\d+)?)+$", "", linkage_name.lstrip("*")
    )
