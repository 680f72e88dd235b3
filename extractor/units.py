"""What is asked of one translation unit, and what its front ends give."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .errors import Problem
from .facts import Facts, FactWriter, FileName, Layout
from .gimple.compiler import Compiler
from .gimple.spelling import true_path
from .gimple.stages import Stage
from .inputs import Inputs
from .project import PathNames, Unit
from .project.names import real_path
from .type_facts import TypeFacts

GIMPLE, SOURCE = "gimple", "source"
REPORT_HINT = "this is a gap in featlog; please report it with your GCC's version"

SOURCE_RELATIONS = frozenset((
    "node_kind", "node_function", "syntax_child", "node_order", "node_location", "node_operator",
    "node_name", "node_type", "constant_expression", "constant_value", "jump_target",
    "source_variable", "declared_type", "declared_qualifier", "declared_location",
    "declared_value", "declares", "names_variable", "names_function", "source_loop", "loop_lines",
    "node_loop", "aliased_variable",
))  # fmt: skip
SHARED_RELATIONS = frozenset((
    "program", "file_program", "function", "function_name", "function_location", "return_type",
    "static_function", "variadic_function", "type_kind", "type_name", "type_width",
    "unsigned_type", "type_element", "type_length", "type_field",
))  # fmt: skip
"""Either front end can state these. All the other facts are GIMPLE's."""


def front_ends_for(relations: Iterable[str]) -> set[str]:
    """The front ends that alone can state some of these facts."""
    own = set(relations) - SHARED_RELATIONS
    return {SOURCE if name in SOURCE_RELATIONS else GIMPLE for name in own}


class FunctionKey(NamedTuple):
    file: str
    function: str
    line: int


class LoopKey(NamedTuple):
    file: str
    function: str
    line: int
    depth: int
    loop: int
    """Counts the loops of a function from 1, in the order of their keywords."""


class Keep(NamedTuple):
    """The functions to compile although the user's build discards them."""

    wanted: tuple[str, ...]
    others: tuple[str, ...] = ()
    """Kept too, so that the values do not depend on which are wanted."""
    are_unused: bool = True


@dataclass(frozen=True)
class Job:
    unit: Unit
    root: Path
    """The PATH that the unit was found under."""
    names: PathNames
    compiler: Compiler
    stage: Stage
    layout: Layout
    keep: Keep | None = None
    states_all: bool = False
    """Whether to state all that the layout's front ends know."""
    traces_inputs: bool = False

    @property
    def front_ends(self) -> set[str]:
        return front_ends_for(self.layout) or {GIMPLE}


@dataclass
class UnitResult:
    file: str
    facts: Facts | None = None
    """None if the unit did not compile."""
    functions: dict[FunctionKey, int] = field(default_factory=dict)
    """The entity of each function that the user wrote."""
    loops: dict[FunctionKey, dict[LoopKey, int]] = field(default_factory=dict)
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
    """The real paths of the other `.c` files that it includes."""
    problems: list[Problem] = field(default_factory=list)
    paths: dict[str, str] = field(default_factory=dict)
    """The real path behind each file name."""
    inputs: Inputs | None = None
    """What GCC read, if the job traces it and the result is fit to be used again."""


class UnitFacts:
    """What the front ends of a unit write to, and the entities that they have in common."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.out = FactWriter(None if job.states_all else job.layout)
        self.types = TypeFacts(self.out)
        self.functions_by_name: dict[str, int] = {}
        self.result = UnitResult(job.names.display(job.unit.source))
        self.files_read: list[str] | None = []
        self._file_names: dict[str, str] = {}
        self.file_name(str(job.unit.source))

    def note_files(self, files: list[str] | None) -> None:
        """Takes the files that GCC has read. None is for a list that can't be made."""
        known = self.files_read
        self.files_read = None if known is None or files is None else known + files

    @property
    def files_named(self) -> list[str]:
        """The files that facts lie in. `#line` can name one that was never read."""
        return list(map(true_path, self._file_names))

    def file_name(self, spelled: str) -> str:
        """The table's name for a file, given GCC's."""
        if spelled not in self._file_names:
            path = real_path(self.job.unit.directory / true_path(spelled))
            name = self._file_names[spelled] = FileName(self.job.names.display(path))
            self.result.paths[name] = str(path)
        return self._file_names[spelled]
