"""Holds a graph as arrays, and cuts such graphs into those of functions or of programs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from .graph_vocabulary import FLOW_LABELS, number_of, numbers_of

NO_FUNCTION = -1
NODE_COLUMNS = {
    "kind": pa.string(),
    "label": pa.string(),
    "function": pa.string(),
    "file": pa.string(),
    "line": pa.int64(),
    "source": pa.string(),
}

Indices = NDArray[np.int64]

_OF_FUNCTIONS = [number_of("operation", word) for word in ("function", "external")]
_OF_STAND_IN = [
    number_of("type", "constant"),
    number_of("operation", "external"),
    number_of("data_type", "none"),
]


@dataclass(frozen=True)
class Contents:
    functions: Sequence[tuple[Any, ...]]
    nodes: pa.Table
    """Has the `NODE_COLUMNS`, and then the attributes."""
    classes: Indices
    """Has a row for each node, with the number of each of the `NODE_CLASSES`."""
    owners: Indices
    """Gives each node the place of its function, or `NO_FUNCTION`."""
    callees: pa.ChunkedArray
    """Names the function that a node calls, where its function's own graph shows that call."""
    ends: Indices
    """Has a row of the edges' sources, and one of their targets."""
    edges: pa.Table
    """Has each edge's `label`, and perhaps its `position`."""
    label_numbers: Indices

    def batch(self) -> Indices:
        """Gives each node its function's place. A node of none goes with its first neighbour."""
        unset = len(self.functions)
        batch = np.where(self.owners == NO_FUNCTION, unset, self.owners)
        own = batch.copy()
        for near, far in (self.ends, self.ends[::-1]):
            is_shared = self.owners[near] == NO_FUNCTION
            np.minimum.at(batch, near[is_shared], own[far[is_shared]])
        batch[batch == unset] = 0
        return batch

    def in_order(self, nodes: Indices) -> "Contents":
        """Renumbers the nodes in the order of `nodes`, and sorts the edges."""
        ends = np.argsort(nodes)[self.ends]
        edges = self.edges.add_column(0, "to", [ends[1]]).add_column(0, "from", [ends[0]])
        order = np.asarray(pc.sort_indices(edges, [(x, "ascending") for x in edges.column_names]))
        return replace(
            self.with_nodes(nodes),
            ends=ends[:, order],
            edges=self.edges.take(order),
            label_numbers=self.label_numbers[order],
        )

    def with_nodes(self, nodes: Indices) -> "Contents":
        return replace(
            self,
            nodes=self.nodes.take(nodes),
            classes=self.classes[nodes],
            owners=self.owners[nodes],
            callees=self.callees.take(nodes),
        )

    def cut(self, function_bounds: Sequence[int], parts: Indices) -> Iterator["Contents"]:
        """Gives each part. `parts` numbers the nodes' parts in order, and no edge joins two."""
        node_bounds = np.searchsorted(parts, np.arange(len(function_bounds)))
        edge_bounds = np.searchsorted(self.ends[0], node_bounds)
        bounds = map(pairwise, (function_bounds, node_bounds.tolist(), edge_bounds.tolist()))
        for spans in zip(*bounds, strict=True):
            functions, nodes, edges = (slice(*span) for span in spans)
            owners = self.owners[nodes]
            yield Contents(
                self.functions[functions],
                self.nodes[nodes],
                self.classes[nodes],
                np.where(owners == NO_FUNCTION, NO_FUNCTION, owners - functions.start),
                self.callees[nodes],
                self.ends[:, edges] - nodes.start,
                self.edges[edges],
                self.label_numbers[edges],
            )


def joined(parts: Sequence[Contents]) -> Contents:
    """Puts one or more graphs side by side."""
    owners, ends = [], []
    functions: list[tuple[Any, ...]] = []
    count = 0
    for part in parts:
        is_shared = part.owners == NO_FUNCTION
        owners.append(np.where(is_shared, NO_FUNCTION, part.owners + len(functions)))
        ends.append(part.ends + count)
        functions += part.functions
        count += len(part.nodes)
    return Contents(
        functions,
        pa.concat_tables(part.nodes for part in parts).combine_chunks(),
        np.concatenate([part.classes for part in parts]),
        np.concatenate(owners),
        pa.chunked_array([pa.concat_arrays(_chunks(part.callees for part in parts))]),
        np.concatenate(ends, axis=1),
        pa.concat_tables(part.edges for part in parts).combine_chunks(),
        np.concatenate([part.label_numbers for part in parts]),
    )


def _chunks(columns: Iterator[pa.ChunkedArray]) -> list[pa.Array]:
    return [pa.array([], pa.string()), *(chunk for column in columns for chunk in column.chunks)]


