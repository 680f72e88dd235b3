"""Reads a pass's dump: finds the functions, and parses their declarations and blocks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from .dump_operands import NAME, STRING, OperandParser
from .dump_statements import parse_asm, parse_statement
from .dump_syntax import (
    ENTRY,
    EXIT,
    Block,
    Declaration,
    Edge,
    Function,
    NotUnderstood,
    Place,
    Statement,
)

CUT_SHORT = "(the dump ends inside the function)"

_FUNCTION = re.compile(r" __GIMPLE \(\w*(?:,\w+\((\d+)\))?\)?\n(\S+) \(")
_UID = re.compile(r"D_(\d+)$")
_FIRST_UID = re.compile(r"D_(\d+)[,)]")
_DECLARED = rf"({NAME}*)[DC]_(\d+)(?:ptD\.(\d+))?"
_PARAMETER = re.compile(rf"(.*) {_DECLARED}")
_LOCAL = re.compile(
    rf"(?:register )?(static |extern )?(.*?) {_DECLARED}((?:\[.*?\])*)"
    r"(?:;$| = | __asm__ | \[value-expr: )"
)
_NAMELESS_VALUE = re.compile(r"(.*) (_\d+(?:\(D\))?(?:\(ab\))?);")
_INITIAL_VALUE = re.compile(rf"(.*) ({NAME}*_\d+\(D\)(?:\(ab\))?) = {_DECLARED};")
_MEMBER = re.compile(rf"({NAME}*)D_\d+(?:\[.*\])?;$")
_BLOCK = re.compile(r";;   basic block (\d+), loop depth (\d+)(?:, count (\d+))?")
_EDGE = re.compile(
    r";; +(pred: +|succ: +)?(?:(\d+|ENTRY|EXIT)(?: \[(always|never|[\d.]+)[^\]]*\] )?"
    r"(?: count:(\d+) \([^)]*\))?(?: \(([A-Z_,]+)\))?(?: |$)|$)"
)
_FIRST_LINE = ";;   starting at line "
_BLOCK_REMARK = re.compile(r";; +(?:Invalid sum|, discriminator)")
_NOTE = re.compile(r"# (?:(\S+) = VDEF <(.*)>|VUSE <(.*)>|(PT|USE|CLB|ALIGN|RANGE)(?: =)? ?(.*))")
_ASM_SECTION = re.compile(r" +(OUTPUT|INPUT|CLOBBER|LABEL): (.*)")
_LABEL = "gimple_label <"
# Jumps restate the edges; the others are hints and debug statements.
_NO_STATEMENT = (
    "goto __BB",
    "// predicted",
    "gimple_predict",
    "gimple_debug",
    "GIMPLE_NOP",
)
# The most common of the lines that say nothing new, skipped early for speed.
_RESTATED = ("  goto __BB", "    goto __BB", "  else")
# A block's neighbours, and the edges into it that another block lists as its successors.
_RESTATED_HEADING = re.compile(
    r"\n;;    prev block.*(?:\n;;    pred: +(?:\d.*)?(?=\n)(?:\n;; {16}\d.*)*)?"
)
_ANONYMOUS = ("struct ", "union ")
_PROBABILITIES = {"always": 1.0, "never": 0.0}


@dataclass(frozen=True)
class DumpedFunction:
    """Holds a function's text in a dump, which is parsed only if it is wanted."""

    name: str
    uid: int | None
    """GCC 11 does not print a function's uid."""
    attributes: str
    return_type_text: str
    entry_count: int | None
    text: str
    """The text starts at the parameters, and may run on into the pass's notes on the next one."""


def find_functions(dump: str) -> list[DumpedFunction]:
    """Gives the last state of each function, in the order in which they were declared.

    What stands between the functions is the pass's own trace.
    """
    headers = list(_FUNCTION.finditer(dump))
    ends = [header.start() for header in headers[1:]] + [len(dump)]
    has_uids = all(_UID.search(header[2]) for header in headers)
    functions = {}
    for header, end in zip(headers, ends, strict=False):
        count, name = header.groups()
        text = dump[header.end() : end]
        if has_uids:
            name, order, _ = _UID.split(name)
        else:
            first_parameter = _FIRST_UID.search(text, 0, text.find("\n"))
            order = first_parameter[1] if first_parameter else "0"
        start = dump.rfind("\n", 0, header.start()) + 1
        above = dump[dump.rfind("\n", 0, max(start - 1, 0)) + 1 : start]
        functions[int(order), name] = DumpedFunction(
            name,
            int(order) if has_uids else None,
            above if above.startswith("__attribute__") else "",
            dump[start : header.start()],
            int(count) if count else None,
            text,
        )
    return [functions[key] for key in sorted(functions)]


