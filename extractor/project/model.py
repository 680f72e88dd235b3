"""What there is to compile."""

from dataclasses import dataclass
from pathlib import Path

from featlog.extractor.errors import Problem
from featlog.extractor.project.languages import C
from featlog.extractor.project.names import PathNames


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


@dataclass(frozen=True)
class Program:
    """The units of one PATH argument, sorted by path."""

    name: str
    root: Path
    units: tuple[Unit, ...]
    """A file that is built in several ways has a unit for each."""
    spares: tuple[Unit, ...] = ()
    """Files that a unit seems to include. They are compiled alone only if none does."""


@dataclass(frozen=True)
class Project:
    """Everything that the PATH arguments gave. Each program has at least one unit."""

    programs: tuple[Program, ...]
    problems: tuple[Problem, ...]
    notes: tuple[str, ...]
    names: PathNames
