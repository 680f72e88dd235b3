"""Computes Soufflé's functors and tests on single values."""

import math
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from ...rule_schema import INTEGER_RANGES, RECORD
from .. import faults

_WORD = 2**64
_INTEGER_TEXT = re.compile(r"(-?0x[0-9a-fA-F]+)|(-?0b[01]+)|\s*[-+]?[0-9]+", re.ASCII)
_FLOAT_TEXT = re.compile(
    r"\s*([-+]?0x[0-9a-f]+\.?[0-9a-f]*(?:p[-+]?\d+)?)|\s*[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf)",
    re.ASCII | re.IGNORECASE,
)
_Function = Callable[..., Any]


class FailedError(Exception):
    pass


def function_for(functor: str, primitive: str) -> _Function:
    if functor.startswith("to_"):
        return lambda value: _converted(value, primitive)
    if functor == "field":  # Of another branch it gives anything, since `is` drops the row.
        filler = "" if primitive in ("symbol", RECORD) else 0
        return lambda record, tag, k: (
            record.fields[k] if getattr(record, "tag", "") == tag else filler
        )
    if functor in _EXACT:
        return _EXACT[functor]
    if primitive == "float":
        of_floats = _OF_FLOATS[functor]
        return lambda *values: _real(of_floats(*values))
    fitting = INTEGER_RANGES[primitive]
    if functor in _WRAPPING:
        bits, least = _WRAPPING[functor], fitting.start
        return lambda *values: (bits(*values) - least) % _WORD + least
    of_integers = _OF_INTEGERS[functor]
    return lambda *values: _fitted(of_integers(*values), fitting)


def range_values(start: Any, stop: Any, step: Any = None) -> Iterator[Any]:
    if step is None:
        step = 1 if start <= stop else -1
    while start < stop if step > 0 else start > stop if step < 0 else start != stop:
        yield start
        if start + step == start:
            return
        start += step


def _fitted(value: int, fitting: range) -> int:
    if value not in fitting:
        raise FailedError(faults.OVERFLOW)
    return value


def _real(value: float) -> float:
    if value != value:
        raise FailedError(faults.NOT_A_NUMBER)
    return value + 0.0  # This turns -0.0 into 0.0.


def _quotient(left: int, right: int) -> int:
    if right == 0:
        raise FailedError(faults.DIVISION_BY_ZERO)
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def _float_quotient(left: float, right: float) -> float:
    return left / right if right else left * math.inf


def _power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except OverflowError:
        return -math.inf if base < 0 and exponent % 2 == 1 else math.inf
    except ValueError:
        return math.nan if base else math.inf


def _integer_power(base: int, exponent: int) -> int:
    """Computes an integer power in floating point, as Soufflé does."""
    power = _power(float(base), float(exponent))
    return _WORD if math.isinf(power) else int(power)


def _substring(text: str, start: int, length: int) -> str:
    if start < 0:
        return ""
    try:
        return text.encode()[start : None if length < 0 else start + length].decode()
    except UnicodeDecodeError:
        raise FailedError(faults.BAD_SUBSTRING) from None


def _converted(value: Any, primitive: str) -> Any:
    if primitive == "symbol":
        return f"{value:f}" if isinstance(value, float) else str(value)
    try:
        value = _leading_number(value, primitive) if isinstance(value, str) else value
        if primitive == "float":
            return float(value) + 0.0
        return _fitted(int(value), INTEGER_RANGES[primitive])
    except (FailedError, OverflowError, ValueError):
        raise FailedError(faults.BAD_CONVERSION) from None


def _leading_number(text: str, primitive: str) -> float:
    if not (found := (_FLOAT_TEXT if primitive == "float" else _INTEGER_TEXT).match(text)):
        raise ValueError
    if primitive == "float":
        return float.fromhex(found[1]) if found[1] else float(found[0])
    return int(found[0], 0 if found.lastindex else 10)


_EXACT: dict[str, _Function] = {
    "is": lambda record, tag: int(getattr(record, "tag", "") == tag),
    "min": min,
    "max": max,
    "cat": lambda *parts: "".join(parts),
    "strlen": lambda text: len(text.encode()),
    "substr": _substring,
    "band": operator.and_,
    "bor": operator.or_,
    "bxor": operator.xor,
    "bshr": lambda value, amount: value >> (amount & 63),
    "land": lambda left, right: int(bool(left and right)),
    "lor": lambda left, right: int(bool(left or right)),
    "lxor": lambda left, right: int(bool(left) != bool(right)),
    "lnot": lambda value: int(not value),
}
_WRAPPING: dict[str, _Function] = {
    "bnot": operator.invert,
    "bshl": lambda value, amount: value << (amount & 63),
    "bshru": lambda value, amount: value % _WORD >> (amount & 63),
}
ARITHMETIC: dict[str, _Function] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "negate": operator.neg,
}
_OF_FLOATS: dict[str, _Function] = {**ARITHMETIC, "/": _float_quotient, "^": _power}
_OF_INTEGERS: dict[str, _Function] = {
    **ARITHMETIC,
    "/": _quotient,
    "%": lambda left, right: left - _quotient(left, right) * right,
    "^": _integer_power,
}
TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": lambda part, whole: part in whole,
    "!contains": lambda part, whole: part not in whole,
}
