"""Finds where each function and lambda of a text starts and ends, and its parameters."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from ...project.definition_scan import Definition, definitions_in_c
from .lexed_text import KEYWORD, NAME, PUNCTUATION, LexedText

_LINE_END = re.compile(r"\r\n?")
_IN_HEAD = frozenset(("*", "&", "&&", "::", "~", "<", ">", ">>", ",", "(", "=", "...", "-", "+"))
_ENDS_OPERAND = frozenset((")", "]", ">", "this", "operator", "new", "delete", "auto", "&", "&&"))
_MOST_TOKENS_BEFORE_LAMBDA_BODY = 60


class Span(NamedTuple):
    """Holds the numbers of a function's tokens. Bare statements have no name or parameters."""

    first: int
    body: int
    """The body starts with its brace, a `try`, the colon before initialisers, or `= default`."""
    last: int
    name: str = ""
    name_token: int | None = None
    parameters: int | None = None
    is_closed: bool = True


class SourceFile:
    def __init__(self, content: bytes, is_cxx: bool) -> None:
        self._text = _LINE_END.sub("\n", os.fsdecode(content).removeprefix("\ufeff"))
        self._is_cxx = is_cxx
        self.tokens = LexedText(self._text, is_cxx)
        self.functions_by_line: dict[int, list[Span]] = defaultdict(list)
        """Has each function under every line of its head."""
        written = (_span_of(each, self.tokens) for each in definitions_in_c(self._text))
        self.functions = sorted([*filter(None, written), *_defaulted(self.tokens)])
        for span in self.functions:
            for line in range(self.tokens.lines[span.first], self.tokens.lines[span.body] + 1):
                self.functions_by_line[line].append(span)

    @cached_property
    def lambdas(self) -> list[Span]:
        return list(_lambdas(self.tokens)) if self._is_cxx else []

    def lambdas_on(self, line: int) -> list[Span]:
        def line_of(span: Span) -> int:
            return self.tokens.lines[span.first]

        spans = self.lambdas
        return spans[bisect_left(spans, line, key=line_of) : bisect_right(spans, line, key=line_of)]

    def place_of(self, token: int) -> tuple[int, int]:
        """Gives a line and a column, which counts bytes from 1 as compilers do."""
        start = self.tokens.starts[token]
        before = self._text[self._text.rfind("\n", 0, start) + 1 : start]
        return self.tokens.lines[token], len(os.fsencode(before)) + 1


@lru_cache(maxsize=32)  # Many units include the same header.
def source_file(content: bytes, is_cxx: bool) -> SourceFile:
    return SourceFile(content, is_cxx)


def _span_of(definition: Definition, tokens: LexedText) -> Span | None:
    brace = bisect_left(tokens.starts, definition.brace)
    if tokens.at(brace) != "{" or (named := _name_token(definition, tokens, brace)) is None:
        return None
    name, parameters = named
    body = tokens.closers[parameters] + 1
    while body < brace and tokens.at(body) not in (":", "try"):
        body = tokens.closers.get(body, body) + 1
    last = tokens.closers.get(brace, len(tokens) - 1)
    while tokens.at(last + 1) == "catch" and last + 2 in tokens.closers:
        last = tokens.closers.get(tokens.closers[last + 2] + 1, len(tokens) - 1)
    first = _head_start(tokens, name, definition.first_line)
    is_closed = brace in tokens.closers
    return Span(first, min(body, brace), last, definition.name, name, parameters, is_closed)


def _defaulted(tokens: LexedText) -> Iterator[Span]:
    """Finds the functions whose body is `= default;`."""
    for body in (number - 1 for number, text in enumerate(tokens.texts) if text == "default"):
        if tokens.at(body) != "=" or tokens.at(body + 2) != ";":
            continue
        number = body - 1
        while number > 0 and tokens.at(number) not in (";", "{", "}"):
            number = tokens.openers.get(number, number) - 1
            name = number - 1 if tokens.at(number - 1) == "operator" else number
            if tokens.at(number + 1) == "(" and (name < number or tokens.kinds[name] == NAME):
                start = name - 1 if tokens.at(name - 1) == "~" else name
                first = _head_start(tokens, name, tokens.lines[name])
                spelled = "".join(tokens.texts[start : number + 1])
                yield Span(first, body, body + 2, spelled, name, number + 1)
                break


