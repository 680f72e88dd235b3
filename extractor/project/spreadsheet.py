"""Reads a table of text as spreadsheets and people save it."""

import csv
import io
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from featlog.datalog.errors import plural
from featlog.datalog.syntax.files import decode

from ..errors import FeatlogError

_DELIMITERS = ",;\t|"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b")
_GROUPING = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_NUMBER_LIKE = re.compile(rf"[-+]?[.,]?[0-9][0-9.,{_GROUPING}]*([eE][-+]?[0-9]+)?\s?%?")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    """In lower case."""
    rows: list[Row]
    """Each as wide as the header."""

    def error(self, row: Row, message: str) -> FeatlogError:
        return FeatlogError(f"{self.path}:{row.line}: {message}")


def read_sheet(path: Path, keys: Collection[str]) -> Sheet:
    """The header is the first row that has one of `keys` and another name."""
    content = _text(path)
    readings = []
    for delimiter in _DELIMITERS:
        rows, fault = _rows(content, delimiter)
        for index, row in enumerate(rows):
            names = [cell.casefold() for cell in row.cells]
            if len(set(names) - {""}) > 1 and not set(names).isdisjoint(keys):
                readings.append((row.line, names, rows[index + 1 :], fault))
                break
    if not readings:
        raise FeatlogError(
            f"{path}: no row is a header; it needs a column called {' or '.join(keys)}, and one "
            "for the label, with commas, semicolons or tabs between them"
        )
    return _sheet(path, *min(readings, key=lambda reading: reading[0])[1:])


def read_columns(path: Path, names: Sequence[str]) -> Sheet:
    """The columns of these names, in lower case. Without a header, they are all, in this order."""
    content, plain = _text(path), []
    for delimiter in sorted(_DELIMITERS, key=lambda each: each not in _usual(path)):
        rows, fault = _rows(content, delimiter)
        for index, row in enumerate(rows):
            if set(names) <= set(header := [cell.casefold() for cell in row.cells]):
                sheet = _sheet(path, header, rows[index + 1 :], fault)
                for name in (name for name in names if header.count(name) > 1):
                    raise FeatlogError(f"{path}: two columns are called `{name}`")
                places = [header.index(name) for name in names]
                chosen = [Row(each.line, [each.cells[k] for k in places]) for each in sheet.rows]
                return Sheet(path, list(names), chosen)
        plain.append((sum(len(row.cells) == len(names) for row in rows), rows, fault))
    _, rows, fault = max(plain, key=lambda reading: reading[0])
    for row in rows:
        if len(row.cells) < len(names) or any(row.cells[len(names) :]):
            raise FeatlogError(
                f"{path}:{row.line}: this row has {plural(len(row.cells), 'cell')}, and no header "
                f"above it names the {plural(len(names), 'column')} {', '.join(names)}"
            )
    return _sheet(path, list(names), rows, fault)


def _usual(path: Path) -> str:
    return "," if path.suffix.lower() == ".csv" else "\t"


def _sheet(path: Path, header: list[str], rows: Sequence[Row], fault: str | None) -> Sheet:
    if fault:
        raise FeatlogError(f"{path}:{fault}")
    width = max(index for index, name in enumerate(header, 1) if name)
    sheet = Sheet(path, header[:width], [])
    for row in rows:
        if any(row.cells[width:]):
            cause = "quote a value that has the delimiter in it, such as a decimal comma"
            raise sheet.error(row, f"this row has more cells than the header; {cause}")
        cells = (row.cells + [""] * width)[:width]
        # Files that were joined end to end repeat their header.
        if [cell.casefold() for cell in cells] != sheet.header:
            sheet.rows.append(Row(row.line, cells))
    return sheet


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FeatlogError(f"can't read {path}: {error.strerror}") from None
    if data.startswith(_WORKBOOK_STARTS):
        raise FeatlogError(f"{path}: this is a workbook or an archive; save it as CSV")
    if "\0" in (text := decode(data, "cp1252")):
        raise FeatlogError(f"{path}: this is not text, or is UTF-16 without a mark; save as UTF-8")
    return text


def _rows(content: str, delimiter: str) -> tuple[list[Row], str | None]:
    """The rows that aren't empty, and the place and cause if the text broke off."""
    content = content.replace("\N{BYTE ORDER MARK}", "").removesuffix("\x1a")
    stream = io.StringIO(content, newline=None)
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                rows.append(Row(line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        return rows, f"{line}: {error}; is a quote left open?"
    return rows, None


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(_plain_sign(cell)))


def read_numbers(sheet: Sheet, cells: Sequence[tuple[Row, str]], advice: str) -> list[float]:
    """A column has one decimal mark. It is an error if both fit, and give other values."""
    readings = [[_number(cell, mark) for _, cell in cells] for mark in ".,"]
    complete = [
        [x for x in reading if x is not None] for reading in readings if None not in reading
    ]
    if not complete:
        best = min(readings, key=lambda reading: reading.count(None))
        row, cell = cells[best.index(None)]
        raise sheet.error(row, f"`{cell}` is not a number like the column's others; {advice}")
    for (row, cell), *values in zip(cells, complete[0], complete[-1], strict=True):
        # Under a decimal point, `1.250` is everyday; it is only in doubt beside whole numbers.
        if values[0] != values[1] and not all("." in other for _, other in cells):
            raise sheet.error(
                row,
                f"`{cell}` may be {values[0]:g} or {values[1]:g}; save the numbers without "
                "thousands separators, and with other than three decimals",
            )
    return complete[0]


def _plain_sign(cell: str) -> str:
    return cell.removeprefix("'").replace("\N{MINUS SIGN}", "-")


def _number(cell: str, mark: str) -> float | None:
    separator = f"[{_GROUPING}{',' if mark == '.' else '.'}]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+"
    form = rf"([-+]?)({whole})(?:[{mark}]([0-9]*))?([eE][-+]?[0-9]+)?\s?(%?)"
    found = re.fullmatch(form, _plain_sign(cell))
    if not found or not (found[2] or found[3]):
        return None
    digits = re.sub(separator, "", found[2])
    value = float(f"{found[1]}0{digits}.{found[3] or 0}{found[4] or ''}")
    return (value / 100 if found[5] else value) if math.isfinite(value) else None
