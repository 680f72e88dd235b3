"""Finds what rules/entities.dl says about each type of entity."""

from collections.abc import Iterable

from featlog.datalog import SHADOWED, Column, Relation, RuleSet

from .fact_schema import entity_types, extent_of, holds_entities


def parts_by_type(
    rules: RuleSet, part: str, columns: Iterable[Column] | None = None, instance: str = "places"
) -> dict[str, Relation]:
    """Gives the relation `instance.of_T.part` of each type `T` that has one.

    With `columns`, only the types that they can hold count, and no subtype of another.
    """
    types = entity_types(rules)
    if columns is not None:
        held = {name for c in columns if holds_entities(rules, c) for name in c.extent}
        extents = {name: extent_of(rules, name) for name in types}
        types = [
            name
            for name, extent in extents.items()
            if extent & held and not any(extent < other for other in extents.values())
        ]
    names = {name: f"{instance}.of_{name}.{part}" for name in types}
    return {
        name: relation
        for name, key in names.items()
        if (relation := rules.relations.get(SHADOWED + key) or rules.relations.get(key))
    }
