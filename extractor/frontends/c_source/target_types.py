"""Defines the basic types of the compiler's target, and C's conversions between them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from .c_lexer import Dialect
from .ctype import ARITHMETIC, INTEGRAL, UNKNOWN, VOID, CType, array_of

BUILTIN_TYPE = re.compile(
    r"__builtin_\w*va_list|__u?int128_t|__float(?:80|128)|__ibm128|__ieee128|__bf16|__fp16|__mfp8"
    r"|__(?:Int|Uint|Float|Poly|Bfloat|Mfloat|SV)\w+_t|__simd\d+_\w+_t"
    r"|__builtin_(?:aarch64_simd|neon)_(?:u?[a-z][if]|poly\d+|bf)"
    r"|(?:u?int|[bm]?float|poly)\d+x\d+x\d_t|sv(?:bool|u?int\d+|b?float\d+)(?:x\d)?_t"
)
"""GCC declares these names as types by itself, on one target or another."""

_RANKS = ("char", "short", "int", "long", "long long", "__int128")
_SIZED_FLOAT = re.compile(r"(?:_Float|_Decimal|__float|__ibm|__ieee|__bf|__fp)(\d+)(x?)")
_MODE_BYTES = {"QI": 1, "HI": 2, "SI": 4, "DI": 8, "TI": 16, "byte": 1}
_MODE_FLOATS = {"HF": "_Float16", "SF": "float", "DF": "double", "XF": "long double"}


class Target:
    def __init__(self, macros: Mapping[str, str], flags: Sequence[str] = ()) -> None:
        self._macros = macros
        self.byte = int(macros["__CHAR_BIT__"])
        self.largest_alignment = int(macros.get("__BIGGEST_ALIGNMENT__", 16))
        self.short_enums = _is_on("short-enums", flags) or (
            macros.get("__ARM_SIZEOF_MINIMAL_ENUM") == "1"
        )
        self.has_usual_layout = "_WIN32" not in macros and not any(
            flag.startswith(("-fpack-struct", "-mms-bitfields", "-malign-double")) for flag in flags
        )
        self.padding_aligns = "__aarch64__" in macros or "__arm__" in macros
        """Tells whether an unnamed bit-field adds to the alignment of its struct."""
        self.field_alignment_limit = 4 if "__i386__" in macros else None
        """On some targets `double` and `long long` are less aligned in a struct than alone."""
        version = int(macros.get("__STDC_VERSION__", "0").rstrip("L"))
        self.dialect = Dialect(
            gnu="__STRICT_ANSI__" not in macros and "-fno-asm" not in flags,
            c99=version >= 199901,
            c23=version > 201710 and int(macros["__GNUC__"]) >= 13,
        )
        self._named: dict[tuple[str, ...], CType] = {}
        self._pointers: dict[CType, CType] = {}
        self.pointer_size = self._size("POINTER")
        self.int = self.named(["int"])
        self.char = self.named(["char"])
        self.bool = self.named(["_Bool"])
        self.double = self.named(["double"])
        self.size_t = self.of_macro("SIZE")
        self.ptrdiff_t = self.of_macro("PTRDIFF")

    def of_macro(self, name: str) -> CType:
        return self.named(self._macros.get(f"__{name}_TYPE__", "int").split())

    def named(self, words: Iterable[str]) -> CType:
        """Gives the type that keywords such as `unsigned long`, or one built-in name, stand for."""
        key = tuple(words)
        if key not in self._named:
            self._named[key] = self._from_words([_SPELLINGS.get(word, word) for word in key])
        return self._named[key]

    def pointer_to(self, element: CType) -> CType:
        if element not in self._pointers:
            size = self.pointer_size
            self._pointers[element] = CType(
                "pointer", "", size, element=element, own_alignment=size
            )
        return self._pointers[element]

    def integer(self, rank: str, unsigned: bool) -> CType:
        return self.named(["unsigned" if unsigned else "signed", *rank.split()])

    def integer_of_size(self, size: int, unsigned: bool) -> CType:
        ranks = ("int", *_RANKS)
        fitting = (self.integer(rank, unsigned) for rank in ranks)
        return next((found for found in fitting if found.size == size), UNKNOWN)

    def bit_precise(self, bits: int, unsigned: bool) -> CType:
        size = next((size for size in (1, 2, 4, 8) if bits <= size * self.byte), None)
        return CType("integer", "_BitInt", size, bits, unsigned, own_alignment=size)

    def complex_of(self, part: CType) -> CType:
        size = part.size and 2 * part.size
        return CType("complex", "", size, element=part, own_alignment=part.alignment)

    def vector_of(self, element: CType, size: int | None) -> CType:
        length = size // element.size if size and element.size else None
        alignment = size if size and size <= self.largest_alignment else None
        return CType("vector", "", size, element=element, length=length, own_alignment=alignment)

    def with_mode(self, declared: CType, mode: str) -> CType:
        if declared.kind == "pointer":
            return declared
        if vector := re.fullmatch(r"V(\d+)(\w+)", mode):
            element = self.with_mode(declared, vector[2])
            return self.vector_of(element, element.size and element.size * int(vector[1]))
        if mode in _MODE_FLOATS:
            return self.named(_MODE_FLOATS[mode].split())
        size = self.pointer_size if mode in ("word", "pointer") else _MODE_BYTES.get(mode)
        return self.integer_of_size(size, declared.unsigned) if size else UNKNOWN

    def decayed(self, of: CType) -> CType:
        if of.kind == "array":
            return self.pointer_to(of.element or UNKNOWN)
        return self.pointer_to(of) if of.kind == "function" else of.unqualified()

    def promoted(self, of: CType) -> CType:
        if of.kind not in INTEGRAL or of.name == "_BitInt":
            return self.decayed(of)
        if (of.precision or 0) < (self.int.precision or 0):
            return self.int
        return of.element if of.kind == "enum" and of.element else of.unqualified()

    def common(self, a: CType, b: CType) -> CType:
        if a is b is self.int:
            return a
        if "vector" in (a.kind, b.kind):
            return (a if a.kind == "vector" else b).unqualified()
        if a.kind not in ARITHMETIC or b.kind not in ARITHMETIC:
            return UNKNOWN
        if "complex" in (a.kind, b.kind):
            a, b = (of.element if of.kind == "complex" and of.element else of for of in (a, b))
            return self.complex_of(self.common(a, b))
        if a.kind not in INTEGRAL or b.kind not in INTEGRAL:
            return max(a, b, key=_float_rank).unqualified()
        low, high = sorted((self.promoted(a), self.promoted(b)), key=_integer_rank)
        if low.unsigned and not high.unsigned and low.precision == high.precision:
            return self.integer(_rank_of(high), True) if high.name else low
        return high

    def _size(self, name: str) -> int:
        return int(self._macros[f"__SIZEOF_{name.upper().replace(' ', '_')}__"])

    def _scalar(self, kind: str, name: str, size: int, unsigned: bool = False) -> CType:
        alignment = min(size & -size, self.largest_alignment)
        return CType(kind, name, size, size * self.byte, unsigned, own_alignment=alignment)

    def _from_words(self, words: list[str]) -> CType:
        if "_Complex" in words:
            parts = [word for word in words if word != "_Complex"]
            return self.complex_of(self.named(parts or ["double"]))
        if {"_Fract", "_Accum"}.intersection(words):
            return CType("fixed", " ".join(words))
        if "double" in words or "float" in words:
            name = "long double" if "long" in words else words[0]
            return self._scalar("float", name, self._size(name))
        if set(words) <= {"signed", "unsigned", *_RANKS}:
            return self._integer(words)
        return self._from_name(words[0])

    def _integer(self, words: list[str]) -> CType:
        unsigned = "unsigned" in words
        if "char" in words:
            sign = "unsigned " if unsigned else "signed " if "signed" in words else ""
            unsigned |= not sign and "__CHAR_UNSIGNED__" in self._macros
            return self._scalar("integer", f"{sign}char", 1, unsigned)
        if "__int128" in words:
            name = "__int128 unsigned" if unsigned else "__int128"
            return self._scalar("integer", name, 16, unsigned)
        length = [word for word in words if word in ("short", "long")]
        name = " ".join([*length, "unsigned int" if unsigned else "int"])
        return self._scalar("integer", name, self._size(" ".join(length) or "int"), unsigned)

    def _from_name(self, name: str) -> CType:
        if name == "void":
            return VOID
        if name == "_Bool":
            return replace(self._scalar("boolean", name, 1, True), precision=1)
        if name in ("__int128_t", "__uint128_t"):
            return self.integer("__int128", name == "__uint128_t")
        if name in ("__float80", "_Float64x"):
            return replace(self.named(["long", "double"]), name=name)
        if sized := _SIZED_FLOAT.fullmatch(name):
            size = int(sized[1]) // self.byte * (2 if sized[2] else 1)
            return self._scalar("float", name.replace("__float", "_Float"), size)
        if name == "__builtin_va_list" and "__x86_64__" in self._macros:
            return array_of(CType("struct", "__va_list_tag"), 1)
        if lanes := re.fullmatch(r"__(Int|Uint|Float|Poly)(\d+)x(\d+)_t", name):
            size = int(lanes[2]) // self.byte
            element = self.integer_of_size(size, lanes[1] != "Int")
            if lanes[1] == "Float":
                element = self.with_mode(self.double, {2: "HF", 4: "SF"}.get(size, "DF"))
            return self.vector_of(element, size * int(lanes[3]))
        return UNKNOWN


_SPELLINGS = {
    "__signed": "signed", "__signed__": "signed", "__complex": "_Complex", "bool": "_Bool",
    "__complex__": "_Complex", "__int128__": "__int128",
}  # fmt: skip


def _is_on(option: str, flags: Sequence[str]) -> bool:
    given = [flag for flag in flags if flag in (f"-f{option}", f"-fno-{option}")]
    return given[-1:] == [f"-f{option}"]


def _rank_of(integer: CType) -> str:
    return next((rank for rank in ("__int128", "long long", "long") if rank in integer.name), "int")


def _integer_rank(integer: CType) -> tuple[int, int, bool]:
    rank = -1 if integer.name == "_BitInt" else _RANKS.index(_rank_of(integer))
    return integer.precision or 0, rank, integer.unsigned


def _float_rank(of: CType) -> tuple[bool, bool, int, bool]:
    return of.kind == "float", of.kind == "fixed", of.size or 0, of.name.startswith("_Float")
