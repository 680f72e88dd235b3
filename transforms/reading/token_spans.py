"""Remembers which tokens each node of pycparser's tree was parsed from."""

from collections.abc import Callable
from typing import Any

from pycparser import c_ast

from featlog.extractor.frontends.c_source import GnuParser, Tokens

Span = tuple[int, int]


def _recorded(rule: str) -> Callable[..., Any]:
    def parse(self: "SpanParser", **options: Any) -> Any:
        start = self._at
        node = getattr(GnuParser, rule)(self, **options)
        self._spans[node] = start, self._at
        return node

    return parse


class SpanParser(GnuParser):
    _parse_compound_statement = _recorded("_parse_compound_statement")
    _parse_declarator = _recorded("_parse_declarator")
    _parse_initializer = _recorded("_parse_initializer")
    _parse_expression = _recorded("_parse_expression")
    _parse_assignment_expression = _recorded("_parse_assignment_expression")
    _parse_conditional_expression = _recorded("_parse_conditional_expression")
    _parse_cast_expression = _recorded("_parse_cast_expression")
    _parse_unary_expression = _recorded("_parse_unary_expression")
    _parse_primary_expression = _recorded("_parse_primary_expression")

    def parse_item(self, tokens: Tokens) -> list[Any]:
        self._spans: dict[Any, Span] = {}
        self._statement_spans: dict[Any, Span] = {}
        self.siblings: dict[Any, list[Any]] = {}
        self.words = [token.value for token in tokens.items]
        self.closing: dict[int, int] = {}
        opened = []
        for index, word in enumerate(self.words):
            if word in ("(", "["):
                opened.append(index)
            elif word in (")", "]") and opened:
                self.closing[opened.pop()] = index
        return super().parse_item(tokens)

    def span(self, node: Any) -> Span:
        """An expression's span includes its parentheses, and a declarator's is only its own."""
        if node not in self._spans:
            self._spans[node] = self._derived(node)
        return self._spans[node]

    def statement_span(self, node: Any) -> Span:
        return self._statement_spans.get(node) or self._spans[node]

    def _derived(self, node: Any) -> Span:
        children = list(node)
        start, end = self.span(children[0])
        if isinstance(node, c_ast.ArrayRef | c_ast.FuncCall):
            return start, self.closing[end] + 1
        if isinstance(node, c_ast.StructRef | c_ast.UnaryOp):
            return start, end + 1 + isinstance(node, c_ast.StructRef)
        return start, self.span(children[-1])[1]

    def _parse_statement(self) -> Any:
        start = self._at
        node = super()._parse_statement()
        if isinstance(node, c_ast.Switch):  # pycparser has rebuilt its body.
            self._statement_spans[node.stmt] = self.closing[start + 1] + 1, self._at
        self._statement_spans[node] = start, self._at
        return node

    def _parse_declaration(self) -> list[Any]:
        start = self._at
        declared = super()._parse_declaration()
        for node in declared:
            self._statement_spans[node] = start, self._at
            self.siblings[node] = declared
        return declared
