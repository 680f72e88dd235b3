"""Learns what each word of a sequence is worth to one program, from others and its results."""

import numpy as np

from .array_types import Floats

_RIDGE = 3.0
# How much of a word's effect on a new program is like that on no training program.
_NOVELTY = 0.25
_LEAST_SCALE = 1e-3


class WordEffects:
    """Models gains linearly, with the spread of the training programs' own fits as the prior.

    `counts` is sequences x words, `gains` is programs x sequences with NaN where there was no
    trial, and `weights` says how much each program counts.
    """

    def __init__(self, counts: Floats, gains: Floats, weights: Floats) -> None:
        bests = np.fmax(gains, 0).max(axis=1)
        # A loss beyond the usual gain only says "bad", and would drown the rest.
        self._floor = -max(float(weights @ bests), _LEAST_SCALE)
        rows = _rows(counts)
        fits, errors = zip(*(self._fit(rows, each) for each in gains), strict=True)
        self._mean = weights @ np.array(fits)
        spread = (fits - self._mean) * np.sqrt(weights)[:, None]
        self._noise = max(float(weights @ errors), (self._floor / 10) ** 2)
        typical = max(float((weights @ np.square(fits)).mean()), self._noise / 100)
        self._covariance = spread.T @ spread + _NOVELTY * typical * np.eye(len(self._mean))

    def tell(self, counts: Floats, gain: float) -> None:
        (row,) = _rows(counts[None])
        pull = self._covariance @ row
        variance = row @ pull + self._noise
        self._mean = self._mean + pull * (max(gain, self._floor) - row @ self._mean) / variance
        self._covariance = self._covariance - np.outer(pull, pull) / variance

    def guess(self, counts: Floats, chance: np.random.Generator) -> Floats:
        effects = chance.multivariate_normal(self._mean, self._covariance, method="cholesky")
        guessed: Floats = _rows(counts) @ effects
        return guessed

    def _fit(self, rows: Floats, gains: Floats) -> tuple[Floats, float]:
        rows, gains = rows[~np.isnan(gains)], np.maximum(gains[~np.isnan(gains)], self._floor)
        penalised = rows.T @ rows + _RIDGE * np.eye(rows.shape[1])
        fit = np.asarray(np.linalg.solve(penalised, rows.T @ gains), float)
        return fit, float(np.square(rows @ fit - gains).sum() / max(len(gains), 1))


def _rows(counts: Floats) -> Floats:
    return np.hstack([np.sqrt(counts), np.ones((len(counts), 1))])
