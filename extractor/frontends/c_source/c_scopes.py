"""Records what names mean, and what has been found out about the nodes of a tree."""

from dataclasses import dataclass, field

from pycparser import c_ast
from pycparser.c_parser import Coord

from .ctype import CType
from .literals import Value


@dataclass(slots=True, eq=False)
class Symbol:
    name: str
    kind: str
    """The kind is "variable", "function", "typedef" or "enumerator"."""
    type: CType
    coord: Coord | None = None
    storage: str = ""
    """The storage is "parameter", "local", "static" or "extern", as in the schema."""
    value: Value | None = None
    """This is an enumerator's value, or the constant that a variable is initialised with."""
    is_constant: bool = False
    is_nested: bool = False
    is_aliased: bool = False
    """Tells whether the linker may give the symbol the storage of another name."""
    never_returns: bool = False
    alias_of: str = ""
    """Names the function that this one is another name for."""


@dataclass
class Meanings:
    """Holds side tables for one function's tree, which itself stays as pycparser made it."""

    types: dict[c_ast.Node, CType] = field(default_factory=dict)
    """These are the types of expressions before an array or function decays to a pointer."""
    values: dict[c_ast.Node, Value] = field(default_factory=dict)
    symbols: dict[c_ast.Node, Symbol] = field(default_factory=dict)
    chosen: dict[c_ast.Node, c_ast.Node] = field(default_factory=dict)
    """Holds the operand that a `_Generic` or a `__builtin_choose_expr` stands for."""
    cleanups: dict[c_ast.Decl, c_ast.FuncCall] = field(default_factory=dict)
    """Holds the call that a `cleanup` attribute stands for."""
    parameters: dict[c_ast.FuncDef, list[c_ast.Node]] = field(default_factory=dict)


class Scopes:
    """Holds ordinary names, and tags as `struct name`."""

    def __init__(self) -> None:
        self.file: dict[str, Symbol] = {}
        self._open = [self.file]

    @property
    def current(self) -> dict[str, Symbol]:
        return self._open[-1]

    def find(self, name: str) -> Symbol | None:
        for scope in reversed(self._open):
            if name in scope:
                return scope[name]
        return None

    def push(self) -> None:
        self._open.append({})

    def pop(self) -> None:
        self._open.pop()

    def return_to_file(self) -> None:
        del self._open[1:]
