"""Cuts the functions of a compiler's assembly into pieces, and puts a label before each piece.

The assembler then gives each label an address, so sizes are exact with no disassembler.
"""

import codecs
import os
import re
from dataclasses import dataclass, field

PIECE_LABEL = "__featlog_piece_"
INSTRUCTION, ASSEMBLY, DATA, PADDING = "instruction", "assembly", "data", "padding"
QUOTED = r'"((?:[^"\\\n]|\\.)*)"'

_COMMENT = r" ?(?:#|@|//|;|!)"
_DATA = (
    r"\t\.(?:[248]?byte|short|value|half|[hdx]?word|gpd?word|long|quad|zero|space|asci[iz]|string"
    r"|[us]leb128)\b.*\n"
)
_FUNCTION = re.compile(
    r"^(?:[.$]LFB\d+.*|.*-- Begin function (.*))\n(?s:.*?)^(?:[.$]LFE\d+.*|.*-- End function)\n",
    re.M,
)
_LINES = re.compile(
    rf"(?P<rtl>{_COMMENT}\((?:jump_|call_)?insn\b.*\n(?:{_COMMENT}(?:  | ->).*\n)*)"
    r"|(?P<place>\t\.loc[ \t](?P<file>\d+) (?P<line>\d+) ?(?P<column>\d*).*\n)"
    rf"|(?P<assembly>(?:{_COMMENT} \d+ \".*\" 1|\t{_COMMENT}APP)\n(?P<written>(?s:.*?))"
    rf"^(?:{_COMMENT} 0 \"\" 2|\t{_COMMENT}NO_APP)\n)"
    rf"|(?P<gcc_block>{_COMMENT} BLOCK (?P<number>\d+).*\n{_COMMENT} PRED:(?P<before>.*)\n)"
    rf"|(?P<clang_block>(?:(?:\.L|\$)BB\d+_\d+:|{_COMMENT} %bb\.\d+:).*\n(?: +{_COMMENT}.*\n)*)"
    rf"|(?P<remark>[ \t]*{_COMMENT}.*\n)"
    r"|(?P<instruction>(?:\t?[.\w]+:)?[ \t]+(?P<text>(?:[A-Za-z{]|\.ins[tn]\b).*)\n)"
    r"|(?P<label>(?P<name>[^\s:]+)(?::| = \.$).*\n)"
    rf"|(?P<data>(?:{_DATA})+)"
    r"|(?P<padding>\t\.(?:p2|b)?align.*\n)"
    r"|(?P<other>.*\n)",
    re.M,
)
_DEBUG_SECTION = re.compile(
    r"^\t\.section[ \t]+\.debug_(\w+).*\n((?:(?!\t\.(?:section|text|data|bss)\b).*\n)*)", re.M
)
_DEBUG_CONTENT = re.compile(rf"^(?:{_DATA}|\t\.loc[ \t].*\n)", re.M)
_FILE = re.compile(rf"^\t\.file[ \t]+(\d+) {QUOTED}(?: {QUOTED})?", re.M)
_PARENTHESES = re.compile(r"\([^)]*\)")
_PREDECESSOR = re.compile(r"(?<= )(?:ENTRY|\d+)(?= |$)")
_DEPTH = re.compile(r"(?:=>.*Loop Header:|in Loop: Header=\w+) Depth=(\d+)")
_PRETENDED = re.compile(r"args = \d+, pretend = (\d+)")
_REALIGNING_BYTES = 4
_TRAILING_COMMENT = re.compile(r"\s(?:#|@|//|;) ")
_PATTERN_MARK = "\t[c="

Position = tuple[int, int, int]
"""A position is a file's number in the listing, a line and a column."""


@dataclass(slots=True)
class Block:
    number: int
    predecessors: list[str] = field(default_factory=list)
    """These are the numbers of other blocks, or ENTRY. Only GCC gives them."""
    depth: int = 0
    """This counts the loops around the block. Only clang gives it."""


