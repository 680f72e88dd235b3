"""Reads the reports of GCC's inliner, vectoriser and unrollers."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from ...project.names import printable
from ...toolchain.invocation import scratch_folder
from ...toolchain.rebuilding import PLACE, dump_lines, original_name
from ..base import UnitFacts
from .labelling import build_for_labels

# `-fopt-info` does not say which function a loop is in, so those reports come from dumps.
_REPORTS = {
    "inlining": "-fopt-info-inline-optimized-missed",
    "symbols": "-fdump-ipa-visibility",
    "vectorising": "-fdump-tree-vect-details",
    "early": "-fdump-tree-cunrolli-optimized",
    "late": "-fdump-tree-cunroll-optimized",
    "partial": "-fdump-rtl-loop2_unroll-optimized",
}
_MESSAGE = re.compile(rf"{PLACE}: (?P<kind>optimized|missed|note): +(?P<text>.*)")
_INLINED = re.compile(r"Inlin(?:ing|ed) (?P<callee>.+?)/\d+ into (?P<caller>.+?)/\d+")
_NOT_INLINED = re.compile(
    r"(?:will not early inline|not inlinable): (?P<caller>.+?)/\d+ ?-> ?(?P<callee>.+?)/\d+, "
    r"(?P<reason>.*)"
)
_SYMBOL = re.compile(r"(\S+)/\d+ \((.*)\)(?: @0x\w+)?$")
_LAST_NAME = re.compile(r"(operator(?:\(\)|[^(\w ]+)|\w+)\(")
_SPECIAL_MEMBERS = {
    **dict.fromkeys(("__ct_base", "__ct_comp"), re.compile("C[12][EI]")),
    **dict.fromkeys(("__dt_base", "__dt_comp", "__dt_del"), re.compile("D[012]Ev")),
}
_FACTOR = re.compile(r"(?:Updating )?vectorization[ _]factor (?:=|to) \[?(\d+)")
_MODE = re.compile(r"\*+ (Analysis +succeeded with|Choosing) vector mode (\w+)")
_VECTORISED = re.compile(r"loop vectorized using (\d+)?")
_UNROLLED = re.compile(r"loop (?:with (\d+) iterations completely unrolled|unrolled (\d+) times)")

_Row = tuple[object, ...]


def add_records(facts: UnitFacts) -> None:
    out = facts.out

    def add_placed(relation: str, records: Iterable[tuple[re.Match[str], _Row]]) -> None:
        rows = (
            (facts.file_name(at["file"]), int(at["line"]), int(at["column"]), *rest)
            for at, rest in records
        )
        for row in dict.fromkeys(rows):
            out.add(relation, *row)

    with scratch_folder() as folder:
        flags = [f"{flag}={folder / name}" for name, flag in _REPORTS.items()]
        build_for_labels(facts, ["-w", *flags], folder)
        inlining = list(_inlining(folder / "inlining"))
        add_placed("inlining_record", inlining)
        named = {str(name) for _, row in inlining for name in row[:2]}
        for pair in _linkage_names(named, _symbols(folder / "symbols")):
            out.add("reported_name", *pair)
        add_placed("vectorising_record", _vectorising(folder / "vectorising"))
        for unroller in ("early", "late", "partial"):
            add_placed("unrolling_record", _unrolling(folder / unroller, unroller))


def _messages(path: Path) -> Iterator[tuple[str, re.Match[str], str]]:
    """Those that have a place, each with its function and its text."""
    for function, line in dump_lines(path):
        if not line.startswith((" ", ";")) and (found := _MESSAGE.match(line)):
            yield printable(function), found, printable(found["text"])


def _inlining(path: Path) -> Iterator[tuple[re.Match[str], _Row]]:
    for _, at, text in _messages(path):
        is_done = at["kind"] == "optimized"
        if found := (_INLINED if is_done else _NOT_INLINED).match(text):
            names = (original_name(found[role]).strip() for role in ("caller", "callee"))
            is_early = text.startswith(("Inlining", "will not early"))
            reason = "" if is_done else found["reason"]
            yield at, (*names, "early" if is_early else "late", int(is_done), reason)


def _symbols(path: Path) -> Iterable[tuple[str, str]]:
    found = filter(None, (_SYMBOL.match(printable(line)) for _, line in dump_lines(path)))
    return dict.fromkeys((each[2], original_name(each[1])) for each in found)


def _linkage_names(
    reported: Collection[str], symbols: Iterable[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    """A specialised copy of a C++ function is reported by its last name alone."""
    for name, linkage_name in symbols:
        last_names = _LAST_NAME.findall(name) + ["operator()"] * ("<lambda" in name)
        if linkage_name.startswith("_Z"):
            last_names += (x for x, mark in _SPECIAL_MEMBERS.items() if mark.search(linkage_name))
        yield from (
            (each, linkage_name) for each in dict.fromkeys([name, *last_names]) if each in reported
        )


def _vectorising(path: Path) -> Iterator[tuple[re.Match[str], _Row]]:
    """A loop is analysed for several vector modes, and then the remainder of a vectorised one."""
    factors: dict[str, int] = {}
    factor, chosen, reason = 0, 0, ""
    for function, at, text in _messages(path):
        if found := _FACTOR.match(text):
            factor = int(found[1])
        elif found := _MODE.match(text):
            known = factors.setdefault(found[2], factor)
            chosen = known if found[1] == "Choosing" else chosen
        elif at["kind"] == "optimized" and (found := _VECTORISED.match(text)):
            if factors:
                best = chosen or next(iter(factors.values()))
                yield at, (function, 1, best, int(found[1] or 0), "")
            factors, chosen, reason = {}, 0, ""
        elif text.startswith("couldn't vectorize loop"):
            yield at, (function, 0, 0, 0, reason)
            factors, chosen, reason = {}, 0, ""
        elif text.startswith("vectorized "):  # The function's end.
            reason = ""
        elif at["kind"] == "missed" and not reason.startswith("not vectorized"):
            reason = text if text.startswith("not vectorized") else reason or text


def _unrolling(path: Path, unroller: str) -> Iterator[tuple[re.Match[str], _Row]]:
    for function, at, text in _messages(path):
        if found := _UNROLLED.match(text):
            yield at, (function, unroller, int(found[1] or found[2]))
