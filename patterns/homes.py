"""Which function an entity belongs to, as the body of a rule."""

from typing import NamedTuple

from featlog.datalog import Column, RuleSet
from featlog.extractor.facts.schema import entity_types, extent_of, holds_entities


class Home(NamedTuple):
    type: str
    body: str
    """Binds `f`, given the entity `{x}`."""
    is_certain: bool = True
    """Whether every such entity has one. A global variable, or a library's function, has none."""


HOMES = (
    Home("Block", "block({x}, f)"),
    Home("Statement", "statement({x}, home, _), block(home, f)"),
    Home("Node", "node_function({x}, f)"),
    Home("ParseNode", "parse_function({x}, f)"),
    Home("Operand", "operand_home({x}, f)"),
    Home("Variable", "variable_function({x}, f)", is_certain=False),
    Home("SourceVariable", "declares(home, {x}, _), node_function(home, f)", is_certain=False),
    Home("Function", "function(f), {x} = f", is_certain=False),
)


def entity_type(rules: RuleSet, column: Column) -> str | None:
    """The widest of the library's types of entities that holds all of a column's values."""
    holding = [name for name in entity_types(rules) if column.extent <= extent_of(rules, name)]
    return max(holding, key=lambda name: len(extent_of(rules, name)), default=None)


def homes_of(rules: RuleSet, column: Column) -> list[Home]:
    """One way for each type in a union; none if the column's values belong to no function."""
    if not holds_entities(rules, column):
        return []
    return [home for home in HOMES if column.extent & extent_of(rules, home.type)]
