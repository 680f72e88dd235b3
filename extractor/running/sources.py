"""The code of a run: has the front ends read each unit, and evaluates rules on the facts."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from featlog.datalog import Database, Limits, RuleSet, evaluate

from ..errors import FeatlogError, NothingReadError, Problem
from ..facts.columns import Layout
from ..facts.linking import LinkedProgram, link
from ..facts.programs import CompiledUnit, ProgramIndex
from ..facts.results import FunctionKey, UnitResult
from ..facts.schema import keyed_for
from ..frontends import (
    Choice,
    front_ends_for,
    layout_for,
    providers_of,
    unstated,
)
from ..frontends.base import FrontEnd, Job
from ..omissions import Omitted
from ..options import Options, PathLike
from ..project import Project, Unit, discover, ignored_flags
from ..project.compilers import other_compilers
from ..project.flags import optimisation_flags
from ..project.names import a_few
from ..project.profiles import Profiles
from ..toolchain.compiler import CLANG, LLVM, OLDEST_TESTED
from ..toolchain.stages import find_stage
from ..toolchain.unknown_flags import without_unknown_flags
from .census import Census
from .compilers import CompilerChoice
from .discarded import Discarded, without_values
from .gaps import gap_warnings, gaps_behind
from .given import GivenFacts
from .refusals import refusals_behind, refused_in
from .runner import Runner
from .spares import Spares

if TYPE_CHECKING:
    import pyarrow as pa

    from .unit_rules import Delegated


class Sources:
    has_disjoint_programs = False
    """Whether the facts of two programs never name the same file."""

    def __init__(
        self,
        code: Sequence[PathLike] | Project,
        options: Options | None = None,
        choice: CompilerChoice | None = None,
    ) -> None:
        self.options = options = options or Options()
        choice = choice or CompilerChoice(options.cc)
        if not isinstance(code, Project):
            asked = options.flags, choice.readable, options.language
            code = discover(code, *asked, for_clang=choice.is_clang, exclude=options.exclude)
        self.project = code
        self.compiler = choice.for_languages(self._languages())
        if self.compiler.name == CLANG:
            self.project = without_unknown_flags(code, self.compiler, options.flags)
        self._census: Census | None = None
        self._omitted: Omitted | None = None
        self.needs_a_unit = False
        """Whether to raise `NothingReadError` if no unit compiles."""
        self.stage = find_stage(options.stage, self.compiler)
        self.limits = options.limits or Limits()
        self.programs: list[ProgramIndex] = []
        self.problems: list[Problem] = []
        """Those of the latest reading of the code."""
        self._recorded: set[Problem] = set()
        self.build_flags: set[str] = set()
        """Those that the latest reading repeated the user's build with, if it did."""
        self.warnings = list(self._setup_warnings())
        self.notes: list[str] = []
        """Advice, on which no value depends."""
        self.given = GivenFacts(options.facts, code, self.warn, self.notes.append)
        self._profiles = Profiles(options.profile)
        self._progress = options.progress or (lambda done, total: None)

    @property
    def omitted(self) -> Omitted:
        """The code that the latest reading gave no row."""
        if self._omitted is None and self._census:
            self._omitted = self._census.omitted(key for p in self.programs for key in p.functions)
        return self._omitted or {}

    def _languages(self) -> Collection[str]:
        return {unit.language for program in self.project.programs for unit in program.units}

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
        return {key: results[key] for key in (outputs if with_refusals else keys)}

    def refused_in(self, rules: RuleSet, keys: Sequence[str], results: Database) -> set[object]:
        """The functions that the rules have left out. Each is a problem."""
        found = dict(refused_in(rules, keys, results))
        self.record(list(dict.fromkeys(found.values())))
        return set(found)

    def keyed(self, rules: RuleSet, facts: Database, keys: Iterable[str]) -> Database:
        """The code's facts, and those of the user's that the relations `keys` need."""
        return {**keyed_for(rules, facts), **self.given.tables(rules, keys, self.programs)}

    def linked(
        self, rules: RuleSet, keys: Iterable[str], spare: Iterable[str] = ()
    ) -> LinkedProgram:
        """The facts behind some relations, as one database of all the programs."""
        self.given.read(rules, keys := list(keys))
        layout, more = layout_for(rules, keys), layout_for(rules, spare)
        units = list(self.compile(layout, more))
        return link(self.programs, units, {**layout, **more})

    def compile(
        self, layout: Layout, spare: Layout | None = None, delegated: "Delegated | None" = None
    ) -> Iterator[CompiledUnit]:
        """Gives the units that compile, in an order that does not depend on the workers.

        The `spare` facts are given too, but no front end runs for their sake.
        """
        project, wanted = self.project, {**layout, **(spare or {})}
        self.problems = list(project.problems)
        self._census, self._omitted = (census := Census(project)), None
        first = [(n, unit) for n, program in enumerate(project.programs) for unit in program.units]
        front_ends = self._choose_front_ends(layout, [unit for _, unit in first])

        def jobs_of(units: Sequence[tuple[int, Unit]]) -> Iterator[tuple[int, Job]]:
            for n, unit in units:
                if unit.language not in front_ends:
                    choice = front_ends_for(unit.language, layout, self.compiler)
                    self._note_shortfalls({unit.language: choice}, layout)
                    front_ends[unit.language] = choice.front_ends
                if chosen := front_ends[unit.language]:
                    build = unit, self.compiler, self.stage
                    job = Job(*build, project.programs[n].root, project.names, wanted, chosen)
                    profiles = self._profiles.named_after(unit.source)
                    context = self._profiles.context(project, n, unit.source)
                    yield n, replace(job, profiles=profiles, profile_context=context)

        self.programs = [ProgramIndex(program.name) for program in project.programs]
        self._recorded = set(self.problems)
        self._done = 0
        jobs = list(jobs_of(first))
        self._note_own_builds([job for _, job in jobs])
        discarded = [Discarded(self.stage) for _ in project.programs]
        spares = Spares(project.programs)

        def compile_from(start: int) -> Iterator[CompiledUnit]:
            results = self._run(runner, [job for _, job in jobs[start:]])
            for number, result in enumerate(results, start):
                program, job = jobs[number]
                self.record(spares.add(program, job.unit, result))
                if result.facts is not None:
                    discarded[program].add(number, result)
                    census.add(job.unit, result)
                    yield self._claim(program, number, result, list(result.functions))

        with Runner(self.options, [job for _, job in jobs], delegated) as runner:
            yield from compile_from(0)
            while needed := spares.next_round():
                start = len(jobs)
                jobs += jobs_of(needed)
                yield from compile_from(start)
            self.record(spares.problems())
            yield from self._compile_discarded(runner, jobs, discarded)
        self.warn(runner.notes)
        self.warn(f"--exclude {glob} matches no file" for glob in project.exclusion.unused)
        if self.needs_a_unit and not any(program.sources for program in self.programs):
            raise NothingReadError

    def _choose_front_ends(
        self, layout: Layout, units: Sequence[Unit]
    ) -> dict[str, tuple[FrontEnd, ...]]:
        files: dict[str, list[Path]] = defaultdict(list)
        for unit in units:
            files[unit.language].append(unit.source)
        choices = {each: front_ends_for(each, layout, self.compiler) for each in sorted(files)}
        for language, (chosen, lack) in choices.items():
            if not chosen:
                cause, remedy = lack.args if lack else ("", "")
                names = a_few([*map(self.project.names.display, dict.fromkeys(files[language]))])
                self.problems.append(Problem(names, f"{language} can't be read: {cause}", remedy))
        self._note_shortfalls(choices, layout)
        return {language: choice.front_ends for language, choice in choices.items()}

    def _note_shortfalls(self, choices: Mapping[str, Choice], layout: Layout) -> None:
        used = [each for choice in choices.values() for each in choice.front_ends]
        self._check_profile(used)
        keeps = self.stage.uses_own_flags or any(each.repeats_build for each in used)
        flags = () if self.compiler.name == LLVM else self.options.flags
        for_clang = self.compiler.name == CLANG
        if ignored := ignored_flags(flags, keep_optimisation=keeps, for_clang=for_clang):
            advice = "" if keeps else "; `--stage optimized` shows their effect"
            self.warn([f"stage `{self.stage.name}` ignores {' '.join(ignored)}{advice}"])
        lacking = defaultdict(list)
        for language, (chosen, lack) in choices.items():
            if not chosen:
                continue
            cause, remedy = lack.args if lack else ("", "")
            note = f"{cause}, so {language} is read in a slower way; {remedy}"
            self.notes += [note] if remedy and note not in self.notes else []
            self.warn(note for each in chosen for note in each.notes(self.stage))
            if relations := unstated(layout, [front_end.name for front_end in chosen]):
                lacking[tuple(relations)].append(language)
        self.warn(
            f"no front end states {a_few([f'`{name}`' for name in relations])} for "
            f"{' or '.join(languages)}; the cells that need "
            f"{' or '.join(providers_of(relations, layout)) or 'that'} are empty"
            for relations, languages in lacking.items()
        )

    def _check_profile(self, used: Sequence[FrontEnd]) -> None:
        needs_profile = any(each.needs_profile for each in used)
        if needs_profile and not self.options.profile:
            raise FeatlogError(
                "these rules read measured counts; give --profile the folder with the .gcda files"
            )
        if used and self.options.profile and not needs_profile:
            self.warn(["no rule reads the profile; see the set `profile`, which needs GCC"])

    def _note_own_builds(self, jobs: Sequence[Job]) -> None:
        repeated = [job for job in jobs if any(each.repeats_build for each in job.front_ends)]
        self.build_flags = {shlex.join(optimisation_flags(job.unit.flags)) for job in repeated}
        self.warn(
            note
            for front_end in dict.fromkeys(each for job in repeated for each in job.front_ends)
            for note in front_end.build_notes(repeated)
        )

    def warn(self, notes: Iterable[str]) -> None:
        self.warnings += [note for note in dict.fromkeys(notes) if note not in self.warnings]

    def _compile_discarded(
        self, runner: Runner, jobs: list[tuple[int, Job]], discarded: Sequence[Discarded]
    ) -> Iterator[CompiledUnit]:
        plans = [
            plan
            for index, own in zip(self.programs, discarded, strict=True)
            for plan in own.plans(index)
        ]
        results = self._run(runner, [replace(jobs[n][1], keep=keep) for n, keep, _ in plans])
        for (number, keep, keys), result in zip(plans, results, strict=True):
            program, wanted = jobs[number][0], set(keep.wanted)
            found = [
                key
                for key in result.functions
                if {key.function, result.origins.get(key, key).function} & wanted
            ]
            self.record(result.problems)
            if result.facts is not None:
                yield self._claim(program, number, result, found)
                first = result.front_ends[0]
                dumped = {key.function for key in found if first not in result.gaps.get(key, ())}
                reported = {key.function for key in found} if result.problems else set()
                lost = [key for key in keys if key.function not in dumped | reported]
                self.record(list(without_values(result, lost, self.stage)))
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
        index = self.programs[program]
        index.excluded_files |= self._excluded_files(result)
        wanted = [key for key in keys if key.file not in index.excluded_files]
        return CompiledUnit(program, number, result, index.claim(result, wanted))

    def _excluded_files(self, result: UnitResult) -> set[str]:
        is_excluded = self.project.exclusion.covers
        return {
            name
            for name, path in result.paths.items()
            if self.options.exclude and is_excluded(Path(path))
        }

    def record(self, problems: list[Problem]) -> None:
        self.problems += [problem for problem in problems if problem not in self._recorded]
        self._recorded.update(problems)

    def _setup_warnings(self) -> Iterator[str]:
        if self.compiler.name == LLVM:
            yield from ["IR is not compiled, so the flags are ignored"] * bool(self.options.flags)
            return
        if self.compiler.major < (oldest := OLDEST_TESTED[self.compiler.name]):
            yield f"{self.compiler.title} is untested; featlog needs {oldest}+"
        units = (unit for program in self.project.programs for unit in program.units)
        names, compiler = self.project.names, self.compiler
        yield from other_compilers(units, names, compiler.path, compiler.target)
