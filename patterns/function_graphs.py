"""Reads a relation as one graph for each function: the rules that say how, and their tuples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from featlog.datalog import Column, Relation, RuleSet, sorted_groups
from featlog.extractor import (
    RELATION_OF_GRAPH,
    Extractor,
    RuleSource,
    find_graph,
    is_function,
    layout_for,
    roles_of,
)

from . import rule_text as text
from .bounded_arithmetic import distinct, matching_rows
from .corpus import encoded, read_corpus
from .owning_functions import Home, homes_of
from .pattern import NO_LABEL
from .pattern_counting import Graphs
from .rule_excerpt import Excerpt, enclosed_name, enclosed_type, with_library

# Each gives every node of its graph exactly one label.
_NODE_LABELS = {
    "def_use": ("label(s, code) :- opcode(s, code).", 'label(s, "phi") :- phi(s, _).'),
    "syntax_edge": ("label(n, kind) :- node_kind(n, kind).",),
}


@dataclass(frozen=True)
class GraphRules:
    """Holds the rules for `edge(f, from, to[, label])` and perhaps `label(node, name)`."""

    name: str
    relation: str
    lines: Sequence[str]
    source_type: str
    target_type: str
    edge_label_type: str | None
    has_node_labels: bool
    strays: Sequence[str]

    @property
    def two_sided(self) -> bool:
        return self.source_type != self.target_type


def graph_rules(rules: RuleSet, paths: Sequence[RuleSource], name: str) -> GraphRules:
    relation = find_graph(rules, name)
    layout_for(rules, [relation.key])
    roles = roles_of(rules, relation)
    column = dict(zip(roles, relation.columns, strict=True))
    types = {role: enclosed_type(rules, relation, column[role]) for role in roles}
    if column["a"].extent & column["b"].extent:
        widest = max("ab", key=lambda role: len(column[role].extent))
        if not column["a"].extent | column["b"].extent <= column[widest].extent:
            raise _refusal(relation, "its two types overlap", "give both columns the same type")
        types["a"] = types["b"] = types[widest]

    edge = text.atom(enclosed_name(relation), roles)
    label = ["x"] if "x" in roles else []
    head = text.atom("edge", ["f", "a", "b", *label])
    ends = [f"from: {types['a']}", f"to: {types['b']}", *(f"label: {types[x]}" for x in label)]
    ties = [] if "f" in roles else _ties(rules, relation, column)
    lines = [
        *Excerpt(rules, paths, [relation.key]).enclosed(),
        "",
        "/// The graph of each function.",
        f".decl {text.atom('edge', ['f: Function', *ends])}",
    ]
    bodies = [[edge, home.body.format(x=role)] for role, home in ties] or [[edge, "function(f)"]]
    if "f" not in roles and all(is_function(rules, column[role]) for role in "ab"):
        # A function's own edges would only ever make a star, so its neighbours' count too.
        first = [{"a": "f", "b": "a"}.get(role, "_") for role in roles]
        bodies.append(["function(f)", text.atom(enclosed_name(relation), first), edge])
    lines += [line for body in bodies for line in text.rule(head, body)]
    node_labels = _NODE_LABELS.get(relation.name, ()) if relation.in_library else ()
    if node_labels:
        lines += ["", f".decl label(node: {types['a']}, name: symbol)", *node_labels]
    strays = [
        f".decl stray({', '.join(ends)})",
        *text.rule(
            text.atom("stray", ["a", "b", *label]),
            [edge, "!" + text.atom("edge", ["_", "a", "b", *label])],
        ),
    ]
    shorthands = {key: graph for graph, key in RELATION_OF_GRAPH.items() if relation.in_library}
    return GraphRules(
        name=shorthands.get(relation.name, relation.name.replace(".", "_").replace("?", "_")),
        relation=relation.name,
        lines=lines,
        source_type=types["a"],
        target_type=types["b"],
        edge_label_type=types.get("x"),
        has_node_labels=bool(node_labels),
        strays=strays,
    )


def _ties(rules: RuleSet, relation: Relation, column: dict[str, Column]) -> list[tuple[str, Home]]:
    """An edge is in the function of its source or, if that may have none, of its target."""
    homes = {role: homes_of(rules, column[role]) for role in "ab"}
    for role in "ab":
        is_certain = homes[role] and all(home.is_certain for home in homes[role])
        if is_certain or (role == "a" and is_function(rules, column[role])):
            return [(role, home) for home in homes[role]]
    if ties := [(role, home) for role in "ab" for home in homes[role]]:
        return ties
    source, target = column["a"].type, column["b"].type
    known = ", ".join(home.type for home in homes_of(rules))
    raise _refusal(
        relation,
        f"its nodes ({source} and {target}) can't be tied to a function",
        f"let one end be a {known}; or name the function first, as in "
        f"`{relation.name}(f: Function, from: {source}, to: {source})`",
    )


def _refusal(relation: Relation, cause: str, hint: str) -> Exception:
    return relation.location.error(f"`{relation.name}` can't be mined: {cause}", hint)


def read_graphs(extractor: Extractor, graph: GraphRules) -> tuple[Graphs, int]:
    rules = with_library(graph.name, text.component("mined", [*graph.lines, *graph.strays]))
    keys = ["mined.edge", "mined.stray", *(["mined.label"] if graph.has_node_labels else [])]
    corpus = read_corpus(extractor, rules, keys)
    functions, *columns = corpus.relations["mined.edge"]
    owners = corpus.numbers_of(functions)
    sources, targets, *labels = (column[owners >= 0] for column in columns)
    owners = owners[owners >= 0]

    if graph.two_sided:
        values = np.concatenate([encoded(sources)[1] * 2, encoded(targets)[1] * 2 + 1])
    else:
        values = encoded(np.concatenate([sources, targets]))[1]
    places = [np.tile(owners, 2), values]
    nodes, firsts = sorted_groups(places)
    label_names, node_labels = [NO_LABEL], np.zeros(len(firsts), np.int64)
    if graph.has_node_labels:
        labelled, names = corpus.relations["mined.label"]
        symbols, codes = encoded(names)
        entities = np.concatenate([sources, targets])[firsts]
        found, rows = matching_rows([entities], [labelled], len(entities))
        node_labels[found] = codes[rows] + 1
        label_names += map(text.constant, symbols)

    starts, ends = np.split(nodes, 2)
    edges = {
        name: (pair[0], pair[1])
        for name, rows in _by_label(labels, len(starts))
        for pair in [distinct([starts[rows], ends[rows]])]
    }
    graphs = Graphs(
        corpus.functions,
        corpus.programs,
        places[0][firsts],
        node_labels,
        label_names,
        edges,
        graph.two_sided,
    )
    return graphs, len(corpus.relations["mined.stray"][0])


def _by_label(labels: list[np.ndarray], count: int) -> Iterator[tuple[str, np.ndarray]]:
    if not labels:
        return iter([(NO_LABEL, np.arange(count))])
    values, codes = encoded(labels[0])
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes)))
    return zip(map(text.constant, values), rows, strict=False)
