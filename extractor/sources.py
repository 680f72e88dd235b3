"""The C code of a run: compiles each unit, and decides which copy of a function counts."""

import os
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace

from .deadline import FILE_SECONDS
from .discarded import Discarded, without_values
from .errors import FeatlogError, Problem
from .facts import Layout
from .gimple.compiler import OLDEST_TESTED_GCC, find_compiler
from .gimple.stages import DEFAULT_STAGE, find_stage
from .project import Program, Project, Unit, discover, ignored_flags
from .project.compilers import other_compilers
from .running import Runner, RunSettings
from .units import GIMPLE, FunctionKey, Job, LoopKey, UnitResult

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]
"""Called with the number of units done, and the number in all."""

_NO_GAPS = frozenset[str]()


@dataclass
class ProgramIndex:
    """The rows of one program. Filled in as its units are compiled."""

    name: str
    sources: set[str] = field(default_factory=set)
    """The units that compiled."""
    functions: dict[FunctionKey, bool] = field(default_factory=dict)
    """For each function, whether any unit could give its facts."""
    gaps: dict[FunctionKey, Set[str]] = field(default_factory=dict)
    """The front ends that could not read a function that another could."""
    loops: dict[FunctionKey, tuple[LoopKey, ...]] = field(default_factory=dict)
    from_own_file: set[FunctionKey] = field(default_factory=set)
    """The functions whose values come from their own file's unit, and not from an including one."""

    @property
    def files(self) -> list[str]:
        return sorted(self.sources | {key.file for key in self.functions})

    def claim(self, unit: UnitResult, keys: Sequence[FunctionKey]) -> list[FunctionKey]:
        """The first copy counts, except that a file's own unit beats one that includes it."""
        claimed = []
        for key in keys:
            is_own = key.file == unit.file
            if key in unit.unreadable:
                self.functions.setdefault(key, False)
            elif not self.functions.get(key) or (is_own and key not in self.from_own_file):
                self.from_own_file.update([key] * is_own)
                self.functions[key] = True
                self.gaps[key] = unit.gaps.get(key, _NO_GAPS)
                self.loops[key] = tuple(unit.loops.get(key, ()))
                claimed.append(key)
        return claimed


@dataclass(frozen=True)
class CompiledUnit:
    program: int
    number: int
    """Of the unit in the run. One that is compiled again keeps it."""
    result: UnitResult
    claimed: list[FunctionKey]
    """The functions whose rows come from this unit, unless a later one claims them."""


