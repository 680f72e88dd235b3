"""An immutable, typed copy of pycparser's tree, so that versions share what they leave alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import count
from typing import Any, Literal, NamedTuple, TypeVar

from featlog.extractor.frontends.c_source.ctype import INTEGRAL, CType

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
    """Complete once its function has been read."""

    name: str
    """For a temporary, the stem of the name that it gets when it is printed."""
    type: CType
    storage: Literal["parameter", "local", "temporary", "static"]
    is_exposed: bool = False
    """Whether a pointer or another function may reach it."""
    is_volatile: bool = False
    is_assigned: bool = False
    type_name: str = ""
    """The typedef that it was declared with."""
    points_into: "Place | None" = None
    serial: int = field(default_factory=_serials.__next__)

    @property
    def is_register(self) -> bool:
        """A scalar that only its own name can read or change."""
        return self.type.kind in SCALAR and not (self.is_exposed or self.is_volatile)


class Through(NamedTuple):
    """The memory behind a parameter that never changes, or with None behind any pointer."""

    pointer: Variable | None


Place = Variable | Through


@dataclass(frozen=True, eq=False, slots=True)
class Expr:
    kind: ExprKind
    type: CType
    text: str = ""
    """The operator, `.member` or `->member`, a cast's type, or all of a constant or opaque one."""
    operands: "tuple[Expr, ...]" = ()
    """Of a constant or an opaque expression: the variables that its text names."""
    variable: Variable | None = None
    value: int | None = None
    macro: str = ""
    """The macro call that it came from. That may move, but nothing inside it is rewritten."""
    is_bracketed: bool = False
    """Whether the macro brings its own parentheses."""
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def is_sealed(self) -> bool:
        return bool(self.macro) or self.kind in ("constant", "opaque")


class Origin(NamedTuple):
    line: int = 0
    before: tuple[str, ...] = ()
    """The comments and blank lines above."""
    after: str = ""
    text: str | None = None
    """As the user wrote it, for as long as it is unchanged."""
    part: tuple[int, int] = (0, 1)
    """Which of how many declarators in that text it is."""


@dataclass(frozen=True, eq=False, slots=True)
class Stmt:
    """Labels are statements of their own. A `macro` is printed as `text`, and does `body`."""

    kind: StmtKind
    expr: Expr | None = None
    """The condition, initialiser or value."""
    body: "Block" = ()
    otherwise: "Block" = ()
    init: "Block" = ()
    step: Expr | None = None
    """Also what the type of a declaration mentions or evaluates."""
    variable: Variable | None = None
    text: str = ""
    """A label, or the specifiers of a declaration."""
    declarator: str = ""
    unrolled: int = 0
    """The factor that a loop has been unrolled by."""
    origin: Origin = field(default_factory=Origin)
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def changed(self, **parts: Any) -> "Stmt":
        """The statement itself, if the parts are those that it has."""
        if all(getattr(self, name) == part for name, part in parts.items()):
            return self
        return replace(self, origin=self.origin._replace(text=None), **parts)


Block = tuple[Stmt, ...]

_Node = TypeVar("_Node", bound=Expr | Stmt)
_Result = TypeVar("_Result")


def memoised(function: Callable[[_Node], _Result]) -> Callable[[_Node], _Result]:
    """Keeps the result on the node, which never changes."""

    @wraps(function)
    def cached(node: _Node) -> _Result:
        if function not in node.memo:
            node.memo[function] = function(node)
        result: _Result = node.memo[function]
        return result

    return cached


def statements(block: Block) -> Iterator[Stmt]:
    """At any depth, but not inside macros."""
    for statement in block:
        yield statement
        if statement.kind != "macro":
            yield from statements(statement.init + statement.body + statement.otherwise)


def has_place_operand(expr: Expr) -> bool:
    """Whether the first operand stands for an object and not for its value."""
    return expr.kind in ("assign", "increment", "address") or (
        expr.kind == "member" and expr.text[0] == "."
    )


@memoised
def values(expr: Expr) -> tuple[Expr, ...]:
    """The subexpressions that another of equal value could replace, outermost first."""
    found = [expr]
    for index, operand in enumerate(() if expr.is_sealed else expr.operands):
        found += values(operand)[index == 0 and has_place_operand(expr) :]
    return tuple(found)
