"""Finds and reads the files that hold the user's own facts."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from featlog.datalog import Column, Relation
from featlog.datalog.check.directives import FileFormat
from featlog.datalog.delimited import parse_rows
from featlog.datalog.schema import INTEGER_RANGES
from featlog.datalog.tables import Row

from ..errors import FeatlogError
from ..options import PathLike
from .names import printable
from .spreadsheet import looks_numeric, read_columns, read_numbers

SUFFIXES = (".tsv", ".csv", ".parquet", ".facts")

_WHOLE = re.compile(r"[-+]?[0-9]{1,30}")


def listed_files(paths: Sequence[PathLike]) -> list[Path]:
    """A folder stands for the tables that lie directly in it."""
    files: list[Path] = []
    for path in map(Path, paths):
        try:
            inside = sorted(path.iterdir()) if path.is_dir() else None
            path.stat()
        except OSError as error:
            raise FeatlogError(
                f"can't read facts from {printable(path)}: {error.strerror}"
            ) from None
        if inside is None and path.suffix.lower() not in SUFFIXES:
            raise FeatlogError(f"{printable(path)}: a file of facts ends in {', '.join(SUFFIXES)}")
        files += [each for each in inside or [path] if each.suffix.lower() in SUFFIXES]
    return list({os.path.realpath(file): file for file in files}.values())


def read_facts(path: Path, relation: Relation, style: FileFormat) -> list[Row]:
    """A `.facts` file, or one whose `.input` describes its form, is read as Soufflé would."""
    if path.suffix.lower() == ".parquet":
        return _parquet_rows(path, relation)
    if path.suffix.lower() == ".facts" or style._replace(filename=None) != FileFormat():
        return list(parse_rows(_content(path), relation, style, printable(path), {}))
    sheet = read_columns(path, [column.name.casefold() for column in relation.columns])
    columns: list[Sequence[Any]] = []
    for place, column in enumerate(relation.columns):
        cells = [(row, row.cells[place]) for row in sheet.rows]
        values: Sequence[Any] = [cell for _, cell in cells]
        if column.primitive == "symbol":
            # featlog's own tables put an apostrophe before what looks like a formula.
            values = [re.sub(r"^'(?=[-=+@'])", "", cell) for cell in values]
        elif column.primitive != "float" and all(map(_WHOLE.fullmatch, values)):
            values = list(map(int, values))
        else:
            for row in (row for row, cell in cells if not cell):
                raise sheet.error(row, f"`{column.name}` is empty; a fact needs all its values")
            advice = f"`{column.name}` is a {column.primitive}"
            advice += ", and a header must name all columns" * (not looks_numeric(values[0]))
            values = read_numbers(sheet, cells, advice)
        places = (f"{path}:{row.line}" for row in sheet.rows)
        columns.append([_checked(x, column, at) for x, at in zip(values, places, strict=True)])
    return list(zip(*columns, strict=True))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise FeatlogError(f"can't read {printable(path)}: {error.strerror}") from None


def _parquet_rows(path: Path, relation: Relation) -> list[Row]:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(_content(path))).read(use_threads=False)
    except (pa.ArrowException, OSError):
        raise FeatlogError(f"{printable(path)}: it is damaged, or is not Parquet") from None
    header = [name.strip().casefold() for name in table.column_names]
    columns = []
    for column in relation.columns:
        if header.count(column.name.casefold()) != 1:
            raise FeatlogError(
                f"{printable(path)}: it needs one column called `{column.name}`, "
                f"and has {', '.join(table.column_names)}"
            )
        values = enumerate(table.column(header.index(column.name.casefold())).to_pylist(), 1)
        columns.append([_checked(x, column, f"{path}: row {row}") for row, x in values])
    return list(zip(*columns, strict=True))


def _checked(value: object, column: Column, place: str) -> int | float | str:
    if column.primitive == "symbol":
        if isinstance(value, str | int):
            return str(value)
    elif isinstance(value, int | float) and value == value:
        if column.primitive == "float":
            return float(value)
        if value % 1 == 0 and int(value) in INTEGER_RANGES[column.primitive]:
            return int(value)
    shown = "an empty cell" if value is None else f"`{value}`"
    raise FeatlogError(f"{place}: {shown} does not fit the {column.primitive} `{column.name}`")
