"""Chooses the front ends for each unit of a run, and makes the task that reads it."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

from ..errors import FeatlogError, Problem
from ..facts.fact_columns import Layout
from ..frontends import Choice, front_ends_for, providers_of, unstated
from ..frontends.front_end import FrontEnd, Job
from ..options import Options
from ..project import Project, Unit
from ..project.flag_kinds import optimisation_flags
from ..project.path_names import a_few
from ..project.profile_files import Profiles
from ..toolchain.compiler import Compiler, Stage
from .messages import Messages
from .tasks import FileTask, Task

NumberedUnit = tuple[int, Unit]


@dataclass
class Planner:
    project: Project
    options: Options
    compiler: Compiler
    stage: Stage
    profiles: Profiles
    messages: Messages
    needed: Layout
    wanted: Layout
    """The wanted facts are the `needed` ones, which choose the front ends, and any they may add."""
    lifetime: ExitStack
    """This stack holds what must last as long as the tasks."""
    build_flags: set[str] = field(default_factory=set)
    choices: dict[str, Choice] = field(default_factory=dict)
    _files_met: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))

    def first_tasks(self, units: Sequence[NumberedUnit]) -> list[tuple[int, Unit, Task]]:
        """Makes the tasks, and records a problem for a language that no front end can read here."""
        files = defaultdict(list)
        for _, unit in units:
            files[unit.language].append(unit.source)
        for language, (chosen, lack) in self.choose(sorted(files)).items():
            if not chosen:
                cause, remedy = lack.args if lack else ("", "")
                names = a_few([*map(self.project.names.display, dict.fromkeys(files[language]))])
                self.messages.record([Problem(names, f"{language} can't be read: {cause}", remedy)])
        tasks = list(self._file_tasks(units))
        self._note_own_builds([task.job for _, _, task in tasks])
        return [*tasks]

    def later_tasks(self, units: Sequence[NumberedUnit]) -> list[tuple[int, Unit, Task]]:
        self.choose(sorted({unit.language for _, unit in units} - self.choices.keys()))
        return [*self._file_tasks(units)]

    def choose(self, languages: Iterable[str]) -> dict[str, Choice]:
        choices = {each: front_ends_for(each, self.needed, self.compiler) for each in languages}
        if choices:
            self._note_shortfalls(choices)
        self.choices |= choices
        return choices

    def _file_tasks(self, units: Sequence[NumberedUnit]) -> Iterator[tuple[int, Unit, FileTask]]:
        project, is_kept = self.project, self.options.cache
        # The cache carries the results.
        may_keep_ahead = (
            is_kept and self.stage.is_local and not (self.options.exclude or self.options.scheduler)
        )
        for n, unit in units:
            if chosen := self.choices[unit.language].front_ends:
                build = unit, self.compiler, self.stage
                job = replace(
                    Job(*build, project.programs[n].root, project.names, self.wanted, chosen),
                    keeps_ahead=may_keep_ahead,
                    states_all=is_kept,
                    traces_inputs=is_kept,
                    profiles=self.profiles.named_after(unit.source),
                    profile_context=self.profiles.context(project, n, unit.source),
                )
                yield n, unit, FileTask(job, self.options.file_time_limit, self._files_met[n])

    def _note_shortfalls(self, choices: Mapping[str, Choice]) -> None:
        warn, layout = self.messages.warn, self.needed
        used = [each for choice in choices.values() for each in choice.front_ends]
        self._check_profile(used)
        keeps = self.stage.uses_own_flags or any(each.repeats_build for each in used)
        if ignored := self.compiler.ignored_flags(self.options.flags, keep_optimisation=keeps):
            advice = "" if keeps else "; `--stage optimized` shows their effect"
            warn([f"stage `{self.stage.name}` ignores {' '.join(ignored)}{advice}"])
        lacking = defaultdict(list)
        for language, (chosen, lack) in choices.items():
            if not chosen:
                continue
            cause, remedy = lack.args if lack else ("", "")
            if remedy:
                self.messages.note(f"{cause}, so {language} is read in a slower way; {remedy}")
            warn(note for each in chosen for note in each.notes(self.stage))
            if relations := unstated(layout, [front_end.name for front_end in chosen]):
                lacking[tuple(relations)].append(language)
        warn(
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
            self.messages.warn(
                ["no rule reads the profile; see the set `profile`, which needs GCC"]
            )

    def _note_own_builds(self, jobs: Sequence[Job]) -> None:
        repeated = [job for job in jobs if any(each.repeats_build for each in job.front_ends)]
        self.build_flags = {shlex.join(optimisation_flags(job.unit.flags)) for job in repeated}
        self.messages.warn(
            note
            for front_end in dict.fromkeys(each for job in repeated for each in job.front_ends)
            for note in front_end.build_notes(repeated)
        )
