"""Works out the parts and sizes of LLVM's types, and states the facts about them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from ...facts.fact_columns import FactWriter
from .ir_names import plain_name
from .ir_syntax import split, unguard

_FLOAT_BITS = {
    "half": 16, "bfloat": 16, "float": 32, "double": 64, "x86_fp80": 80, "fp128": 128,
    "ppc_fp128": 128,
}  # fmt: skip
_DEFAULT_LAYOUT = "i1:8-i8:8-i16:16-i32:32-i64:32-p:64:64"
_ALIGNMENT = re.compile(r"([ifv]\d+):(\d+)")
_POINTER = re.compile(r"p(\d*):(\d+):(\d+)")
_SEQUENCE = re.compile(r"[\[<](vscale x )?(\d+) x (.*)[\]>]")
_TAG = re.compile(r"(?:struct|class|union)\.(.*?)(?:\.\d+)*")


@dataclass(frozen=True, slots=True)
class Shape:
    kind: str
    name: str = ""
    size: int | None = None
    """The size is in bytes, with padding. An opaque struct and a scalable vector have none."""
    alignment: int = 1
    width: int | None = None
    """The width is in bits, and is set where it does not follow from the size."""
    element: str = ""
    length: int | None = None
    fields: tuple[str, ...] = ()


class Types:
    def __init__(self, out: FactWriter, layout: str, named: Mapping[str, str]) -> None:
        self._out, self._named = out, named
        parts = f"{_DEFAULT_LAYOUT}-{layout}".split("-")
        self._alignments = {x[1]: int(x[2]) // 8 for x in map(_ALIGNMENT.match, parts) if x}
        pointers = filter(None, map(_POINTER.match, parts))
        self._pointers = {x[1] or "0": (int(x[2]) // 8, int(x[3]) // 8) for x in pointers}
        self.shape = cache(self._shape)
        self.entity = cache(self._entity)

    def part(self, whole: str, index: str) -> str:
        shape = self.shape(whole)
        return shape.element or shape.fields[int(index)]

    def _entity(self, text: str) -> int:
        out, shape = self._out, self.shape(text)
        entity = out.shared_entity()
        out.add("type_kind", entity, shape.kind)
        if shape.name:
            out.add("type_name", entity, shape.name)
        if shape.size is not None and shape.size < 2**60:
            out.add("type_width", entity, shape.width or shape.size * 8)
        if shape.element:
            out.add("type_element", entity, self.entity(shape.element))
        if shape.length is not None and shape.length < 2**63:
            out.add("type_length", entity, shape.length)
        for position, member in enumerate(shape.fields):
            out.add("type_field", entity, position + 1, str(position), self.entity(member))
        return entity

    def _shape(self, text: str) -> Shape:
        if text[0] == "i":
            return self._integer(text)
        if text.startswith("ptr"):
            size, alignment = self._pointers.get(text[4:-1] or "0", self._pointers["0"])
            return Shape("pointer", "", size, alignment)
        if bits := _FLOAT_BITS.get(text):
            alignment = self._alignments.get(f"f{bits}") or _power_of_two(bits // 8)
            return Shape("float", text, _padded(bits // 8, alignment), alignment)
        if text[0] == "%":
            name = plain_name(text)
            tag = _TAG.fullmatch(name)
            kind = "union" if name.startswith("union.") else "struct"
            return self._record(kind, tag[1] if tag else name, self._named[text])
        if text.startswith(("{", "<{")):
            return self._record("struct", "", text)
        if found := _SEQUENCE.fullmatch(text):
            return self._sequence(text[0] == "<", found[3], None if found[1] else int(found[2]))
        if text == "function":
            return Shape("function")
        return Shape("void" if text == "void" else "struct", unguard(text))

    def _integer(self, text: str) -> Shape:
        bits = int(text[1:])
        listed = sorted(int(key[1:]) for key in self._alignments if key[0] == "i")
        alignment = self._alignments[f"i{next((n for n in listed if n >= bits), listed[-1])}"]
        size = _padded((bits + 7) // 8, alignment)
        return Shape("boolean" if bits == 1 else "integer", text, size, alignment, bits)

    def _record(self, kind: str, name: str, text: str) -> Shape:
        if text == "opaque":
            return Shape(kind, name)
        inside = text[2:-2] if text[0] == "<" else text[1:-1]
        fields = tuple(split(inside.strip())) if inside else ()
        size, strictest = 0, 1
        for member in map(self.shape, fields):
            if member.size is None:
                return Shape(kind, name, fields=fields)
            alignment = 1 if text[0] == "<" else member.alignment
            size, strictest = _padded(size, alignment) + member.size, max(strictest, alignment)
        return Shape(kind, name, _padded(size, strictest), strictest, fields=fields)

    def _sequence(self, is_vector: bool, element: str, length: int | None) -> Shape:
        kind, each = "vector" if is_vector else "array", self.shape(element)
        if length is None or each.size is None:
            return Shape(kind, element=element, length=length)
        if not is_vector:
            return Shape(kind, "", length * each.size, each.alignment, None, element, length)
        bits = length * (each.width or each.size * 8)
        alignment = self._alignments.get(f"v{bits}") or _power_of_two((bits + 7) // 8)
        return Shape(
            kind, "", _padded((bits + 7) // 8, alignment), alignment, bits, element, length
        )


def _padded(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


def _power_of_two(size: int) -> int:
    return 1 << (size - 1).bit_length()
