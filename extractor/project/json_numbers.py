"""Reads and writes the numbers of JSON that no float can hold, without losing a digit."""

import json
import math
from collections.abc import Callable
from typing import Any, Self


class LongNumber(float):
    """Counts as the nearest float, and is written as it was read."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number

    def __repr__(self) -> str:
        return self.text


def number_of(text: str) -> float:
    """Gives a plain float if that, printed with as many digits as the text has, is the text."""
    number = float(text)
    if repr(number) == text or not (digits := _digits(text)):
        return number
    is_held = math.isfinite(number) and _digits(f"{number:.{len(digits) - 1}e}") == digits
    return number if is_held else LongNumber(text)


def has_long_number(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(has_long_number, value.values() if isinstance(value, dict) else value))
    return isinstance(value, LongNumber)


def json_text(value: Any, encode: Callable[[Any], str]) -> str:
    """Encodes a value, in which `json` alone would round a `LongNumber`."""
    if not has_long_number(value):
        return encode(value)
    if isinstance(value, dict):
        members = (f"{json.dumps(name)}:{json_text(x, encode)}" for name, x in value.items())
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(json_text(x, encode) for x in value) + "]"
    return repr(value)


def _digits(text: str) -> str:
    return text.lower().partition("e")[0].replace(".", "").strip("-0")
