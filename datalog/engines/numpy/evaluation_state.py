"""Holds the relations and symbols of one evaluation, and what it has spent of its limits."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...arrow_tables import DTYPES
from ...check.checked_program import CheckedProgram
from ...record_values import Records
from ...rule_schema import RECORD, Functors
from ..faults import Faults
from ..limits import Limits
from ..timings import Timings, open_timings
from .row_keys import Integers
from .tuples import Tuples

_BYTES_PER_VALUE = 24  # with its share of indexes and of the copies that sorting makes
_BYTES_PER_SYMBOL = 120
_BYTES_PER_RECORD = 400
# Below this share of the memory limit, relations are too small for their indexes to matter.
_SHARE_WORTH_WATCHING = 1 / 16
_SHARE_FOR_INDEXES = 1 / 16
CODED = ("symbol", RECORD)


class OutOfTimeError(Exception):
    pass


def typed(column: Integers, primitive: str) -> NDArray[Any]:
    """Views a column, which is kept as 64-bit integers, as values of its own primitive."""
    return column.view(DTYPES.get(primitive, np.int64))


class Symbols:
    """Numbers the symbols and records of one evaluation, whichever engines take part in it."""

    def __init__(self, functors: Functors) -> None:
        self.functors = functors
        self.values: list[Any] = []
        self.codes: dict[Any, int] = {}
        self.records = Records()
        self.count = 0
        self.warned: set[str] = set()


class State:
    def __init__(self, program: CheckedProgram, limits: Limits, symbols: Symbols) -> None:
        self.program = program
        self.relations: dict[str, list[Tuples]] = {}
        """A complete relation has one part or none, and a growing one has several."""
        self.memo: dict[object, Any] = {}
        self.faults = Faults()
        self.timings = open_timings() or Timings()
        self.symbols, self._values, self._codes = symbols, symbols.values, symbols.codes
        self._deadline = time.monotonic() + limits.seconds
        self._limit = self._room = limits.memory_mb * 2**20

    def code(self, symbol: Any) -> int:
        code = self._codes.get(symbol)
        if code is None:
            code = self._codes[symbol] = len(self._values)
            self._values.append(symbol)
            self._room -= _BYTES_PER_SYMBOL + (
                len(symbol) if type(symbol) is str else _BYTES_PER_RECORD
            )
            if self._room < 0:
                raise MemoryError
        return code

    def encoded(self, values: Sequence[Any], primitive: str) -> Integers:
        if primitive in CODED:
            return np.fromiter(map(self.code, values), np.int64, len(values))
        return np.array(values, DTYPES[primitive]).view(np.int64)

    def decoded(self, column: Integers, primitive: str) -> list[Any]:
        values: list[Any] = typed(column, primitive).tolist()
        return [self._values[code] for code in values] if primitive in CODED else values

    def allow(self, rows: int, width: int) -> None:
        """Raises an error if the time is up, or if that many new rows would not fit in memory."""
        if rows * (width + 1) * _BYTES_PER_VALUE > self._room:
            raise MemoryError
        if time.monotonic() > self._deadline:
            raise OutOfTimeError

    def has_room(self, size: int) -> bool:
        """Tells whether that many bytes would fit within the memory limit."""
        return size <= self._room

    def keep(self, tuples: Tuples) -> None:
        self.allow(tuples.size, len(tuples.columns))
        self._room -= _bytes_of([tuples])

    def shed_indexes(self) -> None:
        """Forgets the views and indexes of the relations that have most, until the rest fit."""
        if self._limit - self._room < self._limit * _SHARE_WORTH_WATCHING:
            return
        sized = [(part.cached_bytes, part) for parts in self.relations.values() for part in parts]
        total = 0
        for size, part in sorted(sized, key=lambda pair: pair[0]):
            total += size
            if total > self._limit * _SHARE_FOR_INDEXES:
                part.forget_cached()

    def drop(self, key: str) -> None:
        self._room += _bytes_of(self.relations.pop(key))


def _bytes_of(parts: Iterable[Tuples]) -> int:
    return sum(part.size * len(part.columns) for part in parts) * _BYTES_PER_VALUE
