"""Keeps the features that predict some targets on groups that the model has not seen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold

from .array_types import Floats, Integers
from .redundancy import different_columns

_FOLDS = 5
_TREES = 32
_ROWS_PER_TREE = 2000
# Held-out worth costs a prediction for each feature, so a wide table is first cut down to this.
_SHORTLIST = 48
_DROPPED_PER_ROUND = 0.25
# A small table has each feature scrambled several times, to even out chance.
_SCRAMBLED_ROWS = 400


@dataclass(frozen=True)
class Selection:
    columns: list[int]
    worth: list[float]
    """Holds, for each column, the held-out score that is lost when its values are scrambled."""
    score: float
    """Holds the share of the targets' variance that is explained on held-out groups."""
    score_of_all: float
    folds: int


def one_hot(classes: Sequence[str]) -> Floats:
    names, codes = np.unique(np.array(classes), return_inverse=True)
    targets: Floats = np.eye(len(names))[codes]
    return targets


def select_features(
    features: Floats,
    targets: Floats,
    groups: Integers,
    keep: int,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Selection:
    """Drops the least valuable features, round by round, until `keep` are left.

    `targets` has a row for each row of `features`, and must vary. There must be two groups or more.
    A column that is constant, or ranks the rows as an earlier one does, is never kept.
    """
    columns = different_columns(features)
    if not len(columns):
        return Selection([], [], 0.0, 0.0, 0)
    validation = _Validation(features, targets, groups)
    sizes = _schedule(len(columns), keep)
    scores = []
    for done, size in enumerate(sizes):
        progress(done, len(sizes))
        is_held_out = len(columns) <= max(_SHORTLIST, keep)
        score, worth = validation.run(columns, is_held_out)
        scores.append(score)
        best = np.argsort(-worth, kind="stable")[:size]
        ranked, columns = columns[best], np.sort(columns[best])
    progress(len(sizes), len(sizes))
    folds = len(validation.folds)
    return Selection(ranked.tolist(), worth[best].tolist(), scores[-1], scores[0], folds)


def _schedule(count: int, keep: int) -> list[int]:
    sizes = []
    while count > keep:
        if count > _SHORTLIST:
            count = max(count // 3, _SHORTLIST, keep)
        else:
            count = max(math.floor(count * (1 - _DROPPED_PER_ROUND)), keep)
        sizes.append(count)
    return [*sizes, count]


class _Validation:
    def __init__(self, features: Floats, targets: Floats, groups: Integers) -> None:
        # Ranks keep the largest functions from taking all the trees' random thresholds.
        ranks = [np.unique(column, return_inverse=True)[1] for column in features.T]
        self.features = np.array(ranks, np.float32).T
        targets = targets.reshape(len(features), -1)
        targets = targets / np.abs(targets).max()
        self.targets = (targets - targets.mean(axis=0)) / targets.std(axis=0).max()
        splitter = GroupKFold(min(_FOLDS, len(np.unique(groups))))
        self.folds = list(splitter.split(features, groups=groups))

    def run(self, columns: Integers, is_held_out: bool) -> tuple[float, Floats]:
        features, targets = self.features[:, columns], self.targets
        random = np.random.default_rng(0)
        repeats = math.ceil(_SCRAMBLED_ROWS / len(features))
        error, worth = 0.0, np.zeros(len(columns))
        for train, test in self.folds:
            model = self._fit(features[train], targets[train])
            loss = _squared_errors(model, features[test], targets[test]).sum()
            error += loss
            if not is_held_out:
                worth += model.feature_importances_
                continue
            # From all rows, not the held-out ones: those may be a single program's single row.
            donors = features[random.integers(len(features), size=len(test) * repeats)]
            rows = np.tile(test, repeats)
            for chunk in np.array_split(np.arange(len(columns)), math.ceil(len(rows) / 2000)):
                if not len(chunk):
                    continue
                scrambled = np.tile(features[rows], (len(chunk), 1, 1))
                scrambled[np.arange(len(chunk)), :, chunk] = donors[:, chunk].T
                expected = np.tile(targets[rows], (len(chunk), 1))
                losses = _squared_errors(model, scrambled.reshape(-1, len(columns)), expected)
                worth[chunk] += losses.reshape(len(chunk), -1).sum(axis=1) / repeats - loss
        total = float((targets**2).sum())
        return float(1 - error / total), worth / total

    def _fit(self, features: Floats, targets: Floats) -> ExtraTreesRegressor:
        is_large = len(features) > _ROWS_PER_TREE
        model = ExtraTreesRegressor(
            _TREES,
            max_features=max(features.shape[1] // 2, min(features.shape[1], 4)),
            min_samples_leaf=2 if len(features) > _SHORTLIST else 1,
            bootstrap=is_large,
            max_samples=_ROWS_PER_TREE if is_large else None,
            random_state=0,
        )
        return model.fit(features, targets[:, 0] if targets.shape[1] == 1 else targets)


def _squared_errors(model: ExtraTreesRegressor, features: Floats, targets: Floats) -> Floats:
    errors: Floats = ((model.predict(features).reshape(targets.shape) - targets) ** 2).sum(axis=1)
    return errors
