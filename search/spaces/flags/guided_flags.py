"""Searches flags from a model's advice, and learns from each result."""

from collections.abc import Sequence

import numpy as np

from featlog.learner import Floats, Surrogate

from ...objectives import Configuration
from .gcc_settings import LEVEL, consistent, setting_name

_STARTS = 2
_MOST_STEPS = 12
# A change that promises less than this part more is not worth a longer list of flags.
_LEAST_STEP = 0.02


class GuidedSearch:
    """Each try is the one expected to improve most on the best so far.

    It is sought by changing one setting at a time, in the best tries and in the model's own
    configurations, so it is usually one that no training program had.
    """

    def __init__(
        self,
        words: Sequence[str],
        pool: Sequence[Configuration],
        gains: Floats,
        weights: Floats,
        first: Configuration | None = None,
        noise: float = 0.0,
        seed: int = 0,
    ) -> None:
        self._words = list(dict.fromkeys(word for each in (words, *pool) for word in each))
        self._columns = {word: column for column, word in enumerate(self._words)}
        names = np.array([setting_name(word) for word in self._words])
        self._rivals, self._is_level = names[:, None] == names, names == LEVEL
        self._pool = np.array([self._row(each) for each in pool])
        self._surrogate = Surrogate(self._pool, gains, weights, noise)
        self._first, self._chance = first, np.random.default_rng(seed)
        self._tried: dict[bytes, tuple[float, Floats]] = {}
        self.tell(pool[0], 0.0)

    def ask(self) -> Configuration | None:
        if self._first and len(self._tried) == 1:
            return self._first
        best_tries = sorted(self._tried.values(), key=lambda each: -each[0])[:_STARTS]
        likely = self._pool[np.argsort(-self._promise(self._pool), kind="stable")[:_STARTS]]
        climbs = map(self._climb, [*likely, *(row for _, row in best_tries)])
        promise, row = max(climbs, key=lambda each: each[0])
        if promise < 0:
            return None
        return tuple(self._words[column] for column in np.flatnonzero(row))

    def tell(self, configuration: Configuration, gain: float) -> None:
        row = self._row(configuration)
        self._tried[row.tobytes()] = gain, row
        self._surrogate.tell(row, gain)

    def _row(self, configuration: Configuration) -> Floats:
        row = np.zeros(len(self._words))
        row[[self._columns[w] for w in configuration if w in self._columns]] = 1
        return row

    def _promise(self, rows: Floats) -> Floats:
        # Words that the model never saw promise the same, so chance picks among them.
        promise = self._surrogate.expected_improvement(rows)
        promise *= 1 + 1e-6 * self._chance.random(len(rows))
        return np.where([row.tobytes() in self._tried for row in rows], -1.0, promise)

    def _climb(self, row: Floats) -> tuple[float, Floats]:
        promise = float(self._promise(row[None])[0])
        for _ in range(_MOST_STEPS):
            near = self._neighbours(row)
            promises = self._promise(near)
            order = np.argsort(-promises)
            best = next((n for n in order if self._is_consistent(near[n])), None)
            if best is None or promises[best] <= promise + _LEAST_STEP * abs(promise):
                break
            promise, row = float(promises[best]), near[best]
        return promise, row

    def _neighbours(self, row: Floats) -> Floats:
        near: Floats = np.where(self._rivals, 0.0, row) + np.diag(1 - row)
        allowed: Floats = near[~(self._is_level & (row == 1))]
        return allowed

    def _is_consistent(self, row: Floats) -> bool:
        words = tuple(self._words[column] for column in np.flatnonzero(row))
        return consistent(words) == words
