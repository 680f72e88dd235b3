"""Reads the remarks of LLVM's inliner, vectoriser and unroller."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from ...project.path_names import Place
from ..front_end import UnitFacts
from .decision_reports import CallVerdict, Holder, LoopVerdict, Report, add_reports

_WITH_INLINED = " and what it inlines"


class _Loader(yaml.CBaseLoader):
    """Keeps every scalar as text, so that a function may be called `no` or `null`."""


_Loader.add_multi_constructor(
    "!", lambda loader, kind, node: {"Kind": kind, **loader.construct_mapping(node, deep=True)}
)


def add_remarks(facts: UnitFacts, path: Path) -> None:
    text = path.read_text("utf-8", "backslashreplace") if path.exists() else ""
    reports = list(_reports(yaml.load_all(text, _Loader)))
    inlined: dict[str, dict[str, None]] = defaultdict(dict)
    for verdict in (report.verdict for report in reports):
        if isinstance(verdict, CallVerdict) and verdict.done:
            inlined[verdict.caller] |= {verdict.callee: None, **inlined[verdict.callee]}

    def linkage_names(name: str) -> Iterable[str]:
        owner = name.removesuffix(_WITH_INLINED)
        return [name] if owner == name else {owner: None, **inlined[owner]}

    add_reports(facts, reports, linkage_names)


def _reports(remarks: Iterable[Mapping[str, Any]]) -> Iterator[Report]:
    """Makes reports. A remark does not say which inlined function it is in, so it may be any."""
    for remark, verdict in _verdicts(each for each in remarks if "DebugLoc" in each):
        at, function = remark["DebugLoc"], remark["Function"]
        place = Place(at["File"], int(at["Line"]), int(at["Column"]))
        yield Report(place, (Holder(_original(function) + _WITH_INLINED),), function, verdict)


def _verdicts(
    remarks: Iterable[Mapping[str, Any]],
) -> Iterator[tuple[Mapping[str, Any], CallVerdict | LoopVerdict]]:
    reason = ""
    for remark in remarks:
        listed = [x for each in remark.get("Args", ()) for x in each.items() if x[0] != "DebugLoc"]
        said, words = dict(listed), "".join(value for _, value in listed)
        owner, is_done = _original(remark["Function"]), remark["Kind"] == "Passed"
        if remark["Pass"].endswith("inline"):
            if "Callee" in said and remark["Kind"] != "Analysis":
                why = words.partition(" because ")[2] or said.get("Reason", words)
                callee = _original(said["Callee"])
                verdict = CallVerdict(owner, callee, "late", int(is_done), "" if is_done else why)
                yield remark, verdict
        elif remark["Pass"] == "loop-unroll":
            if is_done and "UnrollCount" in said:
                unroller = "late" if remark["Name"] == "FullyUnrolled" else "partial"
                yield remark, LoopVerdict(owner, unroller, int(said["UnrollCount"]) - 1)
        elif remark["Kind"].startswith("Analysis"):  # It comes before the verdict on its loop.
            reason = reason or words
        elif remark["Name"] == "Vectorized":
            factor = int(said["VectorizationFactor"].rpartition(" ")[2])
            yield remark, LoopVerdict(owner, "vectorised", factor)
            reason = ""
        elif not remark["Name"].startswith("Interleaving"):
            yield remark, LoopVerdict(owner, "refused", reason=reason or words)
            reason = ""


def _original(name: str) -> str:
    """Removes what LLVM adds to a name for a copy, or for an `asm` label."""
    name = name.removeprefix("\x01")
    return re.sub(r"(\.(specialized|cold|argelim|argprom|retelim)(\.\d+)?)+$", "", name)
