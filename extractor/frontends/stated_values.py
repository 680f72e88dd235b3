"""Tells which values a column of facts can hold, where an outside library decides that."""

from functools import cache


@cache
def stated_values(relation: str, column: str) -> frozenset[int | float | str] | None:
    if (relation, column) != ("parse_kind", "kind"):
        return None
    from .grammars import node_kinds

    return frozenset(node_kinds())
