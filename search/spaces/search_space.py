"""Defines `Space`, the interface between the search loop and what it searches."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from featlog import learner
from featlog.extractor import FeatlogError, suggest
from featlog.extractor.project import LLVM_IR, PathNames
from featlog.learner import Floats

from ..build_fragments import Settings, write_fragments
from ..measuring.bench import Bench, UnusableProgramError
from ..measuring.equipment import Equipment
from ..measuring.program_builder import Builder
from ..objectives import DEFAULT_BUILDS, Configuration
from ..program_vectors import Extraction, columns_of
from ..stored_model import Model, is_model, is_shipped, load_model, model_for, resolved
from ..strategies import Genes, GeneticSearch, RandomSearch, Strategy, focused
from ..trials import read_trials
from ..workload import Workload, by_source
from .flags.gcc_settings import wished

GUIDED = "guided"
ALGORITHMS = {"random": RandomSearch, "genetic": GeneticSearch}
STRATEGIES = (GUIDED, *(a + focus for a in ALGORITHMS for focus in ("", "-iid", "-markov")))

_PAPERS_VARIANCE = 0.99

Samples = Sequence[Configuration] | Callable[[Bench], Sequence[Configuration]]


@dataclass(frozen=True)
class Search:
    extraction: Extraction
    names: PathNames
    strategy: str = GUIDED
    model: Model | None = None
    budget: int = 10
    unsafe: bool = False
    seed: int = 0


@dataclass
class Outcome:
    line: str
    flags: Sequence[str]
    more: dict[str, object] = field(default_factory=dict)


Handover = Callable[[Configuration | None, list[str]], Outcome]
"""A handover takes the winner, if there is one, and a list to add notes to."""


class Space(ABC):
    name: ClassVar[str]
    strategies: ClassVar[Sequence[str]] = STRATEGIES
    samplers: ClassVar[Sequence[str]] = ()
    """`collect` takes these samplers, and the first by default."""
    has_flags: ClassVar[bool] = False
    """A space has flags if a configuration lists GCC's flags, so that each can be blamed."""
    baseline_compiler: ClassVar[str] = ""

    def __init__(self, lab: Equipment) -> None:
        self.lab = lab

    @property
    def version(self) -> str:
        return self.lab.compiler.version

    def default(self, workload: Workload) -> Configuration:
        return wished(DEFAULT_BUILDS[self.lab.objective], workload.wishes)

    def admitted(self, workload: Workload, notes: list[str]) -> Workload:
        if LLVM_IR in workload.languages:
            raise UnusableProgramError(
                "only passes can be tuned for LLVM IR; give `--space passes`"
            )
        return workload

    def bench(self, workload: Workload) -> Bench:
        """Measures a program's default build. Raises `UnusableProgramError`."""
        notes: list[str] = []
        workload = self.admitted(workload, notes)
        return Bench(self.builder(workload), self.default(workload), self.name, self.version, notes)

    @abstractmethod
    def builder(self, workload: Workload) -> Builder: ...

    @abstractmethod
    def strategy(self, bench: Bench, search: Search) -> Strategy: ...

    @abstractmethod
    def handover(self, bench: Bench, output: Path | None, paths: Sequence[str]) -> Handover:
        """Checks `output` at once, before the search. `paths` are those that the user named."""

    def model(self, strategy: str, path: Path | None, notes: list[str]) -> tuple[str, Model | None]:
        if strategy not in STRATEGIES:
            raise FeatlogError(f"unknown strategy `{strategy}`; {suggest(strategy, STRATEGIES)}")
        if strategy not in self.strategies:
            raise FeatlogError(
                f"the space `{self.name}` has no order for `{strategy}` to learn; "
                f"its strategies are {', '.join(self.strategies)}"
            )
        if strategy in ALGORITHMS:
            if path:
                raise FeatlogError(f"`{strategy}` uses no model; `{strategy}-iid` does")
            return strategy, None
        if path is None and not is_shipped(objective := self.lab.objective, self.name):
            plain = "random" if strategy == GUIDED else strategy.partition("-")[0]
            notes.append(
                f"no model is shipped for {objective} in `{self.name}`, so it is `{plain}`"
            )
            return plain, None
        return strategy, model_for(self.lab.objective, path, self.name, self.lab.compiler.target)

    def check_unsafe(self, unsafe: bool) -> None:
        if unsafe and not self.has_flags:
            raise FeatlogError("--unsafe is for the space `flags`")

    def samples(
        self, sampler: str, count: int, length: int | None, seed: int, unsafe: bool
    ) -> Samples:
        raise NotImplementedError

    def repeated(self, earlier: Sequence[Configuration], count: int, notes: list[str]) -> Samples:
        raise NotImplementedError

    def planned(
        self,
        sampler: str | None,
        count: int,
        length: int | None,
        seed: int,
        unsafe: bool,
        like: str | None,
        notes: list[str],
    ) -> Samples:
        self.check_unsafe(unsafe)
        if not self.samplers:
            raise FeatlogError(f"the space `{self.name}` is only for `tune`")
        if sampler not in (None, *self.samplers):
            hint = suggest(str(sampler), self.samplers)
            raise FeatlogError(f"unknown sampler `{sampler}` in the space `{self.name}`; {hint}")
        if like is None:
            return self.samples(sampler or self.samplers[0], count, length, seed, unsafe)
        path = resolved(Path(like), self.lab.objective, self.name, self.lab.compiler.target)
        if is_model(path):
            model = load_model(path)
            found = model.configurations if model.space == self.name else ()
        else:
            found = tuple(x.configuration for x in read_trials(path).trials if x.space == self.name)
        if not found:
            raise FeatlogError(f"{path} has nothing of the space `{self.name}`")
        return self.repeated(list(dict.fromkeys(found)), count, notes)


def unguided(genes: Genes, search: Search, model: Model | None, vector: Floats | None) -> Strategy:
    (algorithm, _, focus), notes = search.strategy.partition("-"), search.extraction.notes
    distribution = None
    if model and vector is None:
        notes.append("the program has no features, so the search is not focused")
    elif model and vector is not None:
        row = nearest_program(model, vector)
        notes.append(f"focused on what was good for {model.programs[row]}")
        distribution = focused(genes, focus, model.configurations, model.gains[row])
    return ALGORITHMS[algorithm](genes, distribution, search.seed)


def nearest_program(model: Model, vector: Floats) -> int:
    """Finds the nearest program by PCA, on any loop features, as the paper does."""
    columns = columns_of("loops", model.recipe.origins)
    nearest = learner.NearestNeighbour(_PAPERS_VARIANCE)
    return int(
        nearest.fit(model.features[:, columns], model.gains).weights(vector[None, columns]).argmax()
    )


def built_file_by_file(name: str, workload: Workload, notes: list[str]) -> Workload:
    if workload.build:
        raise UnusableProgramError(
            f"the space `{name}` compiles each file itself, so it takes no `build` command; "
            "give `sources`, `flags` and `link` instead"
        )
    first = tuple(units[0] for units in by_source(workload.units).values())
    if first != workload.units:
        notes.append(f"the space `{name}` builds each file only in its first way")
    return replace(workload, units=first)


def outcome_of(settings: Settings, folder: Path | None, notes: list[str]) -> Outcome:
    own = next(iter(settings.files.values())) if len(settings.files) == 1 else ()
    flags, more = [*settings.flags, *own], dict[str, object]()
    if settings.files:
        more["files"] = {name: [*settings.flags, *x] for name, x in settings.files.items()}
    if folder:
        more["output"] = write_fragments(settings, folder, notes)
    return Outcome(shlex.join(flags), flags, more)
