"""Puts raw counts, whatever their spread, on one scale."""

import numpy as np

from .array_types import Floats, known, varying


class RankScaler:
    """Turns each feature, and its ratio to the program's size, into a standardised rank.

    Gains are relative, so how dense a construct is often says more than how many there are.
    What is missing or infinite takes the middle rank, and constant columns are dropped.
    """

    def __init__(self, features: Floats) -> None:
        self._varies = varying(known(features))
        table = self._expanded(features)
        self._kept = varying(table)
        self._sorted = [np.sort(each[~np.isnan(each)]) for each in table[:, self._kept].T]
        self._spread = self._ranks(features).std(axis=0)

    def transform(self, features: Floats) -> Floats:
        scaled: Floats = self._ranks(features) / self._spread
        return scaled

    def _expanded(self, features: Floats) -> Floats:
        values = known(features[:, self._varies])
        size = 1 + np.nansum(np.abs(values), axis=1, keepdims=True)
        return np.hstack([values, values / size, size])

    def _ranks(self, features: Floats) -> Floats:
        table = self._expanded(features)[:, self._kept]
        ranks = np.zeros(table.shape)
        for index, (column, seen) in enumerate(zip(table.T, self._sorted, strict=True)):
            twice = np.searchsorted(seen, column, "left") + np.searchsorted(seen, column, "right")
            ranks[:, index] = twice / len(seen) - 1
        return np.where(np.isnan(table), 0, ranks)
