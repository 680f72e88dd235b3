"""Turns a tree from `GnuParser` back into C."""

import re
from collections.abc import Iterable
from typing import Any

from pycparser import c_ast
from pycparser.c_generator import CGenerator

from featlog.extractor.frontends.c_source import gnu_nodes as nodes
from featlog.extractor.frontends.c_source.c_lexer import GNU_ATTRIBUTE, WORD
from featlog.extractor.frontends.c_source.definition_reader import Definition
from featlog.extractor.frontends.c_source.parse_declarations import innermost


def with_bodies(text: str, definitions: Iterable[Definition]) -> str:
    """The preprocessed `text`, with the body of each definition written anew from its tree.

    All else stays as it is, since a declaration that nothing needs has never been parsed.
    """
    parts, at = [], 0
    for found in definitions:
        if found.tree is not None:
            parts += [text[at : found.item.body], GnuGenerator().visit(found.tree.body)]
            at = found.item.end
    return "".join([*parts, text[at:]])


class GnuGenerator(CGenerator):  # type: ignore[misc]
    _shadowing: list[str] | None = None

    def visit_Verbatim(self, n: nodes.Verbatim) -> str:
        return n.text

    def visit_Range(self, n: nodes.Range) -> str:
        return f"{self._visit_expr(n.low)} ... {self._visit_expr(n.high)}"

    def visit_ComputedGoto(self, n: nodes.ComputedGoto) -> str:
        return f"goto *({self._visit_expr(n.expr)});"

    def visit_LabelAddress(self, n: nodes.LabelAddress) -> str:
        return f"&&{n.name}"

    def visit_LocalLabels(self, n: nodes.LocalLabels) -> str:
        return f"__label__ {', '.join(n.names)};"

    def visit_StatementExpression(self, n: nodes.StatementExpression) -> str:
        return f"({self.visit(n.block).strip()})"

    def visit_AsmOperand(self, n: nodes.AsmOperand) -> str:
        return f"{n.constraint} ({self._visit_expr(n.expr)})"

    def visit_Asm(self, n: nodes.Asm) -> str:
        parts = [n.template]
        if n.outputs is not None:
            parts += [", ".join(map(self.visit, operands)) for operands in (n.outputs, n.inputs)]
            parts += [", ".join(n.clobbers), *([", ".join(n.labels)] if n.labels else [])]
        return f"{' '.join(n.keywords)} ({' : '.join(parts)});"

    def visit_TernaryOp(self, n: c_ast.TernaryOp) -> str:
        if n.iftrue is None:
            return f"({self._visit_expr(n.cond)}) ?: ({self._visit_expr(n.iffalse)})"
        return str(super().visit_TernaryOp(n))

    def visit_UnaryOp(self, n: c_ast.UnaryOp) -> str:
        if n.op[0] == "_" or n.op == "alignof":
            return f"{n.op}({self._visit_expr(n.expr)})"
        return str(super().visit_UnaryOp(n))

    def visit_Label(self, n: c_ast.Label) -> str:
        """A standard attribute goes before the label, and GNU's after it."""
        if n.attributes and n.attributes[0].text.startswith(GNU_ATTRIBUTE):
            attributes = self._generate_attributes(n.attributes)
            return f"{n.name}: {attributes}\n{self._generate_stmt(n.stmt)}"
        return str(super().visit_Label(n))

    def visit_Decl(self, n: c_ast.Decl, no_type: bool = False) -> str:
        text = str(super().visit_Decl(n, no_type))
        own = innermost(n).quals[len(n.quals) :] if no_type else []
        return " ".join([*(word for word in own if word.startswith(GNU_ATTRIBUTE)), text])

    def _defined_type(self, n: Any) -> Any:
        """What the declarators that must stay in one declaration share.

        In `T T, x;` and `typeof(a) a, x;` the specifiers mean something else if repeated.
        """
        if defined := super()._defined_type(n):
            return defined
        if not isinstance(n, c_ast.Decl) or n.name is None:
            return None
        if n.name in re.findall(WORD, self.visit(innermost(n).type)):
            self._shadowing = n.storage  # The declarators of a declaration share this list.
        return n.storage if n.storage is self._shadowing else None

    def _generate_stmt(self, n: Any, add_indent: bool = False) -> str:
        if isinstance(n, c_ast.Pragma):
            return f"{self.visit(n)}\n"  # In preprocessed text, a directive must start its line.
        text = str(super()._generate_stmt(n, add_indent))
        if isinstance(n, nodes.StatementExpression | nodes.LabelAddress):
            return f"{text.rstrip()};\n"
        return text
