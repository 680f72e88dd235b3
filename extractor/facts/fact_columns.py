"""Collects a unit's facts row by row, packs them into arrays, and joins them into batches."""

import zlib
from array import array
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

ColumnKind = Literal["entity", "number", "unsigned", "float", "symbol"]


class Declaration(NamedTuple):
    kinds: Sequence[ColumnKind]
    file: Path
    hashed: str | None = None
    """Names the relation that this one repeats, with a hash in place of each symbol."""
    is_optional: bool = False
    """An optional fact is read only by a dialect, which does not apply where it is not stated."""


Layout = Mapping[str, Declaration]
"""A layout lists the wanted relations by name."""

DROPPED = -1
HASH_PRIME = 46337
_DTYPES = {
    "entity": np.int64,
    "symbol": np.int32,
    "number": np.int64,
    "unsigned": np.uint64,
    "float": np.float64,
}


class FileName(str):
    """Marks a symbol that depends on how the run spells its paths."""

    __slots__ = ()


@dataclass(frozen=True)
class SymbolColumn:
    codes: NDArray[np.int32]
    symbols: list[str]
    names_files: bool

    def __len__(self) -> int:
        return len(self.codes)


Column = NDArray[Any] | SymbolColumn


@dataclass(frozen=True)
class Facts:
    """Holds the facts of one unit, whose entities are numbered from 1."""

    columns: dict[str, list[Column]]
    owners: NDArray[np.int32]
    """Gives each entity the function that it is or belongs to, or 0 if the unit shares it."""

    @property
    def size(self) -> int:
        return sum(len(columns[0]) for columns in self.columns.values())

    def rows(self, relation: str) -> Iterator[tuple[Any, ...]]:
        def listed(column: Column) -> list[Any]:
            if isinstance(column, SymbolColumn):
                return [column.symbols[code] for code in column.codes.tolist()]
            return list(column.tolist())

        return zip(*map(listed, self.columns.get(relation, ())), strict=True)

    def only(self, relations: Container[str]) -> "Facts":
        return Facts({k: row for k, row in self.columns.items() if k in relations}, self.owners)

    def without_code(self, functions: Sequence[int]) -> "Facts":
        """Leaves out the facts whose first column is a part of the `functions`."""
        if not functions:
            return self
        is_defined = np.isin(self.owners, functions)
        is_inside = is_defined.copy()
        is_inside[list(functions)] = False
        columns = dict(self.columns)
        for name, row in self.columns.items():
            if not isinstance(row[0], SymbolColumn):  # No relation starts with a number.
                columns[name] = _rows_where(
                    ~(is_defined if name == "function" else is_inside)[row[0]], row
                )
        return Facts(columns, self.owners)

    def without_bodies(self, functions: Sequence[int], layout: Layout) -> "Facts":
        """Gives the facts of `layout`, in which the `functions` are only declared."""
        if not functions:
            return self
        is_defined = np.isin(self.owners, functions)
        is_inside = is_defined.copy()
        is_inside[list(functions)] = False
        columns = {}
        for name, row in self.only(layout).columns.items():
            is_gone = is_defined if name == "function" else is_inside
            kept = np.ones(len(row[0]), np.bool_)
            for kind, column in zip(layout[name].kinds, row, strict=True):
                if kind == "entity":
                    kept &= ~is_gone[np.asarray(column)]
            columns[name] = _rows_where(kept, row)
        return Facts(columns, self.owners)


def _rows_where(kept: NDArray[np.bool_], columns: Sequence[Column]) -> list[Column]:
    return [
        replace(x, codes=x.codes[kept]) if isinstance(x, SymbolColumn) else x[kept] for x in columns
    ]


class FactWriter:
    def __init__(self, wanted: Container[str] | None) -> None:
        """Keeps the `wanted` relations, or all if that is None."""
        self._wanted = wanted
        self._values: dict[str, list[Any]] = {}  # row after row
        self._arities: dict[str, int] = {}
        self._adopted: dict[str, list[Column]] = {}
        self._owners = [0]
        self._owner = 0
        self.shared: dict[str, int] = {}

    def wants(self, relation: str) -> bool:
        return self._wanted is None or relation in self._wanted

    def add(self, relation: str, *row: object) -> None:
        try:
            self._values[relation] += row
        except KeyError:
            self._values[relation], self._arities[relation] = list(row), len(row)

    def values_of(self, relation: str, arity: int) -> list[Any]:
        """Gives a relation's flat list of values. To extend it is much quicker than `add`."""
        self._arities[relation] = arity
        return self._values.setdefault(relation, [])

    def adopt(self, columns: dict[str, list[Column]], owners: NDArray[Any]) -> None:
        """Takes whole columns from the first front end, with the owner of each of its entities."""
        self._adopted = {name: row for name, row in columns.items() if self.wants(name)}
        self._owners = owners.tolist()

    def enter_function(self, function: int) -> None:
        self._owner = self._owners[function] = function

    def entity(self) -> int:
        self._owners.append(self._owner)
        return len(self._owners) - 1

    def entities(self, count: int) -> int:
        self._owners += [self._owner] * count
        return len(self._owners) - count

    def shared_entity(self) -> int:
        self._owners.append(0)
        return len(self._owners) - 1

    def identify(self, entity: int, *name: object) -> None:
        """Names a shared entity by what is the same whenever its unit is compiled."""
        self.shared.setdefault(" ".join(map(str, name)), entity)

    def pack(self) -> Facts:
        columns = {
            relation: [_column(self._values[relation][k::arity]) for k in range(arity)]
            for relation, arity in self._arities.items()
            if self._values[relation] and self.wants(relation)
        }
        for relation, first in self._adopted.items():
            rest = columns.get(relation)
            columns[relation] = list(map(_joined, first, rest)) if rest else first
        return Facts(columns, np.array(self._owners, np.int32))


