"""Makes the table of the functions that differ between two versions of some code."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..extractor import Extractor
from ..facts.function_naming import name_parts
from ..features.feature_catalog import Catalog
from ..features.function_keys import TEXT
from ..features.levels import FUNCTION
from ..features.table import FeatureTable, parts_of, replaced
from ..features.vectors import Vector, compact, gathered
from ..omissions import NOT_COMPILED, NOT_INCLUDED, OTHER_BUILD, Omitted, by_cause
from .function_matching import Function, Matching
from .revision_reading import with_functors_of

ADDED, REMOVED, CHANGED, RENAMED, MOVED = "added", "removed", "changed", "renamed", "moved"


@dataclass(frozen=True)
class Version:
    table: FeatureTable
    functions: Sequence[Function]
    unread: frozenset[tuple[str, str]] = frozenset()
    """Holds the file and the short name of each function that has no row since a file failed."""
    rowless: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Counts the functions that are written but have no row, by file and short name."""
    common_name: Callable[[str], str] = str

    @classmethod
    def read(
        cls,
        extractor: Extractor,
        catalog: Catalog,
        keys: Sequence[str],
        common_name: Callable[[str], str] = str,
    ) -> "Version":
        """`common_name` gives the name that a file has in both versions."""
        table = extractor.table(catalog, catalog.level(FUNCTION.name), [*keys, TEXT])
        functions = [Function(common_name(key[0]), key[1], key[-1]) for key in table.keys]
        data, vectors = parts_of(table)
        table = replaced(
            table, data.drop_columns([TEXT]), vectors, key_columns=table.key_columns[:-1]
        )
        causes = (NOT_COMPILED, NOT_INCLUDED) if NOT_COMPILED in table.omitted else ()
        lost = (each for cause in causes for each in table.omitted.get(cause, ()))
        unread = frozenset((common_name(x.file), x.function) for x in lost)
        omitted = (x for cause, own in table.omitted.items() if cause != OTHER_BUILD for x in own)
        rowless = Counter((common_name(x.file), x.function) for x in omitted)
        return cls(table, functions, unread, rowless, common_name)

    def emptied(self) -> "Version":
        """Gives a version without any code."""
        data, vectors = parts_of(self.table)
        none = [replace(each, blocks=(), known=each.known[:0]) for each in vectors]
        return Version(replaced(self.table, data[:0], none, problems=(), omitted={}), [])


class _Row(NamedTuple):
    old: int | None
    new: int | None


def difference(old: Version, new: Version) -> FeatureTable:
    """Each feature holds the new value minus the old one. A missing function counts as zeros."""
    old.table.check_compatible(with_functors_of(old.table, new.table))
    matching = Matching(old.functions, new.functions)
    matching.pair_namesakes()
    matching.removed = dict.fromkeys(_known_to_lack(new, old, matching.removed))
    matching.added = dict.fromkeys(_known_to_lack(old, new, matching.added))
    matching.pair_moved()
    if matching.removed and matching.added:
        matching.pair_alike(*(_finite(each.table) for each in (old, new)))
    rows = [_Row(*pair) for pair in matching.pairs]
    rows += [_Row(k, None) for k in matching.removed] + [_Row(None, k) for k in matching.added]
    differs = _Subtraction(old.table, new.table, rows).differs()
    changes = [_change(old, new, *each) for each in zip(rows, differs, strict=True)]
    old_keys, new_keys = old.table.keys, new.table.keys

    def key_of(row: _Row) -> tuple[Any, ...]:
        return old_keys[row.old or 0] if row.new is None else new_keys[row.new]

    def place_of(row: _Row) -> tuple[str, int, str]:
        function = old.functions[row.old or 0] if row.new is None else new.functions[row.new]
        return function.file, key_of(row)[2], function.name

    kept = {row: change for row, change in zip(rows, changes, strict=True) if change}
    rows = sorted(kept, key=place_of)
    fields = list(parts_of(new.table)[0].schema)[: len(new.table.key_columns)]
    own = [pa.array([key_of(row)[k] for row in rows], x.type) for k, x in enumerate(fields)]
    earlier = parts_of(old.table)[0].take(pa.array([row.old for row in rows], pa.int64()))
    keys = dict(zip(FUNCTION.keys, own, strict=False))
    keys["change"] = pa.array([kept[row] for row in rows], pa.string())
    keys |= {f"old_{name}": earlier[name] for name in FUNCTION.keys}
    for key, column in list(zip(fields, own, strict=True))[len(FUNCTION.keys) :]:
        keys |= {key.name: column, f"old_{key.name}": earlier[key.name]}
    subtraction = _Subtraction(old.table, new.table, rows)
    columns = [*keys.items(), *subtraction.columns()]
    data = pa.Table.from_arrays([x for _, x in columns], [name for name, _ in columns])
    problems = [*old.table.problems, *new.table.problems]
    vectors = list(subtraction.vectors())
    omitted = _omitted_in_either(old, new)
    return replaced(
        new.table, data, vectors, key_columns=tuple(keys), problems=problems, omitted=omitted
    )


