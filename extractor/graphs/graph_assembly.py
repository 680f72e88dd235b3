"""Evaluates a planned graph, and puts its nodes and edges in tables."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from featlog.datalog import ARROW_TYPES, Relation, rows_of

from ..facts.unit_result import FunctionKey
from ..features.table_assembly import fingerprint_of
from ..inspection.entity_labels import Labels, label_facts
from ..inspection.source_excerpts import line_reader
from ..running.sources import Sources
from .graph import EDGE_COLUMNS, NO_FUNCTION, NODE_COLUMNS, Graph
from .graph_plan import GraphPlan

_ASPECTS = ("kind", "home", "place", "text")

_Rows = Callable[[Relation], Sequence[Any]]


class _Node(NamedTuple):
    function: int
    sort: str
    value: Any


def read_graph(sources: Sources, plan: GraphPlan) -> Graph:
    """Evaluates a graph on one database of all the sources."""
    described = [relation for aspect in _ASPECTS for relation in plan.describing(aspect)]
    defining = [plan.edges, *filter(None, [plan.nodes]), *plan.attributes]
    keys = list(dict.fromkeys(relation.key for relation in (*defining, *described)))
    linked = sources.linked(plan.rules, keys, label_facts(plan.rules, plan.ends))
    results = sources.evaluate(plan.rules, linked.facts, keys)

    def rows(relation: Relation) -> Sequence[Any]:
        return rows_of(results[relation.key])

    ordered = (key for program in sources.programs for key in program.ordered_functions)
    functions = [key for key in dict.fromkeys(ordered) if key in linked.functions]
    numbers = {linked.functions[key]: number for number, key in enumerate(functions)}
    labels = Labels(plan.rules, linked.facts, plan.ends)
    entities = _Entities(plan, rows, labels, numbers, line_reader(sources))
    edges = list(_edges(plan, rows, entities))
    found = {end for source, target, *_ in edges for end in (source, target)}
    if plan.nodes:
        found |= {entities.node("entity", value) for (value,) in rows(plan.nodes)}
    nodes = sorted(found, key=lambda node: (node.function == NO_FUNCTION, node))
    places = {node: place for place, node in enumerate(nodes)}

    node_table = _table([entities.describe(node, functions) for node in nodes], NODE_COLUMNS)
    for attribute in plan.attributes:
        values = _attribute(plan, attribute, rows(attribute), nodes, entities)
        node_table = node_table.append_column(attribute.name, values)
    edge_columns = EDGE_COLUMNS | ({"position": pa.int64()} if "p" in plan.roles else {})
    return Graph(
        plan.name,
        node_table,
        _table(sorted((places[a], places[b], *rest) for a, b, *rest in edges), edge_columns),
        [tuple(key) for key in functions],
        [node.function for node in nodes],
        fingerprint_of(sources, plan.rules, [relation.key for relation in defining]),
        has_parallel_edges="p" in plan.roles or (plan.nodes is None and "x" in plan.roles),
    )


def _table(rows: Sequence[Sequence[object]], types: dict[str, pa.DataType]) -> pa.Table:
    columns = (pa.array([row[k] for row in rows], kind) for k, kind in enumerate(types.values()))
    return pa.table(dict(zip(types, columns, strict=True)))


class _Entities:
    def __init__(
        self,
        plan: GraphPlan,
        rows: _Rows,
        labels: Labels,
        numbers: dict[int, int],
        lines_of: Callable[[str], list[str]],
    ) -> None:
        kinds, homes, places, texts = (
            [row for relation in plan.describing(aspect) for row in rows(relation)]
            for aspect in _ASPECTS
        )
        self.numbers = numbers
        self._labels = labels
        self._kinds = dict(kinds)
        self._homes = {entity: numbers.get(f, NO_FUNCTION) for entity, f in homes}
        self._places = _in_order(places)
        self._texts = _in_order(texts)
        self._lines_of = lines_of

    def node(self, sort: str, value: Any) -> _Node:
        home = self._homes.get(value, NO_FUNCTION) if sort == "entity" else NO_FUNCTION
        return _Node(home, sort, value)

    def label(self, node: _Node) -> str:
        return self._labels.label(node.value) if node.sort == "entity" else str(node.value)

    def describe(self, node: _Node, functions: Sequence[FunctionKey]) -> tuple[object, ...]:
        file, function = ("", "") if node.function == NO_FUNCTION else functions[node.function][:2]
        if node.sort != "entity":
            return node.sort, self.label(node), function, file, 0, ""
        label = "\n".join([self.label(node), *(text for (text,) in self._texts[node.value])])
        places = list(dict.fromkeys(self._places[node.value]))
        lines = (text.strip() for x, n in places for text in self._lines_of(x)[n - 1 : n])
        file, line = places[0] if places else (file, 0)
        return self._kinds.get(node.value, ""), label, function, file, line, "\n".join(lines)


def _in_order(rows: Sequence[Any]) -> dict[int, list[tuple[Any, ...]]]:
    grouped = defaultdict(list)
    for row in sorted(rows):
        grouped[row[0]].append(tuple(row[2:]))
    return grouped


def _edges(plan: GraphPlan, rows: _Rows, entities: _Entities) -> Iterator[tuple[Any, ...]]:
    sorts = list(map(plan.sort_of, plan.ends))
    for row in rows(plan.edges):
        cells = dict(zip(plan.roles, row, strict=True))
        source, target = entities.node(sorts[0], cells["a"]), entities.node(sorts[1], cells["b"])
        if "f" in cells:  # Each function has its own copy of a node.
            number = entities.numbers.get(cells["f"], NO_FUNCTION)
            source, target = source._replace(function=number), target._replace(function=number)
        yield source, target, str(cells.get("x", "")), cells.get("p", 0)


def _attribute(
    plan: GraphPlan,
    attribute: Relation,
    rows: Sequence[Any],
    nodes: Sequence[_Node],
    entities: _Entities,
) -> pa.Array:
    """Gives each node its value, or the default if it has none. Two values are an error."""
    sort = plan.sort_of(attribute.columns[0])
    primitive = attribute.columns[1].primitive if len(attribute.columns) == 2 else "number"
    default = attribute.annotations.get("feature", {}).get("default", 0)
    values = _in_order([(row[0], 0, row[1] if len(row) == 2 else 1) for row in rows])
    column = []
    for node in nodes:
        found = [value for (value,) in values.get(node.value, ())] if node.sort == sort else []
        if len(found) > 1:
            raise attribute.location.error(
                f"`{attribute.name}` has more than one value for `{entities.label(node)}`, "
                f"such as {found[0]} and {found[1]}",
                "reduce them to one with count, sum, min, max or mean",
            )
        column.append(found[0] if found else "" if primitive == "symbol" else default)
    return pa.array(column, ARROW_TYPES[primitive])
