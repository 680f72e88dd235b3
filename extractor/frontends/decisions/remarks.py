"""Reads the remarks of LLVM's inliner, vectoriser and unroller."""

import re
from collections.abc import Iterator

from ...toolchain.invocation import CLANG_QUIET, scratch_folder
from ..base import UnitFacts
from .labelling import build_for_labels

_FLAGS = (
    "-fsave-optimization-record=yaml",
    "-foptimization-record-passes=^(inline|always-inline|loop-vectorize|loop-unroll)$",
)
_TEXT = r"""'(?:[^']|'')*'|"(?:[^"\\]|\\.)*\""""
_REMARK = re.compile(
    r"--- !(?P<kind>\w+)\nPass: +(?P<pass>\S+)\nName: +(?P<name>\S+)\n"
    rf"DebugLoc: +\{{ File: (?P<file>{_TEXT}|[^\n]*?),\s+Line: (?P<line>\d+),\s+"
    r"Column: (?P<column>\d+) \}\nFunction: +(?P<function>.*)\n(?P<arguments>(?:[AH ].*\n)*)"
)
_ARGUMENT = re.compile(r"^  - (\w+): +(.*)", re.MULTILINE)

_Record = tuple[str, tuple[object, ...]]


def add_remarks(facts: UnitFacts) -> None:
    with scratch_folder() as folder:
        path = folder / "remarks"
        build_for_labels(
            facts, [*_FLAGS, f"-foptimization-record-file={path}", *CLANG_QUIET], folder
        )
        text = path.read_text(errors="surrogateescape") if path.exists() else ""
    rows: dict[_Record, None] = {}
    for remark, (relation, row) in _records(text):
        place = facts.file_name(_plain(remark["file"])), int(remark["line"]), int(remark["column"])
        rows[relation, (*place, *row)] = None
        if relation == "inlining_record":
            rows |= dict.fromkeys(("reported_name", (name, name)) for name in row[:2])
    for relation, row in rows:
        facts.out.add(relation, *row)


def _records(text: str) -> Iterator[tuple[re.Match[str], _Record]]:
    reason = ""
    for remark in _REMARK.finditer(text):
        listed = [(key, _plain(value)) for key, value in _ARGUMENT.findall(remark["arguments"])]
        said, words = dict(listed), "".join(value for _, value in listed)
        owner, is_done = _original(_plain(remark["function"])), remark["kind"] == "Passed"
        if remark["pass"].endswith("inline"):
            if "Callee" in said and remark["kind"] != "Analysis":
                why = (
                    "" if is_done else words.partition(" because ")[2] or said.get("Reason", words)
                )
                callee = _original(said["Callee"])
                yield remark, ("inlining_record", (owner, callee, "late", int(is_done), why))
        elif remark["pass"] == "loop-unroll":
            if is_done and "UnrollCount" in said:
                unroller = "late" if remark["name"] == "FullyUnrolled" else "partial"
                yield remark, ("unrolling_record", (owner, unroller, int(said["UnrollCount"]) - 1))
        elif remark["kind"].startswith("Analysis"):  # It comes before the verdict on its loop.
            reason = reason or words
        elif remark["name"] == "Vectorized":
            factor = int(said["VectorizationFactor"].rpartition(" ")[2])
            yield remark, ("vectorising_record", (owner, 1, factor, 0, ""))
            reason = ""
        elif not remark["name"].startswith("Interleaving"):
            yield remark, ("vectorising_record", (owner, 0, 0, 0, reason or words))
            reason = ""


def _plain(scalar: str) -> str:
    if scalar.startswith('"'):
        return scalar[1:-1].replace('\\"', '"').replace("\\\\", "\\").removeprefix("\\x01")
    return scalar[1:-1].replace("''", "'") if scalar.startswith("'") else scalar


def _original(name: str) -> str:
    """Without what LLVM adds for a copy."""
    return re.sub(r"(\.(specialized|cold|argelim|argprom|retelim)(\.\d+)?)+$", "", name)
