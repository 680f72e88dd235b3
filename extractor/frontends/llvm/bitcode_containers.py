"""Finds the modules in a file: text, bitcode, an object, a program, or an archive of objects."""

import struct
from collections.abc import Iterator

from ...project.languages import is_bitcode
from .bitstream import IDENTIFICATION_BLOCK, MAGIC, MODULE_BLOCK, STRING_TABLE_BLOCK, outer_blocks
from .loader_client import LLVM, LoadError

_ARCHIVE = b"!<arch>\n"
_MEMBER_HEADER = struct.Struct("16s32x10s2x")
_OBJECT_STARTS = (
    b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\0asm", b"\x64\x86", b"\x64\xaa",
    b"\x4c\x01",
)  # fmt: skip


class NoBitcodeError(Exception):
    """An object or an archive has only machine code."""


def modules_in(content: bytes) -> list[bytes]:
    """Splits a file into modules, each of which is text or bitcode that LLVM can load alone."""
    if not (is_bitcode(content) or content.startswith((_ARCHIVE, *_OBJECT_STARTS))):
        return [content]
    members = _members(content) if content.startswith(_ARCHIVE) else [content]
    modules = [module for member in members for module in _modules(_bitcode_of(member))]
    if not (modules or is_bitcode(content)):
        raise NoBitcodeError
    return modules or [content]


def _members(archive: bytes) -> Iterator[bytes]:
    at = len(_ARCHIVE)
    while at + _MEMBER_HEADER.size <= len(archive):
        name, size = _MEMBER_HEADER.unpack_from(archive, at)
        start = at + _MEMBER_HEADER.size
        if not size.strip().isdigit() or (end := start + int(size)) > len(archive):
            raise LoadError(f"the archive is damaged at byte {at}")
        # BSD's `ar` puts a long name before the content.
        name_size = name.removeprefix(b"#1/").strip() if name.startswith(b"#1/") else b""
        yield archive[start + (int(name_size) if name_size.isdigit() else 0) : end]
        at = end + end % 2


def _bitcode_of(member: bytes) -> bytes:
    if member.startswith(_OBJECT_STARTS):
        return LLVM.embedded_bitcode(member)
    return member if is_bitcode(member) else b""


def _modules(bitcode: bytes) -> Iterator[bytes]:
    """Splits bitcode that a linker has joined and padded. A file's modules share their names."""
    at = 0
    while (at := bitcode.find(MAGIC, at)) >= 0:
        start, waiting = at, list[bytes]()
        first = at = at + len(MAGIC)
        for block in outer_blocks(bitcode, start):
            if block.kind == MODULE_BLOCK:
                waiting.append(MAGIC + bitcode[first : block.end])
            elif block.kind == STRING_TABLE_BLOCK:
                yield from (module + bitcode[at : block.end] for module in waiting)
                waiting.clear()
            first, at = at if block.kind == IDENTIFICATION_BLOCK else block.end, block.end
        yield from waiting  # Before LLVM 5 there was no such table.
        if first != at or at == start + len(MAGIC):  # It is cut short, and LLVM will say so.
            yield bitcode[start:]
            return
