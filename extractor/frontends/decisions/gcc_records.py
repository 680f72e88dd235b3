"""Reads the optimisation records of GCC's inliner, vectoriser and unrollers."""

import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...project.path_names import Place, printable
from ...toolchain.rebuilding import dump_lines, original_name
from ..front_end import UnitFacts
from .decision_reports import CallVerdict, Holder, LoopVerdict, Report, add_reports

_UNROLLERS = {"cunrolli": "early", "cunroll": "late", "loop2_unroll": "partial"}
_INLINED = re.compile(r"Inlin(?:ing|ed) (?P<callee>.+?)/\d+ into (?P<caller>.+?)/(?P<node>\d+)")
_NOT_INLINED = re.compile(
    r"(?:will not early inline|not inlinable): (?P<caller>.+?)/(?P<node>\d+) ?-> ?"
    r"(?P<callee>.+?)/\d+, (?P<reason>.*)"
)
_SYMBOL = re.compile(r"(\S+)/(\d+) \((.*)\)(?: @0x\w+)?$")
_LAST_NAME = re.compile(r"(operator(?:\(\)|[^(\w ]+)|\w+)\(")
_SPECIAL_MEMBERS = {
    **dict.fromkeys(("__ct_base", "__ct_comp"), re.compile("C[12][EI]")),
    **dict.fromkeys(("__dt_base", "__dt_comp", "__dt_del"), re.compile("D[012]Ev")),
}
_FACTOR = re.compile(r"(?:Updating )?vectorization[ _]factor (?:=|to) \[?(\d+)")
_MODE = re.compile(r"\*+ (Analysis +succeeded with|Choosing) vector mode (\w+)")
_VECTORISED = re.compile(r"loop vectorized using (\d+)?")
_UNROLLED = re.compile(r"loop (?:with (\d+) iterations completely unrolled|unrolled (\d+) times)")
_SPLIT_PART = re.compile(r"([\w$]+)\.part\.\d+")
_END_OF_FUNCTION = "vectorized "


class _Record(NamedTuple):
    pass_id: str
    kind: str
    text: str
    place: Place
    function: str
    """Names the symbol that is being compiled. The late inliner names none."""
    chain: Sequence[Mapping[str, Any]]

    def report(self, outermost: str, body: str, verdict: CallVerdict | LoopVerdict) -> Report:
        """Makes a report. The chain has only printed names, so `outermost` replaces its last."""
        inner = [_whole_function(printable(link["fndecl"])) for link in self.chain[:-1]]
        calls = [link.get("site") and Place(**link["site"]) for link in self.chain] or [None]
        return Report(self.place, tuple(map(Holder, [*inner, outermost], calls)), body, verdict)

    def loop_report(self, outcome: str, factor: int = 0, size: int = 0, why: str = "") -> Report:
        owner = original_name(self.function)
        return self.report(owner, self.function, LoopVerdict(owner, outcome, factor, size, why))


class _Symbols:
    def __init__(self, dump: Path) -> None:
        self.by_node: dict[str, str] = {}
        self._by_name: dict[str, dict[str, None]] = defaultdict(dict)
        for _, line in dump_lines(dump):
            if found := _SYMBOL.match(printable(line)):
                linkage_name = self.by_node[found[2]] = original_name(found[1])
                for name in (found[3], *_last_names(found[3], linkage_name)):
                    self._by_name[name][linkage_name] = None

    def linkage_names(self, name: str) -> Iterable[str]:
        """Gives the symbols for a name. Code moved from `f` to `f._omp_fn.0` may be in either."""
        symbols = self._by_name.get(name, [name])
        return dict.fromkeys(each for x in symbols for each in (x, x.partition(".")[0]))


def add_records(facts: UnitFacts, path: Path, symbol_dump: Path) -> None:
    symbols = _Symbols(symbol_dump)
    records, passes, unplaced = _read(path)
    for owner in dict.fromkeys(unplaced):
        facts.out.add("unplaced_unrolling", owner)
    reports = [
        *_inlining(records, symbols),
        *_vectorising(each for each in records if passes.get(each.pass_id) == "vect"),
        *_unrolling(records, passes),
    ]
    add_reports(facts, reports, symbols.linkage_names)


