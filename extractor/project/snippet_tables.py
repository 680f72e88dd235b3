"""Reads a table of snippets: Parquet, CSV or JSON Lines, or one that is in memory."""

import csv
import io
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from featlog.datalog.errors import plural
from featlog.datalog.syntax.files import decode

from ..errors import FeatlogError, suggest
from .names import printable

SUFFIXES = (".parquet", ".pq", ".csv", ".tsv", ".jsonl", ".ndjson")

_DELIMITERS = ",;\t|"
_MOST_ROWS_ABOVE_HEADER = 20
_OTHER_FORMATS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")


class SnippetTable(NamedTuple):
    snippets: Sequence[object]
    """Any value that is not text gets an empty row."""
    others: pa.Table
    """The remaining columns. It may have none."""


def read_snippets(sources: Sequence[Any], code_column: str) -> SnippetTable:
    """Each source is a file's path, a DataFrame or an Arrow table. Their rows are joined."""
    parts = [_read_one(source, code_column) for source in sources]
    if not parts:
        raise FeatlogError("no input: name a table of snippets")
    snippets = [snippet for part in parts for snippet in part.snippets]
    # A column that is never shown keeps the rows of a table that has no other.
    counted = (
        x.others.append_column("\0", pa.nulls(len(x.snippets)))
        if x.others.num_columns
        else pa.table({"\0": pa.nulls(len(x.snippets))})
        for x in parts
    )
    try:
        others = pa.concat_tables(counted, promote_options="permissive").drop_columns("\0")
    except pa.ArrowException as error:
        raise FeatlogError(f"the tables can't be joined: {error}") from None
    return SnippetTable(snippets, others.replace_schema_metadata())


def find_column(names: Sequence[str], wanted: str) -> str:
    """Its letter case and the spaces around it count only where they tell two apart."""
    alike = [name for name in names if name == wanted] or [
        name for name in names if _plain(name) == _plain(wanted)
    ]
    if not alike:
        hint = suggest(wanted, names) if names else "it has no columns"
        raise FeatlogError(f"there is no column `{wanted}`; {hint}")
    if len(alike) > 1:
        raise FeatlogError(f"{len(alike)} columns are called `{wanted}`; rename all but one")
    return alike[0]


def _plain(name: str) -> str:
    return name.strip().casefold()


def _read_one(source: Any, code_column: str) -> SnippetTable:
    is_path = isinstance(source, str | os.PathLike)
    try:
        columns = _read_file(Path(source), code_column) if is_path else _in_memory(source)
        names = [name for name, _ in columns]
        code = find_column(names, code_column)
        for name, count in Counter(names).items():
            if count > 1:
                raise FeatlogError(f"{count} columns are called `{name}`; rename all but one")
        snippets = dict(columns)[code]
        others = pa.table({name: _array(values) for name, values in columns if name != code})
        return SnippetTable(
            snippets if isinstance(snippets, list) else snippets.to_pylist(), others
        )
    except FeatlogError as error:
        cause = str(error)
    except OSError as error:
        cause = error.strerror or f"it is damaged ({error})"
    except (pa.ArrowException, UnicodeError) as error:
        cause = f"it is damaged, or is not Parquet ({error})"
    raise FeatlogError(f"{printable(source) if is_path else 'the table'}: {cause}")


_Columns = list[tuple[str, Any]]
"""Each as a list or an Arrow array."""


def _in_memory(table: Any) -> _Columns:
    if isinstance(table, pa.Table):
        return list(zip(table.column_names, table.columns, strict=True))
    if not hasattr(table, "iloc"):
        kind = type(table).__name__
        raise FeatlogError(f"it must be a path, a DataFrame or an Arrow table, not {kind}")
    return [(str(name), _of_series(column)) for name, column in table.items()]


def _of_series(column: Any) -> Any:
    with suppress(pa.ArrowException, UnicodeError):
        return pa.array(column)
    return column.astype(object).where(column.notna(), None).tolist()


