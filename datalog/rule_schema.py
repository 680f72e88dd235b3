"""Describes what a rule set declares: types, relations and their columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from .rule_errors import Location, Source

PRIMITIVES = ("number", "unsigned", "float", "symbol")
RECORD = "record"
"""Records and algebraic data types have this in place of a primitive. Tables hold their text."""
INTEGER_RANGES = {"number": range(-(2**63), 2**63), "unsigned": range(2**64)}
Value = int | float | str
Functors = Mapping[str, Callable[..., Any]]
KnownValues = Callable[[str, str], frozenset[Value] | None]
"""This gives what an input's column can hold, by the names of both, where no rule file can."""


@dataclass(frozen=True)
class TypeInfo:
    name: str
    primitive: str
    doc: str
    location: Location
    annotations: Mapping[str, Mapping[str, object]]


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    primitive: str
    # The primitive types and subtypes whose values the column admits: subtyping is inclusion.
    extent: frozenset[str] = field(default=frozenset(), repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Relation:
    key: str
    name: str
    columns: tuple[Column, ...]
    doc: str
    annotations: Mapping[str, Mapping[str, object]]
    location: Location
    is_input: bool
    in_library: bool
    home: Source | None = None
    """Holds the file that declares it, or that made the instance which it is a part of."""

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{c.name}: {c.type}' for c in self.columns)})"