class Sources:
    def __init__(
        self,
        paths: Sequence[PathLike] | Project,
        *,
        flags: Sequence[str] = (),
        cc: PathLike = "gcc",
        stage: str = DEFAULT_STAGE,
        jobs: int | None = None,
        progress: Progress | None = None,
        cache: bool = True,
        file_time_limit: float = FILE_SECONDS,
        scheduler: str | None = None,
    ) -> None:
        if not file_time_limit > 0:
            raise FeatlogError(f"the time limit for a file must be above 0, not {file_time_limit}")
        if jobs is not None and jobs < 1:
            raise FeatlogError(f"the number of jobs must be at least 1, not {jobs}")
        self.project = paths if isinstance(paths, Project) else discover(paths, flags)
        self.compiler = find_compiler(cc)
        self.stage = find_stage(stage, self.compiler)
        self.programs: list[ProgramIndex] = []
        self.problems: list[Problem] = []
        self.warnings = list(self._setup_warnings(flags))
        self._settings = RunSettings(jobs, file_time_limit, cache, scheduler, os.fspath(cc))
        self._progress = progress or (lambda done, total: None)

    def compile(self, layout: Layout) -> Iterator[CompiledUnit]:
        """Gives the units that compile, in an order that does not depend on the workers."""
        project = self.project
        self.programs = [ProgramIndex(program.name) for program in project.programs]
        self.problems = list(project.problems)
        self._recorded = set(self.problems)
        self._done = 0
        programs = list(enumerate(project.programs))
        jobs = [(n, self._job(each, unit, layout)) for n, each in programs for unit in each.units]
        discarded = [Discarded(self.stage) for _ in programs]
        included: list[set[str]] = [set() for _ in programs]

        def compile_from(start: int) -> Iterator[CompiledUnit]:
            results = self._run(runner, [job for _, job in jobs[start:]])
            for number, result in enumerate(results, start):
                program = jobs[number][0]
                self._record(result.problems)
                if result.facts is not None:
                    self.programs[program].sources.add(result.file)
                    discarded[program].add(number, result)
                    included[program].update(result.included)
                    yield self._claim(program, number, result, list(result.functions))

        with Runner(self._settings, [job for _, job in jobs]) as runner:
            yield from compile_from(0)
            start = len(jobs)
            jobs += [
                (n, self._job(program, unit, layout))
                for n, program in programs
                for unit in program.spares
                if os.path.realpath(unit.source) not in included[n]
            ]
            yield from compile_from(start)
            yield from self._compile_discarded(runner, jobs, discarded)
        self.warnings += [note for note in runner.notes if note not in self.warnings]

    def _job(self, program: Program, unit: Unit, layout: Layout) -> Job:
        return Job(unit, program.root, self.project.names, self.compiler, self.stage, layout)

    def _compile_discarded(
        self, runner: Runner, jobs: list[tuple[int, Job]], discarded: Sequence[Discarded]
    ) -> Iterator[CompiledUnit]:
        plans = [
            plan
            for index, own in zip(self.programs, discarded, strict=True)
            for plan in own.plans(set(index.functions), index.from_own_file)
        ]
        results = self._run(runner, [replace(jobs[n][1], keep=keep) for n, keep, _ in plans])
        for (number, keep, keys), result in zip(plans, results, strict=True):
            program, wanted = jobs[number][0], set(keep.wanted)
            found = [key for key in result.functions if key.function in wanted]
            self._record(result.problems)
            if result.facts is not None:
                yield self._claim(program, number, result, found)
                dumped = {key.function for key in found if GIMPLE not in result.gaps.get(key, ())}
                reported = {key.function for key in found} if result.problems else set()
                lost = [key for key in keys if key.function not in dumped | reported]
                self._record(list(without_values(result, lost, self.stage)))
            names = {key.function for key in found}
            for key in keys:
                if key.function not in names:
                    self.programs[program].functions.setdefault(key, False)

    def _run(self, runner: Runner, jobs: list[Job]) -> Iterator[UnitResult]:
        total = self._done + len(jobs)
        self._progress(self._done, total)
        for result in runner.map(jobs):
            self._done += 1
            self._progress(self._done, total)
            yield result

    def _claim(
        self, program: int, number: int, result: UnitResult, keys: list[FunctionKey]
    ) -> CompiledUnit:
        return CompiledUnit(program, number, result, self.programs[program].claim(result, keys))

    def _record(self, problems: list[Problem]) -> None:
        self.problems += [problem for problem in problems if problem not in self._recorded]
        self._recorded.update(problems)

    def _setup_warnings(self, flags: Sequence[str]) -> Iterator[str]:
        if self.compiler.major < OLDEST_TESTED_GCC:
            yield f"GCC {self.compiler.version} is untested; featlog needs {OLDEST_TESTED_GCC}+"
        units = (unit for program in self.project.programs for unit in program.units)
        names, compiler = self.project.names, self.compiler
        yield from other_compilers(units, names, compiler.path, compiler.target)
        if ignored := ignored_flags(flags, keep_optimisation=self.stage.uses_own_flags):
            advice = "" if self.stage.uses_own_flags else "; `--stage optimized` shows their effect"
            yield f"stage `{self.stage.name}` ignores {' '.join(ignored)}{advice}"
        if not self.stage.in_ssa:
            yield (
                f"before SSA form GCC does not declare its temporaries, so at stage "
                f"`{self.stage.name}` features that depend on types may count too few"
            )
