"""Makes a model from trial logs and earlier models."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from featlog.extractor import FeatlogError, Problem, RuleSource, corrected_between, oldest
from featlog.extractor.project import ALL, a_few

from .feature_recipe import Recipe
from .objectives import Configuration, check_objective
from .program_vectors import SEQUENCE_SETS, Extraction, is_missing
from .stored_model import SHIPPED, Model, is_model, load_model, resolved
from .stored_paths import find_moved, named_path
from .suite import load_suite
from .trial_effects import of_objective
from .trials import Trial, read_trials
from .workload import Workload


@dataclass
class _Program:
    family: str
    default_build: str
    gains: dict[Configuration, list[float]] = field(default_factory=lambda: defaultdict(list))
    vector: np.ndarray | None = None


@dataclass
class Trainer:
    extraction: Extraction
    paths: Sequence[str] = ()
    flags: Sequence[str] = ()
    sets: Sequence[str] = ()
    rule_files: Sequence[RuleSource] = ()
    space: str | None = None
    _suites: dict[tuple[str, Path], None] = field(default_factory=dict, init=False)
    _languages: dict[str, str] = field(default_factory=dict, init=False)
    _logs: dict[str, Path] = field(default_factory=dict, init=False)

    def train(
        self, inputs: Sequence[Path], objective: str | None = None, recipe: Recipe | None = None
    ) -> Model:
        """Of two versions of a program, the later one counts. `recipe` sets the features."""
        target = self.extraction.compiler.target
        inputs = [resolved(path, objective, self.space or "flags", target) for path in inputs]
        models = {path: load_model(path) for path in inputs if is_model(path)}
        trials = self._trials([path for path in inputs if path not in models], objective)
        setting = _common_setting(models, trials, objective)
        if recipe is None and not (self.sets or self.rule_files):
            recipe = _common_recipe(models, self.extraction.notes)
        programs: dict[str, _Program] = {}
        for model in models.values():
            _add_model(programs, model, keeps_vectors=recipe == model.recipe)
        self._add_trials(programs, trials)

        lacking = [name for name, program in programs.items() if program.vector is None]
        if workloads := self.workloads(lacking):
            if recipe is None:
                is_open = setting[1] != "flags" and not (self.sets or self.rule_files)
                sets = SEQUENCE_SETS if is_open else self.sets
                recipe, matrix = self.extraction.fresh(workloads, sets, self.rule_files)
            else:
                matrix = self.extraction.like(workloads, recipe)
            for workload, vector, missing in zip(
                workloads, matrix, is_missing(matrix), strict=True
            ):
                programs[workload.name].vector = None if missing else vector
        kept = {name: each for name, each in programs.items() if each.vector is not None}
        if not kept or recipe is None:
            causes = "".join(f"\n{problem}" for problem in self.extraction.problems[:3])
            raise FeatlogError(f"no program has a feature vector{causes}")
        configurations = tuple(dict.fromkeys(c for each in kept.values() for c in each.gains))
        gains = [[_mean(each.gains.get(c, ())) for c in configurations] for each in kept.values()]
        return Model(
            *setting,
            programs=tuple(kept),
            families=tuple(each.family for each in kept.values()),
            default_builds=tuple(each.default_build for each in kept.values()),
            configurations=configurations,
            recipe=recipe,
            features=np.array([each.vector for each in kept.values()]),
            gains=np.array(gains),
        )

    def workloads(self, names: Sequence[str]) -> list[Workload]:
        found = self._find([name for name in names if name not in self._languages], None)
        for name, whole in self._find([n for n in names if n in self._languages], ALL).items():
            logged = self._languages.get(name, "").split(",")
            if units := tuple(unit for unit in whole.units if unit.language in logged):
                found[name] = replace(whole, units=units)
        if lost := [name for name in names if name not in found]:
            hint = "run from the same folder as `collect`, or name them with --programs"
            self.extraction.problems.append(Problem(a_few(lost), "can't find the sources", hint))
        return [found[name] for name in names if name in found]

    def _find(self, names: Sequence[str], language: str | None) -> dict[str, Workload]:
        found: dict[str, Workload] = {}
        load = partial(load_suite, flags=self.flags, language=language)

        def look_in(paths: Iterable[str], each_file: bool = False) -> None:
            for path in dict.fromkeys(paths):
                if any(name not in found for name in names):
                    for workload in load([path], each_file=each_file).workloads:
                        found.setdefault(workload.name, workload)

        suites = (self._located(*pair, Path.is_file) for pair in self._suites)
        known = [str(path) for path in suites if path] if names else []
        for each_file in (False, True):
            look_in([*self.paths, *known], each_file)
        look_in(name for name in names if name not in found and Path(name).exists())
        for name in names:
            log = None if name in found else self._logs.get(name)
            if log and (path := self._located(name, log, Path.exists)):
                for workload in load([str(path)]).workloads:
                    found[name] = replace(workload, name=name)
        return found

    def _located(self, name: str, log: Path, fits: Callable[[Path], bool]) -> Path | None:
        if fits(path := named_path(name, log)):
            return path
        if found := None if self.paths else find_moved(name, log, fits):
            self.extraction.notes.append(f"{log} names {name}, which is not there; using {found}")
        return found

    def _trials(self, logs: Sequence[Path], objective: str | None) -> list[Trial]:
        trials = []
        for path in logs:
            log = read_trials(path)
            if log.is_cut_short:
                self.extraction.notes.append(
                    f"{path}: the last line was cut short, and is left out"
                )
            own = [each for each in log.trials if self.space in (None, each.space)]
            self._suites |= {(each.suite, path): None for each in own if each.suite}
            self._languages |= {each.program: each.language for each in own if each.language}
            self._logs |= {each.program: path for each in own if not each.suite}
            trials += own
            if log.trials and not trials:
                raise FeatlogError(f"{path} has no trial of the space `{self.space}`")
        return of_objective(trials, objective) if logs else []

    def _add_trials(self, programs: dict[str, _Program], trials: Sequence[Trial]) -> None:
        latest = {trial.program: trial for trial in trials}
        outdated = set()
        for name, trial in latest.items():
            build = trial.default_build or ""
            if name in programs and programs[name].default_build != build:
                outdated.add(name)
                del programs[name]
            programs.setdefault(name, _Program(trial.family or name, build))
        for trial in trials:
            if trial.default_build == latest[trial.program].default_build:
                gain = -math.inf if trial.gain is None else trial.gain
                programs[trial.program].gains[trial.configuration].append(gain)
            else:
                outdated.add(trial.program)
        if outdated:
            changed = a_few(sorted(outdated))
            self.extraction.notes.append(f"left out the trials of earlier versions of {changed}")


def _add_model(programs: dict[str, _Program], model: Model, keeps_vectors: bool) -> None:
    for row, name in enumerate(model.programs):
        if name not in programs or programs[name].default_build != model.default_builds[row]:
            programs[name] = _Program(model.families[row], model.default_builds[row])
        programs[name].vector = model.features[row] if keeps_vectors else None
        for configuration, gain in zip(model.configurations, model.gains[row], strict=True):
            if not math.isnan(gain):
                programs[name].gains[configuration].append(float(gain))


def _common_setting(
    models: dict[Path, Model], trials: Sequence[Trial], objective: str | None
) -> tuple[str, str, str, str]:
    parts: list[Model | Trial] = [*models.values(), *trials]
    for name in ("objective", "space", "compiler", "target"):
        values = {getattr(part, name) for part in parts}
        # The shipped model for time counts instructions.
        if name == "objective" and objective and SHIPPED not in (p.parent for p in models):
            values.add(objective)
        if len(values) > 1:
            raise FeatlogError(
                f"a model has one {name}, and these inputs have {' and '.join(sorted(values))}"
            )
    first = parts[0]
    return check_objective(first.objective, first.space), first.space, first.compiler, first.target


def _common_recipe(models: dict[Path, Model], notes: list[str]) -> Recipe | None:
    recipes = [model.recipe for model in models.values()]
    if any(recipe != recipes[0] for recipe in recipes):
        raise FeatlogError(
            f"{a_few(list(map(str, models)))} were trained with different rules; "
            "choose the features afresh with --set or --rules"
        )
    if not recipes:
        return None
    revisions = oldest(recipe.revisions for recipe in recipes)
    for path, model in models.items():
        if corrected := corrected_between(model.recipe.columns, model.recipe.revisions, revisions):
            notes.append(f"unlike {path}, some of the vectors are from before {corrected}")
    return replace(recipes[0], revisions=revisions)


def _mean(gains: Sequence[float]) -> float:
    return statistics.fmean(gains) if gains else math.nan
