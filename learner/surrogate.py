"""Predicts what any configuration gains on one program, and learns from each result."""

import numpy as np
from scipy.stats import norm

from .array_types import Floats

# Beside each word's own effect, words that are used together have a joint one.
_JOINT_VARIANCE = 2.0
_JOINT_REACH = 8.0
# How much of a new program is like no training program, as a part of a word's usual variance.
_NOVELTY = 0.1
# Most untried changes do harm, by about this many standard deviations.
_UNTRIED_LOSS = 0.3
_JITTER = 1e-3
# Losses beyond this many times the usual best gain only say "bad", and would drown the rest.
_WORST = 3


class Surrogate:
    """Models gains as a Gaussian process whose prior is the spread of the training programs.

    A configuration is a row of 0 and 1, with a column for each word. `pool` holds those that were
    measured, `gains` is programs x pool, and `weights` says how much each program counts.
    """

    def __init__(self, pool: Floats, gains: Floats, weights: Floats, noise: float = 0.0) -> None:
        self._pool, self._is_untried = pool, ~pool.any(axis=0)
        usual_best = float(weights @ np.maximum(gains.max(axis=1), 0)) or 0.01
        self._floor = -_WORST * usual_best
        gains = np.maximum(gains, self._floor)
        self._inverse = np.linalg.inv(_kernel(pool, pool) + _JITTER * np.eye(len(pool)))
        self._mean = weights @ gains
        spread = (gains - self._mean) * np.sqrt(weights)[:, None]
        self._covariance = spread.T @ spread
        usual = np.trace(self._inverse @ self._covariance) / len(pool)
        self._word_variance = max(float(usual), (usual_best / 20) ** 2)
        self._noise = noise**2 + _JITTER * self._word_variance
        self._seen, self._results = pool[:0], np.empty(0)

    def tell(self, configuration: Floats, gain: float) -> None:
        self._seen = np.vstack([self._seen, configuration])
        self._results = np.append(self._results, max(gain, self._floor))

    def predict(self, configurations: Floats) -> tuple[Floats, Floats]:
        count = len(self._seen)
        rows = np.vstack([self._seen, configurations])
        likeness = _kernel(rows, self._pool)
        blend = likeness @ self._inverse
        untried = rows[:, self._is_untried].sum(axis=1)
        mean = blend @ self._mean - _UNTRIED_LOSS * np.sqrt(self._word_variance) * untried
        # The programs' spread, and what the pool leaves open of any one program.
        left = blend @ self._covariance - self._word_variance * likeness
        own = (1 + _NOVELTY) * self._word_variance
        variance = (left * blend).sum(axis=1) + own * (rows.sum(axis=1) + _JOINT_VARIANCE)
        with_seen = left @ blend[:count].T + own * _kernel(rows, self._seen)
        pull = np.linalg.solve(with_seen[:count] + self._noise * np.eye(count), with_seen.T).T
        mean = mean + pull @ (self._results - mean[:count])
        variance = variance - (pull * with_seen).sum(axis=1)
        return mean[count:], np.sqrt(np.maximum(variance[count:], self._noise / 100))

    def expected_improvement(self, configurations: Floats) -> Floats:
        mean, deviation = self.predict(configurations)
        lead = (mean - self._results.max(initial=0)) / deviation
        improvement: Floats = deviation * (lead * norm.cdf(lead) + norm.pdf(lead))
        return improvement


def _kernel(first: Floats, second: Floats) -> Floats:
    shared = first @ second.T
    differing = first.sum(axis=1)[:, None] + second.sum(axis=1) - 2 * shared
    kernel: Floats = shared + _JOINT_VARIANCE * np.exp(-differing / _JOINT_REACH)
    return kernel
