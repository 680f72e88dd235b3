"""Defines a front end, the job that it is given, and the facts that it writes to."""

import hashlib
import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

from featlog.rules import RULES_DIR

from ..facts.fact_columns import FactWriter, FileName, Layout
from ..facts.type_facts import TypeFacts
from ..facts.unit_result import Keep, UnitResult
from ..project import PathNames
from ..project.path_names import real_path
from ..project.profile_files import ProfileContext
from ..toolchain.authorship import Authorship
from ..toolchain.compiler import Compiler, Stage
from ..toolchain.gcc_spelling import true_path
from ..toolchain.invocation import unit_words
from ..toolchain.unit_build import Build

REPORT_HINT = "this is a gap in featlog; please report it with your compiler's version"

_SCHEMA = RULES_DIR.resolve() / "schema"
_STATED_BY_LINKING = "core/programs.dl"


class UnavailableError(Exception):
    """A front end lacks something on this machine. The arguments are what, and how to get it."""


class UnreadableError(Exception):
    """A front end failed on valid code. The argument is the `Problem` to report."""


class FrontEnd(ABC):
    """States facts about a unit. An instance is sent to workers, so it holds only settings."""

    name: ClassVar[str]
    title: ClassVar[str] = ""
    """Messages call the front end by its title, or without one by its name."""
    compiler: ClassVar[type[Compiler]] = Compiler
    """The front end needs this kind of compiler. By default it needs none, and goes with any."""
    languages: ClassVar[Mapping[str, Sequence[str]]]
    schema: ClassVar[Sequence[str | Path]]
    """These files and folders declare what it states. They are absolute, or from `rules/schema`."""
    finds_rows: ClassVar[bool] = True
    """Tells whether the front end can read a unit first, check the code and list its functions."""
    repeats_build: ClassVar[bool] = False
    """Tells whether the front end compiles with all the user's flags, whatever the stage."""
    can_keep_ahead: ClassVar[bool] = False
    """Tells whether it heeds `Job.keeps_ahead`, and gives a result's `needs`."""
    needs_profile: ClassVar[bool] = False
    reads: ClassVar[Sequence[str]] = ()

    @abstractmethod
    def read(self, facts: "UnitFacts") -> None:
        """Adds the facts, and enters the user's functions in `facts.result`.

        Raises `CompileError` if the unit is not valid code.
        """

    def prepare(self, compiler: Compiler, language: str) -> "FrontEnd":
        """Gives the instance that is to read. After `UnavailableError`, the next one is tried."""
        return self

    def notes(self, stage: Stage) -> list[str]:
        return []

    def build_notes(self, jobs: "Sequence[Job]") -> list[str]:
        return []

    def identity(self) -> str:
        """Gives a cache key that changes whenever the same input could give other facts."""
        return code_digest(_folder_of(type(self)))

    def depends_on(self, job: "Job") -> object:
        """Gives what decides the facts besides the source, the headers and the stage's flags."""
        return None

    def preprocessor_flags(self, job: "Job") -> list[str] | None:
        """Gives the flags that the unit is preprocessed with, if it is. They decide its headers."""
        return None

    def added_flags(self, job: "Job") -> list[Sequence[str]]:
        """Gives the flags that are added to the user's, in groups that go together."""
        return []

    def precompiling_flags(self, compiler: Compiler) -> list[str]:
        """Gives the flags to add when the standard headers of snippets are precompiled."""
        return []

    def goes_with(self, kind: type[Compiler]) -> bool:
        return issubclass(kind, self.compiler)

    def states(self, schema_file: Path) -> bool:
        return _is_among(schema_file, (_STATED_BY_LINKING, *self.schema))


class SnippetText(NamedTuple):
    """Holds a snippet as it was given. What is compiled has the same lines, but may be mended."""

    text: bytes
    macros: frozenset[str]
    """Its headers define these macros, of which the `functions` take arguments."""
    functions: frozenset[str]


@dataclass(frozen=True)
class Job(Build):
    root: Path
    names: PathNames
    layout: Layout
    front_ends: tuple[FrontEnd, ...]
    keep: Keep | None = None
    keeps_ahead: bool = False
    """Tells whether to compile the discarded functions too, if they are likely to be wanted."""
    files_met: tuple[str, ...] = ()
    """Earlier units have met the functions of these files, and so will give the discarded ones."""
    states_all: bool = False
    """Tells whether to state all that the front ends know, and not only the layout."""
    traces_inputs: bool = False
    profiles: tuple[Path, ...] = ()
    profile_context: ProfileContext = field(default_factory=ProfileContext)
    snippet: SnippetText | None = None
    only_text_differs: bool = False
    """Tells that this process will get many such jobs, whose sources need no further header."""

    @cached_property
    def authorship(self) -> Authorship:
        """Goes by folders alone, and so does not ask what a header defines."""
        return Authorship(self.unit, self.environment().system_folders, lambda file: False)

    def preprocessor_runs(self) -> list[list[str]]:
        runs = (front_end.preprocessor_flags(self) for front_end in self.front_ends)
        return [[*run, "-w", *unit_words(self.unit)] for run in runs if run is not None]


class UnitFacts:
    """Holds the facts that a unit's front ends write, and the entities that they share."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.clear()

    def clear(self) -> None:
        """Lets the first front end start again."""
        job = self.job
        self.readers: list[str] = []
        self.compiled_ahead: dict[Keep, tuple[bytes, list[str] | None]] = {}
        """Holds the compiler's output for later jobs that keep functions, and the files it read."""
        passed_on = (name for front_end in job.front_ends for name in front_end.reads)
        self.out = FactWriter(None if job.states_all else {*job.layout, *passed_on})
        self.types = TypeFacts(self.out)
        self.functions_by_name: dict[str, int] = {}
        self.result = UnitResult(job.names.display(job.unit.source))
        self.files_read: list[str] | None = []
        self._file_names: dict[str, str] = {}
        self.own_file = self.file_name(str(job.unit.source))

    def note_files(self, files: list[str] | None) -> None:
        """Takes the files that GCC has read. None stands for a list that can't be made."""
        known = self.files_read
        self.files_read = None if known is None or files is None else known + files

    @property
    def files_named(self) -> list[str]:
        return list(map(true_path, self._file_names))

    def file_name(self, spelled: str) -> str:
        if spelled not in self._file_names:
            path = real_path(self.job.unit.path_of(true_path(spelled)))
            name = self._file_names[spelled] = FileName(self.job.names.display(path))
            self.result.paths[name] = str(path)
        return self._file_names[spelled]


@cache
def code_digest(folder: Path) -> str:
    """Digests the code in a folder, which two installs of one version can differ in."""
    state = hashlib.sha256()
    for parent, _, names in sorted(os.walk(folder)):
        for name in sorted(name for name in names if name.endswith((".py", ".cc", ".h"))):
            with open(os.path.join(parent, name), "rb") as file:
                state.update(file.read())
    return state.hexdigest()


@cache
def _folder_of(kind: type) -> Path:
    return Path(inspect.getfile(kind)).parent


@cache
def _is_among(schema_file: Path, parts: tuple[str | Path, ...]) -> bool:
    return any(schema_file.is_relative_to(_schema_path(part)) for part in parts)


@cache
def _schema_path(part: str | Path) -> Path:
    return (_SCHEMA / part).resolve()
