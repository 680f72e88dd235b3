"""A linear map from counts to short vectors, whose cosines say how alike two rows are."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

Matrix = Any  # a `scipy.sparse.csr_array`


class Projection(NamedTuple):
    groups: NDArray[np.int64]
    weights: NDArray[np.float32]
    components: NDArray[np.float32]
    centre: NDArray[np.float32]

    def apply(self, counts: Matrix) -> NDArray[np.float32]:
        return np.asarray(normalize(normalize(counts.sign()) @ self.components.T - self.centre))


def weighted(counts: Matrix, groups: NDArray[np.int64]) -> Matrix:
    return normalize(counts.sign())


def fit_projection(
    counts: Matrix, groups: NDArray[np.int64], classes: NDArray[np.int64] | None, dimensions: int
) -> Projection:
    components = randomized_svd(weighted(counts, groups), dimensions, random_state=0)[2]
    weights = np.ones(counts.shape[1], np.float32)
    return Projection(groups, weights, components, np.zeros(len(components), np.float32))
