"""Splits tables of snippets, from files or from memory, into their code and their other columns."""

import math
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from featlog.datalog import plural

from ..errors import FeatlogError
from .exact_columns import column_of, is_storable, values_of
from .hugging_face import is_dataset, is_saved_dataset, table_of_dataset
from .path_names import a_few, printable
from .table_files import SUFFIXES, Table, plain_name, read_table, unzipped


class SnippetTable(NamedTuple):
    snippets: Sequence[object]
    """A snippet that is not text gets an empty row."""
    others: pa.Table
    warnings: Sequence[str]


def read_snippets(sources: Sequence[Any], code_column: str) -> SnippetTable:
    """Joins the rows of some tables, each a path, a DataFrame, an Arrow table or a data set."""
    if not sources:
        raise FeatlogError("no input: name a table of snippets")
    tables = [_table_of(source, code_column) for source in sources]
    # JSON without rows has no columns either.
    parts = [
        _split(table, code_column) for table in tables if table.names or table.lines is not None
    ]
    others = {
        name: _joined([own.get(name, pa.nulls(len(code))) for code, own in parts])
        for name in dict.fromkeys(name for _, own in parts for name in own)
    }
    warnings = [
        f"{table.origin}: passed over {plural(len(table.blank_lines), 'blank row')}, "
        f"on line {a_few([*map(str, table.blank_lines)])}"
        for table in tables
        if table.blank_lines
    ]
    return SnippetTable([x for code, _ in parts for x in code], pa.table(others), warnings)


def _table_of(source: Any, code_column: str) -> Table:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        is_table = unzipped(path).suffix.lower() in SUFFIXES and not path.is_dir()
        if not (is_table or is_saved_dataset(path)):
            endings = f"{', '.join(SUFFIXES)}, with or without .gz"
            raise FeatlogError(
                f"{printable(path)}: a table of snippets is a file that ends in {endings}, or a "
                "folder to which `datasets` has saved one"
            )
        return read_table(path, lambda names: plain_name(code_column) in names)
    return table_in_memory(source, "the table")


def table_in_memory(source: Any, origin: str) -> Table:
    """Reads a table that is no file. Messages call it `origin`."""
    if is_dataset(source):
        source = table_of_dataset(source)
    if isinstance(source, pa.Table):
        return Table(origin, source.column_names, source.columns)
    if not (hasattr(source, "iloc") and source.ndim == 2):
        kind = type(source).__name__
        raise FeatlogError(
            f"{origin} must be a path, a DataFrame, an Arrow table or a Dataset, not {kind}"
        )
    return Table(origin, [*map(str, source)], [_of_series(x) for _, x in source.items()])


def _of_series(column: Any) -> Any:
    if column.dtype != object:
        with suppress(pa.ArrowException, UnicodeError, TypeError):
            return pa.array(column)
    return column.astype(object).where(column.notna(), None).tolist()


def _split(table: Table, code_column: str) -> tuple[list[Any], dict[str, Any]]:
    code = table.position(code_column)
    names = [
        name.encode(errors="backslashreplace").decode() or f"column_{place}"
        for place, name in enumerate(table.names, 1)
    ]
    for name, count in Counter(names).items():
        if count > 1:
            cause = f"{count} columns are called `{name}`; rename all but one"
            raise FeatlogError(f"{table.origin}: {cause}")
    others = {
        name: _array(column if table.lines is None else _typed(column))
        for place, (name, column) in enumerate(zip(names, table.columns, strict=True))
        if place != code
    }
    return table.values(code_column), others


def _typed(cells: Sequence[str]) -> list[Any]:
    """Makes numbers of cells, if writing them gives the same text back in every format."""
    for kind, limit in ((int, 2**63), (float, math.inf)):
        with suppress(ValueError):
            numbers = {cell: kind(cell) for cell in cells if cell}
            if all(cell == repr(x) and abs(x) < limit for cell, x in numbers.items()):
                return [numbers.get(cell) for cell in cells]
    return list(cells)


def _array(column: Any) -> Any:
    if isinstance(column, list):
        return column_of(column)
    return column if is_storable(column.type) else column_of(column.to_pylist())


def _joined(parts: Sequence[Any]) -> Any:
    kinds = {part.type for part in parts} - {pa.null()}
    if len(kinds) > 1:
        values = [x for part in parts for x in values_of(part)]
        # One file's cells may all have been numbers, and another's not.
        if kinds <= {pa.int64(), pa.float64(), pa.string()} and pa.string() in kinds:
            values = [x if x is None else str(x) for x in values]
        return column_of(values)
    columns = (pa.table({"joined": part}) for part in parts)
    return pa.concat_tables(columns, promote_options="default")["joined"]
