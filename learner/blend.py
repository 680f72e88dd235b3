"""Applies a fitted `Recommender` to new programs, with only NumPy, which is quick to load.

Each regression is given as the weights that it puts on the training programs, so these can be put
on any quantity of those programs.
"""

import numpy as np

from .array_types import Arrays, Floats
from .scaling import RankScaler

# A gain or loss is extreme from this many times the usual best gain.
EXTREME = 3
# How far the models are followed, away from the portfolio, when they explain nothing held out.
_LEAST_TRUST = 0.5


class Blend:
    def __init__(self, arrays: Arrays) -> None:
        self.arrays, self.gains = arrays, arrays["gains"]
        if "roots" in arrays:
            self._scaler = RankScaler(arrays["features"])
            self._points = self._scaler.transform(arrays["features"]) * arrays["scales"]

    def __call__(self, features: Floats) -> Floats:
        """Gives weights whose rows sum to 1. Negative ones are kept, to let a trend be followed."""
        even = np.full((len(features), len(self.gains)), 1 / len(self.gains))
        if "roots" not in self.arrays:
            return even
        points = self._scaler.transform(features)
        learnt = (self._by_forest(points) + self._by_kernel(points)) / 2
        blend: Floats = even + min(_LEAST_TRUST + self.arrays["explained"], 1.0) * (learnt - even)
        return blend

    def expected(self, blend: Floats) -> Floats:
        # A negative weight must not turn one program's failure into another's windfall.
        ordinary = np.maximum(self.gains, -EXTREME * self.arrays["usual_best"])
        expected: Floats = blend @ ordinary + proper(blend) @ (self.gains - ordinary)
        return expected

    def _by_forest(self, points: Floats) -> Floats:
        """Programs count for each other as often as they share a leaf. Good at thresholds."""
        forest, points = self.arrays, points.astype(np.float32).astype(float)  # as it was fitted
        nodes = np.tile(forest["roots"], (len(points), 1))
        while len((inner := np.nonzero(forest["tested"][nodes] >= 0))[0]):
            at = nodes[inner]
            is_above = points[inner[0], forest["tested"][at]] > forest["thresholds"][at]
            nodes[inner] = forest["children"][at, is_above.astype(int)]
        weights = np.zeros((len(points), len(self.gains)))
        for new, seen in zip(nodes.T, forest["leaves"].T, strict=True):
            rows, columns = np.nonzero(new[:, None] == seen)
            weights[rows, columns] += 1 / np.bincount(rows)[rows]
        return weights / len(forest["roots"])

    def _by_kernel(self, points: Floats) -> Floats:
        new, seen = points * self.arrays["scales"], self._points
        distances = (new**2).sum(axis=1, keepdims=True) + (seen**2).sum(axis=1) - 2 * new @ seen.T
        weights: Floats = np.exp(-self.arrays["gamma"] * distances) @ self.arrays["inverse"]
        weights += (1 - weights.sum(axis=1, keepdims=True)) / len(seen)
        return weights


def proper(weights: Floats) -> Floats:
    """Gives the nearest rows that sum to 1 with nothing below 0."""
    sums = np.cumsum(-np.sort(-weights, axis=1), axis=1)
    lowering = ((sums - 1) / np.arange(1, weights.shape[1] + 1)).max(axis=1, keepdims=True)
    lowered: Floats = np.maximum(weights - lowering, 0)
    return lowered
