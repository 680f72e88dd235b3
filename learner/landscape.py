"""Maps a table's rows, and finds those that stand alone and those that come in pairs."""

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from .array_types import Floats, Integers, known, varying

_NEIGHBOURS = 5


class Projection(NamedTuple):
    points: Floats
    shares: Floats
    loadings: Floats


class Pair(NamedTuple):
    first: int
    second: int
    distance: float


def standardised(features: Floats) -> Floats:
    """Scales logarithms, so that huge functions don't hide the rest. Unknown values are average."""
    values = known(features)
    scaled = np.zeros(values.shape)
    if len(values) and (varies := varying(values)).any():
        logs = np.sign(values[:, varies]) * np.log1p(np.abs(values[:, varies]))
        spread = np.nanstd(logs, axis=0)
        centred = np.nan_to_num(logs - np.nanmean(logs, axis=0))
        scaled[:, varies] = centred / np.where(spread > 0, spread, 1)
    return scaled


def principal_plane(scaled: Floats) -> Projection:
    _, singular, axes = np.linalg.svd(scaled, full_matrices=False)
    loadings, shares = np.zeros((2, scaled.shape[1])), np.zeros(2)
    variances = singular**2
    for axis in np.flatnonzero(variances[:2] > 1e-12 * variances.sum()):
        loadings[axis] = axes[axis] * np.sign(axes[axis][np.abs(axes[axis]).argmax()])
        shares[axis] = variances[axis] / variances.sum()
    return Projection(scaled @ loadings.T, shares, loadings)


def isolation(scaled: Floats) -> Floats:
    distances, _ = _neighbours(scaled)
    mean: Floats = distances.sum(axis=1) / max(distances.shape[1], 1)
    return mean


def closest_pairs(scaled: Floats, sizes: Integers, within: float) -> list[Pair]:
    distances, neighbours = _neighbours(scaled)
    rows, ranks = np.nonzero(distances <= within)
    others, gaps = neighbours[rows, ranks], distances[rows, ranks]
    taken: set[int] = set()
    pairs = []
    for index in np.lexsort([others, rows, -np.minimum(sizes[rows], sizes[others]), gaps]):
        first, second = sorted((int(rows[index]), int(others[index])))
        if taken.isdisjoint((first, second)):
            taken.update((first, second))
            pairs.append(Pair(first, second, float(gaps[index])))
    return pairs


def _neighbours(scaled: Floats) -> tuple[Floats, Integers]:
    count = min(_NEIGHBOURS, len(scaled) - 1)
    if count < 1:
        return np.zeros((len(scaled), 0)), np.zeros((len(scaled), 0), np.int64)
    neighbours = NearestNeighbors(n_neighbors=count).fit(scaled).kneighbors(return_distance=False)
    # The search's own distances are rounded, so equal rows would not be at 0.
    squares = [((scaled[column] - scaled) ** 2).sum(axis=1) for column in neighbours.T]
    return np.sqrt(np.transpose(squares) / max(scaled.any(axis=0).sum(), 1)), neighbours
