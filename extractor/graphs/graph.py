"""Holds a graph of some code, with the attributes of its nodes."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import DatalogError, plural, write_file

from ..errors import FeatlogError
from ..features.fingerprint import Fingerprint, as_record
from ..features.table_writers import plain_array
from ..inspection.function_names import functions_called, no_such_function
from ..project.exact_columns import values_of
from ..project.path_names import printable
from . import graph_formats as formats
from .graph_contents import NODE_COLUMNS, Contents, Indices, joined, of_each_function
from .graph_vocabulary import NODE_CLASSES, VOCABULARY, words_of

if TYPE_CHECKING:
    import networkx as nx

FORMAT_VERSION = 1
GRAPH_SUFFIXES = (".dot", ".gv", ".graphml", ".npz")

_FUNCTION_KEYS = {"file": pa.string(), "function": pa.string(), "line": pa.int64()}


class Origin(NamedTuple):
    name: str
    fingerprint: Fingerprint
    has_parallel_edges: bool

    def as_record(self) -> dict[str, object]:
        return {"format_version": FORMAT_VERSION, "name": self.name, **as_record(self.fingerprint)}


class Graph:
    """Holds a directed graph. A node's number is its row in `nodes`."""

    vocabulary: ClassVar[Mapping[str, tuple[str, ...]]] = VOCABULARY
    """Lists the words of `type`, `operation`, `data_type` and `edge_label`, by their numbers."""

    def __init__(
        self,
        origin: Origin,
        contents: Contents,
        rows: pa.Table | None = None,
        snippet_sizes: Sequence[tuple[int, int]] | None = None,
    ) -> None:
        """A whole table has `rows`, and counts of functions and nodes, for each of its snippets."""
        self._origin, self._contents, self._rows = origin, contents, rows
        self._sizes = None
        if snippet_sizes is not None:
            self._sizes = np.array(snippet_sizes, np.int64).reshape(-1, 2).T

    @property
    def nodes(self) -> pa.Table:
        """Has `kind`, `label`, `function`, `file`, `line`, `source`, the attributes, and then
        `type`, `operation` and `data_type`, unless an attribute has that name.
        """
        nodes = self._contents.nodes
        for name, numbers in zip(NODE_CLASSES, self._contents.classes.T, strict=True):
            if name not in nodes.column_names:
                nodes = nodes.append_column(name, words_of(name, numbers))
        return nodes

    @property
    def edges(self) -> pa.Table:
        """Has `from`, `to` and `label`, and in the `program` graph also `position`."""
        edges, (sources, targets) = self._contents.edges, self._contents.ends
        return edges.add_column(0, "to", [targets]).add_column(0, "from", [sources])

    @property
    def functions(self) -> list[tuple[Any, ...]]:
        """Lists each function's file, name and line, in the order of a feature table's rows."""
        return list(self._contents.functions)

    @cached_property
    def row(self) -> dict[str, Any]:
        """Says which function, program or snippet this is, with the snippet's other columns.

        What you put into it, such as a label, is saved with the graph.
        """
        return self._stored_row()

    def _stored_row(self) -> dict[str, Any]:
        if self._rows is None or self._sizes is not None:
            return {}
        return {name: values_of(self._rows[name])[0] for name in self._rows.column_names}

    def _current_rows(self) -> pa.Table | None:
        """Has the changes to `row`. A column that is unchanged keeps its type."""
        if "row" not in vars(self) or repr(self.row) == repr(stored := self._stored_row()):
            return self._rows
        if self._sizes is not None:
            raise FeatlogError("the graph of a whole table has no `row`; change those of `split()`")
        columns = {}
        for name, value in self.row.items():
            if self._rows is not None and name in stored and repr(value) == repr(stored[name]):
                columns[name] = self._rows[name]
                continue
            try:
                columns[str(name)] = pa.array([value])
            except (pa.ArrowException, OverflowError) as error:
                raise FeatlogError(f"`{name}` in a graph's row can't be stored: {error}") from None
        return pa.table(columns) if columns else None

    @property
    def fingerprint(self) -> Fingerprint:
        """Names the rules, compiler and stage that gave the graph."""
        return self._origin.fingerprint

    def __repr__(self) -> str:
        contents = self._contents
        sizes = plural(len(contents.nodes), "node"), plural(len(contents.edges), "edge")
        return f"<Graph {self._origin.name}: {', '.join(sizes)}>"

    def _repr_html_(self) -> str:
        from ..features.notebook_views import graph_html

        size = len(self.nodes) + len(self.edges)
        return graph_html(size, self.to_dot, self.nodes, repr(self).strip("<>"))

    def split(self) -> list["Graph"]:
        """Gives a graph for each of `functions`, or for each row of a whole table of snippets.

        In a function's graph, any other function is a node that has only its name.
        """
        if self._sizes is not None:
            assert self._rows is not None
            parts = self._contents.cut([0, *self._sizes[0].cumsum().tolist()], self._batch())
            return [Graph(self._origin, x, self._rows.slice(k, 1)) for k, x in enumerate(parts)]
        rows = self._rows_of_functions()
        parts = of_each_function(self._contents)
        return [Graph(self._origin, part, rows.slice(k, 1)) for k, part in enumerate(parts)]

    def to_networkx(self) -> "nx.DiGraph[int]":
        """Gives a DiGraph, or a MultiDiGraph if two nodes may have several edges between them."""
        import networkx as nx

        graph = nx.MultiDiGraph() if self._origin.has_parallel_edges else nx.DiGraph()
        graph.graph.update(self._origin.as_record())
        nodes = (
            {k: x for k, x in node.items() if x is not None} for node in self.nodes.to_pylist()
        )
        graph.add_nodes_from(enumerate(nodes))
        graph.add_edges_from((e.pop("from"), e.pop("to"), e) for e in self.edges.to_pylist())
        return graph

    def to_numbers(self) -> dict[str, NDArray[Any]]:
        """Gives the numeric arrays of one sample, as PyTorch Geometric's `Data` takes them."""
        contents = self._contents
        numeric = numeric_attributes(contents)
        matrix = np.empty((len(contents.nodes), len(numeric)), np.float32)
        for index, name in enumerate(numeric):
            matrix[:, index] = contents.nodes[name].to_numpy()
        classes = zip(NODE_CLASSES, contents.classes.T, strict=True)
        numbered = contents.edges.column_names[1:]
        return {
            "x": matrix,
            **{f"{name}_id": numbers.copy() for name, numbers in classes},
            "edge_index": contents.ends.copy(),
            "edge_label_id": contents.label_numbers.copy(),
            **{f"edge_{name}": np.array(contents.edges[name].to_numpy()) for name in numbered},
        }

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Gives the arrays of `to_numbers`, with `batch` and the texts."""
        nodes, numeric = self._contents.nodes, numeric_attributes(self._contents)
        texts = {name: nodes[name] for name in ("kind", "function", "file")}
        for name, numbers in zip(NODE_CLASSES, self._contents.classes.T, strict=True):
            texts[name] = words_of(name, numbers)
        for name in nodes.column_names[len(NODE_COLUMNS) :]:
            if name not in numeric:
                texts[f"node_{name}"] = nodes[name]
        texts["edge_label"] = self._contents.edges["label"]
        arrays = self.to_numbers() | {
            "x_columns": np.array(numeric, str),
            "batch": self._batch(),
            "line": np.array(nodes["line"].to_numpy()),
            **{name: np.array(column.to_pylist(), str) for name, column in texts.items()},
        }
        if (rows := self._current_rows()) is not None:
            columns = {f"row_{x}": plain_array(rows[x]) for x in rows.column_names}
            arrays |= {name: array for name, array in columns.items() if array is not None}
        return arrays

    def to_dot(self) -> str:
        """Gives Graphviz's language, with a cluster for each function that has several nodes."""
        functions = self._contents.functions
        groups = _groups(self._contents.owners, len(functions))
        clusters = [
            (f"{function} ({file}:{line})", members.tolist())
            for (file, function, line), members in zip(functions, groups, strict=True)
            if len(members) > 1
        ]
        return formats.dot(self.nodes, self.edges, clusters, self._origin.as_record())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .dot, .gv, .graphml or .npz file, whole or not at all."""
        suffix = Path(path).suffix.lower()
        if suffix not in GRAPH_SUFFIXES:
            cause = f"its name must end in {' or '.join(GRAPH_SUFFIXES)}"
            raise FeatlogError(f"can't write {printable(path)}: {cause}")
        if suffix == ".graphml":
            content = formats.graphml(self.to_networkx())
        elif suffix == ".npz":
            content = formats.npz(self.to_arrays(), self._origin.as_record())
        else:
            content = self.to_dot().encode()
        try:
            write_file(Path(path), content)
        except DatalogError as error:
            raise FeatlogError(str(error)) from None

    def _batch(self) -> Indices:
        """Gives each node the place of its graph in `split`."""
        if self._sizes is None:
            return self._contents.batch()
        return np.repeat(np.arange(self._sizes.shape[1]), self._sizes[1])

    def _rows_of_functions(self) -> pa.Table:
        functions = self._contents.functions
        keys = {
            name: pa.array([key[k] for key in functions], kind)
            for k, (name, kind) in enumerate(_FUNCTION_KEYS.items())
        }
        if (rows := self._current_rows()) is None:
            return pa.table(keys)
        rows = rows.take(np.zeros(len(functions), np.int64))
        for name, column in keys.items():
            # A snippet's number says more than its file, which is named after it.
            if name not in rows.column_names and (
                name != "file" or "snippet" not in rows.column_names
            ):
                rows = rows.append_column(name, column)
        return rows


def numeric_attributes(contents: Contents) -> list[str]:
    attributes = list(contents.nodes.schema)[len(NODE_COLUMNS) :]
    return [each.name for each in attributes if each.type != pa.string()]


def parts_of_graph(graph: Graph) -> tuple[Origin, Contents, pa.Table | None]:
    """Gives what a graph holds. A whole table of snippets has no row of its own."""
    rows = graph._current_rows()
    return graph._origin, graph._contents, rows if graph._sizes is None else None


def of_function(graph: Graph, name: str | None) -> Graph:
    """Gives the own graphs of the functions called `name` side by side, or all for None."""
    if name is None:
        return graph
    names = [each for _, each, _ in graph.functions]
    meant = functions_called(name, names)
    parts = [x for x in of_each_function(graph._contents) if x.functions[0][1] in meant]
    if not parts:
        raise no_such_function(name, dict.fromkeys(names))
    return Graph(graph._origin, joined(parts))


def _groups(owners: Indices, count: int) -> list[Indices]:
    order = np.argsort(owners, kind="stable")
    return np.split(order, np.searchsorted(owners[order], np.arange(count + 1)))[1:-1]
