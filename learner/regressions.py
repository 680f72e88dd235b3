"""Fits a forest and a kernel regression, as plain arrays that `Blend` applies."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics.pairwise import euclidean_distances

from .array_types import Arrays, Floats, Integers
from .gain_shares import folds

# With these two, some hundreds of programs and features fit in a second.
_TREES = 100
_FEATURES_PER_SPLIT = 24
_PENALTIES = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0)


def fit_forest(features: Floats, targets: Floats, seed: int) -> Arrays:
    tried = min(_FEATURES_PER_SPLIT, features.shape[1])
    forest = ExtraTreesRegressor(_TREES, min_samples_leaf=2, max_features=tried, random_state=seed)
    forest.fit(features, targets[:, 0] if targets.shape[1] == 1 else targets)
    trees = [each.tree_ for each in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [
        np.stack([tree.children_left, tree.children_right], axis=1) + root
        for tree, root in zip(trees, roots, strict=True)
    ]
    return {
        "roots": roots,
        "children": np.concatenate(children),
        "tested": np.concatenate([tree.feature for tree in trees]),
        "thresholds": np.concatenate([tree.threshold for tree in trees]),
        "leaves": forest.apply(features) + roots,
        "importances": forest.feature_importances_,
    }


def fit_kernel(features: Floats, targets: Floats, groups: Integers, scales: Floats) -> Arrays:
    """Fits a ridge regression. `explained` is its share of the variance on held-out groups."""
    distances = euclidean_distances(features * scales, squared=True)
    gamma = 0.5 / distances.mean()
    values, vectors = np.linalg.eigh(np.exp(-gamma * distances))
    labels = groups if groups.max() > groups.min() else np.arange(len(groups))
    held_out = [test for _, test in folds(labels)]
    centred = targets - targets.mean(axis=0)
    inverses = ((vectors / (values + penalty)) @ vectors.T for penalty in _PENALTIES)
    inverse = min(inverses, key=lambda each: _held_out_error(each, centred, held_out))
    error, total = _held_out_error(inverse, centred, held_out), float((centred**2).sum())
    explained = np.array(1 - error / total if error < total else 0.0)
    return {"scales": scales, "gamma": np.array(gamma), "inverse": inverse, "explained": explained}


def _held_out_error(inverse: Floats, targets: Floats, held_out: list[Integers]) -> float:
    dual = inverse @ targets
    residuals = (np.linalg.solve(inverse[np.ix_(rows, rows)], dual[rows]) for rows in held_out)
    return sum(float((each**2).sum()) for each in residuals)