def _name_token(definition: Definition, tokens: LexedText, brace: int) -> tuple[int, int] | None:
    """Finds the name, and the bracket that opens its parameters."""
    is_operator = bool(re.match(r"operator\b", definition.name))
    word = "operator" if is_operator else definition.name.removeprefix("~")
    found, number = None, brace - 1
    while number >= 0 and tokens.lines[number] >= definition.line:
        text, is_in_line = tokens.at(number), tokens.lines[number] == definition.line
        if found and text in (";", "{", "}"):
            break
        if text == word and is_in_line:
            bracket = _parameters_after(tokens, number, brace)
            found = (number, bracket) if bracket is not None else found
        number -= 1
    return found


def _parameters_after(tokens: LexedText, name: int, brace: int) -> int | None:
    number = name + 1
    if tokens.at(name) == "operator":
        number += 1  # The bracket of `operator()` is part of its name.
    if tokens.at(name) == "operator" or tokens.at(number) == "<":
        while number < brace and tokens.at(number) != "(":
            number += 1
    while tokens.at(number) == ")":  # As in `int (name)(void)`.
        number += 1
    if tokens.at(number) != "(" or tokens.closers.get(number, brace) >= brace:
        return None
    after = tokens.closers[number] + 1
    if tokens.at(after) == "(" and after in tokens.closers:  # As in `int PREFIXED(name)(void)`.
        return after
    return number


def _head_start(tokens: LexedText, name: int, first_line: int) -> int:
    first, has_type = name, False
    while first > 0 and tokens.lines[first - 1] >= first_line:
        text = tokens.at(first - 1)
        if text in (")", "]") and first - 1 in tokens.openers:
            opener = tokens.openers[first - 1]
            is_macro = text == ")" and tokens.kinds[opener - 1] == NAME
            if has_type and is_macro and tokens.lines[first - 1] < tokens.lines[first]:
                break  # It needs no semicolon, and is no part of this function.
            first = opener
        elif tokens.kinds[first - 1] != PUNCTUATION or text in _IN_HEAD:
            has_type |= tokens.kinds[first - 1] != PUNCTUATION and tokens.at(first) not in (
                "::",
                "(",
            )
            first -= 1
        else:
            break
    return first


def _lambdas(tokens: LexedText) -> Iterator[Span]:
    for start in (number for number, text in enumerate(tokens.texts) if text == "["):
        follows_operand = start > 0 and (
            tokens.kinds[start - 1] in (NAME, "string")
            or (tokens.at(start - 1) in _ENDS_OPERAND and not _follows_logic(tokens, start))
            or (tokens.kinds[start - 1] == KEYWORD and not tokens.at(start - 1).endswith("return"))
        )
        is_attribute = "[" in (tokens.at(start + 1), tokens.at(start - 1))
        if start in tokens.closers and not (follows_operand or is_attribute):
            yield from _lambda_at(tokens, start)


def _follows_logic(tokens: LexedText, start: int) -> bool:
    """Tells `a && [] {...}()` from the binding `auto&& [a, b]`."""
    return tokens.at(start - 1) == "&&" and tokens.at(start - 2) not in ("auto", "const")


def _lambda_at(tokens: LexedText, start: int) -> Iterator[Span]:
    number, parameters = tokens.closers[start] + 1, None
    if tokens.at(start - 1) == "*" or tokens.at(number) == "=":  # `new T*[n]{}` or `[0] = {}`.
        return
    for _ in range(_MOST_TOKENS_BEFORE_LAMBDA_BODY):
        text = tokens.at(number)
        if text == "{" and number in tokens.closers:
            yield Span(start, number, tokens.closers[number], "", None, parameters)
        if text in ("{", "}", ")", ";", ""):
            return
        if text == "(" and parameters is None and tokens.at(number - 1) in ("]", ">"):
            parameters = number if number in tokens.closers else None
        number = tokens.closers.get(number, number) + 1
