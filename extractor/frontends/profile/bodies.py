"""A function's blocks and their places: at the stage, and in the dump of the training build."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...facts.columns import Facts
from ...project.names import printable
from ...toolchain.rebuilding import FUNCTION_HEADING, PLACE, original_name

ENTRY = 0

_KINDS = {"cond": "condition", "switch": "switch", "call": "call", "assign": "assign"}
_OUTCOMES = {"true_value": True, "false_value": False}
_BODY = re.compile(r"^(.*)\n\{\n((?s:.*?))^\}$", re.MULTILINE)
_COUNT = r"(\d+)(?: \((?P<quality>[^),]*))?"
_BLOCK = re.compile(rf";; +basic block (\d+), loop depth \d+(?:, count {_COUNT})?")
_EDGE = re.compile(rf";; +(?:(pred|succ): +)?(\d+|ENTRY|EXIT) (?:.*?count:{_COUNT})?")
_STATEMENT = re.compile(rf"  \[{PLACE}(?: discrim \d+)?\] gimple_(?P<kind>\w+) <(?P<rest>.*)")
_MEASURED = ("precise", "adjusted")


class Mark(NamedTuple):
    """What a statement is known by in any compilation."""

    file: str
    line: int
    column: int
    kind: str


@dataclass
class Body:
    marks: dict[int, list[Mark]] = field(default_factory=dict)
    """Those of each block, in order."""
    edges: list[tuple[int, int]] = field(default_factory=list)
    targets: dict[tuple[int, bool], int] = field(default_factory=dict)
    """Where a block's condition leads when it holds, and when it does not."""
    counts: dict[int | tuple[int, int], int] = field(default_factory=dict)
    """Those of blocks and edges."""


def stage_bodies(facts: Facts) -> dict[int, Body]:
    """By the function's entity. Blocks go by their numbers."""
    bodies: dict[int, Body] = defaultdict(Body)
    numbers = dict(facts.rows("block_number"))
    homes = {block: bodies[function] for block, function in facts.rows("block")}
    for block in sorted(homes, key=numbers.__getitem__):
        homes[block].marks[numbers[block]] = []
    for source, target in facts.rows("bb_edge"):
        homes[source].edges.append((numbers[source], numbers[target]))
    for source, target, flag in facts.rows("edge_flag"):
        if flag in _OUTCOMES:
            homes[source].targets[numbers[source], _OUTCOMES[flag]] = numbers[target]
    kinds = {i: kind for i, kind in facts.rows("instruction_kind") if kind in _KINDS.values()}
    places = {statement: place for statement, *place in facts.rows("statement_location")}
    for statement, block, _ in sorted(facts.rows("statement"), key=lambda row: row[1:]):
        if statement in kinds and statement in places:
            file, line, column = places[statement]
            homes[block].marks[numbers[block]].append(Mark(file, line, column, kinds[statement]))
    return bodies


def measured_bodies(dump: Path, file_name: Callable[[str], str]) -> dict[str, Body]:
    """By linkage name. The counted bodies end the dump, in the order of its earlier headings."""
    text = dump.read_text("utf-8", "surrogateescape") if dump.exists() else ""
    headings = list(FUNCTION_HEADING.finditer(text))
    printed = _BODY.findall(text, headings[-1].end()) if headings else []
    bodies = {}
    for heading in reversed(headings):
        while f"{heading[1]} (" not in (last := printed.pop())[0]:
            continue
        bodies[original_name(printable(heading[2]))] = _measured_body(last[1], file_name)
    return bodies


def _measured_body(text: str, file_name: Callable[[str], str]) -> Body:
    """A function that never ran keeps GCC's estimates, which are taken as 0."""
    body, block, side = Body(), ENTRY, ""
    for line in text.split("\n"):
        if found := _STATEMENT.match(line):
            is_real = not (found["rest"].startswith(".") or "{CLOBBER" in found["rest"])
            if found["kind"] in _KINDS and is_real:
                place = file_name(found["file"]), int(found["line"]), int(found["column"])
                body.marks[block].append(Mark(*place, _KINDS[found["kind"]]))
        elif found := _BLOCK.match(line):
            block = int(found[1])
            body.marks[block] = []
            body.counts[block] = int(found[2]) if found["quality"] in _MEASURED else 0
        elif found := _EDGE.match(line):
            side = found[1] or side
            count = int(found[3]) if found["quality"] in _MEASURED else 0
            if found[2] == "ENTRY":
                body.counts[ENTRY] = count
            elif side == "succ" and ("TRUE_VALUE" in line or "FALSE_VALUE" in line):
                body.targets[block, "TRUE_VALUE" in line] = int(found[2])
                body.counts[block, int(found[2])] = count
    return body
