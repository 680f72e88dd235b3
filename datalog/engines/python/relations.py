"""The tuples of a relation, with the indexes that rules have asked for."""

from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

Row = tuple[Any, ...]
Index = dict[Any, dict[Row, None]]
"""Dictionaries stand for sets throughout, so that no order depends on a hash."""


class Lookup(NamedTuple):
    """Columns, by their positions."""

    known: tuple[int, ...]
    wanted: tuple[int, ...]
    equal: tuple[tuple[int, int], ...]


def key_getter(positions: Sequence[int]) -> Callable[[Row], Any]:
    return itemgetter(*positions) if positions else itemgetter(slice(0))


def row_getter(positions: Sequence[int]) -> Callable[[Row], Row]:
    if len(positions) == 1:
        return itemgetter(slice(positions[0], positions[0] + 1))
    return key_getter(positions)


class Tuples:
    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows = dict.fromkeys(rows)
        self._indexes: dict[Lookup, Index] = {}

    def index(self, lookup: Lookup) -> Index:
        if lookup not in self._indexes:
            _enter(self.rows, lookup, self._indexes.setdefault(lookup, {}))
        return self._indexes[lookup]

    def add(self, rows: Iterable[Row]) -> dict[Row, None]:
        """Gives those that are new."""
        known = self.rows
        new = dict.fromkeys([row for row in rows if row not in known])
        known.update(new)
        for lookup, index in self._indexes.items():
            _enter(new, lookup, index)
        return new


def _enter(rows: Iterable[Row], lookup: Lookup, index: Index) -> None:
    if lookup.equal:
        rows = [row for row in rows if all(row[a] == row[b] for a, b in lookup.equal)]
    keys, parts = map(key_getter(lookup.known), rows), map(row_getter(lookup.wanted), rows)
    for key, part in zip(keys, parts, strict=True):
        if key in index:
            index[key][part] = None
        else:
            index[key] = {part: None}
