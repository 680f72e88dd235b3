"""Holds a function as a GIMPLE dump prints it, before names and types are resolved."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...project.path_names import Place as Place

ENTRY, EXIT = 0, 1


class NotUnderstood(Exception):
    """Some text in a dump has no known form."""


@dataclass(slots=True, eq=False)
class Operand:
    """An operand is a tree. One function has one object for each distinct text."""

    kind: str
    text: str
    parts: tuple["Operand", ...] = ()
    name: str = ""
    number: int = 0
    """The number is a declaration's uid, an SSA name's version, or a memory reference's offset."""
    type_text: str = ""
    value: int | float | str | None = None


@dataclass(slots=True, eq=False)
class Declaration:
    name: str
    uid: int
    type_text: str
    storage: str
    alias_uid: int
    """Points-to sets use this uid, which the inlined copies of a variable share."""


class Case(NamedTuple):
    label: str
    bounds: tuple[Operand, Operand] | None


@dataclass(slots=True, eq=False)
class Statement:
    kind: str
    code: str
    """The code is the tree code, the name of an internal function, or else the kind."""
    results: list[Operand]
    inputs: list[Operand]
    callee: Operand | None = None
    chain: Operand | None = None
    sources: tuple[int, ...] = ()
    cases: tuple[Case, ...] = ()
    flags: tuple[str, ...] = ()
    text: str = ""
    place: Place | None = None
    notes: dict[str, str] = field(default_factory=dict)
    """Holds gCC's annotations by name: VUSE, VDEF, PT, ALIGN, USE, CLB, RANGE."""


@dataclass(slots=True)
class Edge:
    source: int
    target: int
    probability: float | None
    executions: int | None
    flags: tuple[str, ...]


@dataclass(slots=True)
class Block:
    number: int
    loop_depth: int
    executions: int | None
    line: int | None = None
    statements: list[Statement] = field(default_factory=list)


@dataclass(slots=True)
class Function:
    return_type_text: str
    entry_count: int | None
    parameters: list[Declaration] = field(default_factory=list)
    locals: list[Declaration] = field(default_factory=list)
    ssa_type_texts: dict[str, str] = field(default_factory=dict)
    initial_values: dict[str, tuple[int, dict[str, str]]] = field(default_factory=dict)
    """Gives each SSA name that holds a parameter's first value its uid and its annotations."""
    blocks: list[Block] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    labels: dict[str, int] = field(default_factory=dict)
    operands: dict[str, Operand] = field(default_factory=dict)
    unrecognised: list[str] = field(default_factory=list)