def _read(path: Path) -> tuple[list[_Record], dict[str, str], list[str]]:
    """Gives the records that matter, the passes' names, and the owners of unplaced unrollings."""
    records, passes, unplaced = [], {}, []

    def take(node: dict[str, Any]) -> dict[str, Any] | None:
        if "optgroups" in node:
            passes[node["id"]] = node["name"]
        if "message" not in node:
            return node
        text, kind = "".join(map(_text_of, node["message"])).strip(), node["kind"]
        is_note = kind not in ("success", "failure")
        if "location" in node and text and (not is_note or _is_about_vectors(text)):
            about = printable(node.get("function", "")), node.get("inlining_chain", ())
            line = printable(text.partition("\n")[0])
            records.append(
                _Record(node.get("pass", ""), kind, line, Place(**node["location"]), *about)
            )
        elif _UNROLLED.match(text):
            unplaced.append(original_name(printable(node.get("function", ""))))
        return None

    with gzip.open(path, "rt", encoding="utf-8", errors="surrogateescape") as file:
        json.load(file, object_hook=take, strict=False)
    return records, passes, unplaced


def _text_of(item: str | Mapping[str, str]) -> str:
    if isinstance(item, str):
        return item
    return item.get("symtab_node") or item.get("stmt") or item.get("expr", "")


def _is_about_vectors(note: str) -> bool:
    return bool(note.startswith(_END_OF_FUNCTION) or _FACTOR.match(note) or _MODE.match(note))


def _last_names(name: str, linkage_name: str) -> Iterator[str]:
    """Gives a C++ function's last names, by which alone a specialised copy is reported."""
    yield from _LAST_NAME.findall(name)
    if "<lambda" in name:
        yield "operator()"
    if linkage_name.startswith("_Z"):
        yield from (each for each, mark in _SPECIAL_MEMBERS.items() if mark.search(linkage_name))


def _whole_function(name: str) -> str:
    """Gives a function's name, even for a part that GCC has split off and named after it."""
    part = _SPLIT_PART.search(name)
    return part[1] if part else original_name(name).strip()


def _inlining(records: Iterable[_Record], symbols: _Symbols) -> Iterator[Report]:
    for record in records:
        is_done = record.kind == "success"
        found = (_INLINED if is_done else _NOT_INLINED).match(record.text)
        if found and not _SPLIT_PART.search(found["callee"]):  # Nobody wrote a call of a part.
            caller, callee = (_whole_function(found[x]) for x in ("caller", "callee"))
            inliner = "early" if record.text.startswith(("Inlining", "will not early")) else "late"
            reason = "" if is_done else found["reason"]
            verdict = CallVerdict(caller, callee, inliner, int(is_done), reason)
            yield record.report(symbols.by_node.get(found["node"], caller), found["node"], verdict)


def _vectorising(records: Iterable[_Record]) -> Iterator[Report]:
    """Reports each loop once, though GCC analyses several vector modes and then the remainder."""
    factors: dict[str, int] = {}
    factor, chosen, reason = 0, 0, ""
    for record in records:
        text = record.text
        if found := _FACTOR.match(text):
            factor = int(found[1])
        elif found := _MODE.match(text):
            known = factors.setdefault(found[2], factor)
            chosen = known if found[1] == "Choosing" else chosen
        elif record.kind == "success" and (found := _VECTORISED.match(text)):
            if factors:
                best = chosen or next(iter(factors.values()))
                yield record.loop_report("vectorised", best, int(found[1] or 0))
            factors, chosen, reason = {}, 0, ""
        elif text.startswith("couldn't vectorize loop"):
            yield record.loop_report("refused", why=reason)
            factors, chosen, reason = {}, 0, ""
        elif text.startswith(_END_OF_FUNCTION):
            reason = ""
        elif record.kind == "failure" and not reason.startswith("not vectorized"):
            reason = text if text.startswith("not vectorized") else reason or text


def _unrolling(records: Iterable[_Record], passes: Mapping[str, str]) -> Iterator[Report]:
    for record in records:
        unroller = _UNROLLERS.get(passes.get(record.pass_id, ""))
        if unroller and (found := _UNROLLED.match(record.text)):
            yield record.loop_report(unroller, int(found[1] or found[2]))
