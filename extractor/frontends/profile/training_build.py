"""Repeats the training build of a unit, to see its blocks and what it has inlined."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...project.path_names import printable
from ...project.profile_files import NOTES
from ...reachability import reachable
from ...toolchain.rebuilding import FUNCTION_HEADING, OUTPUT_STEM, PLACE, dump_lines, rebuild
from ..front_end import UnitFacts
from .gcov_files import ENTRY, EXIT, GcovFile
from .profiled_bodies import ASSIGN, CALL, CONDITION, INLINED, STORE, SWITCH, Body, Mark

INLINE_MARKERS = ("-g", "-gstatement-frontiers", "-ginline-points")
"""With these flags, a debug statement says where each inlined body starts."""

_INSTRUMENTING = ("-w", "-fprofile-arcs", "-ftest-coverage")
_DUMPS = {
    "blocks": "-fdump-ipa-profile-blocks-details-lineno-raw-asmname",
    "symbols": "-fdump-ipa-visibility",
    "inlining": "-fopt-info-inline-optimized",
}
_KINDS = {"cond": CONDITION, "switch": SWITCH, "call": CALL, "assign": ASSIGN, "debug": INLINED}
_BLOCK = re.compile(r";; +basic block (\d+), loop depth \d+(, count)?")
_EDGE = re.compile(r";; +(?:(pred|succ): +)?(\d+|ENTRY|EXIT)\b.*?(?:\(([A-Z_,]+)\)|$)")
_STATEMENT = re.compile(
    rf" +(?:\[(?:{PLACE}|\d+:\d+)(?: discrim \d+)?\] )?gimple_(?P<kind>\w+) (?P<rest>.*)"
)
_OPERANDS = re.compile(r"(?:INLINE_ENTRY |<(?:\[.*?\] )?)\*?([^,]*),? ?([^,]*)")
_SSA_NAME = re.compile(r"[\w.$]*_\d+(\((D|ab)\))*")
_NUMBER = re.compile(r"  (?:.*(?:\b(?:int|char|float|double)|\*)|[ac-z]) ([\w.$]+);")
_LOADS = ("mem_ref", "component_ref", "array_ref", "var_decl", "bit_field_ref")
_SYMBOL = re.compile(r"\*?(\S+)/(\d+) \(")
_INLINING = re.compile(rf"(?:{PLACE}: )?optimized: +Inlining .+?/(\d+) into .+/(\d+)")


@dataclass
class TrainingBody(Body):
    """Holds a function as GCC instruments it, which is after the early optimisations."""

    is_optimised: bool = False
    tests_memory: set[int] = field(default_factory=set)
    """The branches of these blocks depend on what they load, and so can't be foreseen."""
    tests_number: set[int] = field(default_factory=set)


@dataclass(frozen=True)
class InlinedCall:
    place: tuple[str, int, int]
    callee: str


