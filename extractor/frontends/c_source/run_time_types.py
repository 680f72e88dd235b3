"""Finds the expressions that run when a type of variable size is spelled, as in `int[n++]`."""

from collections.abc import Iterator
from typing import Any

from pycparser import c_ast

from .c_scopes import Meanings
from .ctype import CType

_HOLD_A_TYPE = (
    c_ast.ArrayDecl, c_ast.AttributedType, c_ast.Decl, c_ast.FuncDecl, c_ast.PtrDecl,
    c_ast.TypeDecl, c_ast.Typedef, c_ast.Typename,
)  # fmt: skip


def run_by_type(node: Any, meanings: Meanings) -> Iterator[Any]:
    """Gives what a declaration or a type name runs. A prototype's parameters run nothing."""
    while isinstance(node, _HOLD_A_TYPE):
        if isinstance(node, c_ast.ArrayDecl) and _varies(node.dim, meanings):
            yield node.dim
        node = node.type
    if isinstance(node, c_ast.Struct | c_ast.Union):
        for member in node.decls or ():
            yield from run_by_type(member, meanings)
    elif isinstance(node, c_ast.TypeOf):
        yield from run_by_operand(node.expr, meanings)


def run_by_operand(operand: Any, meanings: Meanings) -> Iterator[Any]:
    """Gives what `sizeof` or `typeof` runs: they evaluate only what has a variable size."""
    if isinstance(operand, c_ast.Typename):
        yield from run_by_type(operand, meanings)
    elif not isinstance(operand, c_ast.ID) and _has_variable_size(meanings.types.get(operand)):
        yield operand


def run_by_designator(designator: Any, meanings: Meanings) -> Iterator[Any]:
    """Gives what `offsetof` runs, since GCC lets it have variable subscripts."""
    while not isinstance(designator, c_ast.ID):
        if isinstance(designator, c_ast.ArrayRef) and _varies(designator.subscript, meanings):
            yield designator.subscript
        designator = designator.name


def _varies(expression: Any, meanings: Meanings) -> bool:
    return expression in meanings.types and expression not in meanings.values


def _has_variable_size(of: CType | None) -> bool:
    while of is not None and of.kind in ("array", "pointer"):
        if of.kind == "array" and of.length is None:
            return True
        of = of.element
    return False
