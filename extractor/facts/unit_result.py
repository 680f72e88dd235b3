"""Holds what the front ends give for one translation unit."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import Problem
from ..toolchain.unit_inputs import Inputs
from .fact_columns import Facts

EXACT, INFERRED, SYNTAX, FAILED = QUALITIES = ("exact", "inferred", "syntax", "failed")
MOST_KEPT_AHEAD = 400
"""With more discarded functions, as in Linux, keeping them all costs more than parsing again."""


class FunctionKey(NamedTuple):
    file: str
    function: str
    line: int

    def source_order(self) -> tuple[str, int, str]:
        return self.file, self.line, self.function


class Keep(NamedTuple):
    """Names the functions to compile although the user's build discards them."""

    wanted: tuple[str, ...]
    others: tuple[str, ...] = ()
    """These functions are kept too, so that the values do not depend on which are wanted."""
    are_unused: bool = True

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.wanted, *self.others]))

    @property
    def flags(self) -> list[str]:
        """These flags keep equal functions apart, and unused ones independent of the others."""
        alone = ["-fno-ipa-cp-clone", "-fno-ipa-reference-addressable"]
        return ["-fno-ipa-icf", *alone] if self.are_unused else ["-fno-ipa-icf"]


class Verdict(NamedTuple):
    quality: str
    problem: str = ""
    """Names a cause that other snippets may share. A colon and details may follow."""
    language: str = ""
    declarations: str = ""


@dataclass
class UnitResult:
    file: str
    facts: Facts | None = None
    """There are no facts if the unit did not compile."""
    functions: dict[FunctionKey, int] = field(default_factory=dict)
    origins: dict[FunctionKey, FunctionKey] = field(default_factory=dict)
    """Gives each function that the compiler made the user's function that it came from."""
    front_ends: tuple[str, ...] = ()
    gaps: dict[FunctionKey, set[str]] = field(default_factory=dict)
    """Holds the front ends that could not read a function."""
    unreadable: set[FunctionKey] = field(default_factory=set)
    discarded: dict[FunctionKey, bool] = field(default_factory=dict)
    """Tells for each function that the source defines and the dump lacks whether it is unused."""
    refused: dict[str, str] = field(default_factory=dict)
    """Holds the functions that GCC would not keep, each with its error."""
    needs: dict[str, list[str]] = field(default_factory=dict)
    """Gives each function the kept ones that GCC would compile for its sake."""
    shared: dict[str, int] = field(default_factory=dict)
    """Names types, globals and callees as another compilation of the unit would too."""
    included: list[str] = field(default_factory=list)
    """Holds the real paths of the files that it includes."""
    system_folders: list[str] = field(default_factory=list)
    """Holds the real folders whose headers are not the user's."""
    problems: list[Problem] = field(default_factory=list)
    verdict: Verdict | None = None
    paths: dict[str, str] = field(default_factory=dict)
    inputs: Inputs | None = None
    """Holds what GCC read, if the job traces it and the result is fit to be used again."""
    derived: Facts | None = None
    """Holds what a cluster's worker has derived from the facts."""
    packed: bytes | None = None
    """A cluster's worker has packed the whole result for the cache here."""
    ahead: "dict[Keep, UnitResult]" = field(default_factory=dict)
    """Holds the results of keeping the discarded functions, which go straight to the cache."""

    @property
    def written_functions(self) -> list[FunctionKey]:
        return [key for key in self.functions if key not in self.origins]
