"""States what any compiler reports on a call or a loop."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...project.path_names import Place
from ..front_end import UnitFacts


class Holder(NamedTuple):
    """Stands for a function that holds the reported code, as its own or by inlining."""

    name: str
    call: Place | None = None
    """The holder calls the one before it here. The first holder has no call."""


class CallVerdict(NamedTuple):
    caller: str
    callee: str
    inliner: str
    done: int
    reason: str


class LoopVerdict(NamedTuple):
    owner: str
    outcome: str
    factor: int = 0
    vector_bytes: int = 0
    reason: str = ""


class Report(NamedTuple):
    place: Place
    holders: tuple[Holder, ...]
    """The holders go outwards from the function that the code was written in."""
    body: str
    """Tells the last holder from its specialised and inlined copies."""
    verdict: CallVerdict | LoopVerdict


def add_reports(
    facts: UnitFacts, reports: Iterable[Report], linkage_names: Callable[[str], Iterable[str]]
) -> None:
    """States reports. `linkage_names` gives the functions that a reported name can stand for."""
    out, unit = facts.out, _digest(facts.job.unit.source, facts.job.unit.flags)
    holders: dict[str, None] = {}
    names: dict[str, None] = {}
    calls: dict[tuple[str, Place], None] = {}
    for number, (report, times) in enumerate(Counter(reports).items()):
        identity, (file, *position) = f"{unit}-{number}", report.place
        is_call = isinstance(report.verdict, CallVerdict)
        row = identity, facts.file_name(file), *position, *report.verdict, times
        out.add("call_report" if is_call else "loop_report", *row)
        if isinstance(report.verdict, CallVerdict):
            names |= dict.fromkeys((report.verdict.caller, report.verdict.callee))
        route = ""
        for depth, holder in enumerate(report.holders):
            if depth:
                position_of_call = holder.call and holder.call[1:]
                route = _digest(route, report.holders[depth - 1].name, position_of_call)
            if depth == 1 and holder.call and not is_call:
                calls[route, holder.call] = None
            copy = _digest(unit, report.body, report.holders[depth + 1 :])
            out.add("report_holder", identity, holder.name, route, copy)
            holders[holder.name] = None
    for route, (file, *position) in calls:
        out.add("route_call", route, facts.file_name(file), *position)
    for relation, reported in (("holder_function", holders), ("reported_name", names)):
        for name in reported:
            for linkage_name in linkage_names(name):
                out.add(relation, name, linkage_name)


def _digest(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()
