"""What the front ends give for one translation unit."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import Problem
from ..toolchain.unit_inputs import Inputs
from .fact_columns import Facts

EXACT, INFERRED, SYNTAX, FAILED = QUALITIES = ("exact", "inferred", "syntax", "failed")


class FunctionKey(NamedTuple):
    file: str
    function: str
    line: int

    def source_order(self) -> tuple[str, int, str]:
        return self.file, self.line, self.function


class Verdict(NamedTuple):
    """How well a snippet could be read."""

    quality: str
    problem: str = ""
    """A cause that other snippets may share, and perhaps a colon and details."""
    language: str = ""
    declarations: str = ""
    """The declarations that were made up for the snippet."""


@dataclass
class UnitResult:
    file: str
    facts: Facts | None = None
    """None if the unit did not compile."""
    functions: dict[FunctionKey, int] = field(default_factory=dict)
    """The entity of each function that has a row."""
    origins: dict[FunctionKey, FunctionKey] = field(default_factory=dict)
    """The functions that the compiler made, each with the user's function that it came from."""
    front_ends: tuple[str, ...] = ()
    """The names of those that were to read it, in order."""
    gaps: dict[FunctionKey, set[str]] = field(default_factory=dict)
    """The front ends that could not read a function."""
    unreadable: set[FunctionKey] = field(default_factory=set)
    """The functions that no front end could read."""
    discarded: dict[FunctionKey, bool] = field(default_factory=dict)
    """Functions that the source defines and the dump lacks, each with whether it is unused."""
    refused: dict[str, str] = field(default_factory=dict)
    """The functions that GCC would not keep, each with its error."""
    shared: dict[str, int] = field(default_factory=dict)
    """Types, globals and callees, under names that another compilation of the unit gives too."""
    included: list[str] = field(default_factory=list)
    """The real paths of the files that it includes."""
    system_folders: list[str] = field(default_factory=list)
    """The real folders whose headers are not the user's."""
    problems: list[Problem] = field(default_factory=list)
    verdict: Verdict | None = None
    paths: dict[str, str] = field(default_factory=dict)
    """The real path behind each file name."""
    inputs: Inputs | None = None
    """What GCC read, if the job traces it and the result is fit to be used again."""
    derived: Facts | None = None
    """What a cluster's worker has derived from the facts."""
    packed: bytes | None = None
    """All the above, as such a worker has packed it for the cache."""

    @property
    def written_functions(self) -> list[FunctionKey]:
        """The functions that have a text in the source."""
        return [key for key in self.functions if key not in self.origins]
