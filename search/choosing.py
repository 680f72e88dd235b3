"""Sets up the strategy that `tune` is asked for, on a program and its space."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from featlog.extractor.errors import FeatlogError, suggest
from featlog.extractor.project import PathNames
from featlog.learner import NearestNeighbour
from featlog.learner.arrays import Floats

from .flags.genes import FlagGenes
from .flags.space import flag_space
from .measuring.bench import Bench, Lab
from .measuring.staged import StagedBuilder
from .model import Model, is_shipped, model_for
from .prediction import Advisor, fixed_settings
from .sequences.advice import SequenceAdvice
from .strategies import GeneticSearch, RandomSearch, Space, focused
from .tuning import Strategy
from .vectors import Extraction, is_missing

GUIDED = "guided"
ALGORITHMS = {"random": RandomSearch, "genetic": GeneticSearch}
STRATEGIES = (GUIDED, *(a + focus for a in ALGORITHMS for focus in ("", "-iid", "-markov")))

_PAPERS_VARIANCE = 0.99


@dataclass(frozen=True)
class Choice:
    name: str
    model: Model | None
    unsafe: bool = False
    seed: int = 0

    def start(self, bench: Bench, lab: Lab, extraction: Extraction, names: PathNames) -> Strategy:
        if isinstance(bench.builder, StagedBuilder):
            return self._over_sequences(bench, bench.builder, lab, extraction)
        fixed = fixed_settings(bench.workload)
        genes = FlagGenes([s for s in flag_space(lab.compiler, self.unsafe) if s.name not in fixed])
        if self.model is None:
            return ALGORITHMS[self.name](genes, None, self.seed)
        advisor = Advisor(self.model, bench.workload, extraction)
        profile = advisor.profile(names)
        if self.name == GUIDED:
            return advisor.guided(profile, lab.objective, self.unsafe, self.seed)
        vector = profile.features[profile.shares.argmax()] if profile else None
        return self._focused(genes, advisor.model, vector, extraction.notes)

    def _over_sequences(
        self, bench: Bench, builder: StagedBuilder, lab: Lab, extraction: Extraction
    ) -> Strategy:
        space = lab.sequences
        if self.model is None:
            return ALGORITHMS[self.name](space, None, self.seed)
        usable = space.usable(self.model.configurations, extraction.notes)
        model = replace(self.model, configurations=tuple(usable))
        vector = None
        if extraction.suits([bench.workload], model.recipe):
            matrix = extraction.like([bench.workload], model.recipe)
            vector = None if is_missing(matrix)[0] else matrix[0]
        else:
            extraction.notes.append("the model's features are another compiler's, and are not used")
        if self.name == GUIDED:
            return SequenceAdvice(model, space, vector).search(builder.identify, self.seed)
        return self._focused(space, model, vector, extraction.notes)

    def _focused(
        self, space: Space, model: Model, vector: Floats | None, notes: list[str]
    ) -> Strategy:
        algorithm, _, focus = self.name.partition("-")
        if vector is None:
            notes.append("the program has no features, so the search is not focused")
            return ALGORITHMS[algorithm](space, None, self.seed)
        row = nearest_program(model, vector)
        notes.append(f"focused on what was good for {model.programs[row]}")
        distribution = focused(space, focus, model.configurations, model.gains[row])
        return ALGORITHMS[algorithm](space, distribution, self.seed)


def choose(
    name: str,
    objective: str,
    space: str,
    model: Path | None,
    unsafe: bool,
    seed: int,
    notes: list[str],
) -> Choice:
    """Checks the call and loads the model, before anything is built."""
    if name not in STRATEGIES:
        raise FeatlogError(f"unknown strategy `{name}`; {suggest(name, list(STRATEGIES))}")
    if space == "flags" and name.endswith("-markov"):
        raise FeatlogError(f"flags have no order for `{name}` to learn; use an -iid strategy")
    if space != "flags" and unsafe:
        raise FeatlogError("--unsafe is for the space `flags`")
    if name in ALGORITHMS:
        if model:
            raise FeatlogError(f"`{name}` uses no model; `{name}-iid` does")
        return Choice(name, None, unsafe, seed)
    if model is None and not is_shipped(objective, space):
        algorithm = "random" if name == GUIDED else name.partition("-")[0]
        notes.append(f"no model is shipped for {objective} in `{space}`, so it is `{algorithm}`")
        return Choice(algorithm, None, unsafe, seed)
    return Choice(name, model_for(objective, model, space), unsafe, seed)


def nearest_program(model: Model, vector: Floats) -> int:
    """As in the paper: by PCA and distance, on the loop features if the model has them."""
    columns = np.array(model.recipe.origins) == "loops"
    columns = columns if columns.any() else ~columns
    learner = NearestNeighbour(_PAPERS_VARIANCE).fit(model.features[:, columns], model.gains)
    return int(learner.weights(vector[None, columns]).argmax())
