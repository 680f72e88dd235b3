"""Draws patterns side by side, as a contact sheet."""

import io
import math
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations, product

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from .mined_rules import VARIABLES
from .pattern import NO_LABEL, Edge, Pattern

SUFFIXES = (".png", ".svg", ".pdf")
MOST_PATTERNS = 240

_CELL_INCHES = 2.3
_MOST_COLUMNS = 8
_MOST_LAYOUTS = 2000
_INK, _FILL, _LABEL = "#25364a", "#dbe8f6", "#a2431e"
# No dates and no random names, so that the same patterns give the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    ".png": {},
    ".svg": {"Date": None},
    ".pdf": {"CreationDate": None},
}

Point = tuple[float, float]


def contact_sheet(patterns: Sequence[tuple[Pattern, str, str]], suffix: str) -> bytes:
    columns = min(_MOST_COLUMNS, math.ceil(math.sqrt(len(patterns))))
    rows = math.ceil(len(patterns) / columns)
    stream = io.BytesIO()
    style = matplotlib.rc_context({"svg.hashsalt": "featlog", "text.parse_math": False})
    with style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(columns * _CELL_INCHES, rows * _CELL_INCHES))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, columns), ylim=(rows, 0))
        axes.set_axis_off()
        axes.hlines(range(1, rows), 0, columns, "#dddddd", linewidth=0.6)
        axes.vlines(range(1, columns), 0, rows, "#dddddd", linewidth=0.6)
        for index, (pattern, name, caption) in enumerate(patterns):
            top, left = divmod(index, columns)
            lines = textwrap.wrap(name.replace("__", " __"), 40, max_lines=2, placeholder="...")
            title = "\n".join(lines).replace(" ", "")
            axes.text(left + 0.5, top + 0.03, title, ha="center", va="top", size=6.5, weight="bold")
            axes.text(left + 0.5, top + 0.97, caption, ha="center", size=6.5, color="#555555")
            _draw(axes, pattern, left, top)
        figure.savefig(stream, format=suffix[1:], dpi=110, metadata=_METADATA[suffix])
    return stream.getvalue()


def _draw(axes: Axes, pattern: Pattern, left: int, top: int) -> None:
    layout = _layout(pattern)
    points = {v: (left + 0.08 + 0.84 * x, top + 0.13 + 0.77 * y) for v, (x, y) in layout.items()}
    xs, ys = zip(*points.values(), strict=True)
    axes.scatter(xs, ys, s=170, c=_FILL, edgecolors=_INK, zorder=3)
    for variable, (x, y) in points.items():
        axes.text(x, y, VARIABLES[variable], ha="center", va="center", size=8, zorder=4)
        if pattern.labels[variable] != NO_LABEL:
            _label(axes, (x, y + 0.068), pattern.labels[variable])
    labels: dict[tuple[int, int], list[str]] = defaultdict(list)
    for source, target, label in pattern.edges:
        labels[source, target].append(label)
    for (source, target), names in labels.items():
        (x1, y1), (x2, y2) = points[source], points[target]
        gap, bend = 7.5, 0.0
        if source == target:
            x1, y1, x2, y2, gap, bend = x1 + 0.035, y1 + 0.025, x1 + 0.035, y1 - 0.025, 0, 3.0
        elif (target, source) in labels or _is_blocked(layout, source, target):
            bend = 0.4
        axes.add_artist(
            FancyArrowPatch(
                (x1, y1),
                (x2, y2),
                arrowstyle="-|>",
                connectionstyle=f"arc3,rad={bend}",
                mutation_scale=9,
                shrinkA=gap,
                shrinkB=gap,
                color=_INK,
            )
        )
        if names != [NO_LABEL]:
            middle = (x1 + x2 - bend * (y2 - y1)) / 2, (y1 + y2 + bend * (x2 - x1)) / 2
            _label(axes, middle, ", ".join(names))


def _label(axes: Axes, at: Point, label: str) -> None:
    shown = label.replace('"', "")[:20]
    box = {"facecolor": "white", "edgecolor": "none", "pad": 0.4, "alpha": 0.85}
    axes.text(*at, shown, ha="center", va="center", size=5.5, color=_LABEL, bbox=box, zorder=5)


def _layout(pattern: Pattern) -> dict[int, Point]:
    depth = [0] * len(pattern.labels)
    forward = [edge for edge in pattern.edges if edge.source < edge.target]
    for source, target, _ in forward:
        depth[target] = max(depth[target], depth[source] + 1)
    for v in reversed(range(len(depth))):
        depth[v] = min((depth[e.target] - 1 for e in forward if e.source == v), default=depth[v])
    rows = [[v for v, d in enumerate(depth) if d == row] for row in range(max(depth) + 1)]
    orders = zip(product(*map(permutations, rows)), range(_MOST_LAYOUTS), strict=False)
    layouts = (
        {
            v: ((place + 0.5) / len(row), (number + 0.5) / len(rows))
            for number, row in enumerate(order)
            for place, v in enumerate(row)
        }
        for order, _ in orders
    )

    def length(layout: dict[int, Point], edge: Edge) -> float:
        return (layout[edge.source][0] - layout[edge.target][0]) ** 2

    return min(layouts, key=lambda layout: sum(length(layout, edge) for edge in pattern.edges))


def _is_blocked(layout: dict[int, Point], source: int, target: int) -> bool:
    start, end = layout[source], layout[target]
    others = (point for v, point in layout.items() if v not in (source, target))
    return any(
        math.dist(start, p) + math.dist(p, end) < math.dist(start, end) + 0.03 for p in others
    )
