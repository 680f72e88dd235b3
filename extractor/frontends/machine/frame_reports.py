"""Reads what a compiler reports on each function that it emits or inlines."""

import re
from pathlib import Path
from typing import NamedTuple

# `-fstack-usage` gives GCC's figures too, but under names that tell neither clones nor overloads.
_GCC_FRAME = re.compile(
    r'^node: \{ title: "(?:.*?:)??\*?([^":]*)" label: ".*\\n(\d+) bytes \(([\w,]+)\)', re.M
)
_CLANG_FRAME = re.compile(r":\x01?([^:\t\n]*)\t(\d+)\t([\w,]+)$", re.M)
_INLINING = re.compile(r"^Callgraph clone;\*?([^;]*);.*;inlining to$", re.M)
_KINDS = {"static": "fixed", "dynamic,bounded": "bounded", "dynamic": "variable"}


class Frame(NamedTuple):
    size: int
    kind: str


def gcc_frames(call_graph: Path) -> dict[str, Frame]:
    return _frames(_GCC_FRAME, call_graph)


def clang_frames(stack_usage: Path) -> dict[str, Frame]:
    return _frames(_CLANG_FRAME, stack_usage)


def inlined_by_gcc(clones: Path) -> list[str]:
    """Lists the functions that were inlined, even if none of their instructions is left."""
    return list(dict.fromkeys(_INLINING.findall(text_of(clones))))


def text_of(report: Path) -> str:
    """Reads a report, which a compiler does not write for a unit without functions."""
    return report.read_bytes().decode(errors="surrogateescape") if report.exists() else ""


def _frames(pattern: re.Pattern[str], path: Path) -> dict[str, Frame]:
    found = pattern.findall(text_of(path))
    return {name: Frame(int(size), _KINDS[kind]) for name, size, kind in found}
