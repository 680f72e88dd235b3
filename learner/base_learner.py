"""Defines the learners' base class. Each learner only weighs the training programs."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .array_types import Floats, Integers, as_table
from .coverage import greedy_cover


class Learner(BaseEstimator, ABC):  # type: ignore[misc]
    """Recommends configurations for programs, from what they gained on training programs."""

    def fit(self, features: ArrayLike, gains: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learns from `features` (programs x features) and `gains` (programs x configurations).

        A gain above 0 is better than the default build, a failure is very negative or -inf, and
        NaN is not measured. `groups` labels the programs that belong together.
        """
        table = as_table(features, "features", "features")
        measured = as_table(gains, "gains", "configurations")
        if len(table) != len(measured):
            raise ValueError(f"features has {len(table)} programs, but gains has {len(measured)}")
        if not measured.size:
            raise ValueError("gains must have at least one program and one configuration")
        if np.isposinf(measured).any():
            raise ValueError("gains must not hold +inf")
        labels = np.arange(len(table)) if groups is None else np.asarray(groups)
        if labels.shape != (len(table),):
            raise ValueError(f"groups must have one label for each of the {len(table)} programs")
        self.n_features_in_ = table.shape[1]
        self.gains_ = _filled(_finite(measured))
        # The user can keep the default build, so a try that loses costs nothing.
        self.benefits_ = _filled(np.maximum(measured, 0))
        self._fit(table, np.unique(labels, return_inverse=True)[1])
        return self

    def recommend(self, features: ArrayLike, k: int) -> Integers:
        """Gives each program `k` distinct configuration indices, in the order to try them."""
        table = self._checked(features)
        limit = self.gains_.shape[1]
        if isinstance(k, bool) or not isinstance(k, int | np.integer) or not 1 <= k <= limit:
            raise ValueError(f"k must be a whole number from 1 to {limit}, not {k!r}")
        return self._recommend(table, k) if len(table) else np.empty((0, k), np.int64)

    def weights(self, features: ArrayLike) -> Floats:
        """Gives programs x training programs: weights of at least 0, whose rows sum to 1."""
        table = self._checked(features)
        return self._weights(table) if len(table) else np.empty((0, len(self.gains_)))

    def expected_gains(self, features: ArrayLike) -> Floats:
        """Gives programs x configurations: the gain to expect with no default to fall back on.

        Always finite, so that it can be summed: -inf counts as a loss of 1, or of the largest
        gain or loss seen if that is more.
        """
        return self.weights(features) @ self.gains_

    @abstractmethod
    def _fit(self, features: Floats, groups: Integers) -> None: ...

    @abstractmethod
    def _weights(self, features: Floats) -> Floats: ...

    def _recommend(self, features: Floats, k: int) -> Integers:
        return np.array([self._cover(row, k) for row in self._weights(features)])

    def _even_weights(self, features: Floats) -> Floats:
        return np.full((len(features), len(self.gains_)), 1 / len(self.gains_))

    def _cover(self, weights: Floats, k: int) -> Integers:
        return greedy_cover(self.benefits_, weights, weights @ self.gains_, k)

    def _checked(self, features: ArrayLike) -> Floats:
        check_is_fitted(self)
        table = as_table(features, "features", "features")
        if table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"features has {table.shape[1]} columns, "
                f"but the model was fitted on {self.n_features_in_}"
            )
        return table


def _finite(gains: Floats) -> Floats:
    failure = -np.abs(gains[np.isfinite(gains)]).max(initial=1.0)
    return np.where(np.isneginf(gains), failure, gains)


def _filled(gains: Floats) -> Floats:
    """What was not measured is its configuration's mean, drawn to 0 when few vouch for that."""
    is_known = ~np.isnan(gains)
    return np.where(is_known, gains, np.nansum(gains, axis=0) / (is_known.sum(axis=0) + 1))
