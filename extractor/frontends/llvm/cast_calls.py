"""Finds the calls through a cast in bitcode with typed pointers. Loading erases such casts."""

from collections.abc import Iterable, Iterator
from itertools import count

from .bitstream import IDENTIFICATION_BLOCK, MODULE_BLOCK, Bitstream, Block, Record, outer_blocks

# The numbers are those of LLVM's LLVMBitCodes.h.
_CONSTANTS_BLOCK, _FUNCTION_BLOCK, _TYPES_BLOCK = 11, 12, 17
_VERSION, _FUNCTION, _GLOBALS = 1, 8, (7, 8, 9, 14, 15, 18)
_VOID, _POINTER, _FUNCTION_TYPE, _NO_TYPES = 2, 8, 21, (1, 19)
_SET_TYPE, _CAST = 1, 11
_INVOKE, _CALL, _CALL_AND_BRANCH = 13, 34, 57
_WITHOUT_RESULT = frozenset((1, 10, 11, 12, 15, 24, 31, 33, 35, 36, 39, 42, 44, 45, 48, 49, 55, 60))
_HAS_FAST_MATH = 1 << 17


def cast_calls(bitcode: bytes) -> dict[int, set[int]]:
    """Gives the numbers of the `call`s through a cast in each definition. Both count from 0."""
    blocks = {each.kind: each for each in outer_blocks(bitcode)}
    if IDENTIFICATION_BLOCK not in blocks:  # It is from before LLVM 3.8, and has other records.
        return {}
    return dict(_Scanner(Bitstream(bitcode)).definitions(blocks[MODULE_BLOCK]))


class _Scanner:
    def __init__(self, stream: Bitstream) -> None:
        self._stream = stream
        self._types: list[Record] = []
        self._values = 0
        self._casts: set[int] = set()

    def definitions(self, module: Block) -> Iterator[tuple[int, set[int]]]:
        signatures: list[int] = []
        numbers, version = count(), 0
        for entry in self._stream.entries(module):
            if isinstance(entry, Record):
                self._values += entry.code in _GLOBALS
                if entry.code == _VERSION:
                    version = entry.fields[0]
                elif entry.code == _FUNCTION:  # From version 2 on, its name comes first.
                    signature, _, is_declaration = entry.fields[2 if version > 1 else 0 :][:3]
                    if not is_declaration:
                        signatures.append(signature)
            elif entry.kind == _TYPES_BLOCK:
                self._types = [x for x in self._stream.records(entry) if x.code not in _NO_TYPES]
                if all(each.code != _POINTER for each in self._types):
                    return
            elif entry.kind == _CONSTANTS_BLOCK:
                self._values = self._add_constants(entry, self._values, self._casts)
            elif entry.kind == _FUNCTION_BLOCK:
                number = next(numbers)
                if found := self._calls(self._stream.entries(entry), signatures[number]):
                    yield number, found

    def _add_constants(self, block: Block, value: int, casts: set[int]) -> int:
        """Adds the casts to a function's pointer to `casts`, and gives the next value's number."""
        is_callable = False
        for code, fields in self._stream.records(block):
            if code == _SET_TYPE:
                kind, parts = self._types[fields[0]]
                is_callable = kind == _POINTER and self._types[parts[0]].code == _FUNCTION_TYPE
                continue
            if code == _CAST and is_callable:
                casts.add(value)
            value += 1
        return value

    def _calls(self, entries: Iterable[Block | Record], signature: int) -> set[int]:
        value = self._values + len(self._types[signature].fields[2:])
        casts, numbers, found = set(self._casts), count(), set()
        for entry in entries:
            if isinstance(entry, Block):
                if entry.kind == _CONSTANTS_BLOCK:
                    value = self._add_constants(entry, value, casts)
            elif not casts and entry.code != 1:  # The constants precede all but the first record.
                break
            elif entry.code in (_CALL, _INVOKE, _CALL_AND_BRANCH):
                called, distance = _callee(entry)
                if entry.code == _CALL:
                    number = next(numbers)
                    if value - distance in casts:
                        found.add(number)
                value += self._types[self._types[called].fields[1]].code != _VOID
            else:
                value += entry.code not in _WITHOUT_RESULT
        return found


def _callee(call: Record) -> list[int]:
    """Gives the callee's type, and how many values before the call it is."""
    if call.code == _CALL:
        start = 3 if call.fields[1] & _HAS_FAST_MATH else 2
    else:
        start = 4 if call.code == _INVOKE else 4 + call.fields[3]
    return call.fields[start : start + 2]