class TrainingBuild:
    def __init__(
        self, facts: UnitFacts, flags: Sequence[str], folder: Path, name_of: Callable[[str], str]
    ) -> None:
        self.flags = flags
        self._file_name, self._name_of = facts.file_name, name_of
        for name in _DUMPS:
            (folder / name).unlink(missing_ok=True)
        dumps = [f"{flag}={folder / name}" for name, flag in _DUMPS.items()]
        facts.note_files(rebuild(facts.job, [*flags, *_INSTRUMENTING, *dumps], folder))
        self.notes = GcovFile((folder / f"{OUTPUT_STEM}{NOTES}").read_bytes())
        self.defined: dict[str, set[str]] = {}
        """Gives each function that has a body GCC's words on its visibility."""
        self.inlined_calls: dict[str, list[InlinedCall]] = defaultdict(list)
        self.contents: dict[str, Counter[str]] = defaultdict(Counter)
        """Counts the copies of other functions that each function holds, at any depth."""
        self._callees: dict[str, list[str]] = {}
        self._cycles: dict[str, set[str]] = {}
        self._read_inlining(folder / "inlining", self._read_symbols(folder / "symbols"))
        self._texts = dict(_body_texts(folder / "blocks"))
        self._bodies: dict[str, TrainingBody] = {}

    def body_of(self, symbol: str) -> TrainingBody | None:
        if symbol in self._texts:  # Most never ran, and are never parsed.
            self._bodies[symbol] = self._parse(self._texts.pop(symbol))
        return self._bodies.get(symbol)

    def recursive_calls(self, symbol: str) -> list[str]:
        """Gives the callee of each call in a function's source that may lead back to it."""
        cycle = self.cycle_of(symbol)
        return [each for each in self._callees.get(symbol, ()) if each in cycle]

    def cycle_of(self, symbol: str) -> set[str]:
        """Gives the functions that a function reaches by calls, and is reached from."""
        if symbol not in self._cycles:
            callers = defaultdict(list)
            for caller in reachable([symbol], lambda each: self._callees.get(each, ())):
                for callee in self._callees.get(caller, ()):
                    callers[callee].append(caller)
            cycle = set(reachable([symbol], callers.__getitem__))
            self._cycles |= dict.fromkeys(cycle, cycle)
        return self._cycles[symbol]

    def _read_symbols(self, dump: Path) -> dict[str, str]:
        callees: dict[str, list[str]] = {}
        symbols, symbol, is_defined = {}, "", False
        for _, line in dump_lines(dump):
            if found := _SYMBOL.match(line):
                symbol = symbols[found[2]] = printable(found[1])
            elif line.startswith("  Type: "):
                is_defined = "function definition" in line and " alias" not in line
            elif line.startswith("  Visibility:") and is_defined:
                self.defined[symbol] = set(line.split())
            elif line.startswith("  Calls:"):
                callees[symbol] = re.findall(r"/(\d+)", line)
        self._callees = {x: [symbols.get(n, n) for n in nodes] for x, nodes in callees.items()}
        return symbols

    def _read_inlining(self, report: Path, symbols: dict[str, str]) -> None:
        """Reads what was inlined where. GCC is done with a callee before it inlines that."""
        for _, line in dump_lines(report):
            if found := _INLINING.match(line):
                callee, caller = (symbols.get(found[k], found[k]) for k in (4, 5))
                self.inlined_calls[caller].append(InlinedCall(self._place(found), callee))
                self.contents[caller].update(self.contents[callee] + Counter([callee]))

    def _place(self, found: re.Match[str]) -> tuple[str, int, int]:
        if not found["file"]:
            return "", 0, 0
        return self._file_name(found["file"]), int(found["line"]), int(found["column"])

    def _parse(self, lines: Sequence[str]) -> TrainingBody:
        body, block, side = TrainingBody(), ENTRY, ""
        numbers, loaded = set[str](), set[str]()
        for line in lines:
            if found := _STATEMENT.match(line):
                self._add_statement(body, block, found)
                _follow_values(body, block, found, numbers, loaded)
            elif not body.marks and (found := _NUMBER.match(line)):
                numbers.add(found[1])
            elif found := _BLOCK.match(line):
                if not body.marks:  # Only an optimising GCC has estimated the first block's count.
                    body.is_optimised = bool(found[2])
                body.marks[block := int(found[1])] = []
                loaded.clear()
            elif found := _EDGE.match(line):
                side, flags = found[1] or side, (found[3] or "").split(",")
                if "FAKE" not in flags and found[2] == "ENTRY":
                    body.edges.append((ENTRY, block))
                elif "FAKE" not in flags and side == "succ":
                    _add_edge(body, block, EXIT if found[2] == "EXIT" else int(found[2]), flags)
        return body

    def _add_statement(self, body: TrainingBody, block: int, found: re.Match[str]) -> None:
        kind, operands = _KINDS.get(found["kind"]), _OPERANDS.match(found["rest"])
        if found["kind"] != "debug":
            (body.ends_in_call.add if kind == CALL else body.ends_in_call.discard)(block)
        if not (kind and operands) or operands[1].startswith(".") or "{CLOBBER" in found["rest"]:
            return
        detail, marks = printable(operands[1]), body.marks[block]
        if kind == CALL:
            name = self._name_of(detail)
            is_pointer = (
                name == detail and _SSA_NAME.fullmatch(detail) and detail not in self.defined
            )
            detail = "" if is_pointer or detail.startswith("OBJ_TYPE_REF") else name
        elif kind == ASSIGN and not _SSA_NAME.fullmatch(operands[2]):
            detail = STORE
        elif kind in (CONDITION, SWITCH):
            body.comparisons[block], detail = detail, ""
        marks.append(Mark(*self._place(found), kind, detail))


def _follow_values(
    body: TrainingBody, block: int, found: re.Match[str], numbers: set[str], loaded: set[str]
) -> None:
    """Notes what a branch tests, and adds to `loaded`. `numbers` are no truth values."""
    first, *operands = found["rest"].strip("<>").split(", ")
    if found["kind"] == "assign" and (first in _LOADS or loaded.intersection(operands[1:])):
        loaded.add(operands[0])
    elif found["kind"] in ("cond", "switch") and operands:
        if loaded.intersection([first, *operands[:2]]):
            body.tests_memory.add(block)
        if numbers & {operands[0], operands[0].rpartition("_")[0]}:
            body.tests_number.add(block)


def _add_edge(body: Body, source: int, target: int, flags: Sequence[str]) -> None:
    body.edges.append((source, target))
    if "EH" in flags:
        body.exceptional.add((source, target))
    if "TRUE_VALUE" in flags or "FALSE_VALUE" in flags:
        body.targets[source, "TRUE_VALUE" in flags] = target


def _body_texts(dump: Path) -> Iterator[tuple[str, list[str]]]:
    """Gives each function's first body, which matches the notes. Later ones are instrumented."""
    if not dump.exists():
        return
    symbol, lines = "", None
    with dump.open(encoding="utf-8", errors="surrogateescape") as file:
        for line in file:
            if lines is None:
                if heading := FUNCTION_HEADING.match(line):
                    symbol = printable(heading[2].lstrip("*"))
                elif symbol and line == "{\n":
                    lines = list[str]()
            elif line == "}\n":
                yield symbol, lines
                symbol, lines = "", None
            elif "gimple_debug B" not in line:
                lines.append(line)
