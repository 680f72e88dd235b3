"""Works out the types and values of constants, and folds constant expressions."""

import math
import operator
import re
from collections.abc import Callable

from .ctype import INTEGRAL, UNKNOWN, CType, array_of
from .target_types import Target

Value = int | float

_INTEGER = re.compile(r"(0x[0-9a-f]+|0[bo][0-7]+|[0-9]+)((?:[ulij]|wb)*)")
_FLOAT = re.compile(r"(0x[0-9a-f.]+p[-+]?\d+|[0-9.]+(?:e[-+]?\d+)?)(.*)")
_FLOAT_SUFFIXES = {
    "": "double", "d": "double", "f": "float", "l": "long double", "q": "_Float128",
    "w": "__float80", "df": "_Decimal32", "dd": "_Decimal64", "dl": "_Decimal128", "bf16": "__bf16",
}  # fmt: skip
_PIECE = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"')
_CHARACTER = re.compile(r"\\x([0-9a-fA-F]+)|\\([0-7]{1,3})|\\(u.{4}|U.{8})|\\(.)|(.)", re.DOTALL)
_ESCAPES = dict(zip("abefnrtvE", "\a\b\x1b\f\n\r\t\v\x1b", strict=True))
_WIDE = {"L": "WCHAR", "u": "CHAR16", "U": "CHAR32"}
COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq,
    "!=": operator.ne,
}  # fmt: skip
_RING = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


def literal(text: str, target: Target) -> tuple[CType, Value | None]:
    if text[-1] == '"':
        element = _character_type(text.partition('"')[0], target)
        length = sum(len(_units(piece, element)) for piece in _PIECE.findall(text))
        return array_of(element, length + 1), None
    if text[-1] == "'":
        return _character(text, target)
    if text in ("true", "false"):
        return target.bool, int(text == "true")
    if found := _INTEGER.fullmatch(text.lower()):
        return _integer(found[1], found[2], target)
    if found := _FLOAT.fullmatch(text.lower()):
        return _float(found[1], found[2], target)
    return target.pointer_to(target.named(["void"])), None


def convert(value: Value | None, to: CType) -> Value | None:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if to.kind == "boolean":
        return int(value != 0)
    if to.kind in INTEGRAL:
        wrapped = to.wrap(int(value))
        return wrapped if isinstance(value, int) or wrapped == int(value) else None
    return float(value) if to.kind == "float" and abs(value) < 2**1000 else None


def fold(symbol: str, left: Value | None, right: Value | None, of: CType) -> Value | None:
    """Applies an operator in the type `of`. Gives None where C leaves the result undefined."""
    left, right = convert(left, of), right if symbol in ("<<", ">>") else convert(right, of)
    if left is None or right is None or (symbol in ("/", "%") and right == 0):
        return None
    if symbol in COMPARISONS:
        return int(COMPARISONS[symbol](left, right))
    if symbol in _RING:
        return convert(_RING[symbol](left, right), of)
    if isinstance(left, float) or isinstance(right, float):
        return convert(left / right, of)
    if symbol in _BITWISE:
        return of.wrap(_BITWISE[symbol](left, right))
    if symbol in ("<<", ">>"):
        if not 0 <= right < (of.precision or 0):
            return None
        return of.wrap(left << right if symbol == "<<" else left >> right)
    quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return of.wrap(quotient if symbol == "/" else left - quotient * right)


def _integer(digits: str, suffix: str, target: Target) -> tuple[CType, int | None]:
    is_decimal = digits[0] != "0"
    value = int(digits, 8) if not is_decimal and digits.isdigit() else int(digits, 0)
    if "i" in suffix or "j" in suffix:
        return target.complex_of(target.int), None
    if "wb" in suffix:
        bits = max(value.bit_length(), 1) + ("u" not in suffix)
        return target.bit_precise(bits, "u" in suffix), value
    signs = [True] if "u" in suffix else [False] if is_decimal else [False, True]
    for rank in ("int", "long", "long long", "__int128")[suffix.count("l") :]:
        for unsigned in signs:
            if (of := target.integer(rank, unsigned)).wrap(value) == value:
                return of, value
    return UNKNOWN, None


def _float(digits: str, suffix: str, target: Target) -> tuple[CType, float | None]:
    real = suffix.replace("i", "").replace("j", "")
    name = _FLOAT_SUFFIXES.get(real) or (f"_Float{real[1:]}" if real[0] == "f" else "_Fract")
    of = target.named(name.split())
    if real != suffix:
        return target.complex_of(of), None
    try:
        return of, float.fromhex(digits) if digits.startswith("0x") else float(digits)
    except OverflowError:
        return of, math.inf


def _character(text: str, target: Target) -> tuple[CType, int | None]:
    prefix, _, rest = text.partition("'")
    of = _character_type(prefix, target)
    units = _units(rest[:-1], of)
    if prefix:
        of = target.integer("char", True) if prefix == "u8" else of
        return of, of.wrap(units[-1])
    if len(units) == 1:
        return target.int, of.wrap(units[0])
    return target.int, target.int.wrap(int.from_bytes(bytes(unit & 255 for unit in units)))


def _character_type(prefix: str, target: Target) -> CType:
    return target.of_macro(_WIDE[prefix]) if prefix in _WIDE else target.char


def _units(text: str, of: CType) -> list[int]:
    """Gives the code units that the inside of a literal stands for."""
    if text.isascii() and "\\" not in text:
        return list(text.encode())
    units: list[int] = []
    for hexadecimal, octal, universal, escaped, plain in _CHARACTER.findall(text):
        if hexadecimal or octal:
            units.append(int(hexadecimal, 16) if hexadecimal else int(octal, 8))
            continue
        character = chr(int(universal[1:], 16)) if universal else _ESCAPES.get(escaped, escaped)
        character = character or plain
        if of.size == 1:
            units += character.encode(errors="surrogateescape")
        else:
            units += [ord(character)] * (2 if of.size == 2 and ord(character) > 0xFFFF else 1)
    return units