def _read_file(path: Path, code_column: str) -> _Columns:
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES or path.is_dir():
        raise FeatlogError(f"a table of snippets is a file that ends in {', '.join(SUFFIXES)}")
    if suffix in (".parquet", ".pq"):
        import pyarrow.parquet

        with path.open("rb") as stream:
            return _in_memory(pyarrow.parquet.ParquetFile(stream).read(use_threads=False))
    if (content := path.read_bytes()).startswith(_OTHER_FORMATS):
        raise FeatlogError("this is a workbook or an archive; unpack it, or save it as CSV")
    text = decode(content, "cp1252").removesuffix("\x1a")
    return _json_lines(text, code_column) if "json" in suffix else _delimited(text, code_column)


def _json_lines(text: str, code_column: str) -> _Columns:
    rows: list[Mapping[str, object]] = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line := line.strip().removeprefix("\N{BYTE ORDER MARK}"):
            try:
                rows.append(json.loads(line, strict=False))
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is nested too deeply")
                raise FeatlogError(f"line {number} is not JSON: {cause}") from None
            if not isinstance(rows[-1], dict):
                raise FeatlogError(f"line {number} is not an object; JSON Lines has one a line")
    names = dict.fromkeys(name for row in rows for name in row) or [code_column]
    return [(name, [row.get(name) for row in rows]) for name in names]


def _delimited(text: str, code_column: str) -> _Columns:
    csv.field_size_limit(sys.maxsize)
    headers = []
    for delimiter in _DELIMITERS:
        with suppress(FeatlogError):
            for _, (line, cells) in zip(
                range(_MOST_ROWS_ABOVE_HEADER), _rows(text, delimiter), strict=False
            ):
                if _plain(code_column) in map(_plain, cells):
                    # A title may be just that word.
                    headers.append((len(cells) == 1, line, delimiter))
    _, first, delimiter = min(headers, default=(False, 0, ","))
    rows = [row for row in _rows(text, delimiter) if row[0] >= first]
    header = [name.strip() for name in rows[0][1]] if rows else []
    find_column(header, code_column)
    width = max(place for place, name in enumerate(header, 1) if name)
    columns: list[list[str]] = [[] for _ in range(width)]
    for line, cells in rows[1:]:
        if any(cell.strip() for cell in cells[width:]):
            counts = f"{plural(len(cells), 'cell')}, and the header {width}"
            raise FeatlogError(f"line {line} has {counts}; put the code in double quotes")
        is_blank = max(len(cells), width) > 1 and not any(cell.strip() for cell in cells)
        if not is_blank and [cell.strip() for cell in cells] != header:
            for column, cell in zip(columns, cells + [""] * width, strict=False):
                column.append(cell)
    return [
        (name or f"column_{place}", cells if _plain(name) == _plain(code_column) else _typed(cells))
        for place, (name, cells) in enumerate(zip(header, columns, strict=False), 1)
    ]


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each with its first line."""
    stream = io.StringIO(text, newline="")
    reader, line = csv.reader(stream, delimiter=delimiter, strict=True, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield from [(line, cells)] if cells else []
            line = reader.line_num + 1
    except csv.Error as error:
        hint = "is a quote left open, or not doubled?"
        raise FeatlogError(f"the row on line {line} can't be read: {error}; {hint}") from None


def _typed(cells: Sequence[str]) -> Iterable[object]:
    """Numbers, if writing them gives the same text back."""
    for kind in (int, float):
        with suppress(ValueError):
            numbers = [kind(cell) if cell else None for cell in cells]
            if all(cell == repr(x) for cell, x in zip(cells, numbers, strict=True) if cell):
                return numbers
    return list(cells)


def _array(values: Any) -> Any:
    """A column of mixed types becomes text."""
    if not isinstance(values, list):
        return values
    with suppress(pa.ArrowException, OverflowError, UnicodeError):
        return pa.array(values)
    texts = (x if x is None or isinstance(x, str) else json.dumps(x, default=str) for x in values)
    return pa.array([x and x.encode(errors="backslashreplace").decode() for x in texts])