def of_each_function(whole: Contents) -> Iterator[Contents]:
    """Gives each function's own graph, in which any other function is a node with only a name."""
    is_function = np.isin(whole.classes[:, 1], _OF_FUNCTIONS)
    kept, homes = _own_edges(whole, is_function)
    calls = np.flatnonzero(np.asarray(pc.not_equal(whole.callees, "")))

    # Each stand-in, and each other node of no function, is copied into the graphs that use it.
    ends = whole.ends[:, kept]
    is_named = is_function[ends] & (whole.owners[ends] != homes)
    named = [*whole.nodes["label"].take(ends[is_named]).to_pylist()]
    named += whole.callees.take(calls).to_pylist()
    names, places = np.unique(np.array(named, object), return_inverse=True)
    places, callees = np.split(places + len(whole.nodes), [is_named.sum()])
    ends[is_named] = places
    ends = np.concatenate([ends, [calls, callees], [callees, calls]], axis=1)
    homes = np.concatenate([homes, whole.owners[calls], whole.owners[calls]])
    pool = joined([whole, _stand_ins(whole, names.tolist(), 2 * len(calls))])

    own = np.flatnonzero(whole.owners != NO_FUNCTION)
    width = max(1, len(pool.nodes))
    keys = np.concatenate([whole.owners[own] * width + own, (homes * width + ends).ravel()])
    copies, places = np.unique(keys, return_inverse=True)
    parts, originals = np.divmod(copies, width)
    edges = np.concatenate([kept, np.arange(len(whole.edges), len(pool.edges))])
    apart = replace(
        pool.with_nodes(originals),
        ends=places[len(own) :].reshape(2, -1),
        edges=pool.edges.take(edges),
        label_numbers=pool.label_numbers[edges],
    )
    # The order of shared nodes in the whole graph depends on the other functions.
    is_shared = apart.owners == NO_FUNCTION
    labels = pc.if_else(is_shared, apart.nodes["label"], "")
    order = np.lexsort((np.asarray(pc.rank(labels, tiebreaker="dense")), is_shared, parts))
    apart = _without_repeated_edges(apart.in_order(order))
    return apart.cut(range(len(whole.functions) + 1), parts)


def _own_edges(whole: Contents, is_function: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """Lists the edges that are in some function's own graph, and gives each that function."""
    owners, names_function = whole.owners[whole.ends], is_function[whole.ends]
    goes_with_target = (owners[0] == NO_FUNCTION) | (
        names_function[0] & ~names_function[1] & (owners[1] != NO_FUNCTION)
    )
    homes = np.where(goes_with_target, owners[1], owners[0])
    is_inside = (owners == homes) | (owners == NO_FUNCTION) | names_function
    is_flow = np.isin(whole.label_numbers, [number_of("edge_label", x) for x in FLOW_LABELS])
    kept = np.flatnonzero(is_inside.all(axis=0) & (homes != NO_FUNCTION) & ~is_flow)
    return kept, homes[kept]


def _stand_ins(like: Contents, names: Sequence[str], call_count: int) -> Contents:
    """Makes a node for each name, and `call_count` edges that have no ends yet."""
    nodes = _filled(like.nodes.schema, len(names), kind="external")
    edges = _filled(like.edges.schema, call_count, label="call")
    return Contents(
        [],
        nodes.set_column(1, "label", pa.array(names, pa.string())),
        np.tile(np.array(_OF_STAND_IN, np.int64), (len(names), 1)),
        np.full(len(names), NO_FUNCTION),
        nodes["source"],
        np.zeros((2, call_count), np.int64),
        edges,
        numbers_of("edge_label", edges["label"]),
    )


def _filled(schema: pa.Schema, count: int, **given: str) -> pa.Table:
    values = (given.get(x.name, "") if x.type == pa.string() else 0 for x in schema)
    scalars = map(pa.scalar, values, schema.types)
    return pa.table([pa.repeat(scalar, count) for scalar in scalars], schema=schema)


def _without_repeated_edges(graph: Contents) -> Contents:
    """Keeps one of each run of equal edges, as two definitions of one callee give."""
    is_new = np.ones(len(graph.edges), np.bool_)
    is_new[1:] = np.diff(graph.ends).any(axis=0)
    for column in graph.edges.columns:
        is_new[1:] |= np.asarray(pc.not_equal(column[1:], column[:-1]))
    return replace(
        graph,
        ends=graph.ends[:, is_new],
        edges=graph.edges.filter(is_new),
        label_numbers=graph.label_numbers[is_new],
    )
