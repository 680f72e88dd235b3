"""Holds the values that a clause's variables have so far."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence

import numpy as np

from .row_keys import Integers, Mask

NO_FAULT = -1
_FAULT, _UNDEFINED = "!", "!"


class Bindings:
    """Holds a column for each bound variable, and columns of faults once one has occurred."""

    __slots__ = ("columns", "size")

    def __init__(self, columns: dict[str, Integers], size: int) -> None:
        self.columns, self.size = columns, size

    @staticmethod
    def joined(parts: Sequence[Bindings]) -> Bindings:
        if len(parts) == 1:
            return parts[0]
        columns = {k: np.concatenate([x.columns[k] for x in parts]) for k in parts[0].columns}
        return Bindings(columns, sum(part.size for part in parts))

    @property
    def faults(self) -> Integers | None:
        return self.columns.get(_FAULT)

    def take(self, rows: Integers | None, live: Container[str]) -> Bindings:
        """Takes some rows, or all for None, and keeps only the variables that are `live`."""
        columns = {
            name: column if rows is None else column[rows]
            for name, column in self.columns.items()
            if name in live or name[0] == _FAULT
        }
        return Bindings(columns, self.size if rows is None else len(rows))

    def where(self, mask: Mask, live: Container[str]) -> Bindings:
        (rows,) = mask.nonzero()
        return self.take(None if len(rows) == self.size else rows, live)

    def bind(self, name: str, values: Integers, faults: Integers | None = None) -> None:
        self.columns[name] = values
        if faults is not None:
            self.columns[_UNDEFINED + name] = faults
            self.note(faults)

    def note(self, faults: Integers) -> None:
        self.columns[_FAULT] = first_faults([self.columns.get(_FAULT, faults), faults])

    def faults_of(self, names: Iterable[str]) -> Integers | None:
        """Gives each row's fault number for the first of these variables that is undefined."""
        if _FAULT not in self.columns:
            return None
        found = [self.columns[key] for name in names if (key := _UNDEFINED + name) in self.columns]
        return first_faults(found) if found else None


def first_faults(columns: Sequence[Integers]) -> Integers:
    first = columns[0]
    for column in columns[1:]:
        first = np.where(first == NO_FAULT, column, first)
    return first
