"""Keeps a parser's place in the tokens of a file."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ..rule_errors import RuleError, Source
from . import tree
from .rule_lexer import Token

END = "END"
_Item = TypeVar("_Item")


class Cursor:
    def __init__(self, source: Source, tokens: Iterable[Token]) -> None:
        self._source = source
        self._tokens = [*tokens, Token(END, "", source, len(source.text), "")]
        self._position = 0
        self._tried: list[str] = []
        self.next = self._tokens[0]

    def advance(self) -> Token:
        taken = self.next
        self._position += 1
        self.next = self._tokens[self._position]
        self._tried.clear()
        return taken

    def take(self, *types: str) -> Token | None:
        if self.next.type in types:
            return self.advance()
        self._tried += types
        return None

    def expect(self, *types: str) -> Token:
        if self.next.type in types:
            return self.advance()
        raise self.error(*types)

    def name(self) -> tree.Name:
        token = self.expect("NAME")
        return tree.Name(token.value, token.at)

    def several(self, item: Callable[[], _Item], between: str = "_COMMA") -> tuple[_Item, ...]:
        items = [item()]
        while self.take(between):
            items.append(item())
        return tuple(items)

    def until(self, closing: str, item: Callable[[], _Item]) -> tuple[_Item, ...]:
        if self.take(closing):
            return ()
        items = self.several(item)
        self.expect(closing)
        return items

    def ahead(self, distance: int) -> Token:
        return self._tokens[min(self._position + distance, len(self._tokens) - 1)]

    def past_parentheses(self) -> tuple[Token, bool]:
        depth, has_comma = 0, False
        for position in range(self._position, len(self._tokens) - 1):
            kind = self._tokens[position].type
            depth += (kind in ("_LPAR", "_LBRACE", "_LBRACKET")) - (
                kind in ("_RPAR", "_RBRACE", "_RBRACKET")
            )
            has_comma |= depth == 1 and kind == "_COMMA"
            if not depth:
                return self._tokens[position + 1], has_comma
        return self._tokens[-1], has_comma

    def error(self, *expected: str) -> RuleError:
        from .syntax_errors import syntax_error

        token = None if self.next.type == END else self.next
        before = self._tokens[: self._position]
        return syntax_error(self._source, token, before, [*self._tried, *expected])
