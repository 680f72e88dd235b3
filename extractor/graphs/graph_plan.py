"""Checks a request for a graph, and picks the relations that give its nodes and edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from featlog.datalog import Column, Relation, RuleSet
from featlog.rules import RULES_DIR

from ..errors import FeatlogError
from ..facts.entity_parts import parts_by_type
from ..facts.fact_schema import holds_entities, library_relation
from ..features.feature_catalog import find_relation, load_everything, load_library
from ..features.rule_sources import RuleSource
from .graph_attributes import Attribute, find_attributes
from .graph_choice import RELATION_OF_GRAPH, find_graph, roles_of

FLOW = "flow"

_VIEWS = RULES_DIR / "graph_views.dl"
_PARTS = ("kind", "node_class", "does", "data_type", "home", "place", "text")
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


class EdgeSet(NamedTuple):
    relation: Relation
    roles: str
    """Has a letter for each column of the relation, as `roles_of` gives them. `p` is a position."""
    label: str = ""
    """The edges have this label if the relation has no column for one."""

    @property
    def ends(self) -> list[Column]:
        return [self.relation.columns[self.roles.index(role)] for role in "ab"]


@dataclass(frozen=True)
class GraphPlan:
    name: str
    rules: RuleSet
    edges: tuple[EdgeSet, ...]
    """The graph's own edges come first, and then those that were added."""
    nodes: Relation | None
    """A named graph lists its nodes here, since some have no edge."""
    callees: Relation | None
    attributes: tuple[Attribute, ...]

    @property
    def ends(self) -> list[Column]:
        return [end for each in self.edges for end in each.ends]

    @property
    def has_parallel_edges(self) -> bool:
        own, *added = self.edges
        return bool(added) or "p" in own.roles or (self.nodes is None and "x" in own.roles)

    @property
    def defining(self) -> list[str]:
        """Lists the keys of the relations that the fingerprint covers."""
        relations = [*(each.relation for each in self.edges), self.nodes]
        return [x.key for x in (*relations, *(each.relation for each in self.attributes)) if x]

    @property
    def keys(self) -> list[str]:
        """Lists the keys of all the relations that are evaluated, but for the labels."""
        described = [self.callees, *(each for part in _PARTS for each in self.describing(part))]
        of_attributes = (key for attribute in self.attributes for key in attribute.relations)
        return list(
            dict.fromkeys([*self.defining, *of_attributes, *(x.key for x in described if x)])
        )

    def describing(self, part: str) -> list[Relation]:
        """Gives the relations with one part of a node's description, one for each of its types."""
        instance = "places" if part in ("home", "label") else "graph_views"
        return list(parts_by_type(self.rules, part, self.ends, instance).values())

    def sort_of(self, column: Column) -> str:
        if holds_entities(self.rules, column):
            return "entity"
        return next(end.type for end in self.ends if end.extent & column.extent)

    def refuse_flow_in_one_function(self) -> None:
        if any(each.relation == _flow(self.rules) for each in self.edges):
            raise FeatlogError(
                f"the edges `{FLOW}` depend on the whole program, so a function's own graph has "
                'none; leave out --function, and use --per program, or per="program" in Python'
            )


def plan_graph(
    name: str,
    attributes: Sequence[str],
    rule_files: Sequence[RuleSource],
    edges: Sequence[str] = (),
) -> GraphPlan:
    files = [_VIEWS, *rule_files]
    rules = load_library(files)
    if not {name, *attributes, *edges} <= {*rules.relations, *RELATION_OF_GRAPH, FLOW}:
        rules = load_everything(files).rules  # It may be a shipped feature.
    relation, nodes, callees, defaults = find_graph(rules, name), None, None, []
    if name in RELATION_OF_GRAPH and relation.in_library:
        relation, nodes = _view(rules, f"{name}.edge"), _view(rules, f"{name}.node")
        callees = _view(rules, "program.callee") if name == "program" else None
        defaults = [Attribute(x, library_relation(rules, x)) for x in _DEFAULT_ATTRIBUTES[name]]
    own = EdgeSet(relation, "abxp"[: len(relation.columns)] if nodes else roles_of(rules, relation))
    added = [_added_edges(rules, each, own) for each in dict.fromkeys(edges)]
    ends = [end for each in (own, *added) for end in each.ends]
    chosen = find_attributes(rules, attributes, ends) or defaults
    return GraphPlan(name, rules, (own, *added), nodes, callees, tuple(chosen))


def _view(rules: RuleSet, name: str) -> Relation:
    return library_relation(rules, f"graph_views.{name}")


def _flow(rules: RuleSet) -> Relation:
    return library_relation(rules, "graph_flow.edge")


def _added_edges(rules: RuleSet, name: str, own: EdgeSet) -> EdgeSet:
    if name == FLOW and name not in rules.relations:
        if own.relation != _view(rules, "program.edge"):
            raise FeatlogError(f"the edges `{FLOW}` join values, so they need the graph `program`")
        return EdgeSet(_flow(rules), "abx")
    if f"{name}.reaches" in rules.relations and name not in rules.relations:
        raise FeatlogError(
            f"`{name}` is an instance of `Flow`, which marks values: give `{name}.reaches` as an "
            f"attribute, and add the edges `{FLOW}` or a relation between such values"
        )
    relation = find_relation(rules, name)
    added = EdgeSet(relation, roles_of(rules, relation), name)
    if not any(end.extent & other.extent for end in added.ends for other in own.ends):
        types = " or ".join(dict.fromkeys(end.type for end in own.ends))
        raise FeatlogError(f"`{relation}` can't give edges: neither of its ends is of type {types}")
    return added
