"""Makes, reads and spells records and the values of algebraic data types.

In a table a record is text in which symbols have quotes: `[1, "a", nil]` or `$Leaf("a")`.
"""

import json
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any, NamedTuple, cast

from .rule_schema import RECORD, Column

NIL = "nil"
_TOKEN = re.compile(r'\s*("(?:[^"\\]|\\.)*"|[][(),]|\$[\w.:?]+|[^][(),\s]+)', re.DOTALL)
_BARE_SYMBOL = re.compile(r"\s*([^]),]*)")
_MOST_TEXT = 2**28


class Shape(NamedTuple):
    name: str
    fields: tuple[Column, ...]


Shapes = Mapping[str, Sequence[Shape]]
"""Maps the key of a record's type to the type's branches."""


class Record:
    """Equal records are one object, so they compare in one step however deep they are."""

    __slots__ = ("fields", "tag")

    def __init__(self, tag: str, fields: tuple[Any, ...]) -> None:
        self.tag, self.fields = tag, fields


class Records:
    def __init__(self) -> None:
        self._known: dict[object, Record] = {}

    def make(self, tag: str, *fields: Any) -> Record:
        key = tag, fields, tuple(map(type, fields))
        if key not in self._known:
            self._known[key] = Record(tag, fields)
        return self._known[key]

    def read(self, text: str) -> Record:
        open_ones: list[list[Any]] = [[""]]
        tokens = _TOKEN.findall(text)
        for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
            if token == "[" or following == "(":
                open_ones.append([token if following == "(" else "[]"])
            elif token in "])" and len(open_ones) > 1:
                made = self.make(*open_ones.pop())
                open_ones[-1].append(made)
            elif token == NIL or token[0] == "$":
                open_ones[-1].append(self.make(token))
            elif token not in "(,":
                open_ones[-1].append(json.loads(token))
        if len(open_ones) != 1 or len(open_ones[0]) != 2 or type(open_ones[0][1]) is not Record:
            raise ValueError(f"{text!r} is no record")
        found: Record = open_ones[0][1]
        return found


def text_of(record: Record, spelled: Callable[[Any], str] | None = None) -> str:
    spelled = spelled or (lambda value: json.dumps(value, ensure_ascii=False))
    pieces: list[str] = []
    waiting: list[Record | str] = [record]
    while waiting:
        if isinstance(item := waiting.pop(), str):
            pieces.append(item)
        elif item.tag != "[]" and not item.fields:
            pieces.append(item.tag)
        else:
            pieces.append("[" if item.tag == "[]" else f"{item.tag}(")
            waiting.append("]" if item.tag == "[]" else ")")
            for place, field in reversed(list(enumerate(item.fields))):
                waiting.append(field if isinstance(field, Record) else spelled(field))
                if place:
                    waiting.append(", ")
        if len(pieces) > _MOST_TEXT // 16:
            raise MemoryError
    return "".join(pieces)


def shapes_of(column: Column, shapes: Shapes) -> Sequence[Shape]:
    (key,) = column.extent
    return shapes[key]


class FactReader:
    def __init__(self, text: str, shapes: Shapes, plain: Callable[[str, Column], Any]) -> None:
        self._text, self._shapes, self._plain, self._place = text, shapes, plain, 0

    def whole(self, column: Column) -> Record:
        # Generators stand in for recursion, since a list may be thousands deep.
        stack, value = [self._record(column)], None
        while stack:
            try:
                stack.append(self._record(stack[-1].send(value)))
                value = None
            except StopIteration as done:
                stack.pop()
                value = done.value
        if self._text[self._place :].strip() or value is None:
            raise self._error(column)
        return cast(Record, value)

    def _record(self, column: Column) -> Generator[Column, Any, Record]:
        shapes, token = shapes_of(column, self._shapes), self._token()
        by_start = {f"${x.name}" if x.name else "[": x for x in shapes}
        if token == NIL and "[" in by_start:
            return Record(NIL, ())
        if token not in by_start:
            raise self._error(column)
        fields, is_plain = [], token == "["
        has_parentheses = not is_plain and self._text[self._place :].lstrip()[:1] == "("
        for place, field in enumerate(by_start[token].fields):
            if (place or not is_plain) and self._token() != ("," if place else "("):
                raise self._error(column)
            fields.append((yield field) if field.primitive == RECORD else self._value(field))
        ends = "]" if is_plain else ")" if fields else "()" if has_parentheses else ""
        if any(self._token() != each for each in ends):
            raise self._error(column)
        return Record("[]" if is_plain else token, tuple(fields))

    def _token(self, pattern: re.Pattern[str] = _TOKEN) -> str:
        found = pattern.match(self._text, self._place)
        self._place = found.end() if found else self._place
        return found[1] if found else ""

    def _value(self, field: Column) -> Any:
        if field.primitive != "symbol":
            return self._plain(self._token(), field)
        if self._text[self._place :].lstrip()[:1] == '"':
            return re.sub(r"\\(.)", r"\1", self._token()[1:-1])
        return self._token(_BARE_SYMBOL)

    def _error(self, column: Column) -> ValueError:
        return ValueError(
            f"{self._text[:80]!r} does not fit the type {column.type}, at character {self._place}"
        )