def _joined(first: Column, second: Column) -> Column:
    if isinstance(first, SymbolColumn) and isinstance(second, SymbolColumn):
        codes = np.concatenate([first.codes, second.codes + len(first.symbols)])
        return SymbolColumn(codes, first.symbols + second.symbols, first.names_files)
    return np.concatenate([np.asarray(first), np.asarray(second)])


def _column(values: list[Any]) -> Column:
    if isinstance(values[0], str):
        symbols = list(dict.fromkeys(values))
        code_of = dict(zip(symbols, count()))
        codes = np.frombuffer(array("I", [code_of[value] for value in values]), np.int32)
        return SymbolColumn(codes, symbols, isinstance(values[0], FileName))
    try:
        return np.frombuffer(array("I", values), np.uint32)  # thrice as fast as a signed one
    except (OverflowError, TypeError):
        return np.array(values, np.float64 if float in map(type, values) else np.int64)


class Batch:
    """Holds the facts of several units, with their entities kept apart."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        # One growing buffer for each column, since many small parts would fragment the heap.
        self._buffers: dict[str, list[bytearray]] = {}
        self._codes: dict[str, int] = {}
        self.size = 0
        self.next_offset = 0

    def add(self, facts: Facts, merged: Mapping[int, int] | None = None) -> None:
        """Adds a unit. Each entity in `merged` gives way to a copy that is in the batch."""
        renumbered = np.arange(len(facts.owners), dtype=np.int64) + self.next_offset
        dropped = np.isin(facts.owners, list(merged or ()))
        renumbered[dropped] = DROPPED
        for entity, copy in (merged or {}).items():
            renumbered[entity], dropped[entity] = copy, True

        def recoded(kind: ColumnKind, column: Column) -> NDArray[Any]:
            if isinstance(column, SymbolColumn):
                codes = [self._codes.setdefault(s, len(self._codes)) for s in column.symbols]
                return np.array(codes, np.int32)[column.codes]
            return renumbered[column] if kind == "entity" else column.astype(_DTYPES[kind])

        for relation, columns in facts.columns.items():
            if relation not in self._layout:
                continue
            kinds = self._layout[relation].kinds
            chunk = list(starmap(recoded, zip(kinds, columns, strict=True)))
            if merged and kinds[0] == "entity":
                kept = ~dropped[np.asarray(columns[0])]
                chunk = [column[kept] for column in chunk]
            buffers = self._buffers.setdefault(relation, [bytearray() for _ in chunk])
            for buffer, column in zip(buffers, chunk, strict=True):
                buffer += column.data
            self.size += len(chunk[0])
        self.next_offset += len(facts.owners)

    def tables(self) -> dict[str, "pa.Table"]:
        """The tables share the batch's memory, so no unit may be added afterwards."""
        from featlog.datalog import arrow_tables as arrow

        symbols = arrow.strings(list(self._codes))
        tables = {}
        if hashing := {n: d.hashed for n, d in self._layout.items() if d.hashed in self._buffers}:
            encoded = (symbol.encode(errors="backslashreplace") for symbol in self._codes)
            hashes = np.fromiter(map(zlib.crc32, encoded), np.int64) % HASH_PRIME
            for relation, hashed in hashing.items():
                entities, codes = self._columns(hashed)
                tables[relation] = arrow.table(map(arrow.numbers, (entities, hashes[codes])))
        for relation in self._buffers:
            columns = map(arrow.numbers, self._columns(relation))
            tables[relation] = arrow.table(
                arrow.decoded(column, symbols) if kind == "symbol" else column
                for kind, column in zip(self._layout[relation].kinds, columns, strict=True)
            )
        return tables

    def _columns(self, relation: str) -> Iterator[NDArray[Any]]:
        for kind, buffer in zip(self._layout[relation].kinds, self._buffers[relation], strict=True):
            yield np.frombuffer(buffer, _DTYPES[kind])
