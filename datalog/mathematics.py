"""Defines the functors that rules can call without declaring them, as C's `<math.h>` has them."""

import math
from collections.abc import Callable
from typing import NamedTuple

PREFIX = "math."
"""This starts a shipped functor's key, so that a functor of the user's can have the same name."""


class Function(NamedTuple):
    compute: Callable[..., float]
    meaning: str
    parameters: tuple[str, ...] = ("x",)


def _logarithm(log: Callable[[float], float], pole: float = 0.0) -> Callable[[float], float]:
    return lambda x: -math.inf if x == pole else log(x)


def _growing(function: Callable[[float], float]) -> Callable[[float], float]:
    def compute(x: float) -> float:
        try:
            return function(x)
        except OverflowError:
            return math.inf

    return compute


def _whole(function: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: x if math.isinf(x) else float(function(x))


def _round(x: float) -> int:
    whole = math.trunc(x)
    return whole + (int(math.copysign(1, x)) if abs(x - whole) >= 0.5 else 0)


FUNCTIONS = {
    "log": Function(_logarithm(math.log), "The natural logarithm."),
    "log2": Function(_logarithm(math.log2), "The logarithm to the base 2."),
    "log10": Function(_logarithm(math.log10), "The logarithm to the base 10."),
    "log1p": Function(_logarithm(math.log1p, -1.0), "The natural logarithm of 1 + x."),
    "exp": Function(_growing(math.exp), "e to the power x."),
    "exp2": Function(_growing(math.exp2), "2 to the power x."),
    "sqrt": Function(math.sqrt, "The square root."),
    "cbrt": Function(math.cbrt, "The cube root."),
    "hypot": Function(math.hypot, "The length of the vector (x, y).", ("x", "y")),
    "fabs": Function(math.fabs, "The absolute value."),
    "floor": Function(_whole(math.floor), "The greatest whole number that is not above x."),
    "ceil": Function(_whole(math.ceil), "The least whole number that is not below x."),
    "round": Function(_whole(_round), "The nearest whole number, with halves away from zero."),
    "trunc": Function(_whole(math.trunc), "The whole part."),
    "sin": Function(math.sin, "The sine of x radians."),
    "cos": Function(math.cos, "The cosine of x radians."),
    "tan": Function(math.tan, "The tangent of x radians."),
    "atan": Function(math.atan, "The arc tangent, in radians."),
    "tanh": Function(math.tanh, "The hyperbolic tangent."),
    "erf": Function(math.erf, "The error function."),
}


def declaration(name: str) -> str:
    parameters = ", ".join(f"{each}: float" for each in FUNCTIONS[name].parameters)
    return f".functor {name}({parameters}): float"
