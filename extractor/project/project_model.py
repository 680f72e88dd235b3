from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import Problem
from .compiler_options import parse_options
from .exclusion import Exclusion
from .languages import ASSEMBLY, CXX, FORTRAN, OPENCL, C, fortran_option, language_of_option
from .path_names import PathNames

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Prerequisites:
    """Holds what a Fortran unit needs besides its source. GCC can't list that without modules."""

    modules: tuple[str, ...] = ()
    """The unit uses these modules. A compiled module holds all that it needs of others."""
    providers: "tuple[Unit, ...]" = ()
    """These units, in order, provide the modules and theirs. They have only their `modules`."""
    included: tuple[str, ...] = ()
    other_modules: tuple[str, ...] = ()
    """GCC may find the modules that no unit provides at these paths."""
    is_complete: bool = True
    """The lists are incomplete if a macro names an included file."""

    def all_files(self) -> list[str] | None:
        sources = (str(provider.source) for provider in self.providers)
        return [*sources, *self.included] if self.is_complete else None


@dataclass(frozen=True)
class Unit:
    source: Path
    """The path is absolute. A link stays a link, since `#include "x.h"` looks beside it."""
    directory: Path
    """GCC must run in this folder, so that relative flags work."""
    flags: tuple[str, ...]
    """The project's flags precede the user's. `stage_flags` picks the ones to compile with."""
    spelling: str = ""
    """The build names the source so, from `directory`, and `__FILE__` holds that name."""
    compiler: str = ""
    """A database compiles the unit with this program, which featlog never runs."""
    withheld: tuple[str, ...] = ()
    language: str = C
    prerequisites: Prerequisites = Prerequisites()
    may_use_precompiled: bool = False
    """Tells whether the first header is featlog's own, and was precompiled for the stage."""
    entry: int = field(default=0, compare=False)
    """Holds the unit's number in its database, which follows the order of the build."""

    def path_of(self, spelled: str) -> Path:
        """Gives the file that the compiler means by a name. gfortran's are those of `INCLUDE`."""
        if self.language == FORTRAN:
            named = (o.value for o in parse_options(self.flags) if o.name == "-I" and o.value)
            for folder in (self.source.parent, *map(Path, named)):
                if (folder / spelled).is_file():
                    return folder / spelled
        return self.directory / spelled

    @property
    def language_option(self) -> str:
        if self.language not in (FORTRAN, ASSEMBLY):
            return {CXX: "c++", OPENCL: "cl"}.get(self.language, "c")
        given = [option.value or "" for option in parse_options(self.flags) if option.name == "-x"]
        if own := [value for value in given if language_of_option(value) == self.language]:
            return own[-1]
        if self.language == ASSEMBLY:
            return "assembler" if self.source.suffix == ".s" else "assembler-with-cpp"
        return fortran_option(self.source)


@dataclass(frozen=True)
class Program:
    name: str
    root: Path
    units: tuple[Unit, ...]
    """The units are sorted by path. A file that is built in several ways has a unit for each."""
    spares: tuple[Unit, ...] = ()
    """A spare is compiled only if nothing before it has read its file: a source or header that a
    unit seems to include, or a header in a second language."""


@dataclass(frozen=True)
class Snippets:
    snippets: Sequence[object]
    rows: Sequence[int]
    others: "pa.Table"
    languages: tuple[str, ...]
    flags: tuple[str, ...]
    warnings: Sequence[str]


@dataclass(frozen=True)
class Project:
    """Holds everything that the PATH arguments gave. Each program has at least one unit."""

    programs: tuple[Program, ...]
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    names: PathNames
    passed_over: tuple[tuple[Path, str], ...] = ()
    """These files of code, such as headers and CUDA, are no units. Each has its kind."""
    exclusion: Exclusion = field(default_factory=Exclusion)
    snippets: Snippets | None = None

    @property
    def languages(self) -> set[str]:
        units = (unit for program in self.programs for unit in program.units)
        return {*self.snippets.languages} if self.snippets else {unit.language for unit in units}
