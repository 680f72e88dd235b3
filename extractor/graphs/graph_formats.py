"""Writes graphs as DOT, GraphML and NumPy archives. Text from the code stays text in each."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..features.table_format import RECORD_KEY
from ..features.table_writers import write_arrays

if TYPE_CHECKING:
    import networkx as nx

# XML can't hold these even as references, and DOT is mostly drawn as SVG.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_DOT_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\l", "\t": " "})
# Graphviz refuses a quoted string of more than 16 KB, but joins shorter ones.
_CHARACTERS_PER_STRING = 2000
_WIDEST_LINE = 160


def dot(
    nodes: pa.Table,
    edges: pa.Table,
    clusters: Sequence[tuple[str, Sequence[int]]],
    record: Mapping[str, object],
) -> str:
    lines = [
        f"graph [{_attributes(_as_data(record))}]",
        'node [shape=box, fontname="monospace"]',
    ]
    for number, node in enumerate(nodes.to_pylist()):
        shown = [*node["label"].split("\n"), *(f"// {x}" for x in node["source"].split("\n") if x)]
        label = "".join(f"{_shortened(line)}\n" for line in shown)
        lines.append(f"{number} [{_attributes({'label': label, **_as_data(node)})}]")
    for number, (title, members) in enumerate(clusters):
        inside = "; ".join([f"label={_quoted(title)}", *map(str, members)])
        lines.append(f"subgraph cluster_{number} {{ {inside} }}")
    for edge in edges.to_pylist():
        more = f", data_position={edge['position']}" if "position" in edge else ""
        label = f" [label={_quoted(edge['label'])}{more}]" if edge["label"] else ""
        lines.append(f"{edge['from']} -> {edge['to']}{label}")
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def graphml(graph: "nx.DiGraph[int]") -> bytes:
    """Gives a graph as GraphML, and escapes the control characters of `graph` in place."""
    import networkx as nx

    for *_, values in (*graph.nodes(data=True), *graph.edges(data=True)):
        values.update({name: _visible(x) for name, x in values.items() if isinstance(x, str)})
    content = io.BytesIO()
    nx.write_graphml_xml(graph, content)
    return content.getvalue()


def npz(arrays: Mapping[str, NDArray[Any]], record: Mapping[str, object]) -> bytes:
    content = io.BytesIO()
    write_arrays({**arrays, RECORD_KEY: np.array(json.dumps(record))}, content)
    return content.getvalue()


def _as_data(values: Mapping[str, object]) -> dict[str, object]:
    """Renames values so that they mean nothing to Graphviz, as `width` or `image` would."""
    return {f"data_{name}": value for name, value in values.items()}


def _attributes(values: Mapping[str, object]) -> str:
    return ", ".join(f"{_quoted(name)}={_quoted(str(value))}" for name, value in values.items())


def _quoted(text: str) -> str:
    text = _visible(text)
    starts = range(0, max(len(text), 1), _CHARACTERS_PER_STRING)
    pieces = (text[start : start + _CHARACTERS_PER_STRING] for start in starts)
    return " + ".join(f'"{piece.translate(_DOT_ESCAPES)}"' for piece in pieces)


def _shortened(line: str) -> str:
    """Cuts a long line, since Graphviz can't lay out a very wide node."""
    return line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}..."


def _visible(text: str) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
