"""Tells which relation a graph's name stands for, and which columns are an edge's ends."""

from featlog.datalog import Column, Relation, RuleSet, plural

from ..errors import FeatlogError, suggest
from ..facts.fact_schema import extent_of, holds_entities, library_relation

RELATION_OF_GRAPH = {
    "cfg": "bb_edge",
    "dominators": "immediate_dominator",
    "control": "control_dependence",
    "data": "def_use",
    "calls": "call_edge",
    "syntax": "syntax_edge",
    "program": "program_edge",
}


def is_function(rules: RuleSet, column: Column) -> bool:
    return column.extent <= extent_of(rules, "Function")


def find_graph(rules: RuleSet, name: str) -> Relation:
    """Finds a graph's relation. One of the user's wins over a shorthand."""
    relation = rules.relations.get(name)
    if name in RELATION_OF_GRAPH and (relation is None or relation.in_library):
        return library_relation(rules, RELATION_OF_GRAPH[name])
    if relation is None:
        names = [key for key, r in rules.relations.items() if len(r.columns) in (2, 3)]
        hint = suggest(name, [*RELATION_OF_GRAPH, *(key for key in names if "." not in key)])
        raise FeatlogError(f"unknown graph `{name}`; {hint}")
    return relation


def roles_of(rules: RuleSet, relation: Relation) -> str:
    """Marks each column: `a` the source, `b` the target, `x` the label or `f` the function."""
    columns = relation.columns

    def refusal(cause: str, hint: str) -> Exception:
        return relation.location.error(f"`{relation.name}` is not a graph: {cause}", hint)

    if len(columns) not in (2, 3):
        hint = "a graph has two columns, or three with a label or a function"
        raise refusal(f"it has {plural(len(columns), 'column')}", hint)
    if len(columns) == 2:
        return "ab"
    entities = [holds_entities(rules, column) for column in columns]
    if is_function(rules, columns[0]) and (all(entities) or columns[1].type == columns[2].type):
        return "fab"
    place = entities.index(False) if sum(entities) == 2 else 2
    if entities[place] or columns[place].primitive == "float":
        cause = f"its third column, `{columns[place].name}`, is a {columns[place].type}"
        raise refusal(cause, "an edge's label is a symbol or a whole number")
    return "ab"[:place] + "x" + "ab"[place:]
