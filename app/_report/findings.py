"""Finds the report's distributions, map, outliers and near-twins. Rows go by number."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featlog.learner import Floats, known, landscape

from .listings import Listing

MOST_SHOWN = 10
TWIN_DISTANCE = 0.2
TWIN_LINES = 8
MOST_POINTS = 10_000

_BINS = 20
_FEATURES_NAMED = 4
_COLOURS = 8


class Bar(NamedTuple):
    low: float
    high: float
    functions: int


@dataclass(frozen=True)
class Distribution:
    bars: list[Bar]
    is_logarithmic: bool
    median: float
    unknown: int
    highest: int
    """Holds the row with the largest value."""


class Outlier(NamedTuple):
    row: int
    distance: float
    columns: list[int]


class Twins(NamedTuple):
    rows: tuple[int, int]
    distance: float
    columns: list[int]


class Point(NamedTuple):
    row: int
    x: float
    """Both `x` and `y` run from 0 to 1."""
    y: float
    colour: int


class Axis(NamedTuple):
    share: float
    columns: list[int]


def distribution(values: Floats) -> Distribution:
    values = known(values)
    present = values[~np.isnan(values)]
    if not len(present):
        return Distribution([], False, np.nan, len(values), 0)
    low, high, median = present.min(), present.max(), np.median(present)
    is_whole = bool((present == np.round(present)).all())
    is_logarithmic = bool(low >= 0 and high > _BINS * (median + 1))
    if is_logarithmic:
        edges = np.expm1(np.linspace(np.log1p(low), np.log1p(high + is_whole), _BINS + 1))
    elif is_whole:  # Bars of unequal whole widths would look like a comb.
        edges = low + np.ceil((high + 1 - low) / _BINS) * np.arange(_BINS + 1)
    else:
        edges = np.linspace(low, high, _BINS + 1)
    starts = np.unique([low, *(np.ceil(edges[1:-1].round(6)) if is_whole else edges[1:-1])])
    starts = starts[(low <= starts) & (starts <= high)]
    counts = np.bincount(np.searchsorted(starts, present, "right") - 1, minlength=len(starts))
    ends = [*(starts[1:] - is_whole), high]
    bars = [Bar(float(a), float(b), int(n)) for a, b, n in zip(starts, ends, counts, strict=True)]
    unknown = len(values) - len(present)
    return Distribution(bars, is_logarithmic, float(median), unknown, int(np.nanargmax(values)))


class Findings:
    def __init__(self, matrix: Floats, listings: Sequence[Listing]) -> None:
        self._listings = listings
        self.rows = np.flatnonzero(np.isfinite(matrix).any(axis=1))
        """Only the rows with a known value are compared."""
        self._scaled = landscape.standardised(matrix[self.rows])
        self.distributions = [distribution(column) for column in matrix.T]
        self.outliers = self._outliers()
        self.twins = self._twins()
        self.groups, self.points, self.axes = self._map()

    @property
    def listed(self) -> set[int]:
        return {
            *(outlier.row for outlier in self.outliers),
            *(row for twins in self.twins for row in twins.rows),
            *(each.highest for each in self.distributions if each.bars),
        }

    def _outliers(self) -> list[Outlier]:
        distances = landscape.isolation(self._scaled)
        count = min(MOST_SHOWN, len(distances) // 4)
        return [
            Outlier(int(self.rows[k]), float(distances[k]), _largest(self._scaled[k]))
            for k in np.argsort(-distances, kind="stable")[:count]
            if distances[k] > np.median(distances)
        ]

    def _twins(self) -> list[Twins]:
        # Tiny functions are all alike, and those from one place have one source.
        places: dict[tuple[str, int], int] = {}
        for k, row in enumerate(self.rows.tolist()):
            if (listing := self._listings[row]).length >= TWIN_LINES:
                places.setdefault((listing.file, listing.line), k)
        kept = list(places.values())
        rows, scaled = self.rows[kept].tolist(), self._scaled[kept]
        sizes = np.array([self._listings[row].length for row in rows], np.int64)
        pairs = landscape.closest_pairs(scaled, sizes, TWIN_DISTANCE) if scaled.any() else []
        equal = [pair for pair in pairs if not pair.distance]
        near = pairs[len(equal) :]
        # Exact copies can be many, and must leave room for the pairs that differ a little.
        equal = equal[: max(MOST_SHOWN // 2, MOST_SHOWN - len(near))]
        return [
            Twins((rows[a], rows[b]), distance, _largest(scaled[a] - scaled[b]))
            for a, b, distance in [*equal, *near][:MOST_SHOWN]
        ]

    def _map(self) -> tuple[list[str], list[Point], list[Axis]]:
        if not self._scaled.any():
            return [], [], []
        plane = landscape.principal_plane(self._scaled)
        spans = np.ptp(plane.points, axis=0)
        places = (plane.points - plane.points.min(axis=0)) / np.where(spans, spans, 1)
        places[:, spans == 0] = 0.5
        homes = _homes([self._listings[row].file for row in self.rows.tolist()])
        groups = [home for home, _ in Counter(homes).most_common(_COLOURS)]
        colours = {home: colour for colour, home in enumerate(groups)}
        stride, listed = -(-len(self.rows) // MOST_POINTS), self.listed
        points = [
            Point(row, float(places[k, 0]), float(places[k, 1]), colours.get(homes[k], _COLOURS))
            for k, row in enumerate(self.rows.tolist())
            if k % stride == 0 or row in listed
        ]
        axes = zip(plane.shares.tolist(), plane.loadings, strict=True)
        return groups, points, [Axis(share, _largest(loadings)) for share, loadings in axes]


def _largest(values: Floats) -> list[int]:
    order = np.argsort(-np.abs(values), kind="stable")[:_FEATURES_NAMED]
    return [int(column) for column in order if values[column]]


def _homes(files: Sequence[str]) -> list[str]:
    folders = [f"{file.rpartition('/')[0] or '.'}/" for file in files]
    return folders if len(set(folders)) > 1 else list(files)
