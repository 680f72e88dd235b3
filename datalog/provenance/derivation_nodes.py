"""Defines the nodes of a derivation tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..rule_errors import Location
from ..rule_schema import Relation, Value


@dataclass(frozen=True)
class Derivation:
    """Holds a tuple, and one way in which it follows."""

    relation: Relation
    values: tuple[Value, ...]
    is_input: bool  # given as a fact, so there is nothing to explain
    # The next three are None for an input, and where the tree stops at its depth.
    rule: str | None = None
    location: Location | None = None
    support: Support | None = None


@dataclass(frozen=True)
class Support:
    """Holds one binding that satisfies the body of a rule, or of an aggregate."""

    bindings: Mapping[str, Value]
    tuples: tuple[Derivation, ...]
    absences: tuple[Absence, ...]
    aggregations: tuple[Aggregation, ...]


@dataclass(frozen=True)
class Absence:
    relation: Relation
    values: tuple[Value | None, ...]


@dataclass(frozen=True)
class Aggregation:
    function: str
    location: Location
    value: Value
    size: int  # of all the bindings that it ranged over
    members: tuple[Support, ...]  # the first of them; for min and max, the extreme leads
    miss: Miss | None = None  # if there is none


@dataclass(frozen=True)
class Miss:
    """Holds, as text, the first step of a body that matches nothing."""

    step: str
    previous: str  # empty if there is none
    bindings: int  # how many the steps before it gave
    blocker: tuple[Relation, tuple[Value, ...]] | None = None  # a tuple that fails a negation