@dataclass(slots=True)
class Piece:
    kind: str
    text: str
    position: Position | None
    block: Block | None
    rtl: str = ""
    """One RTL instruction can print several lines, which all have it."""

    @property
    def is_marked(self) -> bool:
        """Tells whether GCC has written the name of the RTL's pattern on this line."""
        return _PATTERN_MARK in self.text


@dataclass
class Body:
    """Holds one function of the listing, with its cold part."""

    name: str
    """Only clang gives the name here."""
    first: int
    stop: int = 0
    blocks: list[Block] = field(default_factory=list)
    pushed_bytes: int = 0
    """GCC for ARM leaves these bytes out of the frame that it reports."""


class Listing:
    def __init__(self, text: str) -> None:
        self.pieces: list[Piece] = []
        self.bodies: list[Body] = []
        self.labels: dict[str, int] = {}
        """Gives each label in a function the number of the piece that follows it."""
        self.debug_sections: dict[str, str] = {}
        self.files = {
            int(number): os.path.join(*map(unquoted, filter(None, parts)))
            for number, *parts in _FILE.findall(text)
            if any(parts)
        }
        self._output: list[str] = []
        end = 0
        for function in _FUNCTION.finditer(text):
            self._copy(text[end : function.start()])
            self._cut(function[0], function[1] or "")
            end = function.end()
        self._copy(text[end:])

    @property
    def labelled(self) -> str:
        """Gives the assembly with the pieces' labels, and without debug information."""
        return "".join(self._output)

    def _copy(self, text: str) -> None:
        def emptied(section: re.Match[str]) -> str:
            self.debug_sections[section[1]] = self.debug_sections.get(section[1], "") + section[2]
            return _DEBUG_CONTENT.sub("", section[0])

        self._output.append(_DEBUG_SECTION.sub(emptied, text))

    def _cut(self, text: str, name: str) -> None:
        pieces, output, body = self.pieces, self._output, Body(name, len(self.pieces))
        position: Position | None = None
        block: Block | None = None
        rtl = ""
        for found in _LINES.finditer(text):
            kind = found.lastgroup
            if kind == "rtl":
                rtl = found[0]
            elif kind == "place":
                position = int(found["file"]), int(found["line"]), int(found["column"] or 0)
            elif kind == "remark":
                body.pushed_bytes += _pushed_bytes(found[0])
            elif kind == "gcc_block":
                before = _PREDECESSOR.findall(_PARENTHESES.sub("", found["before"]))
                body.blocks.append(block := Block(int(found["number"]), before))
            elif kind == INSTRUCTION:
                output.append(f"{PIECE_LABEL}{len(pieces)}:\n{found[0]}")
                pieces.append(Piece(INSTRUCTION, found["text"], position, block, rtl))
            elif kind in (ASSEMBLY, DATA, PADDING):
                output.append(f"{PIECE_LABEL}{len(pieces)}:\n{found[0]}")
                pieces.append(Piece(kind, found["written"] or "", position, block))
            else:
                output.append(found[0])
                if kind == "label":
                    self.labels[found["name"]] = len(pieces)
                elif kind == "clang_block":
                    depth = _DEPTH.search(found[0])
                    block = Block(len(body.blocks), depth=int(depth[1]) if depth else 0)
                    body.blocks.append(block)
        body.stop = len(pieces)
        self.bodies.append(body)


def without_comment(instruction: str) -> str:
    return " ".join(_TRAILING_COMMENT.split(instruction, maxsplit=1)[0].split())


def unquoted(text: str) -> str:
    """Decodes the escapes of a string in assembly."""
    raw = codecs.decode(os.fsencode(text), "unicode_escape").encode("latin-1")
    return os.fsdecode(raw)


def _pushed_bytes(remark: str) -> int:
    if "pretend" in remark and (found := _PRETENDED.search(remark)):
        return int(found[1])
    return _REALIGNING_BYTES if "Stack Align: May be called" in remark else 0
