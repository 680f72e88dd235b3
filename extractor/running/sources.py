"""Has the front ends read each unit of a run, and evaluates rules on the facts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from featlog.datalog import Database, Limits, RuleSet, evaluate, plural

from ..errors import NothingReadError
from ..facts.cache_folders import users_store
from ..facts.fact_columns import Layout
from ..facts.fact_schema import keyed_for, stays_in_program, stays_in_unit
from ..facts.linking import LinkedProgram, link
from ..facts.program_index import CompiledUnit, ProgramIndex
from ..facts.unit_result import FAILED, QUALITIES, SYNTAX, FunctionKey, UnitResult
from ..frontends import layout_for
from ..omissions import Omission, Omitted, by_cause
from ..options import Options, PathLike
from ..project import Project, Unit
from ..project.profile_files import Profiles
from .compiler_choice import CompilerChoice
from .discarded_functions import Discarded, without_extras, without_values
from .empty_cells import gap_warnings, gaps_behind, omissions_in
from .messages import Messages
from .omission_census import Census
from .refusals import refusals_behind, refused_in
from .runner import Runner
from .spare_units import Spares
from .split_programs import CrossCalls, links_units
from .task_planning import Planner
from .tasks import FileTask, Task
from .users_facts import GivenFacts

if TYPE_CHECKING:
    import pyarrow as pa

    from .unit_rules import Delegated

_Planned = tuple[int, Unit, Task]


class Sources(Messages):
    def __init__(
        self,
        code: Sequence[PathLike] | Project,
        options: Options | None = None,
        choice: CompilerChoice | None = None,
    ) -> None:
        super().__init__()
        self.options = options = options or Options()
        choice = choice or CompilerChoice(options)
        project = code if isinstance(code, Project) else choice.discover(code)
        self.compiler = choice.for_languages(project.languages)
        self.project = project = self.compiler.adapted(project, options.flags)
        self.stage = self.compiler.stage(options.stage)
        self.limits = options.limits or Limits()
        self.programs: list[ProgramIndex] = []
        self.build_flags: set[str] = set()
        self.needs_a_unit = False
        """Tells whether to raise `NothingReadError` if no unit compiles."""
        self.warn(project.snippets.warnings if project.snippets else ())
        self.warn(self.compiler.warnings(project, options.flags))
        self.given = GivenFacts(options.facts, project, self.warn, self.note)
        self._profiles = Profiles(options.profile)
        self._progress = options.progress or (lambda done, total: None)
        self._census: Census | None = None
        self._omitted: Omitted | None = None
        self._omitted_by_rules: list[tuple[str, Omission]] = []

    @property
    def omitted(self) -> Omitted:
        if self._omitted is None and self._census:
            self._omitted = self._census.omitted(key for p in self.programs for key in p.functions)
        found = ((cause, each) for cause, own in (self._omitted or {}).items() for each in own)
        return by_cause([*found, *self._omitted_by_rules])

    def snippet_summary(self) -> list[str]:
        """Gives a line with the count of each quality, and one for each cause of empty cells."""
        verdicts = [program.verdict for program in self.programs if program.verdict]
        qualities = Counter(each.quality for each in verdicts)
        counts = [f"{qualities[each]:,} {each}" for each in QUALITIES if qualities[each]]
        causes = Counter(
            (each.quality, each.problem.partition(": ")[0])
            for each in verdicts
            if each.quality in (SYNTAX, FAILED)
        )
        return [
            f"{plural(len(verdicts), 'snippet')}: {', '.join(counts)}".removesuffix(": "),
            *(f"  {n:,} {quality}: {cause}" for (quality, cause), n in causes.most_common()),
        ]

    def evaluate(
        self, rules: RuleSet, facts: Database, keys: Sequence[str], *, with_refusals: bool = False
    ) -> "dict[str, pa.Table]":
        keyed = self.keyed(rules, facts, keys)
        outputs = [*keys, *refusals_behind(rules, tuple(keys)), *gaps_behind(rules, tuple(keys))]
        engine, functors = self.options.engine, self.options.functors
        results = evaluate(
            rules, keyed, outputs, engine=engine, limits=self.limits, functors=functors
        )
        self.refused_in(rules, keys, results)
        self.warn(gap_warnings(rules, keys, results))
        self._omitted_by_rules += omissions_in(rules, keys, results)
        return {key: results[key] for key in (outputs if with_refusals else keys)}

    def refused_in(self, rules: RuleSet, keys: Sequence[str], results: Database) -> set[object]:
        """Records a problem for each function that the rules left out, and gives them all."""
        found = dict(refused_in(rules, keys, results))
        self.record(found.values())
        return set(found)

    def keyed(self, rules: RuleSet, facts: Database, keys: Iterable[str]) -> Database:
        return {**keyed_for(rules, facts), **self.given.tables(rules, keys, self.programs)}

    def linked(
        self, rules: RuleSet, keys: Iterable[str], spare: Iterable[str] = ()
    ) -> LinkedProgram:
        """Gives the facts behind some relations, as one database of all the programs."""
        self.given.read(rules, keys := list(keys))
        layout, more = layout_for(rules, keys), layout_for(rules, spare)
        units = list(self.compile(layout, more))
        return link(self.programs, units, {**layout, **more})

    def in_groups(
        self, rules: RuleSet, keys: Sequence[str], units: Iterable[CompiledUnit]
    ) -> Iterator[tuple[list[ProgramIndex], list[CompiledUnit]]]:
        """Groups the programs wherever that makes no difference to the relations `keys`."""
        is_joint = (stays_in_program if self.project.snippets else stays_in_unit)(rules, keys)
        groups = defaultdict(list)
        for unit in units:
            groups[0 if is_joint else unit.program].append(unit)
        for _, own in sorted(groups.items()):
            yield [self.programs[n] for n in sorted({unit.program for unit in own})], own

    def compile(
        self, layout: Layout, spare: Layout | None = None, delegated: "Delegated | None" = None
    ) -> Iterator[CompiledUnit]:
        """Gives the units that compile, in an order that does not depend on the workers.

        The `spare` facts are given too, but no front end runs for their sake.
        """
        project = self.project
        self._problems, self._done = dict.fromkeys(project.problems), 0
        store = users_store() if self.options.cache else None
        self._census = None if project.snippets else Census(project, self.stage, store)
        self._omitted, self._omitted_by_rules = None, []
        self.programs = [ProgramIndex(program.name) for program in project.programs]
        discarded = [Discarded(self.stage) for _ in project.programs]
        spares = Spares(project.programs)
        cross_calls = CrossCalls()
        may_be_split = len(project.programs) > 1 and not project.snippets and links_units(layout)
        with ExitStack() as lifetime:
            planner = self._planner(layout, {**layout, **(spare or {})}, lifetime)
            first = [(n, unit) for n, each in enumerate(project.programs) for unit in each.units]
            planned, start = planner.first_tasks(first), 0
            self.build_flags = planner.build_flags
            runner = Runner(self.options, self.compiler, len(planned), delegated)
            lifetime.enter_context(runner)
            while True:
                results = self._run(runner, [task for _, _, task in planned[start:]])
                for number, result in enumerate(results, start):
                    program, unit, task = planned[number]
                    self.programs[program].verdict = result.verdict
                    self.record(spares.add(program, unit, result))
                    if result.facts is not None:
                        discarded[program].add(number, result, can_keep_ahead=task.can_keep_ahead)
                        if may_be_split:
                            cross_calls.add(self.programs[program].name, result.facts)
                        if self._census:
                            self._census.add(unit, result)
                        yield self._claim(program, number, result, list(result.functions))
                if not (needed := spares.next_round()):
                    break
                start = len(planned)
                planned += planner.later_tasks(needed)
            self.record(spares.problems())
            yield from self._compile_discarded(runner, planned, discarded)
        self.warn(runner.notes)
        self.warn(cross_calls.notes())
        self.warn(f"--exclude {glob} matches no file" for glob in project.exclusion.unused)
        if self.needs_a_unit and not any(program.sources for program in self.programs):
            raise NothingReadError

    def _planner(self, needed: Layout, wanted: Layout, lifetime: ExitStack) -> Planner:
        run = self.project, self.options, self.compiler, self.stage, self._profiles, self
        if not self.project.snippets:
            return Planner(*run, needed, wanted, lifetime)
        from .snippet_tasks import SnippetPlanner

        return SnippetPlanner(*run, needed, wanted, lifetime)

    def _compile_discarded(
        self, runner: Runner, planned: Sequence[_Planned], discarded: Sequence[Discarded]
    ) -> Iterator[CompiledUnit]:
        plans = [
            plan
            for index, own in zip(self.programs, discarded, strict=True)
            for plan in own.plans(index)
        ]
        tasks = []
        for number, keep, _ in plans:
            task = planned[number][2]
            assert isinstance(task, FileTask)  # A snippet keeps its functions itself.
            tasks.append(task.keeping(keep))
        results = self._run(runner, tasks)
        for (number, keep, keys), result in zip(plans, results, strict=True):
            program, wanted = planned[number][0], {key.function for key in keys}
            found = [
                key
                for key in result.functions
                if {key.function, result.origins.get(key, key).function} & wanted
            ]
            self.record(result.problems)
            if result.facts is not None:
                yield self._claim(program, number, without_extras(result, keep, wanted), found)
                first = result.front_ends[0]
                dumped = {key.function for key in found if first not in result.gaps.get(key, ())}
                reported = {key.function for key in found} if result.problems else set()
                lost = [key for key in keys if key.function not in dumped | reported]
                self.record(without_values(result, lost, self.stage))
            names = {key.function for key in found}
            for key in keys:
                if key.function not in names:
                    self.programs[program].functions.setdefault(key, False)

    def _run(self, runner: Runner, tasks: Sequence[Task]) -> Iterator[UnitResult]:
        total = self._done + len(tasks)
        self._progress(self._done, total)
        for result in runner.map(tasks):
            self._done += 1
            self._progress(self._done, total)
            yield result

    def _claim(
        self, program: int, number: int, result: UnitResult, keys: list[FunctionKey]
    ) -> CompiledUnit:
        index = self.programs[program]
        index.excluded_files |= self._excluded_files(result)
        wanted = [key for key in keys if key.file not in index.excluded_files]
        return CompiledUnit(program, number, result, index.claim(result, wanted))

    def _excluded_files(self, result: UnitResult) -> set[str]:
        paths = result.paths.items() if self.options.exclude else ()
        return {name for name, path in paths if self.project.exclusion.covers(Path(path))}
