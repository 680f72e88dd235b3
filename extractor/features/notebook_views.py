"""Shows tables, graphs and explanations as HTML, for notebooks. Text from the code stays text."""

import base64
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from html import escape

import pyarrow as pa

from featlog.datalog import plural

from ..project.exact_columns import values_of

MOST_ROWS = 20
MOST_COLUMNS = 30
MOST_DRAWN = 300
"""Graphviz takes long over more nodes and edges than this, and nobody could read the result."""
_DRAWING_SECONDS = 20
_LONGEST_CELL = 200
_FAINT = "opacity:0.65"
_FITTED = "max-width:100%;max-height:40em"
_SOURCE_LINE = re.compile(r"\s*(?:\d+\. )?\S.*:\d+ \| ")


def table_html(start: pa.Table, rows: int, columns: int, caption: str) -> str:
    """Shows the `start` of a table that has so many rows and columns in all."""
    shown = start.slice(0, MOST_ROWS).select(range(min(start.num_columns, MOST_COLUMNS)))
    is_number = [pa.types.is_integer(x) or pa.types.is_floating(x) for x in shown.schema.types]
    sides = [f' style="text-align:{"right" if each else "left"}"' for each in is_number]

    def row(tag: str, cells: list[object]) -> str:
        pairs = zip(sides, map(_cell, cells), strict=True)
        return f"<tr>{''.join(f'<{tag}{side}>{text}</{tag}>' for side, text in pairs)}</tr>"

    body = (row("td", list(cells)) for cells in zip(*map(values_of, shown.columns), strict=True))
    more = (rows - shown.num_rows, "more row"), (columns - shown.num_columns, "more column")
    if hidden := " and ".join(plural(count, noun) for count, noun in more if count):
        caption += f"; to_pandas() has {hidden}"
    return (
        f'<div style="overflow-x:auto"><table><thead>{row("th", shown.column_names)}</thead>'
        f"<tbody>{''.join(body)}</tbody></table></div>{_caption(caption)}"
    )


def graph_html(size: int, dot: Callable[[], str], nodes: pa.Table, caption: str) -> str:
    """Draws a graph of `size` nodes and edges with Graphviz, or else lists its nodes."""
    cause = "it is too large to draw; choose a function"
    if size <= MOST_DRAWN:
        cause = "drawing it needs Graphviz's `dot`"
        if picture := _drawn(dot()):
            source = f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
            image = f'<img src="{source}" alt="{escape(caption)}" style="{_FITTED}">'
            return image + _caption(caption)
    start = nodes.slice(0, MOST_ROWS).select(range(min(nodes.num_columns, MOST_COLUMNS)))
    return table_html(start, len(start), start.num_columns, f"{caption}; {cause}")


def explanation_html(text: str) -> str:
    return f'<pre style="font-family:monospace;line-height:1.35">{"<br>".join(_marked(text))}</pre>'


def _marked(text: str) -> Iterator[str]:
    for line in text.split("\n"):
        words = line.lstrip()
        indent, shown = line[: len(line) - len(words)], escape(words)
        if words and not indent:
            yield f"<b>{shown}</b>"
        elif words.startswith(("> ", "by the rule at ")):
            yield f'{indent}<span style="{_FAINT}">{shown}</span>'
        elif _SOURCE_LINE.match(line):
            yield f'{indent}<span style="background:rgba(255,200,0,0.25)">{shown}</span>'
        else:
            yield indent + shown


def _drawn(dot: str) -> bytes | None:
    if (program := shutil.which("dot")) is None:
        return None
    try:
        done = subprocess.run(
            [program, "-Tsvg"], input=dot.encode(), capture_output=True, timeout=_DRAWING_SECONDS
        )
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    text = text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}..."
    # Between two dollar signs, Jupyter would set the text as mathematics.
    return escape(text).replace("$", "<span>$</span>")


def _caption(text: str) -> str:
    return f'<p style="{_FAINT}">{escape(text)}</p>'