def _omitted_in_either(old: Version, new: Version) -> Omitted:
    only_old = old.rowless - new.rowless
    return by_cause(
        (cause, each)
        for version in (old, new)
        for cause, own in version.table.omitted.items()
        for each in own
        if version is new or (old.common_name(each.file), each.function) in only_old
    )


def _finite(table: FeatureTable) -> Any:
    matrix = table.to_sparse(unknown=0)
    matrix.data[~np.isfinite(matrix.data)] = 0
    return matrix


def _known_to_lack(lacking: Version, having: Version, places: Iterable[int]) -> list[int]:
    """A function has not gone if it only has no row, or may be in a file that was not read."""
    files, names = ({each[k] for each in lacking.unread} for k in (0, 1))
    rowless = lacking.rowless - having.rowless

    def may_be_there(function: Function) -> bool:
        parts = name_parts(function.name)
        # A lambda, or a method of a local class, loses its row with the function around it.
        own = (parts.short, *parts.scopes) if ")::" in function.name else (parts.short,)
        has_no_row = any((function.file, name) in rowless for name in own)
        return has_no_row or function.file in files or parts.short in names

    return [place for place in places if not may_be_there(having.functions[place])]


def _change(old: Version, new: Version, row: _Row, has_other_values: bool) -> str | None:
    if row.old is None or row.new is None:
        return ADDED if row.old is None else REMOVED
    before, after = old.functions[row.old], new.functions[row.new]
    if before.file != after.file:
        return MOVED
    if before.bare_name != after.bare_name:
        return RENAMED
    is_same = before.name == after.name or name_parts(after.name).is_lambda
    return CHANGED if has_other_values or before.text != after.text or not is_same else None


class _Subtraction:
    def __init__(self, old: FeatureTable, new: FeatureTable, rows: Sequence[_Row]) -> None:
        self._count = len(rows)
        self._sides = (old, [row.old for row in rows]), (new, [row.new for row in rows])

    def columns(self) -> Iterator[tuple[str, pa.ChunkedArray]]:
        for name, old, new in self._column_pairs():
            yield (
                name,
                pc.if_else(_are_same(old, new), pa.scalar(0, new.type), pc.subtract(new, old)),
            )

    def vectors(self) -> Iterator[Vector]:
        for old, new in self._vector_pairs():
            block = compact(new.rows().astype(_widest(new)) - old.rows())
            yield replace(new, blocks=(block,), known=old.known & new.known)

    def differs(self) -> list[bool]:
        """A value that is known in only one version differs too."""
        found = np.zeros(self._count, np.bool_)
        for _, old, new in self._column_pairs():
            found |= np.asarray(pc.invert(_are_same(old, new)).fill_null(False), np.bool_)
            found |= np.asarray(pc.xor(old.is_null(), new.is_null()), np.bool_)
        for before, after in self._vector_pairs():
            found |= (before.rows() != after.rows()).sum(axis=1) > 0
            found |= before.known != after.known
        return list(found.tolist())

    def _column_pairs(self) -> Iterator[tuple[str, pa.ChunkedArray, pa.ChunkedArray]]:
        sides = []
        for table, places in self._sides:
            chosen = pa.array(places, pa.int64())
            data = parts_of(table)[0].drop_columns(list(table.key_columns)).take(chosen)
            sides.append([pc.if_else(chosen.is_null(), pa.scalar(0, x.type), x) for x in data])
        return zip(data.column_names, *sides, strict=True)

    def _vector_pairs(self) -> Iterator[tuple[Vector, Vector]]:
        old, new = ([_taken(x, places) for x in parts_of(t)[1]] for t, places in self._sides)
        return zip(old, new, strict=True)


def _are_same(old: pa.ChunkedArray, new: pa.ChunkedArray) -> pa.ChunkedArray:
    """Two NaNs, like two equal infinities, differ by nothing."""
    return pc.or_(pc.equal(old, new), pc.and_(pc.is_nan(old), pc.is_nan(new)))


def _taken(vector: Vector, places: Sequence[int | None]) -> Vector:
    rows = np.array([row for row, place in enumerate(places) if place is not None], np.int64)
    sources = np.array([place for place in places if place is not None], np.int64)
    known = np.ones(len(places), np.bool_)
    known[rows] = vector.known[sources]
    block = gathered(vector.rows(), sources, rows, len(places))
    return replace(vector, blocks=(block,), known=known)


def _widest(vector: Vector) -> type[np.generic]:
    return np.int64 if vector.is_whole else np.float64
