"""Tells which values a column of facts can hold, where an outside library decides that."""

from functools import cache


@cache
def stated_values(relation: str, column: str) -> frozenset[int | float | str] | None:
    if (relation, column) not in (("parse_kind", "kind"), ("parse_role", "role")):
        return None
    from .grammars import field_names, node_kinds

    return frozenset(node_kinds() if column == "kind" else field_names())
