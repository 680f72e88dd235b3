"""Keeps features that differ from each other, when there is nothing to predict."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

# A column with less of its variance left than this is a sum of the chosen ones.
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Subset:
    columns: list[int]
    added: list[float]
    components: list[float]
    """Holds the share that each principal component explains, which no column can beat."""


def different_columns(features: NDArray[np.float64]) -> NDArray[np.int64]:
    """Gives the columns that vary, and order the rows unlike any earlier one or its reverse."""
    first: dict[bytes, int] = {}
    for index, column in enumerate(features.T):
        ranks = np.unique(column, return_inverse=True)[1]
        if ranks.any():
            first.setdefault(min(ranks.tobytes(), (ranks.max() - ranks).tobytes()), index)
    return np.array(list(first.values()), np.int64)


def spanning_subset(features: NDArray[np.float64], keep: int) -> Subset:
    """Takes, each time, the column that best predicts what is left of all the standardised ones."""
    varying = np.flatnonzero(np.ptp(features, axis=0) > 0)
    if not len(varying):
        return Subset([], [], [])
    chosen = features[:, varying]
    scaled = StandardScaler().fit_transform(chosen / np.abs(chosen).max(axis=0))
    covariance = scaled.T @ scaled / len(scaled)
    columns: list[int] = []
    added = []
    while len(columns) < keep and (variances := covariance.diagonal()).max() > _NEGLIGIBLE:
        explained = (covariance**2).sum(axis=0) / np.maximum(variances, _NEGLIGIBLE)
        # Rounded, so that of two equal columns the first wins on any machine.
        best = int(np.where(variances > _NEGLIGIBLE, explained.round(9), -1).argmax())
        columns.append(int(varying[best]))
        added.append(float(explained[best]) / len(varying))
        covariance = covariance - np.outer(covariance[best], covariance[best]) / variances[best]
    shares = PCA(svd_solver="full").fit(scaled).explained_variance_ratio_
    return Subset(columns, added, shares.tolist())
