"""Reads numbers as spreadsheets and people write them."""

import math
import re
from collections.abc import Mapping

from .table_files import Table

_GROUPING = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_NUMBER_LIKE = re.compile(rf"[-+]?[.,]?[0-9][0-9.,{_GROUPING}]*([eE][-+]?[0-9]+)?\s?%?")


def looks_numeric(cell: str) -> bool:
    return bool(_NUMBER_LIKE.fullmatch(_plain_sign(cell)))


def read_numbers(table: Table, cells: Mapping[int, str], advice: str) -> list[float]:
    """Parses one column's cells, by row. It is an error if both decimal marks fit and differ."""
    readings = [[_number(cell, mark) for cell in cells.values()] for mark in ".,"]
    complete = [
        [x for x in reading if x is not None] for reading in readings if None not in reading
    ]
    if not complete:
        best = min(readings, key=lambda reading: reading.count(None))
        row, cell = list(cells.items())[best.index(None)]
        raise table.error(row, f"`{cell}` is not a number like the column's others; {advice}")
    # Under a decimal point, `1.250` is everyday; it is only in doubt beside whole numbers.
    if not all("." in cell for cell in cells.values()):
        for (row, cell), *values in zip(cells.items(), complete[0], complete[-1], strict=True):
            if values[0] != values[1]:
                raise table.error(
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
