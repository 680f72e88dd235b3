"""Reads the lists of functions in GCC's `.gcno` and `.gcda` files, and makes the two agree.

GCC knows a function by checksums of its name, its line and its file's path as the build spelt it.
So a profile is renumbered for featlog's own compilation, once the shapes of the functions match.
"""

import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_ORDERS = {b"adcg": "<", b"gcda": ">", b"oncg": "<", b"gcno": ">"}
_FUNCTION, _ARC_COUNTERS = 0x01000000, 0x01A10000
_FIRST_IN_BYTES = 12
"""Before this GCC, lengths are in words, and the header has no checksum."""


class MismatchError(Exception):
    """The argument says how a profile differs from the code."""


class Function(NamedTuple):
    offset: int
    identity: int
    line_checksum: int
    shape_checksum: int
    name: str
    """Empty in a `.gcda`."""


class GcovFile:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.functions: list[Function | None] = []
        """None is an inline function whose counts are in another object's file."""
        self.has_value_profiles = False
        try:
            self._order = _ORDERS[content[:4]]
            self.version = struct.pack(">I", self._word(4)).decode()
            self._unit = 1 if self.major >= _FIRST_IN_BYTES else 4
            self._read_records(has_names=b"no" in content[:4] or b"on" in content[:4])
        except (KeyError, ValueError, struct.error):
            raise MismatchError("it is damaged or cut short") from None

    @property
    def major(self) -> int:
        return (ord(self.version[0]) - ord("A")) * 10 + int(self.version[1])

    def renumbered(self, notes: "GcovFile") -> bytes:
        """These counts, as the compilation that wrote `notes` would have had them written."""
        if self.version != notes.version:
            raise MismatchError(f"it is from GCC {self.major}.{self.version[2]}; see --cc")
        content = bytearray(self.content)
        content[8:12] = notes.content[8:12]
        for counted, own in _pairs(self.functions, [*filter(None, notes.functions)]):
            struct.pack_into(f"{self._order}II", content, counted.offset, *own[1:3])
        return bytes(content)

    def _word(self, offset: int) -> int:
        return int(struct.unpack_from(f"{self._order}I", self.content, offset)[0])

    def _string(self, offset: int) -> tuple[str, int]:
        end = offset + 4 + self._word(offset) * self._unit
        return self.content[offset + 4 : end].rstrip(b"\0").decode(errors="backslashreplace"), end

    def _read_records(self, has_names: bool) -> None:
        offset = 16 if self.major >= _FIRST_IN_BYTES else 12
        if has_names:
            offset = self._string(offset)[1] + 4
        while offset != len(self.content) and (tag := self._word(offset)):
            length, offset = self._word(offset + 4), offset + 8
            if tag == _FUNCTION and length:
                name = self._string(offset + 12)[0] if has_names else ""
                identity, line, shape = (self._word(offset + k) for k in (0, 4, 8))
                self.functions.append(Function(offset, identity, line, shape, name))
            elif tag == _FUNCTION:
                self.functions.append(None)
            self.has_value_profiles |= _ARC_COUNTERS < tag < 2 * _FUNCTION
            offset += 0 if length >> 31 else length * self._unit  # A negative one is all zeros.


def _pairs(
    counted: Sequence[Function | None], own: Sequence[Function]
) -> Iterator[tuple[Function, Function]]:
    if len(counted) != len(own):
        raise MismatchError(f"it counts {len(counted)} functions, and this build has {len(own)}")
    by_identity = {each.identity: each for each in counted if each}
    identities = {each.identity for each in own}
    unnamed = iter([each for each in counted if not each or each.identity not in identities])
    for function in own:
        found = by_identity.get(function.identity) or next(unnamed)
        if found is None:
            continue
        if found.identity != function.identity == _public_identity(function.name):
            raise MismatchError(f"it has no counts for `{function.name}`")
        if found.shape_checksum != function.shape_checksum:
            raise MismatchError(f"`{function.name}` had other branches in the training build")
        yield found, function


def _public_identity(name: str) -> int:
    """That of a function with external linkage, which depends on nothing but its name."""
    checksum = 0
    for byte in name.encode() + b"\0":
        checksum ^= byte << 24
        for _ in range(8):
            checksum = (checksum << 1) ^ (0x104C11DB7 if checksum >> 31 else 0)
    return checksum & 0x7FFFFFFF or 1
