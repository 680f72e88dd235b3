"""Finds and reads the files that hold the user's own facts."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from featlog.datalog import INTEGER_RANGES, Column, FileFormat, Relation, Row, parse_rows

from ..errors import FeatlogError
from ..options import PathLike
from .hugging_face import is_saved_dataset
from .path_names import printable
from .table_files import (
    SUFFIXES as TABLE_SUFFIXES,
    Table,
    content_of,
    plain_name,
    read_table,
    unzipped,
)
from .written_numbers import looks_numeric, read_numbers

SUFFIXES = (*TABLE_SUFFIXES, ".facts")

_TEXT_SUFFIXES = (".csv", ".tsv")
_WHOLE = re.compile(r"[-+]?[0-9]{1,30}")


def listed_files(paths: Sequence[PathLike]) -> list[Path]:
    """Lists the files of facts. A folder stands for the tables that lie directly in it."""
    files: list[Path] = []
    for path in map(Path, paths):
        if is_saved_dataset(path):
            files.append(path)
            continue
        try:
            inside = sorted(path.iterdir()) if path.is_dir() else None
            path.stat()
        except OSError as error:
            raise FeatlogError(
                f"can't read facts from {printable(path)}: {error.strerror}"
            ) from None
        if inside is None and _suffix(path) not in SUFFIXES:
            raise FeatlogError(f"{printable(path)}: a file of facts ends in {', '.join(SUFFIXES)}")
        files += [
            each for each in inside or [path] if _suffix(each) in SUFFIXES or is_saved_dataset(each)
        ]
    return list({os.path.realpath(file): file for file in files}.values())


def _suffix(path: Path) -> str:
    return unzipped(path).suffix.lower()


def read_facts(path: Path, relation: Relation, style: FileFormat) -> list[Row]:
    """Reads facts. A `.facts` file, or text that its `.input` describes, is read as by Soufflé."""
    is_described = style._replace(filename=None) != FileFormat()
    if _suffix(path) == ".facts" or (is_described and _suffix(path) in _TEXT_SUFFIXES):
        return list(parse_rows(content_of(path), relation, style, printable(path), {}))
    names = [column.name for column in relation.columns]
    return facts_in(read_table(path, set(map(plain_name, names)).issubset, names), relation)


def facts_in(table: Table, relation: Relation) -> list[Row]:
    if not table.names:
        return []
    columns = [
        [_checked(x, column, table, row) for row, x in enumerate(_values(table, column))]
        for column in relation.columns
    ]
    return list(zip(*columns, strict=True))


def _values(table: Table, column: Column) -> Sequence[Any]:
    if not table.lines:
        return table.values(column.name)
    cells = [cell.strip() for cell in table.values(column.name)]
    if column.primitive == "symbol":
        # featlog's own tables put an apostrophe before what looks like a formula.
        return [re.sub(r"^'(?=[-=+@'])", "", cell) for cell in cells]
    if column.primitive != "float" and all(map(_WHOLE.fullmatch, cells)):
        return list(map(int, cells))
    if "" in cells:
        raise table.error(cells.index(""), f"`{column.name}` is empty; a fact needs all its values")
    advice = f"`{column.name}` is a {column.primitive}"
    if not looks_numeric(cells[0]):
        advice += ", and a header must name all columns"
    numbers = read_numbers(table, dict(enumerate(cells)), advice)
    # A float would round a long whole number.
    return [int(x) if _WHOLE.fullmatch(x) else n for x, n in zip(cells, numbers, strict=True)]


def _checked(value: object, column: Column, table: Table, row: int) -> int | float | str:
    if column.primitive == "symbol":
        if isinstance(value, str | int):
            return str(value).encode(errors="backslashreplace").decode()
    elif isinstance(value, int | float) and value == value:
        if column.primitive == "float":
            with suppress(OverflowError):
                return float(value)
        elif value % 1 == 0 and int(value) in INTEGER_RANGES[column.primitive]:
            return int(value)
    shown = "an empty cell" if value is None else f"`{value}`"
    raise table.error(row, f"{shown} does not fit the {column.primitive} `{column.name}`")
