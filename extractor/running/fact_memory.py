"""Keeps the facts of the last few runs in this process, for as long as their files stay the same.

A notebook asks many questions of one project. Finding each unit in the cache, unpacking it and
linking it again would cost far more than most questions do.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from featlog.datalog import RuleSet

from ..errors import Problem
from ..facts.fact_columns import Declaration, Layout
from ..facts.linking import LinkedProgram, link
from ..facts.program_index import CompiledUnit, ProgramIndex
from ..facts.unit_result import UnitResult
from ..frontends import front_ends_for, layout_for, unstated
from ..omissions import Omitted
from ..toolchain.file_snapshot import Snapshot
from ..toolchain.processes import CompileError
from .runner import Runner
from .sources import Sources
from .split_programs import links_units
from .task_planning import Planner
from .tasks import FileTask, Task

if TYPE_CHECKING:
    import pyarrow as pa

    from .unit_rules import Delegated

MOST_TUPLES = 20_000_000
MOST_RUNS = 8


@dataclass
class _Run:
    """Holds all that reading some code gave, and all that it takes to tell whether that holds."""

    units: list[CompiledUnit] = field(default_factory=list)
    size: int = 0
    snapshot: Snapshot | None = None
    keys: list[tuple[FileTask, object]] = field(default_factory=list)
    failures: list[tuple[FileTask, list[Problem]]] = field(default_factory=list)
    """Nothing tells what a unit that failed has read, so it is tried again each time."""
    is_traceable: bool = True
    programs: list[ProgramIndex] = field(default_factory=list)
    build_flags: set[str] = field(default_factory=set)
    omitted: Omitted = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    linked: LinkedProgram | None = None
    tables: "dict[str, pa.Table | None]" = field(default_factory=dict)
    """Holds each relation that has been linked, or None if it has no facts."""
    derived: dict[object, Any] = field(default_factory=dict)


class _AllFacts(dict[str, Declaration]):
    """Is a layout that asks for whatever the front ends state."""

    def __contains__(self, relation: object) -> bool:
        return True


_runs: dict[object, _Run] = {}  # The one that was used last comes last.
_lock = threading.Lock()


class RememberingSources(Sources):
    """Gives what `Sources` gives, but from an earlier run if `options.remembers` and it can."""

    _recording: _Run | None = None
    _current: _Run | None = None

    @property
    def derived(self) -> dict[object, Any]:
        """Holds whatever follows from the last `linked` facts alone, for as long as they do."""
        return self._current.derived if self._current else {}

    def compile(
        self, layout: Layout, spare: Layout | None = None, delegated: "Delegated | None" = None
    ) -> Iterator[CompiledUnit]:
        options, self._current = self.options, None
        is_wanted = options.remembers and options.cache and not options.scheduler
        if not is_wanted or self.project.snippets:
            yield from super().compile(layout, spare, delegated)
            return
        key, wanted = self._key(layout), {**layout, **(spare or {})}
        run = _runs.get(key)
        if run and self._still_holds(run):
            self._restore(run)
            _keep(key, run)
            units: Iterable[CompiledUnit] = run.units
        else:
            units = self._record(key, layout)
        for unit in units:
            assert unit.result.facts is not None
            yield replace(unit, result=replace(unit.result, facts=unit.result.facts.only(wanted)))

    def linked(
        self, rules: RuleSet, keys: Iterable[str], spare: Iterable[str] = ()
    ) -> LinkedProgram:
        self.given.read(rules, keys := list(keys))
        layouts = layout_for(rules, keys), layout_for(rules, spare)
        units = list(self.compile(*layouts))
        wanted = {**layouts[0], **layouts[1]}
        if (run := self._current) is None:
            return link(self.programs, units, wanted)
        for layout in layouts:  # Apart, a query need not read the many symbols of the labels.
            missing = {name: each for name, each in layout.items() if name not in run.tables}
            missing |= {x.hashed: layout[x.hashed] for x in missing.values() if x.hashed}
            if missing or run.linked is None:
                run.linked = link(run.programs, run.units, missing)
                run.tables |= {**dict.fromkeys(missing), **run.linked.facts}
        assert run.linked is not None
        found = ((name, run.tables[name]) for name in (*wanted, "program", "file_program"))
        return replace(run.linked, facts={name: x for name, x in found if x is not None})

    def _key(self, layout: Layout) -> object:
        """Gives all that decides a run's tasks and messages, but for the files' contents."""
        project, options = self.project, self.options
        languages = {unit.language for x in project.programs for unit in (*x.units, *x.spares)}
        readers = []
        for language in sorted(languages):
            chosen = front_ends_for(language, layout, self.compiler).front_ends
            names = [front_end.name for front_end in chosen]
            readers.append((*names, "lacking", *unstated(layout, names)))
        code = project.programs, project.problems, project.names, project.passed_over
        asked = options.cc, options.flags, options.exclude, options.file_time_limit
        may_be_split = len(project.programs) > 1 and links_units(layout)
        how = self.compiler.build, self.stage, asked, readers, may_be_split
        return code, repr(how), self._profiles.digest

    def _record(self, key: object, layout: Layout) -> Iterator[CompiledUnit]:
        run, units = _Run(), super().compile(layout)
        while True:
            self._recording = run  # What the caller says between two units is not the run's.
            try:
                unit = next(units, None)
            finally:
                self._recording = None
            if unit is None:
                break
            run.size += unit.result.facts.size if unit.result.facts else 0
            run.units = run.units if run.size <= MOST_TUPLES else []
            run.units.append(unit)
            yield unit
        if run.snapshot and run.is_traceable and run.size <= MOST_TUPLES:
            self._remember(key, run, run.snapshot)

    def _remember(self, key: object, run: _Run, snapshot: Snapshot) -> None:
        # The list of omitted functions comes from files that no unit has read, too.
        snapshot.watch(x.source for each in self.project.programs for x in each.units + each.spares)
        snapshot.watch(path for path, _ in self.project.passed_over)
        assert self._census is not None
        rows = (function for each in self.programs for function in each.functions)
        run.omitted = self._omitted = self._census.omitted(rows)
        run.programs, run.build_flags, self._current = self.programs, self.build_flags, run
        _keep(key, run)

    def _planner(self, needed: Layout, wanted: Layout, lifetime: ExitStack) -> Planner:
        return super()._planner(needed, _AllFacts() if self._recording else wanted, lifetime)

    def record(self, problems: Iterable[Problem]) -> None:
        super().record(problems := list(problems))
        if self._recording:
            self._recording.problems += problems

    def warn(self, warnings: Iterable[str]) -> None:
        super().warn(warnings := list(warnings))
        if self._recording:
            self._recording.warnings += warnings

    def note(self, note: str) -> None:
        super().note(note)
        if self._recording:
            self._recording.notes.append(note)

    def _run(self, runner: Runner, tasks: Sequence[Task]) -> Iterator[UnitResult]:
        for task, result in zip(tasks, super()._run(runner, tasks), strict=True):
            if run := self._recording:
                assert isinstance(task, FileTask)
                run.snapshot = runner.snapshot
                if runner.has_witness(task):
                    run.keys.append((task, task.cache_key(runner.snapshot)))
                elif result.facts is None:
                    run.failures.append((task, result.problems))
                else:
                    run.is_traceable = False
            yield result

    def _still_holds(self, run: _Run) -> bool:
        if not (run.snapshot and run.snapshot.is_current()):
            return False
        try:
            if any(self._renewed(x).cache_key(run.snapshot) != key for x, key in run.keys):
                return False
        except (OSError, CompileError):
            return False
        if not run.failures:
            return True
        tasks = [self._renewed(task) for task, _ in run.failures]
        with Runner(replace(self.options, cache=False), self.compiler, len(tasks)) as runner:
            again = zip(runner.map(tasks), run.failures, strict=True)
            return all(x.facts is None and x.problems == said for x, (_, said) in again)

    def _renewed(self, task: FileTask) -> FileTask:
        """The earlier run's compiler would repeat what it has found out, as about a specs file."""
        return replace(task, job=replace(task.job, compiler=self.compiler))

    def _restore(self, run: _Run) -> None:
        self.programs, self.build_flags = run.programs, run.build_flags
        self._problems = dict.fromkeys([*self.project.problems, *run.problems])
        self._census, self._omitted, self._omitted_by_rules = None, run.omitted, []
        self._current = run
        self.warn(run.warnings)
        for note in run.notes:
            self.note(note)


def forget_runs() -> None:
    with _lock:
        _runs.clear()


def _keep(key: object, run: _Run) -> None:
    with _lock:
        _runs.pop(key, None)
        _runs[key] = run
        while len(_runs) > MOST_RUNS or sum(each.size for each in _runs.values()) > MOST_TUPLES:
            del _runs[next(iter(_runs))]
