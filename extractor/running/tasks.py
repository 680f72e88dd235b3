"""Defines a task: a unit to read, with all that the runner and the cache must know of it."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ..errors import Problem
from ..facts.fact_columns import Column, Facts, Layout, SymbolColumn
from ..facts.unit_result import FunctionKey, Keep, UnitResult
from ..frontends.front_end import Job
from ..toolchain.file_snapshot import Snapshot
from ..toolchain.unit_inputs import Inputs
from .deadline import Overdue

if TYPE_CHECKING:
    from .cluster.cluster_client import Cluster
    from .cluster.shipped_jobs import Packer
    from .unit_rules import Delegated

_VARIABLES = (
    "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
    "SOURCE_DATE_EPOCH",
)  # fmt: skip
# Nothing tells what these read.
_RUN_UNKNOWN_CODE = ("-fplugin", "-wrapper")


class Places(NamedTuple):
    """Lists where a task may run. A call takes a function, its argument and a limit in seconds."""

    call: Callable[..., Any]
    """`call` stays in this process if the run is short. `call_apart` always uses a worker."""
    call_apart: Callable[..., Any]
    cluster: "Cluster | None"
    packer: "Packer | None"
    delegated: "Delegated | None"
    snapshot: Snapshot


class Task(ABC):
    results_ahead: ClassVar[int | None] = None
    """This many results may wait for their turn. None stands for the usual number."""

    @property
    @abstractmethod
    def layout(self) -> Layout: ...

    @property
    def size(self) -> int:
        """The largest tasks start first, so that none is left for last."""
        return 0

    @property
    def can_keep_ahead(self) -> bool:
        return False

    @abstractmethod
    def cache_key(self, snapshot: Snapshot) -> list[object] | None:
        """Gives all that decides the facts, but for the headers. None keeps it out of the cache."""

    @abstractmethod
    def witness(self, snapshot: Snapshot, inputs: Inputs) -> str | None:
        """Gives a digest of the headers behind a result, or None if they can't be known."""

    @abstractmethod
    def read_here(self, places: Places) -> UnitResult:
        """Reads the unit on this machine. Raises `Overdue` or `WorkerDiedError`."""

    @abstractmethod
    def read_remotely(self, cluster: "Cluster", places: Places) -> UnitResult | None:
        """Reads the unit on a cluster, or gives None if that may differ from this machine."""

    @abstractmethod
    def after_stop(self, error: BaseException) -> "UnitResult | Task":
        """Gives the result of a task that was stopped, or a lesser task to try in its place."""

    @abstractmethod
    def named_for_run(self, result: UnitResult) -> UnitResult:
        """Gives a result's files the names that they have in this run."""


@dataclass(frozen=True)
class FileTask(Task):
    job: Job
    seconds: float
    files_met: set[str] = field(compare=False)
    """The program's tasks share this set, and add the files in which they have met functions."""

    @property
    def layout(self) -> Layout:
        return self.job.layout

    @property
    def size(self) -> int:
        try:
            return os.stat(self.job.unit.source).st_size
        except OSError:
            return 0

    @property
    def can_keep_ahead(self) -> bool:
        return self.job.front_ends[0].can_keep_ahead

    def keeping(self, keep: Keep) -> "FileTask":
        return replace(self, job=replace(self.job, keep=keep, keeps_ahead=False))

    def cache_key(self, snapshot: Snapshot) -> list[object] | None:
        job, unit, flags = self.job, self.job.unit, self.job.own_flags()
        if any(flag.startswith(_RUN_UNKNOWN_CODE) for flag in unit.flags):
            return None
        parts: list[object] = [
            [(each.name, each.identity(), each.depends_on(job)) for each in job.front_ends],
            job.compiler.build,
            repr(job.stage),
            job.keep,
            [str(unit.source), str(unit.directory), unit.language_option, flags],
            repr(unit.prerequisites),
            snapshot.digest_of(str(unit.source)).hex(),
            [os.environ.get(name) for name in _VARIABLES],
        ]
        # These select what lies outside the flags. Machines may share a home folder.
        if any(flag.endswith("=native") or flag.startswith(("-B", "-specs")) for flag in flags):
            parts.append(job.environment().build)
        return parts

    def witness(self, snapshot: Snapshot, inputs: Inputs) -> str:
        job, state = self.job, hashlib.sha256(snapshot.witness(inputs).encode())
        # Where macros decide what the preprocessor looks at, only running it can tell.
        if not snapshot.are_plain(inputs, "\n".join(job.unit.flags)):
            for words in job.preprocessor_runs():
                state.update(os.fsencode(job.compiler.output([*words, "-E"], job.unit.directory)))
        return state.hexdigest()

    def read_here(self, places: Places) -> UnitResult:
        from ..frontends.unit_reading import extract_unit

        job = replace(self.job, files_met=tuple(self.files_met))
        result: UnitResult = places.call(extract_unit, job, self.seconds)
        files = {key.file for key in (*result.functions, *result.discarded)} - {result.file}
        self.files_met.update([result.paths[name] for name in files])
        return result

    def read_remotely(self, cluster: "Cluster", places: Places) -> UnitResult | None:
        from .cluster.shipped_jobs import files_listed, unwrap_and_derive

        def list_files(job: Job) -> Any:
            return places.call_apart(files_listed, job, self.seconds)

        assert places.packer is not None
        if (parcel := places.packer.gathered(self.job, list_files)) is None:
            return None
        delegated = None if self.job.keep else places.delegated  # Some code may yet be dropped.
        rules, still_wanted = delegated or (None, frozenset[str]())
        return cluster.call(partial(unwrap_and_derive, parcel, rules, still_wanted), self.seconds)

    def after_stop(self, error: BaseException) -> UnitResult:
        message = "killed its worker, and another when it was tried again"
        hint = "it may need more memory than there is: try a lower -j, or leave the file out"
        if isinstance(error, Overdue):
            message = f"was stopped at the limit of {self.seconds:g} s for one file"
            hint = "raise --file-time-limit, or leave the file out"
        name = self.job.names.display(self.job.unit.source)
        return UnitResult(name, problems=[Problem(name, message, hint)])

    def named_for_run(self, result: UnitResult) -> UnitResult:
        names = {name: self.job.names.display(path) for name, path in result.paths.items()}
        return result if all(old == new for old, new in names.items()) else renamed(result, names)


def renamed(result: UnitResult, names: Mapping[str, str]) -> UnitResult:
    """Gives the result for a run that spells its paths differently, as from another folder."""

    def function(key: FunctionKey) -> FunctionKey:
        return key._replace(file=names[key.file])

    def column(old: Column) -> Column:
        if isinstance(old, SymbolColumn) and old.names_files:
            return replace(old, symbols=[names[name] for name in old.symbols])
        return old

    assert result.facts is not None
    columns = {name: list(map(column, row)) for name, row in result.facts.columns.items()}
    return replace(
        result,
        file=names[result.file],
        facts=Facts(columns, result.facts.owners),
        functions={function(key): entity for key, entity in result.functions.items()},
        origins={function(key): function(origin) for key, origin in result.origins.items()},
        gaps={function(key): front_ends for key, front_ends in result.gaps.items()},
        unreadable=set(map(function, result.unreadable)),
        discarded={function(key): is_unused for key, is_unused in result.discarded.items()},
        paths={names[name]: path for name, path in result.paths.items()},
    )
