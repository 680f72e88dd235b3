"""Feeds pycparser's grammar from a list of tokens, and keeps track of typedef names."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from pycparser import c_ast
from pycparser.c_parser import Coord, CParser

from .c_lexer import END, Token, Tokens

NESTING_LIMIT = 1000
"""Statements, brackets and prefix operators nest. Chains of `else if`, labels or `+` don't."""
_PYTHON_FRAMES = 250_000


class SourceError(Exception):
    """GCC accepts some C that this front end does not."""

    def __init__(self, cause: str, coord: Coord | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.coord = coord


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raises the recursion limit. That is safe, since calls within Python use no C stack."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _PYTHON_FRAMES))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)


class TokenParser(CParser):  # type: ignore[misc]
    """GCC has accepted the text, so nothing here checks what only a wrong program would break."""

    def __init__(self) -> None:
        super().__init__(dialect="c23")
        self._items: list[Token] = []
        self._pragmas: dict[int, list[c_ast.Pragma]] = {}
        self._placed_pragmas: set[int] = set()
        self._at = 0
        self._depth = 0
        self._ever_typedefs: set[str] = set()

    def declare_type(self, name: str) -> None:
        """Makes a name a type at file scope, unless it has been declared there."""
        self._scope_stack[0].setdefault(name, True)
        self._ever_typedefs.add(name)

    def _load(self, tokens: Tokens) -> None:
        self._items, self._pragmas, self._placed_pragmas = tokens.items, tokens.pragmas, set()
        self._at = self._depth = 0
        del self._scope_stack[1:]

    def _nest(self) -> None:
        self._depth += 1
        if self._depth > NESTING_LIMIT:
            cause = f"it nests more than {NESTING_LIMIT} levels deep"
            raise SourceError(cause, self._items[self._at].coord)

    def _parse_error(self, msg: str, coord: Any) -> NoReturn:
        token = self._items[min(self._at, len(self._items) - 1)]
        raise SourceError(f"unsupported syntax near `{token.value[:40]}`", token.coord)

    def _add_typedef_name(self, name: str, coord: Coord | None) -> None:
        self._scope_stack[-1][name] = True
        self._ever_typedefs.add(name)

    def _add_identifier(self, name: str, coord: Coord | None) -> None:
        self._scope_stack[-1][name] = False

    def _peek(self, k: int = 1) -> Any:
        token = self._items[self._at + k - 1]
        if token.value in self._ever_typedefs:
            token.type = "TYPEID" if self._is_type_in_scope(token.value) else "ID"
        return token

    def _peek_type(self, k: int = 1) -> str:
        token = self._items[self._at + k - 1]
        if token.value in self._ever_typedefs:
            token.type = "TYPEID" if self._is_type_in_scope(token.value) else "ID"
        return token.type

    def _advance(self) -> Any:
        token = self._peek()
        if token.type == END:
            self._parse_error("", None)
        self._at += 1
        return token

    def _accept(self, token_type: str) -> Any:
        token = self._items[self._at]
        if token.type != token_type:
            return None
        self._at += 1
        return token

    def _expect(self, token_type: str) -> Any:
        """Takes a token. Where only a name can stand, it may be spelled like a typedef's."""
        token = self._items[self._at]
        if token.type != token_type and {token.type, token_type} != {"ID", "TYPEID"}:
            self._parse_error("", None)
        self._at += 1
        return token

    def _mark(self) -> int:
        return self._at

    def _reset(self, mark: int) -> None:
        self._at = mark

    def _tok_coord(self, tok: Any) -> Coord:
        coord: Coord = tok.coord
        return coord

    def _pragmas_here(self) -> list[Any]:
        if self._at not in self._pragmas:
            return []
        self._placed_pragmas.add(self._at)
        return list(self._pragmas[self._at])
