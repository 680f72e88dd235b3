"""Finds the length that an initializer gives to an array declared with `[]`."""

from typing import Any

from pycparser import c_ast

from .c_scopes import Meanings
from .ctype import UNKNOWN, CType, array_of
from .gnu_nodes import Range


def completed(of: CType, initializer: Any, meanings: Meanings) -> CType:
    if of.kind != "array" or of.length is not None or of.element is None:
        return of
    items = initializer.exprs if isinstance(initializer, c_ast.InitList) else [initializer]
    if len(items) == 1 and _fills(items[0], of, meanings) and not _is_braced(items[0]):
        return array_of(of.element, meanings.types[items[0]].length)
    return array_of(of.element, _length(of.element, items, meanings))


def _length(element: CType, items: list[Any], meanings: Meanings) -> int | None:
    values = [item.expr if isinstance(item, c_ast.NamedInitializer) else item for item in items]
    at = index = length = 0
    while at < len(items):
        is_partial = False
        if isinstance(items[at], c_ast.NamedInitializer):
            place, is_partial = items[at].name[0].expr, len(items[at].name) > 1
            found = meanings.values.get(place.high if isinstance(place, Range) else place)
            if not isinstance(found, int):
                return None
            index = found
        if is_partial:
            after: int | None = at + 1
            if at + 1 < len(items) and items[at + 1] is values[at + 1]:
                return None  # It goes on in the middle of an element.
        else:
            stop = at + 1
            if not _fills(values[at], element, meanings):
                limit = min(len(items), at + (element.size or 1) * 8)
                stop = next((k for k in range(stop, limit) if items[k] is not values[k]), limit)
            after = _consume(element, values, at, stop, meanings)
        if after is None or after == at:
            return None
        at, index = after, index + 1
        length = max(length, index)
    return length


def _consume(of: CType, values: list[Any], at: int, stop: int, meanings: Meanings) -> int | None:
    """Gives where the values for one object end, when its braces may have been left out."""
    if _fills(values[at], of, meanings):
        return at + 1
    if of.record is not None:
        parts = [member.type for member in of.record.members if not member.is_padding]
        parts = parts[:1] if of.kind == "union" else parts
    elif of.element is not None and of.length is not None:
        parts = [of.element] * min(of.length, stop - at)
    else:
        return None
    for part in parts:
        after = _consume(part, values, at, stop, meanings) if at < stop else at
        if after is None:
            return None
        at = after
    return at


def _is_braced(value: Any) -> bool:
    return isinstance(value, c_ast.InitList)


def _fills(value: Any, of: CType, meanings: Meanings) -> bool:
    if _is_braced(value) or of.kind not in ("array", "struct", "union", "vector", "unknown"):
        return True
    given = meanings.types.get(value, UNKNOWN)
    if of.kind == "array":
        is_text = of.element is not None and of.element.kind == "integer"
        return is_text and isinstance(value, c_ast.Constant) and given.kind == "array"
    return given.kind == of.kind and given.record is of.record
