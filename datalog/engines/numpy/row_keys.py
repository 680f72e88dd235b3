"""Finds equal rows by packing each into one integer; see "Keys and indexes" in docs/engine.md."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

_ROOM = 2**62
_WIDEST = 2**31
# An array with a place for every key is quicker than a search, unless it is this much too long.
_PLACES_PER_ROW = 16
_LEAST_PLACES = 4096
# Longer arrays of places take 32 bits for each, which is worth the time of widening what is read.
_MANY_PLACES = 1_000_000
_FEW_KEYS, _SAMPLE_SIZE = 1000, 200
_MOST_DESCENTS = 0.35  # Half of all random keys are less than the one before.


def bounds(values: NDArray[Any]) -> tuple[Any, Any]:
    return values[values.argmin()].item(), values[values.argmax()].item()


class Keys:
    """Gives each row an integer below `size`, which equal rows share. There must be a row."""

    def __init__(self, columns: Sequence[Integers]) -> None:
        self._parts: list[tuple[Integers | None, Integers | None, int, int]] = []
        self._final: Integers | None = None
        self.size = 1
        self.keys = columns[0]
        for column in columns:
            (low, high), values, prefixes = bounds(column), None, None
            if high - low >= _WIDEST:
                values, column = _ranked(column, _ROOM)
                low, high = 0, len(values) - 1
            span = high - low + 1
            if self.size * span >= _ROOM:
                prefixes, self.keys = _ranked(self.keys, self.size)
                self.size = len(prefixes)
            offsets = column - low
            if self._parts:
                self.keys *= span
                offsets += self.keys
            self.keys = offsets
            self._parts.append((prefixes, values, low, span))
            self.size *= span

    @property
    def arrays(self) -> list[Integers]:
        ranks = (each for part in self._parts for each in part[:2])
        return [each for each in (self.keys, self._final, *ranks) if each is not None]

    def are_sparse(self, more_rows: int = 0) -> bool:
        return self.size > _PLACES_PER_ROW * (len(self.keys) + more_rows) + _LEAST_PLACES

    def close_gaps(self) -> None:
        self._final, self.keys = _ranked(self.keys, self.size)
        self.size = len(self._final)

    def of(self, columns: Sequence[Integers]) -> Integers:
        """Gives other rows their keys. A row that equals none here gets `size` or an unused key."""
        keys, size = columns[0], 0
        for column, (prefixes, values, low, span) in zip(columns, self._parts, strict=True):
            offsets = column - low if values is None else _places(values, column)
            if not size:
                keys, size = np.minimum(offsets.view(np.uint64), span).view(np.int64), span
                continue
            if prefixes is not None:
                keys, size = _places(prefixes, keys), len(prefixes)
            size *= span
            keys *= span
            keys += offsets
            keys[offsets.view(np.uint64) >= span] = size
            np.minimum(keys, size, out=keys)
        return keys if self._final is None else _places(self._final, keys)


class Index:
    """Finds the rows that have given values. Each part is made when it is first needed."""

    def __init__(self, columns: Sequence[Integers], lookups: int) -> None:
        self._keys = Keys(columns)
        if self._keys.are_sparse(lookups):
            self._keys.close_gaps()
        self.keys_of = self._keys.of
        self._row_type = np.int32 if self._keys.size > _MANY_PLACES else np.int64

    @property
    def bytes_held(self) -> int:
        """Counts the parts that have been made so far."""
        made = vars(self)
        parts = *map(made.get, ("is_present", "rows", "_counts")), *made.get("_groups", ())
        return sum(each.nbytes for each in (*self._keys.arrays, *parts) if each is not None)

    @cached_property
    def is_present(self) -> Mask:
        """Tells for each key whether a row has it."""
        found = np.zeros(self._keys.size + 1, np.bool_)
        found[self._keys.keys] = True
        return found

    @cached_property
    def _is_unique(self) -> bool:
        return bool(np.count_nonzero(self.is_present) == len(self._keys.keys))

    @cached_property
    def rows(self) -> NDArray[Any]:
        """Holds for each key one row that has it. The entries of absent keys are arbitrary."""
        rows = np.empty(self._keys.size + 1, self._row_type)
        rows[self._keys.keys] = np.arange(len(self._keys.keys))
        return rows

    @cached_property
    def _counts(self) -> NDArray[Any]:
        """Holds each key's number of rows."""
        counts = np.bincount(self._keys.keys, minlength=self._keys.size + 1)
        return counts.astype(self._row_type, copy=False)

    @cached_property
    def _groups(self) -> tuple[NDArray[Any], Integers | None]:
        """Holds where each key's rows end, and all rows in the order of their keys."""
        keys = self._keys.keys
        order = None if _is_sorted(keys) else _sorted(keys, self._keys.size)[1]
        return self._counts.cumsum(dtype=self._row_type), order

    def count(self, keys: Integers) -> int:
        if self._is_unique:
            return int(np.count_nonzero(self.is_present[keys]))
        return int(self._counts[keys].sum())

    def pairs(self, keys: Integers, count: int) -> tuple[Integers | None, Integers]:
        """Pairs positions in `keys` with matching rows. None stands for each position once."""
        if self._is_unique:
            if count == len(keys):
                return None, self.rows[keys].astype(np.int64, copy=False)
            (found,) = self.is_present[keys].nonzero()
            return found, self.rows[keys[found]].astype(np.int64, copy=False)
        (ends, order), counts = self._groups, self._counts[keys]
        positions = np.arange(len(keys)).repeat(counts)
        rows = (ends[keys] - counts.cumsum())[positions]
        rows += np.arange(count)
        return positions, rows if order is None else order[rows]


