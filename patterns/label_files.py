"""Reads a file of labels, and finds the row of the feature table that each belongs to."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from featlog.extractor import FUNCTION, KEY_COLUMNS, FeatlogError, Level
from featlog.extractor.project import Table, looks_numeric, plain_name, read_numbers, read_table

_LEVELS = ("function", "file", "program")
_KEYS = ("program", "file", "function", "line")
_NUMBERED_KEYS = {"line", "column", "ordinal", "depth", "loop"}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?", "\N{EN DASH}", "\N{EM DASH}"}

Key = Mapping[str, str]
"""Some of a row's key columns, by name."""


class Label(NamedTuple):
    line: int
    """In Parquet or JSON, it is the number of the row."""
    key: Key
    value: float | str


@dataclass(frozen=True)
class Labels:
    path: Path
    level: str
    labels: list[Label]
    blank_lines: list[int]
    """Rows with a key and no label."""


def read_labels(
    path: Path,
    column: str | None = None,
    classes: bool = False,
    inner: Level | None = None,
    is_named: bool = False,
) -> Labels:
    """The labels are numbers if they look it, unless `classes` is set.

    They are of the `inner` level if the file has all its keys or, if the user has named that level,
    any that a function lacks.
    """
    table = read_table(path, _is_header)
    header = list(map(plain_name, table.names))
    level = next((level for level in _LEVELS if level in header), None)
    if level is None:
        raise FeatlogError(
            f"{path}: no row is a header; it needs a column called {' or '.join(_LEVELS)}, and one "
            "for the label, with commas, semicolons or tabs between them"
        )
    names = KEY_COLUMNS[level]
    if inner:
        own = [name.casefold() in header for name in inner.keys if name not in FUNCTION.keys]
        if all(own) or (is_named and any(own)):
            level, names = inner.name, inner.keys
    keys = {name: _texts(table, name) for name in names if name.casefold() in header}
    column = _label_column(path, header, column, {*_KEYS, *map(str.casefold, keys)})
    texts, given = _texts(table, column), table.values(column)
    cells = {row: cell for row, cell in enumerate(texts) if cell.casefold() not in _MISSING}
    if not cells:
        raise FeatlogError(f"{path}: the column `{column}` has no labels")
    values: list[float | str]
    if classes or 2 * sum(map(looks_numeric, cells.values())) < len(cells):
        values = [" ".join(_folded(cell).split()) for cell in cells.values()]
    elif all(isinstance(given[row], int | float) and looks_numeric(cells[row]) for row in cells):
        values = [float(cell) for cell in cells.values()]
    else:
        advice = "write all numbers one way, or pass --classes if the labels are names"
        values = [*read_numbers(table, cells, advice)]
    lines = table.lines or range(1, len(texts) + 1)
    labels = [
        Label(lines[row], _key(table, row, keys), value)
        for row, value in zip(cells, values, strict=True)
    ]
    return Labels(path, level, labels, [x for row, x in enumerate(lines) if row not in cells])


def _is_header(names: Sequence[str]) -> bool:
    return len(set(names) - {""}) > 1 and any(level in names for level in _LEVELS)


def _texts(table: Table, name: str) -> list[str]:
    return ["" if value is None else str(value).strip() for value in table.values(name)]


def _label_column(path: Path, header: Sequence[str], column: str | None, keys: set[str]) -> str:
    others = [name for name in header if name and name not in keys]
    if column is None and (len(others) == 1 or "label" in others):
        return others[0] if len(others) == 1 else "label"
    if column is not None and plain_name(column) in others:
        return column
    if not others:
        raise FeatlogError(f"{path}: there is no column of labels beside the keys")
    cause = f"there is no column `{column}`" if column else "several columns could be the label"
    raise FeatlogError(f"{path}: {cause}; pick one of {', '.join(others)} with --label")


def _key(table: Table, row: int, columns: Mapping[str, Sequence[str]]) -> Key:
    # featlog's own tables put an apostrophe before what a spreadsheet would take for a formula.
    key = {name: cells[row].removeprefix("'") for name, cells in columns.items()}
    for name in _NUMBERED_KEYS.intersection(key):
        whole = re.sub(r"[.,]0{1,2}$", "", cell := key.pop(name))
        if re.fullmatch(r"[0-9]{1,9}|[0-9]{1,3}(\W[0-9]{3})+", whole):
            key[name] = str(int(re.sub(r"\W", "", whole)))
        elif cell:
            raise table.error(row, f"the {name} `{cell}` is not a whole number")
    return {name: key[name] for name in columns if name in key}


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


class RowFinder:
    """Finds rows by key. Paths are compared as paths, and letter case only breaks ties."""

    def __init__(self, names: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        self.names = names
        self._paths: dict[str, str] = {}
        self._rows = [self._exact(dict(zip(names, map(str, row), strict=True))) for row in rows]
        self._indices: dict[tuple[str, ...], dict[tuple[str, ...], list[int]]] = {}

    def find(self, key: Key) -> list[int]:
        names, exact = tuple(key), self._exact(key)
        if names not in self._indices:
            self._indices[names] = defaultdict(list)
            for number, row in enumerate(self._rows):
                self._indices[names][tuple(_folded(row[name]) for name in names)].append(number)
        found = self._indices[names].get(tuple(map(_folded, exact.values())), [])
        # A path that leads to a file stands for that file alone.
        for name in ("file", "program"):
            if os.path.exists(path := exact.get(name, "")):
                found = [n for n in found if self._rows[n][name] == path]
        return [n for n in found if exact.items() <= self._rows[n].items()] or found

    def _exact(self, key: Key) -> dict[str, str]:
        return {n: self._path(x) if n in ("file", "program") else x for n, x in key.items()}

    def _path(self, name: str) -> str:
        if name and name not in self._paths:
            self._paths[name] = os.path.realpath(name.replace("\\", "/").replace("\0", "?"))
        return self._paths.get(name, "")


def match_labels(labels: Labels, finder: RowFinder) -> tuple[dict[int, float | str], list[str]]:
    """The label of each row that has one, and a message for each key that matches nothing."""
    matched: dict[int, Label] = {}
    unmatched = []
    for label in labels.labels:
        place = f"{labels.path}:{label.line}"
        key = ", ".join(f"{name} `{value}`" for name, value in label.key.items())
        rows = finder.find(label.key)
        if not rows:
            unmatched.append(f"{place}: nothing matches {key}")
        elif len(rows) > 1:
            more = [name for name in finder.names if name not in label.key]
            fix = f"add a `{more[0]}` column" if more else "mend its case"
            raise FeatlogError(f"{place}: {key} matches {len(rows)} {labels.level}s; {fix}")
        elif (earlier := matched.setdefault(rows[0], label)).value != label.value:
            raise FeatlogError(f"{place}: {key} has another label on line {earlier.line}")
    return {row: label.value for row, label in sorted(matched.items())}, unmatched
