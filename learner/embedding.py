"""Maps counts linearly to short vectors, whose cosines say how alike two rows are."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

Matrix = Any  # a `scipy.sparse.csr_array`

# These were chosen on the classes 1 to 80 of POJ-104.
_SPARE_DIMENSIONS = 768
_USUAL_AGREEMENT, _ROWS_TO_OUTWEIGH_IT, _LEAST_AGREEMENT = 0.15, 30, 0.003
_SHRINKAGE = 0.01
_LEAST_WIDTH = 1024


class Projection(NamedTuple):
    groups: NDArray[np.int64]
    """Group 0 holds the columns of single features, and each other group the slots of a vector."""
    weights: NDArray[np.float32]
    components: NDArray[np.float32]
    centre: NDArray[np.float32]

    def apply(self, counts: Matrix) -> NDArray[np.float32]:
        rows = _balanced(_damped(counts, self.groups), self.groups, self.weights)
        return np.asarray(normalize(rows @ self.components.T - self.centre))


def weighted(counts: Matrix, groups: NDArray[np.int64]) -> Matrix:
    damped = _damped(counts, groups)
    return _balanced(damped, groups, _rarity(damped, groups))


def fit_projection(
    counts: Matrix, groups: NDArray[np.int64], classes: NDArray[np.int64] | None, dimensions: int
) -> Projection:
    """Fits a projection. A row's class is -1 if it has none."""
    damped = _damped(counts, groups)
    if classes is None:
        weights, wanted = _rarity(damped, groups), dimensions
    else:
        weights = _agreement(damped[classes >= 0], classes[classes >= 0], groups)
        wanted = dimensions + _SPARE_DIMENSIONS
    rows = _balanced(damped, groups, weights)
    used = np.unique(rows.indices)
    width = min(wanted, len(used), rows.shape[0])
    axes = randomized_svd(rows[:, used], width, n_iter=2, random_state=0)[2]
    if classes is not None:
        axes = _telling_axes(rows[:, used] @ axes.T, classes)[:dimensions] @ axes
    components = np.zeros((len(axes), len(groups)), np.float32)
    components[:, used] = axes
    return Projection(groups, weights, components, components @ rows.mean(axis=0))


def _damped(counts: Matrix, groups: NDArray[np.int64]) -> Matrix:
    """That a slot occurs says more than how often, but a single feature nearly always occurs."""
    damped = sparse.csr_array(counts, dtype=np.float32, copy=True)
    damped.eliminate_zeros()
    sizes = np.where(groups[damped.indices] == 0, np.log1p(abs(damped.data)), 1)
    damped.data = np.copysign(sizes, damped.data).astype(np.float32)
    return damped


def _balanced(damped: Matrix, groups: NDArray[np.int64], weights: NDArray[np.float32]) -> Matrix:
    """A group counts by its width and not by how much of it a row fills, so a few words matter."""
    rows = damped.copy()
    rows.data *= weights[rows.indices]
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    parts = owners * (groups.max() + 1) + groups[rows.indices]
    rows.data /= np.sqrt(np.bincount(parts, rows.data.astype(float) ** 2))[parts]
    rows.data *= np.sqrt(np.maximum(np.bincount(groups), _LEAST_WIDTH))[groups[rows.indices]]
    return normalize(rows)


def _rarity(damped: Matrix, groups: NDArray[np.int64]) -> NDArray[np.float32]:
    holders = np.bincount(damped.indices, minlength=len(groups))
    rarity = np.log((damped.shape[0] + 1) / np.maximum(holders, 1))
    return np.where(groups == 0, 1, rarity).astype(np.float32)


def _agreement(
    damped: Matrix, classes: NDArray[np.int64], groups: NDArray[np.int64]
) -> NDArray[np.float32]:
    members = _members(classes)
    in_class = members @ abs(damped.sign())
    holders, others = in_class.sum(axis=0), np.maximum(members.sum(axis=1) - 1, 1)
    shared = (1 / others) @ (in_class.power(2) - in_class)
    chance = holders * (holders - 1) / (len(classes) - 1)
    beyond = shared - chance + _ROWS_TO_OUTWEIGH_IT * _USUAL_AGREEMENT
    agreement = np.maximum(beyond / (holders - chance + _ROWS_TO_OUTWEIGH_IT), _LEAST_AGREEMENT)
    return np.where(groups == 0, 1, np.sqrt(agreement)).astype(np.float32)


def _telling_axes(points: NDArray[np.float32], classes: NDArray[np.int64]) -> NDArray[np.float64]:
    """Orders the axes by how much rows differ along them, relative to rows of one class.

    What varies within a class is style, such as `cout` or `printf`, and does so in unseen classes
    too. Unlike discriminant analysis, this keeps more axes than there are classes.
    """
    members, labelled = _members(classes[classes >= 0]), points[classes >= 0]
    styles = labelled - members.T @ (normalize(members, "l1") @ labelled)
    within, total = (np.atleast_2d(np.cov(each.T)) for each in (styles, points))
    floor = _SHRINKAGE * np.trace(within) / len(within) + 1e-6
    return np.asarray(linalg.eigh(total, within + floor * np.eye(len(within)))[1].T[::-1])


def _members(classes: NDArray[np.int64]) -> Matrix:
    places = np.unique(classes, return_inverse=True)[1], np.arange(len(classes))
    return sparse.csr_array((np.ones(len(classes), np.float32), places))
