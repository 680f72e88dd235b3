"""Compares ways of choosing configurations, on families of programs that they have not seen."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from featlog.extractor import FeatlogError
from featlog.learner import (
    Estimate,
    Floats,
    Integers,
    Learner,
    NearestNeighbour,
    Portfolio,
    Recommender,
    gain_shares as evaluation,
)

from .objectives import PLAIN_SWITCHES, Configuration
from .program_vectors import columns_of
from .stored_model import Model

TRIES = (1, 2, 5, 10, 50)
RANDOM, PORTFOLIO, PAPER, OURS = "random", "portfolio", "nearest neighbour", "ours"
MINED = "mined patterns"

FoldFeatures = Callable[[Sequence[str]], Mapping[str, Floats]]
"""Takes the names of a fold's training programs, and gives every program further features."""


class Score(NamedTuple):
    method: str
    tries: int
    share: Estimate
    lead: Estimate
    saving: float


@dataclass(frozen=True)
class Comparison:
    tested: Model
    folds: int
    choices: Mapping[str, Integers]

    @property
    def best_saving(self) -> float:
        return saving(evaluation.available_gain(self.tested.gains))

    def reached(self, tries: Sequence[int] = TRIES) -> dict[str, Floats]:
        gains = self.tested.gains
        best = {name: evaluation.best_so_far(gains, c, tries) for name, c in self.choices.items()}
        return {RANDOM: evaluation.random_best_so_far(gains, tries)} | best

    def scores(self, tries: Sequence[int] = TRIES) -> list[Score]:
        available = evaluation.available_gain(self.tested.gains)
        reached, families = self.reached(tries), self.tested.families
        return [
            Score(
                method,
                count,
                evaluation.share(own, available, families),
                evaluation.share_difference(own, portfolio, available, families),
                saving(own),
            )
            for method, table in reached.items()
            for count, own, portfolio in zip(tries, table.T, reached[PORTFOLIO].T, strict=True)
        ]


def saving(gains: Floats) -> float:
    return float(-np.expm1(-gains.mean()))


def compare(
    model: Model,
    notes: list[str],
    tested: Model | None = None,
    fold_count: int = 10,
    mined: FoldFeatures | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    seed: int = 0,
) -> Comparison:
    """Learns from `model`, and tests on `tested` or on itself. No family is ever on both sides."""
    model, tested = _on_common_ground(model, tested or model, notes)
    folds = _folds(model, tested, fold_count)
    count = min(max(TRIES), len(model.configurations))
    origins = np.array(model.recipe.origins)
    choices: dict[str, Integers] = {}
    plain = PLAIN_SWITCHES[model.objective] if model.space == "flags" else None
    if plain is not None and plain in model.configurations:
        shape = len(tested.programs), count
        choices[f"plain {' '.join(plain)}"] = np.full(shape, model.configurations.index(plain))
    elif plain:
        notes.append(f"`{' '.join(plain)}` was not tried; `featlog collect` adds it")

    for number, (train, test) in enumerate(folds):
        progress(number, len(folds))
        known, new, sources = model.features[train], tested.features[test], origins
        if mined:
            more = mined([model.programs[row] for row in train])
            known = np.hstack([known, [more[model.programs[row]] for row in train]])
            new = np.hstack([new, [more[tested.programs[row]] for row in test]])
            sources = np.append(origins, [MINED] * (known.shape[1] - len(origins)))
        for name, (learner, columns) in _methods(sources, bool(mined), seed).items():
            learner.fit(known[:, columns], model.gains[train], np.array(model.families)[train])
            table = choices.setdefault(name, np.zeros((len(tested.programs), count), np.int64))
            table[test] = learner.recommend(new[:, columns], count)
    progress(len(folds), len(folds))
    return Comparison(tested, len(folds), choices)


def _methods(origins: np.ndarray, mines: bool, seed: int) -> dict[str, tuple[Learner, np.ndarray]]:
    everything = np.ones(len(origins), bool)
    methods: dict[str, tuple[Learner, np.ndarray]] = {
        PORTFOLIO: (Portfolio(), everything),
        PAPER: (NearestNeighbour(), columns_of("milepost", list(origins))),
        OURS: (Recommender(seed), everything),
    }
    if len(names := dict.fromkeys([*origins, MINED] if mines else origins)) > 1:
        methods |= {f"{OURS} without {n}": (Recommender(seed), origins != n) for n in names}
    return methods


def _on_common_ground(model: Model, tested: Model, notes: list[str]) -> tuple[Model, Model]:
    if tested.recipe.columns != model.recipe.columns:
        raise FeatlogError("the two sides have different features; choose them with --set")
    shared = set(_widely_tried(model)) & set(_widely_tried(tested))
    if not shared:
        raise FeatlogError(
            "no configuration was tried on more than half of the programs; "
            "`featlog collect --like FILE` tries the same ones on others"
        )
    if left_out := len({*model.configurations, *tested.configurations} - shared):
        notes.append(f"left out the configurations that few programs tried: {left_out}")
    order = tuple(dict.fromkeys(each for each in model.configurations if each in shared))

    def narrowed(whole: Model) -> Model:
        columns = [whole.configurations.index(each) for each in order]
        return replace(whole, configurations=order, gains=whole.gains[:, columns])

    return narrowed(model), narrowed(tested)


def _widely_tried(model: Model) -> list[Configuration]:
    shares = (~np.isnan(model.gains)).mean(axis=0)
    return [each for each, share in zip(model.configurations, shares, strict=True) if share > 0.5]


def _folds(model: Model, tested: Model, count: int) -> list[tuple[Integers, Integers]]:
    if count < 2:
        raise FeatlogError(f"--folds must be at least 2, not {count}")
    ours, theirs = np.array(model.families), np.array(tested.families)
    tests = [np.arange(len(theirs))]
    if np.isin(theirs, ours).any() and len(set(theirs)) > 1:
        tests = [test for _, test in evaluation.folds(theirs, count)]
    folds = [(np.flatnonzero(~np.isin(ours, theirs[test])), test) for test in tests]
    if not all(len(train) for train, _ in folds):
        raise FeatlogError(
            "nothing is left to learn from once a family is held out; "
            "it takes at least 2 programs, of different families"
        )
    return folds