class Locations:
    """Finds `[file:line:column] ` in dump lines, even if a file's name has brackets."""

    def __init__(self, files: Iterable[str]) -> None:
        bracketed = "".join(f"{re.escape(file)}|" for file in files if "[" in file or "]" in file)
        location = rf"\[(?:({bracketed}[^][]*):)?(\d+):(\d+)(?: discrim \d+)?\] "
        self.leading = re.compile(location)
        self._outside_strings = re.compile(f"({STRING})|{location}")
        self._places: dict[str, Place | None] = {}

    def split(self, line: str) -> tuple[Place | None, str]:
        text, _, rest = line.partition("] ")
        if text in self._places:
            return self._places[text], rest
        found = self.leading.match(line)
        if found is None:
            return None, line
        is_known = found[1] and found[2] != "0"
        place = Place(found[1], int(found[2]), int(found[3])) if is_known else None
        self._places[found[0].removesuffix("] ")] = place
        return place, line[found.end() :]

    def remove(self, line: str) -> str:
        if '"' in line:
            return self._outside_strings.sub(lambda found: found[1] or "", line)
        return self.leading.sub("", line)


def read_function(dumped: DumpedFunction, locations: Locations) -> Function:
    return _FunctionReader(dumped, locations).read()


class _FunctionReader:
    def __init__(self, dumped: DumpedFunction, locations: Locations) -> None:
        self._function = Function(dumped.return_type_text, dumped.entry_count)
        self._locations = locations
        self._lines: Iterator[str] = iter(_RESTATED_HEADING.sub("", dumped.text).split("\n"))
        self._variables: set[str] = set()
        self._declarations: set[str] = set()
        self._operands = OperandParser(self._function.operands, self._variables, self._declarations)
        self._notes: dict[str, str] = {}
        self._known_notes: dict[str, dict[str, str]] = {}
        self._place: Place | None = None
        self._in_successors = False

    def read(self) -> Function:
        function = self._function
        read_line = self._read_parameters
        for line in filter(None, self._lines):
            if line == "}":
                return function
            try:
                if line[0] == ";":
                    self._read_block_comment(line)
                    read_line = self._read_body_line
                elif line == "{":
                    read_line = self._read_declaration
                elif not line.startswith(_RESTATED):
                    read_line((self._whole(line) if line[-1] == " " else line).lstrip())
            except NotUnderstood:
                function.unrecognised.append(line.strip())
        function.unrecognised.append(CUT_SHORT)
        return function

    def _whole(self, line: str) -> str:
        """Puts each anonymous struct, which spans lines, on one line as `struct {a b}`."""
        while line.endswith(_ANONYMOUS):
            members, depth, inner = [], 0, ""
            for inner in map(str.lstrip, self._lines):
                depth += (inner == "{") - inner.startswith("}")
                if depth == 0:
                    break
                if depth == 1 and (member := _MEMBER.search(inner)):
                    members.append(member[1])
            line += "{" + " ".join(members) + inner
        return line

    def _read_parameters(self, line: str) -> None:
        if not line.endswith(")"):
            raise NotUnderstood(line)
        pending = ""
        for piece in line[:-1].split(", ") if line != ")" else ():
            pending += piece
            if pending.count("(") > pending.count(")"):
                pending += ", "
                continue
            found = _PARAMETER.fullmatch(pending)
            if found is None:
                raise NotUnderstood(line)
            self._function.parameters.append(self._declare("parameter", *found.groups()))
            pending = ""

    def _read_declaration(self, line: str) -> None:
        function = self._function
        if line.startswith("#"):
            self._read_note(line)
        elif found := _NAMELESS_VALUE.fullmatch(line):
            function.ssa_type_texts[found[2]] = found[1]
        elif found := _INITIAL_VALUE.fullmatch(line):
            type_text, value, name, uid, alias = found.groups()
            if all(parameter.uid != int(uid) for parameter in function.parameters):
                function.locals.append(self._declare("chain", type_text, name, uid, alias))
            function.initial_values[value] = (int(uid), self._notes)
            self._notes = {}
        elif found := _LOCAL.match(line):
            storage, type_text, name, uid, alias, dimensions = found.groups()
            storage = (storage or "local").strip()
            function.locals.append(self._declare(storage, type_text + dimensions, name, uid, alias))
        else:
            raise NotUnderstood(line)

    def _declare(
        self, storage: str, type_text: str, name: str, uid: str, alias: str | None
    ) -> Declaration:
        self._variables.add(name)
        self._declarations.add(f"{name}D_{uid}")
        return Declaration(name, int(uid), type_text, storage, int(alias or uid))

    def _read_block_comment(self, line: str) -> None:
        blocks = self._function.blocks
        if found := _BLOCK.match(line):
            number, depth, count = found.groups()
            blocks.append(Block(int(number), int(depth), int(count) if count else None))
            self._in_successors = False
        elif not blocks:
            raise NotUnderstood(line)
        elif line.startswith(_FIRST_LINE):
            first = int(line[len(_FIRST_LINE) :].partition(",")[0])
            blocks[-1].line = first if first > 0 else None
        elif found := _EDGE.match(line):
            self._read_edge(found, blocks[-1].number)
        elif not _BLOCK_REMARK.match(line):
            raise NotUnderstood(line)

    def _read_edge(self, found: re.Match[str], block: int) -> None:
        heading, other, probability, count, flags = found.groups()
        if heading:
            self._in_successors = heading.startswith("succ")
        if other == "ENTRY":
            source, target = ENTRY, block
        elif other and self._in_successors:
            source, target = block, EXIT if other == "EXIT" else int(other)
        else:
            return
        executions = int(count) if count else None
        edge = Edge(source, target, _chance(probability), executions, _edge_flags(flags))
        self._function.edges.append(edge)

    def _read_body_line(self, line: str) -> None:
        if line.startswith("["):
            place, line = self._locations.split(line)
            self._place = place or self._place
        if line.startswith("#"):
            self._read_note(line)
            return
        place, self._place = self._place, None
        if line.startswith(_NO_STATEMENT):
            return
        if not self._function.blocks:
            raise NotUnderstood(line)
        block = self._function.blocks[-1]
        if line.startswith(_LABEL):
            self._function.labels[line[len(_LABEL) : -1]] = block.number
            return
        notes, self._notes = self._notes, {}
        if line == "gimple_asm <":
            statement = self._read_asm()
        else:
            if "] " in line:
                line = self._locations.remove(line)
            statement = parse_statement(line, self._operands)
            statement.text = line
        statement.place, statement.notes = place, notes
        block.statements.append(statement)

    def _read_note(self, line: str) -> None:
        if line not in self._known_notes:
            self._known_notes[line] = self._parse_note(line)
        self._notes |= self._known_notes[line]

    def _parse_note(self, line: str) -> dict[str, str]:
        found = _NOTE.fullmatch(line)
        if found is None:
            raise NotUnderstood(line)
        if found[4]:
            return {found[4]: found[5]}
        defined = {"VDEF": self._operands.parse(found[1]).text} if found[1] else {}
        return defined | {"VUSE": self._operands.parse(found[2] or found[3]).text}

    def _read_asm(self) -> Statement:
        template: list[str] = []
        sections = {}
        for line in self._lines:
            # The template is printed as it is, so only what follows a `>` can mark its end.
            if template[-1:] == ["    >"]:
                if line == "  >":
                    break
                if section := _ASM_SECTION.match(line):
                    sections[section[1]] = self._locations.remove(self._whole(section[2]))
                    continue
            template.append(line)
        statement = parse_asm(sections, self._operands)
        statement.text = f"gimple_asm <{' '.join('; '.join(template[1:-1]).split())}>"
        return statement


@cache
def _chance(text: str | None) -> float | None:
    if text is None or text in _PROBABILITIES:
        return _PROBABILITIES.get(text or "")
    return round(float(text) / 100, 3)


@cache
def _edge_flags(text: str | None) -> tuple[str, ...]:
    return tuple(text.lower().split(",")) if text else ()
