"""Finds the inlined calls of a listing in its debug information, which the compiler annotates.

The listing names code by labels. An object would need each target's relocations to be applied.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .assembly_listing import (
    ASSEMBLY,
    INSTRUCTION,
    QUOTED,
    Body,
    Listing,
    Position,
    unquoted,
    without_comment,
)

_ENTRY = re.compile(r"(?:\(DIE \(|Abbrev \[\d+\] )(0x\w+)\S* DW_TAG_(\w+)")
_ATTRIBUTE = re.compile(
    r"^\t\.\w+[ \t]+(.*?)[ \t]+(?:#|@|//|;|!) +DW_AT_(name|linkage_name|abstract_origin"
    r'|specification|low_pc|high_pc|ranges|(?:call|decl)_(?:file|line|column))\b(?:: "(.*)")?',
    re.M,
)
_STRING = re.compile(rf"^([.$]\w+):.*\n\t\.asciz\t{QUOTED}", re.M)
_RANGE_LINE = re.compile(r"^(?:([.$]\w+):|\t\.(\w+)[ \t]+\(?(-?[.$\w]+))", re.M)
_LOCAL_LABEL = re.compile(r"(?:\.L|\$(?:BB|tmp))[\w$]+")
_WORD_BYTES = {"quad": 8, "8byte": 8, "xword": 8, "dword": 8, "2byte": 2}

_Attributes = Mapping[str, str]


class SourceFunction(NamedTuple):
    linkage_name: str
    """GCC gives none for a function of C, nor for one that other units can't call."""
    name: str
    position: Position | None


class Scope(NamedTuple):
    """Stands for one inlined call."""

    function: SourceFunction
    call: Position | None
    parent: int | None


class Scopes:
    def __init__(self, listing: Listing) -> None:
        self.scopes: list[Scope] = []
        self.innermost: list[int | None] = [None for _ in listing.pieces]
        self.files = listing.files
        self._labels, sections = listing.labels, listing.debug_sections
        self._strings = dict(_STRING.findall(sections.get("str", "")))
        self._read_ranges(sections.get("ranges", ""))
        self._functions: dict[str, SourceFunction] = {}
        parts = _ENTRY.split(sections.get("info", ""))
        self._entries = {
            int(at, 16): text for at, text in zip(parts[1::3], parts[3::3], strict=True)
        }
        for tag, text in zip(parts[2::3], parts[3::3], strict=True):
            if tag == "inlined_subroutine":
                self._add(self._attributes(text))

    def move_to(self, plain: Listing, annotated: Listing) -> dict[str, set[int]]:
        """Carries scopes and positions over to another build's functions that have the same code.

        Gives each of its other functions the scopes that the `annotated` build has there.
        """
        before, self.innermost = self.innermost, [None for _ in plain.pieces]
        twins = {body.name: _code_of(annotated, body) for body in annotated.bodies}
        others: dict[str, set[int]] = {}
        for piece in plain.pieces:
            piece.position = None
        for body in plain.bodies:
            own, twin = _code_of(plain, body), twins.pop(body.name, {})
            if list(own.values()) == list(twin.values()):
                for number, other in zip(own, twin, strict=True):
                    plain.pieces[number].position = annotated.pieces[other].position
                    self.innermost[number] = before[other]
            else:
                others[body.name] = {x for number in twin if (x := before[number]) is not None}
        return others

    def _add(self, entry: _Attributes) -> None:
        """Adds a scope. It comes after its parent, whose pieces it takes over."""
        spans = [(self._labels[start], self._labels[stop]) for start, stop in self._spans(entry)]
        if not (spans := [(start, stop) for start, stop in spans if start < stop]):
            return
        origin = entry["abstract_origin"]
        if origin not in self._functions:
            self._functions[origin] = self._function_at(origin)
        parent = self.innermost[spans[0][0]]
        for start, stop in spans:
            self.innermost[start:stop] = [len(self.scopes)] * (stop - start)
        self.scopes.append(Scope(self._functions[origin], _position(entry, "call"), parent))

    def _function_at(self, reference: str | None) -> SourceFunction:
        known: dict[str, str] = {}
        while reference:
            entry = self._attributes(self._entries[int(reference, 0)])
            known = entry | known
            reference = entry.get("abstract_origin") or entry.get("specification")
        linkage_name = known.get("linkage_name", "").lstrip("*\x01")
        return SourceFunction(linkage_name, known.get("name", ""), _position(known, "decl"))

    def _attributes(self, text: str) -> dict[str, str]:
        found = {}
        for value, attribute, said in _ATTRIBUTE.findall(text):
            if attribute.endswith("name"):
                written = self._strings.get(value.strip("()")) or value[1:-1].removesuffix(r"\0")
                found[attribute] = said or unquoted(written)
            else:
                found[attribute] = value.replace("(", "").replace(")", "")
        return found

    def _read_ranges(self, text: str) -> None:
        self._range_words: list[str] = []
        self._range_starts: dict[str, int] = {}
        self._word_bytes = 4
        for label, directive, word in _RANGE_LINE.findall(text):
            if label:
                self._range_starts[label] = len(self._range_words)
            else:
                self._range_words.append(word)
                self._word_bytes = _WORD_BYTES.get(directive, 4)

    def _spans(self, entry: _Attributes) -> Iterator[tuple[str, str]]:
        if "ranges" in entry:
            label, _, offset = entry["ranges"].partition("+")
            at = self._range_starts[label] + int(offset or "0", 0) // self._word_bytes
            while (start := self._range_words[at]) != "0":
                if start.startswith((".", "$")):  # Any other pair sets a base address.
                    yield start, self._range_words[at + 1]
                at += 2
        elif "high_pc" in entry:
            yield entry["low_pc"], entry["high_pc"].partition("-")[0]


def _code_of(listing: Listing, body: Body) -> dict[int, str]:
    pieces = enumerate(listing.pieces[body.first : body.stop], body.first)
    return {
        number: _LOCAL_LABEL.sub("", without_comment(piece.text))
        for number, piece in pieces
        if piece.kind in (INSTRUCTION, ASSEMBLY)
    }


def _position(entry: _Attributes, prefix: str) -> Position | None:
    file, line, column = (
        int(entry.get(f"{prefix}_{x}", "0"), 0) for x in ("file", "line", "column")
    )
    return (file, line, column) if line else None
