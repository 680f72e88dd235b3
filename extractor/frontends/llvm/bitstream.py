"""Reads the blocks and records of LLVM's bitcode, as its "Bitcode File Format" describes them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

MAGIC = b"BC\xc0\xde"
MODULE_BLOCK, IDENTIFICATION_BLOCK, STRING_TABLE_BLOCK = 8, 13, 23

_END_BLOCK, _ENTER_BLOCK, _DEFINE_ABBREVIATION, _UNABBREVIATED = range(4)
_LITERAL, _FIXED, _VARIABLE, _ARRAY, _CHARACTER, _BLOB = range(6)
_INFORMATION_BLOCK = 0
_WORD = 32

_Abbreviation = list[tuple[int, int]]
"""An abbreviation has the encoding of each field, with its width or its value."""


class Block(NamedTuple):
    kind: int
    code_width: int
    start: int
    end: int


class Record(NamedTuple):
    code: int
    fields: list[int]


def outer_blocks(content: bytes, start: int = 0) -> Iterator[Block]:
    """Gives the whole blocks that follow the magic number at `start`."""
    at = start + len(MAGIC)
    while at + 8 <= len(content) and content[at] & 3 == _ENTER_BLOCK:
        block = _Cursor(content, at * 8 + 2).block()
        if block.end > len(content):
            return
        yield block
        at = block.end


class Bitstream:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._shared: dict[int, list[_Abbreviation]] = defaultdict(list)

    def entries(self, block: Block) -> Iterator[Block | Record]:
        """Gives the records and blocks in a block, without entering those blocks."""
        cursor, abbreviations = _Cursor(self._content, block.start * 8), [*self._shared[block.kind]]
        while (code := cursor.fixed(block.code_width)) != _END_BLOCK:
            if code == _ENTER_BLOCK:
                inner = cursor.block()
                if inner.kind == _INFORMATION_BLOCK:
                    self._share_abbreviations(inner)
                cursor.bit = inner.end * 8
                yield inner
            elif code == _DEFINE_ABBREVIATION:
                abbreviations.append(cursor.abbreviation())
            elif code == _UNABBREVIATED:
                yield cursor.plain_record()
            else:
                yield cursor.record(abbreviations[code - _UNABBREVIATED - 1])

    def records(self, block: Block) -> Iterator[Record]:
        return (entry for entry in self.entries(block) if isinstance(entry, Record))

    def _share_abbreviations(self, information: Block) -> None:
        cursor, kind = _Cursor(self._content, information.start * 8), 0
        while (code := cursor.fixed(information.code_width)) != _END_BLOCK:
            if code == _DEFINE_ABBREVIATION:
                self._shared[kind].append(cursor.abbreviation())
            elif (record := cursor.plain_record()).code == 1:
                kind = record.fields[0]


class _Cursor:
    def __init__(self, content: bytes, bit: int) -> None:
        self._content, self.bit = content, bit

    def fixed(self, width: int) -> int:
        byte, shift = divmod(self.bit, 8)
        self.bit += width
        bits = int.from_bytes(self._content[byte : byte + 9], "little")
        return bits >> shift & ((1 << width) - 1)

    def variable(self, width: int) -> int:
        value, shift, more = 0, 0, 1 << width - 1
        while (chunk := self.fixed(width)) & more:
            value, shift = value | (chunk ^ more) << shift, shift + width - 1
        return value | chunk << shift

    def block(self) -> Block:
        kind, code_width = self.variable(8), self.variable(4)
        self.bit += -self.bit % _WORD
        words = self.fixed(_WORD)
        return Block(kind, code_width, self.bit // 8, self.bit // 8 + 4 * words)

    def abbreviation(self) -> _Abbreviation:
        return [self._encoding() for _ in range(self.variable(5))]

    def plain_record(self) -> Record:
        return Record(self.variable(6), [self.variable(6) for _ in range(self.variable(6))])

    def record(self, abbreviation: _Abbreviation) -> Record:
        """Reads an abbreviated record, and leaves out any blob."""
        fields: list[int] = []
        for encoding, number in abbreviation:
            if encoding == _ARRAY:  # The last encoding is that of its elements.
                fields += [self._field(*abbreviation[-1]) for _ in range(self.variable(6))]
                break
            if encoding == _BLOB:
                size = self.variable(6) * 8
                self.bit += -self.bit % _WORD + size + -size % _WORD
            else:
                fields.append(self._field(encoding, number))
        return Record(fields[0], fields[1:])

    def _encoding(self) -> tuple[int, int]:
        if self.fixed(1):
            return _LITERAL, self.variable(8)
        encoding = self.fixed(3)
        return encoding, self.variable(5) if encoding in (_FIXED, _VARIABLE) else 0

    def _field(self, encoding: int, number: int) -> int:
        if encoding == _LITERAL:
            return number
        if encoding == _VARIABLE and number:
            return self.variable(number)
        return self.fixed(6 if encoding == _CHARACTER else number)
