"""Reads GCC's `.gcno` files, which describe functions, and `.gcda` files, which count them."""

import os
import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from .flow_conservation import Flow

_ORDERS = {b"adcg": "<", b"gcda": ">", b"oncg": "<", b"gcno": ">"}
_FUNCTION, _ARCS, _LINES, _ARC_COUNTERS = 0x01000000, 0x01430000, 0x01450000, 0x01A10000
_ON_TREE, _FAKE = 1, 2
_FIRST_IN_BYTES = 12
"""Before this version of GCC, lengths are in words, and the header has no checksum."""
_MOST_COUNTERS = 1 << 24

ENTRY, EXIT = 0, 1


class MismatchError(Exception):
    """A profile differs from the code. The argument says how."""


class Arc(NamedTuple):
    source: int
    target: int
    is_counted: bool
    is_fake: bool
    """A fake arc stands for a call that does not return, or returns twice."""


@dataclass
class Function:
    offset: int
    identity: int
    line_checksum: int
    shape_checksum: int
    counters: tuple[int, ...] | None = None
    """Only a `.gcda` has counters, and only a `.gcno` has the fields below."""
    name: str = ""
    file: str = ""
    first_line: int = 0
    last_line: int = 0
    arcs: list[Arc] = field(default_factory=list)

    def arc_counts(self, counters: Iterable[int]) -> list[tuple[Arc, int]]:
        """Works out every arc's count. GCC counts only as many arcs as that needs."""
        ends = [*((arc.source, arc.target) for arc in self.arcs), (EXIT, ENTRY)]
        flow = Flow(dict(enumerate(ends)), None)
        counted = (k for k, arc in enumerate(self.arcs) if arc.is_counted)
        for k, count in zip(counted, counters, strict=True):
            flow.know(k, count)
        counts = flow.solve()
        return [(arc, counts[k]) for k, arc in enumerate(self.arcs)]


class GcovFile:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.functions: list[Function | None] = []
        """None is an inline function whose counts are in another object's file."""
        self.has_value_profiles = False
        self.folder = ""
        self.lines: dict[str, set[int]] = {}
        try:
            self._order = _ORDERS[content[:4]]
            self.version = struct.pack(">I", self._word(4)).decode()
            self.stamp = self._word(8)
            self._unit = 1 if self.major >= _FIRST_IN_BYTES else 4
            self._read_records(are_notes=content[:4] in (b"oncg", b"gcno"))
        except (KeyError, IndexError, ValueError, struct.error):
            raise MismatchError("it is damaged or cut short") from None

    @property
    def major(self) -> int:
        return (ord(self.version[0]) - ord("A")) * 10 + int(self.version[1])

    @property
    def present(self) -> list[Function]:
        return [each for each in self.functions if each]

    @cached_property
    def lines_by_path(self) -> dict[str, set[int]]:
        paths = (os.path.realpath(os.path.join(self.folder, file)) for file in self.lines)
        return dict(zip(paths, self.lines.values(), strict=True))

    def renumbered(self, notes: "GcovFile", pairs: Iterable[tuple[Function, Function]]) -> bytes:
        """Gives these counts as the compilation that wrote `notes` would have had them written."""
        content = bytearray(self.content)
        content[8:12] = notes.content[8:12]
        for counted, own in pairs:
            numbers = own.identity, own.line_checksum
            struct.pack_into(f"{self._order}II", content, counted.offset, *numbers)
        return bytes(content)

    def _word(self, offset: int) -> int:
        return self._words(offset, 1)[0]

    def _words(self, offset: int, count: int) -> tuple[int, ...]:
        return struct.unpack_from(f"{self._order}{count}I", self.content, offset)

    def _string(self, offset: int) -> tuple[str, int]:
        end = offset + 4 + self._word(offset) * self._unit
        return self.content[offset + 4 : end].rstrip(b"\0").decode(errors="surrogateescape"), end

    def _read_records(self, are_notes: bool) -> None:
        offset = 16 if self.major >= _FIRST_IN_BYTES else 12
        if are_notes:
            self.folder, offset = self._string(offset)
            offset += 4
        while offset != len(self.content) and (tag := self._word(offset)):
            length, offset = self._word(offset + 4), offset + 8
            is_all_zeros = bool(length >> 31)  # Its length is then negative, and nothing follows.
            size = ((1 << 32) - length if is_all_zeros else length) * self._unit
            if tag == _FUNCTION:
                self.functions.append(self._function(offset, are_notes) if size else None)
            elif tag in (_ARCS, _ARC_COUNTERS):
                if not (function := self.functions[-1]) or size > 8 * _MOST_COUNTERS:
                    raise ValueError
                words = (0,) * (size // 4) if is_all_zeros else self._words(offset, size // 4)
                (_add_arcs if tag == _ARCS else _add_counters)(function, words)
            elif tag == _LINES:
                self._read_lines(offset + 4, offset + size)
            self.has_value_profiles |= _ARC_COUNTERS < tag < 2 * _FUNCTION
            offset += 0 if is_all_zeros else size
        is_cut = offset == len(self.content) or any(x.counters is None for x in self.present)
        if not are_notes and (is_cut or any(self.content[offset:])):  # Counts end with a zero.
            raise ValueError

    def _function(self, offset: int, are_notes: bool) -> Function:
        identity, line_checksum, shape_checksum = self._words(offset, 3)
        function = Function(offset, identity, line_checksum, shape_checksum)
        if are_notes:
            function.name, offset = self._string(offset + 12)
            function.file, offset = self._string(offset + 4)
            function.first_line, _, function.last_line = self._words(offset, 3)
        return function

    def _read_lines(self, offset: int, end: int) -> None:
        lines = set[int]()
        while offset < end:
            if line := self._word(offset):
                lines.add(line)
                offset += 4
            else:
                file, offset = self._string(offset + 4)
                lines = self.lines.setdefault(file, set()) if file else lines


def _add_arcs(function: Function, words: tuple[int, ...]) -> None:
    for target, flags in zip(words[1::2], words[2::2], strict=True):
        function.arcs.append(Arc(words[0], target, not flags & _ON_TREE, bool(flags & _FAKE)))


def _add_counters(function: Function, words: tuple[int, ...]) -> None:
    halves = zip(words[::2], words[1::2], strict=True)
    function.counters = tuple(low | high << 32 for low, high in halves)
    if any(count >> 63 for count in function.counters):
        raise ValueError
