"""What there is to compile."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import Problem
from .compiler_options import parse_options
from .exclusion import Exclusion
from .languages import CXX, FORTRAN, OPENCL, C, fortran_option, language_of_option
from .path_names import PathNames

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class Prerequisites:
    """What a Fortran unit needs besides its source. GCC can't list that without the modules."""

    modules: tuple[str, ...] = ()
    """Those that it uses. A compiled module holds all that it needs of others."""
    providers: "tuple[Unit, ...]" = ()
    """The units of its modules, and of theirs, in order. They have only their `modules`."""
    included: tuple[str, ...] = ()
    """The files that it or a provider may include."""
    other_modules: tuple[str, ...] = ()
    """Where GCC may find the modules that no unit provides."""
    is_complete: bool = True
    """False if a macro names an included file."""

    def all_files(self) -> list[str] | None:
        sources = (str(provider.source) for provider in self.providers)
        return [*sources, *self.included] if self.is_complete else None


@dataclass(frozen=True)
class Unit:
    """One translation unit."""

    source: Path
    """Absolute. A link stays a link, since `#include "x.h"` looks beside it."""
    directory: Path
    """Where GCC must run, so that relative flags work."""
    flags: tuple[str, ...]
    """The project's flags, then the user's. `stage_flags` picks the ones to compile with."""
    spelling: str = ""
    """How the build names the source, from `directory`, which is what `__FILE__` holds."""
    compiler: str = ""
    """The program that a database compiles it with. It is never run."""
    withheld: tuple[str, ...] = ()
    """The flags of a database that can't be passed on."""
    language: str = C
    prerequisites: Prerequisites = Prerequisites()
    may_use_precompiled: bool = False
    """Whether its first header is featlog's own, and was precompiled for the stage."""

    def path_of(self, spelled: str) -> Path:
        """The file that the compiler means by a name. gfortran names one as `INCLUDE` does."""
        if self.language == FORTRAN:
            named = (o.value for o in parse_options(self.flags) if o.name == "-I" and o.value)
            for folder in (self.source.parent, *map(Path, named)):
                if (folder / spelled).is_file():
                    return folder / spelled
        return self.directory / spelled

    @property
    def language_option(self) -> str:
        """The value of GCC's `-x`."""
        if self.language != FORTRAN:
            return {CXX: "c++", OPENCL: "cl"}.get(self.language, "c")
        given = [option.value or "" for option in parse_options(self.flags) if option.name == "-x"]
        own = [value for value in given if language_of_option(value) == FORTRAN]
        return own[-1] if own else fortran_option(self.source)


@dataclass(frozen=True)
class Program:
    """The units of one PATH argument, sorted by path."""

    name: str
    root: Path
    units: tuple[Unit, ...]
    """A file that is built in several ways has a unit for each."""
    spares: tuple[Unit, ...] = ()
    """Each is compiled only if nothing before it has read its file: a source or a header that a
    unit seems to include, or a header in a second language."""


@dataclass(frozen=True)
class Snippets:
    """The cells behind the programs of a table, in the same order."""

    snippets: Sequence[object]
    rows: Sequence[int]
    """The number of each snippet's row in the table."""
    others: "pa.Table"
    languages: tuple[str, ...]
    """The languages that a snippet may be in."""
    flags: tuple[str, ...]
    warnings: Sequence[str]


@dataclass(frozen=True)
class Project:
    """Everything that the PATH arguments gave. Each program has at least one unit."""

    programs: tuple[Program, ...]
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    names: PathNames
    passed_over: tuple[tuple[Path, str], ...] = ()
    """The files of code that are no units, such as headers and CUDA, each with its kind."""
    exclusion: Exclusion = field(default_factory=Exclusion)
    snippets: Snippets | None = None

    @property
    def languages(self) -> set[str]:
        units = (unit for program in self.programs for unit in program.units)
        return {*self.snippets.languages} if self.snippets else {unit.language for unit in units}
