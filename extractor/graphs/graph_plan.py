"""Checks a request for a graph, and picks the relations that give its nodes and edges."""

from collections.abc import Sequence
from dataclasses import dataclass

from featlog.datalog import Column, Relation, RuleSet
from featlog.rules import RULES_DIR

from ..errors import FeatlogError
from ..facts.entity_parts import parts_by_type
from ..facts.fact_schema import holds_entities, library_relation
from ..features.feature_catalog import find_relation, load_everything, load_library
from ..features.rule_sources import RuleSource
from .graph import NODE_COLUMNS
from .graph_choice import RELATION_OF_GRAPH, find_graph, roles_of

_VIEWS = RULES_DIR / "graph_views.dl"
_OF_BLOCKS = ("block_size", "phi_count", "gcc_loop_depth")
_DEFAULT_ATTRIBUTES = {
    "cfg": _OF_BLOCKS,
    "dominators": _OF_BLOCKS,
    "control": _OF_BLOCKS,
    "data": ("load", "store", "call"),
    "calls": ("static_function", "program_recursive_function"),
    "syntax": ("constant_expression",),
    "program": ("load", "store", "call"),
}


@dataclass(frozen=True)
class GraphPlan:
    name: str
    rules: RuleSet
    edges: Relation
    roles: str
    """Has a letter for each column of `edges`, as `roles_of` gives them. `p` is a position."""
    nodes: Relation | None
    """A named graph lists its nodes here, since some have no edge."""
    attributes: tuple[Relation, ...]

    @property
    def ends(self) -> list[Column]:
        return [self.edges.columns[self.roles.index(role)] for role in "ab"]

    def describing(self, part: str) -> list[Relation]:
        """Gives the relations with one part of a node's description, one for each of its types."""
        instance = "places" if part == "home" else "graph_views"
        return list(parts_by_type(self.rules, part, self.ends, instance).values())

    def sort_of(self, column: Column) -> str:
        if holds_entities(self.rules, column):
            return "entity"
        return next(end.type for end in self.ends if end.extent & column.extent)


def plan_graph(name: str, attributes: Sequence[str], rule_files: Sequence[RuleSource]) -> GraphPlan:
    files = [_VIEWS, *rule_files]
    rules = load_library(files)
    if not {name, *attributes} <= {*rules.relations, *RELATION_OF_GRAPH}:
        rules = load_everything(files).rules  # It may be a shipped feature.
    edges, nodes = find_graph(rules, name), None
    chosen = [find_relation(rules, attribute) for attribute in dict.fromkeys(attributes)]
    if name in RELATION_OF_GRAPH and edges.in_library:
        edges, nodes = _view(rules, f"{name}.edge"), _view(rules, f"{name}.node")
        chosen = chosen or [library_relation(rules, each) for each in _DEFAULT_ATTRIBUTES[name]]
    roles = "abxp"[: len(edges.columns)] if nodes else roles_of(rules, edges)
    ends = [edges.columns[roles.index(role)] for role in "ab"]
    for attribute in chosen:
        _check_attribute(rules, attribute, ends)
    return GraphPlan(name, rules, edges, roles, nodes, tuple(chosen))


def _view(rules: RuleSet, name: str) -> Relation:
    return library_relation(rules, f"graph_views.{name}")


def _check_attribute(rules: RuleSet, attribute: Relation, ends: Sequence[Column]) -> None:
    columns = attribute.columns
    if attribute.name in NODE_COLUMNS:
        raise FeatlogError(f"each node already has a `{attribute.name}`; use another name")
    if len(columns) not in (1, 2) or not any(
        columns[0].extent & end.extent
        and holds_entities(rules, columns[0]) == holds_entities(rules, end)
        for end in ends
    ):
        types = " or ".join(dict.fromkeys(end.type for end in ends))
        raise FeatlogError(
            f"`{attribute}` can't be an attribute: it needs a first column of type {types}, "
            "and at most one more, for the value"
        )
    if len(columns) == 2 and holds_entities(rules, columns[1]):
        raise FeatlogError(f"`{attribute}` can't be an attribute: its value is an entity")
