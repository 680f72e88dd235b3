"""Holds a set of tuples as columns, with the views and indexes that rules have asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .row_keys import Index, Integers, Mask, distinct_rows


class Selection(NamedTuple):
    constants: tuple[tuple[int, int], ...]
    equal: tuple[tuple[int, int], ...]


class Tuples:
    """Holds a set of tuples that never changes, so that its views and indexes can be kept."""

    __slots__ = ("_indexes", "_views", "columns", "size")

    def __init__(self, columns: Sequence[Integers], size: int) -> None:
        self.columns, self.size = columns, size
        self._views: dict[object, Tuples] = {}
        self._indexes: dict[object, Index] = {}

    @staticmethod
    def joined(parts: Sequence[Tuples]) -> Tuples:
        if len(parts) == 1:
            return parts[0]
        columns = [np.concatenate(each) for each in zip(*(x.columns for x in parts), strict=True)]
        return Tuples(columns, sum(part.size for part in parts))

    @property
    def cached_bytes(self) -> int:
        views = (x.size * len(x.columns) * 8 + x.cached_bytes for x in self._views.values())
        return sum(views) + sum(index.bytes_held for index in self._indexes.values())

    def forget_cached(self) -> None:
        self._views.clear()
        self._indexes.clear()

    def take(self, rows: Integers) -> Tuples:
        if len(rows) == self.size:
            return self
        return Tuples([column[rows] for column in self.columns], len(rows))

    def distinct(self) -> Tuples:
        if not self.columns or self.size <= 1:
            return self if self.size <= 1 else Tuples((), 1)
        rows = distinct_rows(self.columns)
        return self if rows is None else self.take(rows)

    def selected(self, selection: Selection) -> Tuples:
        if selection not in self._views:
            columns = self.columns
            first, *others = [columns[k] == value for k, value in selection.constants] + [
                columns[a] == columns[b] for a, b in selection.equal
            ]
            for other in others:
                first &= other
            (rows,) = first.nonzero()
            self._views[selection] = Tuples([column[rows] for column in columns], len(rows))
        return self._views[selection]

    def projected(self, positions: tuple[int, ...]) -> Tuples:
        """Gives the distinct values of some columns. The other columns must not be read."""
        if positions not in self._views:
            kept = Tuples([self.columns[k] for k in positions], self.size).distinct()
            columns = [kept.columns[0]] * len(self.columns)
            for position, column in zip(positions, kept.columns, strict=True):
                columns[position] = column
            self._views[positions] = Tuples(columns, kept.size)
        return self._views[positions]

    def index(self, positions: tuple[int, ...], lookups: int) -> Index:
        if positions not in self._indexes:
            self._indexes[positions] = Index([self.columns[k] for k in positions], lookups)
        return self._indexes[positions]

    def index_by(self, name: int, computed: Callable[[], Integers], lookups: int) -> Index:
        """Gives an index on a computed column, which is kept under `name`."""
        if name not in self._indexes:
            self._indexes[name] = Index([computed()], lookups)
        return self._indexes[name]

    def has(self, positions: tuple[int, ...], columns: Sequence[Integers], size: int) -> Mask:
        if not (positions and self.size):
            return np.full(size, self.size > 0)
        index = self.index(positions, size)
        return index.is_present[index.keys_of(columns)]

    def without(self, other: Tuples) -> Tuples:
        if not self.size:
            return self
        positions = tuple(range(len(self.columns)))
        return self.take((~other.has(positions, self.columns, self.size)).nonzero()[0])
