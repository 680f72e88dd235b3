"""Fits a model to the compiler at hand, and predicts flags without a trial build."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from typing import TYPE_CHECKING

import numpy as np

from featlog.extractor.project import PathNames, Unit
from featlog.extractor.toolchain import Compiler
from featlog.learner import Blend, Floats, proper

from ...model_fitting import fitted
from ...objectives import DEFAULT_BUILDS, PROFILE, SIZES, TIME_NOISE, Configuration
from ...program_vectors import Extraction, is_missing
from ...stored_model import Model
from ...workload import Workload
from .gcc_settings import LEVEL, Setting, flag_space, setting_name, usable_configurations, wished
from .samplers import changes

if TYPE_CHECKING:
    from .guided_flags import GuidedSearch

_SIZE_PROXY = "ft25_instructions.sum"
_NEIGHBOURS = 3
_ARM_MACROS = ("__thumb__", "__thumb2__", "__ARM_ARCH_PROFILE")
_RISCV_MACROS = ("__riscv_xlen", "__riscv_compressed", "__riscv_mul", "__riscv_32e")
_LEAST_SPREAD = 0.15


@dataclass(frozen=True)
class Profile:
    names: list[str]
    features: Floats
    shares: Floats


@dataclass(frozen=True)
class Prediction:
    flags: Configuration
    gain: float | None
    """There is no gain to expect on another target than the model's."""
    neighbours: list[tuple[str, float]]


class Advisor:
    def __init__(self, model: Model, workload: Workload, extraction: Extraction) -> None:
        self.model = adapted(model, extraction.compiler, extraction.notes, workload)
        self._workload, self._extraction = workload, extraction
        self._is_measured = _is_same_target(model, extraction.compiler, workload.units[0])

    def profile(self, names: PathNames, each_file: bool = False) -> Profile | None:
        """Size is the sum of the files' sizes, so it is predicted file by file."""
        is_split = each_file or self.model.objective in SIZES
        parts = list(self._workload.each_file(names)) if is_split else [self._workload]
        matrix = self._extraction.like(parts, self.model.recipe, [_SIZE_PROXY])
        rows = np.flatnonzero(~is_missing(matrix))
        if not len(rows):
            return None
        sizes = np.nan_to_num(matrix[rows, -1]) + 1
        return Profile([parts[row].name for row in rows], matrix[rows, :-1], sizes / sizes.sum())

    def predict(self, profile: Profile) -> Prediction:
        expected, weights = self._beliefs(profile)
        return self._prediction(profile.shares @ expected, profile.shares @ weights)

    def predict_each(self, profile: Profile) -> list[Prediction]:
        return list(map(self._prediction, *self._beliefs(profile)))

    def guided(
        self, profile: Profile | None, objective: str, unsafe: bool = False, seed: int = 0
    ) -> "GuidedSearch":
        from .guided_flags import GuidedSearch

        compiler, default = self._extraction.compiler, DEFAULT_BUILDS[objective]
        weights, first = np.full(len(self.model.programs), 1 / len(self.model.programs)), None
        gains = np.insert(self._learner.gains, 0, 0, axis=1)
        if profile:
            expected, learnt = (profile.shares @ each for each in self._beliefs(profile))
            first = self._prediction(expected, learnt).flags
            # The others keep a say, since results may show that the features misled.
            weights = (weights + learnt) / 2
            # The quirks of many files cancel, so their sum strays less than any one of them.
            spread, mean = max(_LEAST_SPREAD, profile.shares @ profile.shares), weights @ gains
            gains = mean + spread * (gains - mean)
        space = open_settings(self._workload, compiler, unsafe)
        words = [*space[0].words, *(w for each in changes(compiler, space, *default) for w in each)]
        return GuidedSearch(
            words,
            [default, *self.model.configurations],
            gains,
            weights,
            None if first == default else first,
            TIME_NOISE if objective == "time" else 0,
            seed,
        )

    def _beliefs(self, profile: Profile) -> tuple[Floats, Floats]:
        blend = self._learner(profile.features)
        return self._learner.expected(blend), proper(blend)

    def _prediction(self, expected: Floats, weights: Floats) -> Prediction:
        nearest = np.argsort(-weights, kind="stable")[: _NEIGHBOURS * self.model.uses_features]
        neighbours = [(self.model.programs[n], float(weights[n])) for n in nearest if weights[n]]
        # Nothing is run, so there is no profile to use.
        expected = np.where([PROFILE in x for x in self.model.configurations], -np.inf, expected)
        flags, gain = self.model.configurations[best := int(expected.argmax())], expected[best]
        if gain <= 0:
            flags, gain = DEFAULT_BUILDS[self.model.objective], 0.0
        stated = float(gain) if self._is_measured else None
        return Prediction(wished(flags, self._workload.wishes), stated, neighbours)

    def held_out_range(self) -> tuple[float, float] | None:
        """Gives the least and the most that a family gained with the others' best flags."""
        families, gains = np.array(self.model.families), self._learner.gains
        gains = gains[:, [PROFILE not in each for each in self.model.configurations]]
        if len(names := np.unique(families)) < 2 or not gains.size:
            return None
        chosen = (gains[families != name].mean(axis=0).argmax() for name in names)
        found = [gains[families == name, k].mean() for name, k in zip(names, chosen, strict=True)]
        return float(min(found)), float(max(found))

    @cached_property
    def _learner(self) -> Blend:
        return fitted(self.model)


def _is_same_target(model: Model, compiler: Compiler, unit: Unit) -> bool:
    def instruction_set(flags: Configuration) -> list[str | None]:
        found = compiler.environment(tuple(x for x in flags if x.startswith("-m")), unit.directory)
        return [found.macros.get(name) for name in (*_ARM_MACROS, *_RISCV_MACROS)]

    # Distributions differ in the vendor.
    machines = {re.sub(r"-\w+(?=-linux)|-gnu$", "", x.target) for x in (model, compiler)}
    if len(machines) > 1 or not (measured := model.machine_flags):
        return len(machines) == 1 and {"-m16", "-m32", "-mx32"}.isdisjoint(unit.flags)
    return instruction_set(measured) == instruction_set(unit.flags)


def open_settings(workload: Workload, compiler: Compiler, unsafe: bool) -> list[Setting]:
    fixed, forbids = fixed_settings(workload), workload.wishes.forbids
    settings = (each for each in flag_space(compiler, unsafe) if each.name not in fixed)
    allowed = (replace(x, words=tuple(filterfalse(forbids, x.words))) for x in settings)
    return [each for each in allowed if each.words or each.name == LEVEL]


def fixed_settings(workload: Workload) -> set[str]:
    flags = {flag for unit in workload.units for flag in unit.flags}
    return {setting_name(flag) for flag in (*flags, *workload.wishes.fixed)} - {LEVEL}


def adapted(model: Model, compiler: Compiler, notes: list[str], workload: Workload) -> Model:
    if (model.compiler, model.target) != (compiler.version, compiler.target):
        notes.append(
            f"the model was measured with GCC {model.compiler} for {model.target}, "
            f"and this is GCC {compiler.version} for {compiler.target}"
        )
    level = DEFAULT_BUILDS[model.objective][0]
    allowed = [tuple(filterfalse(workload.wishes.forbids, x)) for x in model.configurations]
    usable = usable_configurations(allowed, level, compiler, notes, fixed_settings(workload))
    return replace(model, configurations=tuple(usable))
