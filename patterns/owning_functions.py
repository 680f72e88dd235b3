"""Gives the body of a rule that finds an entity's function, from rules/entities.dl."""

import re
from typing import NamedTuple

from featlog.datalog import Column, RuleSet, program_of
from featlog.extractor import entity_types, extent_of, parts_by_type


class Home(NamedTuple):
    type: str
    body: str
    """The body binds `f`, given the entity `{x}`."""
    is_certain: bool
    """A home is certain if every entity of the type has one. A global variable has none."""


def entity_type(rules: RuleSet, column: Column) -> str | None:
    """Gives the widest of the library's types of entities that holds all of a column's values."""
    holding = [name for name in entity_types(rules) if column.extent <= extent_of(rules, name)]
    return max(holding, key=lambda name: len(extent_of(rules, name)), default=None)


def homes_of(rules: RuleSet, column: Column | None = None) -> list[Home]:
    """Gives a home for each type that a column can hold, or for every type that has one."""
    partly_owned, homes = parts_by_type(rules, "some_have_no_home"), []
    for name, relation in parts_by_type(rules, "home", [column] if column else None).items():
        text = program_of(rules).clauses[relation.key][0].rule.text
        body = " ".join(text.partition(":-")[2].removesuffix(".").split())
        homes.append(Home(name, re.sub(r"\bx\b", "{x}", body), name not in partly_owned))
    return homes