def distinct_rows(columns: Sequence[Integers]) -> Integers | None:
    """Gives one row of each group of equal rows, or None if all rows differ."""
    packed = Keys(columns)
    keys = packed.keys
    if packed.are_sparse():
        ordered, order = (keys, None) if _is_sorted(keys) else _sorted(keys, packed.size)
        if (is_first := _firsts(ordered)).all():
            return None
        return is_first.nonzero()[0] if order is None else order[is_first]
    rows, last = np.arange(len(keys)), np.empty(packed.size, np.int64)
    last[keys] = rows
    (kept,) = (last[keys] == rows).nonzero()
    return kept if len(kept) < len(keys) else None


def groups_of(columns: Sequence[Integers]) -> tuple[Integers, Integers]:
    """Gives each row's group, counted from 0, and one row of each group."""
    packed = Keys(columns)
    keys = packed.keys
    if _is_sorted(keys):
        is_first = _firsts(keys)
        return _numbered(is_first), is_first.nonzero()[0]
    if packed.are_sparse():
        packed.close_gaps()
    rows, numbers = np.arange(len(keys)), np.empty(packed.size, np.int64)
    numbers[packed.keys] = rows
    (chosen,) = (numbers[packed.keys] == rows).nonzero()
    numbers[packed.keys[chosen]] = rows[: len(chosen)]
    return numbers[packed.keys], chosen


def sorted_groups(columns: Sequence[Integers]) -> tuple[Integers, Integers]:
    """Does what `groups_of` does, for any number of rows, with the groups in lexical order."""
    if not len(columns[0]):
        return columns[0], columns[0]
    packed = Keys(columns)
    packed.close_gaps()
    rows = np.empty(packed.size, np.int64)
    rows[packed.keys] = np.arange(len(packed.keys))
    return packed.keys, rows


def _is_sorted(keys: Integers) -> bool:
    return not np.count_nonzero(keys[1:] < keys[:-1])


def _firsts(ordered: Integers) -> Mask:
    is_first = np.ones(len(ordered), np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return is_first


def _numbered(is_first: Mask) -> Integers:
    numbers = is_first.astype(np.int64)  # Adding up a mask is several times slower.
    numbers[0] = 0
    return numbers.cumsum(out=numbers)


def _is_roughly_sorted(keys: Integers) -> bool:
    sample = keys[:: len(keys) // _SAMPLE_SIZE]
    return int(np.count_nonzero(sample[1:] < sample[:-1])) < _MOST_DESCENTS * len(sample)


def _sorted(keys: Integers, size: int) -> tuple[Integers, Integers]:
    """Sorts the keys, and gives the row that each comes from."""
    bits = len(keys).bit_length()
    # Facts come function by function, and the stable sort gains from the order that they have.
    if len(keys) < _FEW_KEYS or _is_roughly_sorted(keys):
        order = keys.argsort(kind="stable")
        return keys[order], order
    if size << bits >= _ROOM:
        order = keys.argsort()
        return keys[order], order
    both = keys << bits
    both |= np.arange(len(keys))
    both.sort()
    order = both & ((1 << bits) - 1)
    both >>= bits
    return both, order


def _ranked(keys: Integers, size: int) -> tuple[Integers, Integers]:
    """Gives the distinct keys in order, and each row's place among them."""
    if _is_sorted(keys):
        is_first = _firsts(keys)
        return keys[is_first], _numbered(is_first)
    ordered, order = _sorted(keys, size)
    is_first, ranks = _firsts(ordered), np.empty(len(keys), np.int64)
    ranks[order] = _numbered(is_first)
    return ordered[is_first], ranks


def _places(ordered: Integers, values: Integers) -> Integers:
    """Gives each value's place in `ordered`, or `len(ordered)` if it is not there."""
    places: Integers = ordered.searchsorted(values)
    places[ordered.take(places, mode="clip") != values] = len(ordered)
    return places
