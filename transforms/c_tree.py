"""Defines an immutable, typed tree of C, so that versions share what they leave alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import count
from typing import Any, Literal, NamedTuple, TypeVar

from featlog.extractor.frontends.c_source import INTEGRAL, CType

SCALAR = INTEGRAL | {"float", "pointer"}
LOOPS = ("for", "while", "do")

ExprKind = Literal[
    "name", "constant", "unary", "binary", "logical", "conditional", "cast", "index", "member",
    "deref", "address", "assign", "increment", "call", "comma", "opaque",
]  # fmt: skip
StmtKind = Literal[
    "evaluate", "declare", "block", "if", "switch", "for", "while", "do", "break", "continue",
    "return", "goto", "label", "case", "macro", "directive",
]  # fmt: skip

_serials = count()


@dataclass(eq=False, slots=True)
class Variable:
    name: str
    """A temporary's name is only the stem of the one that it gets when it is printed."""
    type: CType
    storage: Literal["parameter", "local", "temporary", "static"]
    is_exposed: bool = False
    """A variable is exposed if a pointer or another function may reach it."""
    is_volatile: bool = False
    is_assigned: bool = False
    type_name: str = ""
    points_into: "Place | None" = None
    serial: int = field(default_factory=_serials.__next__)

    @property
    def is_register(self) -> bool:
        """A register is a scalar that only its own name can read or change."""
        return self.type.kind in SCALAR and not (self.is_exposed or self.is_volatile)


class Through(NamedTuple):
    """Stands for the memory behind an unchanging parameter, or for None behind any pointer."""

    pointer: Variable | None


Place = Variable | Through


@dataclass(frozen=True, eq=False, slots=True)
class Expr:
    kind: ExprKind
    type: CType
    text: str = ""
    """Holds the operator, `.member`, `->member`, a cast's type, or all of a sealed expression."""
    operands: "tuple[Expr, ...]" = ()
    """A constant or an opaque expression has as operands the variables that its text names."""
    variable: Variable | None = None
    value: int | None = None
    macro: str = ""
    """A macro call that gave the expression may move, but nothing inside it is rewritten."""
    is_bracketed: bool = False
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_sealed(self) -> bool:
        return bool(self.macro) or self.kind in ("constant", "opaque")


class Origin(NamedTuple):
    line: int = 0
    before: tuple[str, ...] = ()
    after: str = ""
    text: str | None = None
    """A statement keeps the user's own text for as long as it is unchanged."""
    part: tuple[int, int] = (0, 1)


@dataclass(frozen=True, eq=False, slots=True)
class Stmt:
    """Labels are statements of their own. A `macro` is printed as `text`, and does `body`."""

    kind: StmtKind
    expr: Expr | None = None
    body: "Block" = ()
    otherwise: "Block" = ()
    init: "Block" = ()
    step: Expr | None = None
    """A declaration keeps here what its type mentions or evaluates."""
    variable: Variable | None = None
    text: str = ""
    declarator: str = ""
    unrolled: int = 0
    origin: Origin = field(default_factory=Origin)
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def changed(self, **parts: Any) -> "Stmt":
        """Gives a copy with these parts, or the statement itself if it has them already."""
        if all(getattr(self, name) == part for name, part in parts.items()):
            return self
        return replace(self, origin=self.origin._replace(text=None), **parts)


Block = tuple[Stmt, ...]

_Node = TypeVar("_Node", bound=Expr | Stmt)
_Result = TypeVar("_Result")


def memoised(function: Callable[[_Node], _Result]) -> Callable[[_Node], _Result]:

    @wraps(function)
    def cached(node: _Node) -> _Result:
        if function not in node.memo:
            node.memo[function] = function(node)
        result: _Result = node.memo[function]
        return result

    return cached


def statements(block: Block) -> Iterator[Stmt]:
    for statement in block:
        yield statement
        if statement.kind != "macro":
            yield from statements(statement.init + statement.body + statement.otherwise)


def has_place_operand(expr: Expr) -> bool:
    return expr.kind in ("assign", "increment", "address") or (
        expr.kind == "member" and expr.text[0] == "."
    )


@memoised
def values(expr: Expr) -> tuple[Expr, ...]:
    found = [expr]
    for index, operand in enumerate(() if expr.is_sealed else expr.operands):
        is_place = index == 0 and has_place_operand(expr)
        found += values(operand)[1:] if is_place else values(operand)
    return tuple(found)
