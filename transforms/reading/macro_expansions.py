"""Finds out what each token and macro call of a file expands to.

Each is put between two markers in a copy of the file, and GCC preprocesses the copy.
"""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from featlog.extractor.frontends.c_source import TOKEN, WORD, preprocess
from featlog.extractor.project import Unit
from featlog.extractor.toolchain import Compiler, line_marker

SPLICE = r"\\[ \t]*\r?\n"
COMMENT = rf"/\*(?s:.*?)\*/|//(?:{SPLICE}|[^\n])*"
_QUOTED = rf""""(?:{SPLICE}|\\.|[^"\\\n])*"|'(?:{SPLICE}|\\.|[^'\\\n])*'"""
_DIRECTIVE_STARTS = ("#", "%:", "??=")
_DIRECTIVE = rf"(?:\#|%:|\?\?=)(?:{COMMENT}|{_QUOTED}|{SPLICE}|[^\n])*"
_OTHER_SPELLINGS = r"<[%:]|[%:]>|\?\?[-<>()]|(?:\?\?[!'])+=?|\w*(?:\\[uU]\w+)+"
_LEXEME = re.compile(
    rf"(?P<skipped>\A\ufeff|\0|{COMMENT}|{SPLICE}|{_DIRECTIVE})"
    rf"|(?:u8|[uUL])?(?:{_QUOTED})|{_OTHER_SPELLINGS}|{TOKEN.pattern}"
)
_LONE_RETURN = re.compile("\r(?!\n)")
_OPERATOR = r"[-+*/%&|^<>=!.]"
_SPLIT_TOKEN = re.compile(rf"(?<=\w)({SPLICE})(\w+)|(?<={_OPERATOR})({SPLICE})({_OPERATOR}+)")
_DEFINITION = re.compile(rf"^#define ({WORD})(\([^)]*\))? ?(.*)", re.MULTILINE)
_CHANGE = re.compile(rf"^#(define|undef) ({WORD})", re.MULTILINE)
_MARKER = re.compile(r" ?__featlog_(\d*)_ ?")
_WORD = re.compile(WORD)
_OPERATORS = ("_Pragma", "__attribute__", "__attribute")
_DYNAMIC = ("__LINE__", "__COUNTER__", "__FILE__", "__FILE_NAME__", "__DATE__", "__TIME__")


@dataclass(slots=True)
class Piece:
    start: int
    end: int
    is_macro: bool
    expansion_start: int = -1
    expansion_end: int = -1


class Macros:
    def __init__(self, definitions: str) -> None:
        self.plain: set[str] = set()
        self.with_arguments: set[str] = set()
        self.names: set[str] = set()
        self._users: dict[str, set[str]] = defaultdict(set)
        aliases: dict[str, str] = {}
        for name, parameters, body in _DEFINITION.findall(definitions):
            self.names.add(name)
            if parameters or body.strip() != name:
                (self.with_arguments if parameters else self.plain).add(name)
            if not parameters:
                aliases[name] = body.rpartition(" ")[2]
            for word in _WORD.findall(body):
                self._users[word].add(name)
        self._changes: dict[str, list[tuple[int, bool]]] = defaultdict(list)
        for found in _CHANGE.finditer(definitions):
            self._changes[found[2]].append((found.start(), found[1] == "define"))
        self.take_arguments = self.with_arguments.union(_OPERATORS)
        while (
            more := {a for a, b in aliases.items() if b in self.take_arguments}
            - self.take_arguments
        ):
            self.take_arguments |= more
        # A failed assertion should name its line in the file that was compiled.
        self.line_users = self._using("__LINE__", but="assert")
        self.counter_users = self._using("__COUNTER__")

    def is_defined_in(self, name: str, start: int, end: int) -> bool:
        changes = self._changes.get(name, [])
        before = [is_defined for at, is_defined in changes if at < start]
        return any(before[-1:]) or any(start <= at < end for at, _ in changes)

    def _using(self, name: str, but: str = "") -> set[str]:
        found, pending = {name}, [name]
        while pending:
            more = self._users[pending.pop()] - found - {but}
            found |= more
            pending += more
        return found


def evened(written: str) -> str:
    """Gives the same C at the same offsets, with no line ending in a lone CR or inside a token."""
    text = _LONE_RETURN.sub("\n", written)
    return _SPLIT_TOKEN.sub(r"\2\4\1\3", text)


def expand(
    source: str, macros: Macros, unit: Unit, compiler: Compiler, flags: Sequence[str]
) -> tuple[str, list[Piece]]:
    pieces = list(_pieces(source, macros))
    parts, at = [line_marker(unit.source)], int(source.startswith("\ufeff"))
    for number, piece in enumerate(pieces):
        text = source[piece.start : piece.end]
        parts.append(f"{source[at : piece.start]} __featlog_{number}_ {text} __featlog__ ")
        at = piece.end
    with tempfile.TemporaryDirectory(prefix="featlog-") as folder:
        # Deep, so that `#include "../x.h"` finds nothing beside the copy.
        copy = Path(folder, *"abcdefgh", "featlog-marked.c")
        copy.parent.mkdir(parents=True)
        copy.write_bytes("".join([*parts, source[at:]]).encode(errors="surrogateescape"))
        beside = ["-iquote", str(unit.source.parent), *flags]
        first, *marked = _MARKER.split(preprocess(compiler, replace(unit, source=copy), beside))
    parts, at = [first], len(first)
    active: list[Piece] = []
    for index, text in zip(marked[::2], marked[1::2], strict=True):
        if index:
            active.append(pieces[int(index)])
            active[-1].expansion_start = at + 1
        elif active:
            active[-1].expansion_end = at
        parts.append(f" {text}")
        at += len(text) + 1
    return "".join(parts), active


def directives(text: str) -> list[str]:
    lexemes = _LEXEME.findall(text) if any(mark in text for mark in _DIRECTIVE_STARTS) else []
    return [lexeme for lexeme in lexemes if lexeme.startswith(_DIRECTIVE_STARTS)]


def _pieces(source: str, macros: Macros) -> Iterator[Piece]:
    tokens = [found for found in _LEXEME.finditer(source) if not found["skipped"]]
    at = 0
    while at < len(tokens):
        first, last = tokens[at], at
        if first[0] in macros.take_arguments and at + 1 < len(tokens) and tokens[at + 1][0] == "(":
            depth = 0
            for index in range(at + 1, len(tokens)):
                depth += (tokens[index][0] == "(") - (tokens[index][0] == ")")
                if depth == 0:
                    last = index
                    break
        is_macro = last > at or first[0] in macros.plain or first[0] in _DYNAMIC
        yield Piece(first.start(), tokens[last].end(), is_macro)
        at = last + 1
