"""Holds a graph of some code, with the attributes of its nodes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import DatalogError, plural, write_file

from ..errors import FeatlogError
from ..features.fingerprint import Fingerprint, as_record
from ..inspection.function_names import functions_called, no_such_function
from ..project.path_names import printable
from . import graph_formats as formats

if TYPE_CHECKING:
    import networkx as nx

FORMAT_VERSION = 1
NO_FUNCTION = -1
NODE_COLUMNS = {
    "kind": pa.string(),
    "label": pa.string(),
    "function": pa.string(),
    "file": pa.string(),
    "line": pa.int64(),
    "source": pa.string(),
}
EDGE_COLUMNS = {"from": pa.int64(), "to": pa.int64(), "label": pa.string()}
GRAPH_SUFFIXES = (".dot", ".gv", ".graphml", ".npz")

_Indices = NDArray[np.int64]


class Graph:
    """Holds a directed graph. A node's number is its row in `nodes`."""

    def __init__(
        self,
        name: str,
        nodes: pa.Table,
        edges: pa.Table,
        functions: Sequence[tuple[Any, ...]],
        owners: Sequence[int] | _Indices,
        fingerprint: Fingerprint,
        *,
        has_parallel_edges: bool,
    ) -> None:
        self._name, self._nodes, self._edges = name, nodes, edges
        self._functions = list(functions)
        self._owners = np.asarray(owners, np.int64)
        self._ends = np.array([edges[end].to_numpy() for end in ("from", "to")], np.int64)
        self._fingerprint = fingerprint
        self._has_parallel_edges = has_parallel_edges

    @property
    def nodes(self) -> pa.Table:
        """Has `kind`, `label`, `function`, `file`, `line`, `source`, and then the attributes."""
        return self._nodes

    @property
    def edges(self) -> pa.Table:
        """Has `from`, `to` and `label`, and in the `program` graph also `position`."""
        return self._edges

    @property
    def functions(self) -> list[tuple[Any, ...]]:
        """Lists each function's file, name and line, in the order of a feature table's rows."""
        return list(self._functions)

    @property
    def fingerprint(self) -> Fingerprint:
        """Names the rules, compiler and stage that gave the graph."""
        return self._fingerprint

    def __repr__(self) -> str:
        sizes = plural(len(self._nodes), "node"), plural(len(self._edges), "edge")
        return f"<Graph {self._name}: {', '.join(sizes)}>"

    def split(self) -> list["Graph"]:
        """Gives a graph for each of `functions`.

        An edge goes with its source's function, or failing that its target's, and takes both of
        its ends along.
        """
        count = len(self._functions)
        parts = zip(_groups(self._owners, count), _groups(self._edge_owners(), count), strict=True)
        return [self._part([number], nodes, edges) for number, (nodes, edges) in enumerate(parts)]

    def to_networkx(self) -> "nx.DiGraph[int]":
        """Gives a DiGraph, or a MultiDiGraph for a relation of three columns with edge labels."""
        import networkx as nx

        graph = nx.MultiDiGraph() if self._has_parallel_edges else nx.DiGraph()
        graph.graph.update(self._record())
        graph.add_nodes_from(enumerate(self._nodes.to_pylist()))
        graph.add_edges_from((e.pop("from"), e.pop("to"), e) for e in self._edges.to_pylist())
        return graph

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Gives `edge_index`, `x` and `batch` as PyTorch Geometric takes them, and the texts."""
        extra = self._nodes.column_names[len(NODE_COLUMNS) :]
        numeric = [name for name in extra if self._nodes[name].type != pa.string()]
        matrix = np.empty((len(self._nodes), len(numeric)), np.float32)
        for index, name in enumerate(numeric):
            matrix[:, index] = self._nodes[name].to_numpy()
        numbered = self._edges.column_names[len(EDGE_COLUMNS) :]
        texts = {name: name for name in ("kind", "function", "file")}
        texts |= {name: f"node_{name}" for name in extra if name not in numeric}
        return {
            "edge_index": self._ends.copy(),
            "edge_label": np.array(self._edges["label"].to_pylist(), str),
            **{f"edge_{name}": np.array(self._edges[name].to_numpy()) for name in numbered},
            "x": matrix,
            "x_columns": np.array(numeric, str),
            "batch": self._owners.copy(),
            "line": np.array(self._nodes["line"].to_numpy()),
            **{key: np.array(self._nodes[name].to_pylist(), str) for name, key in texts.items()},
        }

    def to_dot(self) -> str:
        """Gives Graphviz's language, with a cluster for each function that has several nodes."""
        groups = _groups(self._owners, len(self._functions))
        clusters = [
            (f"{function} ({file}:{line})", members.tolist())
            for (file, function, line), members in zip(self._functions, groups, strict=True)
            if len(members) > 1
        ]
        return formats.dot(self._nodes, self._edges, clusters, self._record())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .dot, .gv, .graphml or .npz file, whole or not at all."""
        suffix = Path(path).suffix.lower()
        if suffix not in GRAPH_SUFFIXES:
            cause = f"its name must end in {' or '.join(GRAPH_SUFFIXES)}"
            raise FeatlogError(f"can't write {printable(path)}: {cause}")
        if suffix == ".graphml":
            content = formats.graphml(self.to_networkx())
        elif suffix == ".npz":
            content = formats.npz(self.to_arrays(), self._record())
        else:
            content = self.to_dot().encode()
        try:
            write_file(Path(path), content)
        except DatalogError as error:
            raise FeatlogError(str(error)) from None

    def _only(self, function: str) -> "Graph":
        names = [name for _, name, _ in self._functions]
        meant = functions_called(function, names)
        numbers = [number for number, name in enumerate(names) if name in meant]
        if not numbers:
            raise no_such_function(function, dict.fromkeys(names))
        nodes, edges = (np.isin(owners, numbers) for owners in (self._owners, self._edge_owners()))
        return self._part(numbers, np.flatnonzero(nodes), np.flatnonzero(edges))

    def _edge_owners(self) -> _Indices:
        sources, targets = self._owners[self._ends]
        owners: _Indices = np.where(sources == NO_FUNCTION, targets, sources)
        return owners

    def _part(self, functions: Sequence[int], nodes: _Indices, edges: _Indices) -> "Graph":
        kept = np.union1d(nodes, self._ends[:, edges])
        sources, targets = np.searchsorted(kept, self._ends[:, edges])
        numbers = {old: new for new, old in enumerate(functions)}
        return Graph(
            self._name,
            self._nodes.take(kept),
            pa.table(
                [sources, targets, *self._edges.take(edges).columns[2:]], self._edges.column_names
            ),
            [self._functions[number] for number in functions],
            [numbers.get(owner, NO_FUNCTION) for owner in self._owners[kept].tolist()],
            self._fingerprint,
            has_parallel_edges=self._has_parallel_edges,
        )

    def _record(self) -> dict[str, object]:
        return {
            "format_version": FORMAT_VERSION,
            "name": self._name,
            **as_record(self._fingerprint),
        }


def of_function(graph: Graph, name: str | None) -> Graph:
    """Gives the part of a graph that belongs to the functions called `name`, or all for None."""
    return graph if name is None else graph._only(name)


def _groups(owners: _Indices, count: int) -> list[_Indices]:
    order = np.argsort(owners, kind="stable")
    return np.split(order, np.searchsorted(owners[order], np.arange(count + 1)))[1:-1]
