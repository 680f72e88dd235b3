"""Defines the nodes that GNU C adds to pycparser's. `x ?: y` is a `TernaryOp` without `iftrue`."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import ClassVar

from pycparser import c_ast
from pycparser.c_parser import Coord


@dataclass(eq=False)
class GnuNode(c_ast.Node):  # type: ignore[misc]
    attr_names: ClassVar[tuple[str, ...]] = ()

    def children(self) -> tuple[tuple[str, c_ast.Node], ...]:
        found: list[tuple[str, c_ast.Node]] = []
        for name in (field.name for field in fields(self)):
            value = None if name in (*self.attr_names, "coord") else getattr(self, name)
            if isinstance(value, list):
                found += [(f"{name}[{index}]", child) for index, child in enumerate(value)]
            elif value is not None:
                found.append((name, value))
        return tuple(found)

    def __iter__(self) -> Iterator[c_ast.Node]:
        return (child for _, child in self.children())


@dataclass(eq=False)
class Verbatim(GnuNode):
    attr_names = ("text",)
    text: str
    coord: Coord


@dataclass(eq=False)
class AsmOperand(GnuNode):
    attr_names = ("constraint",)
    constraint: str
    expr: c_ast.Node
    coord: Coord


@dataclass(eq=False)
class Asm(GnuNode):
    attr_names = ("keywords", "template", "clobbers", "labels")
    keywords: list[str]
    template: str
    outputs: list[AsmOperand] | None
    """A basic asm has no colon, and its outputs are None."""
    inputs: list[AsmOperand]
    clobbers: list[str]
    labels: list[str]
    coord: Coord


@dataclass(eq=False)
class Range(GnuNode):
    """Stands for `low ... high` in a case label or a designator."""

    low: c_ast.Node
    high: c_ast.Node
    coord: Coord


@dataclass(eq=False)
class ComputedGoto(GnuNode):
    expr: c_ast.Node
    coord: Coord


@dataclass(eq=False)
class LabelAddress(GnuNode):
    attr_names = ("name",)
    name: str
    coord: Coord


@dataclass(eq=False)
class LocalLabels(GnuNode):
    attr_names = ("names",)
    names: list[str]
    coord: Coord


@dataclass(eq=False)
class StatementExpression(GnuNode):
    block: c_ast.Compound
    coord: Coord
