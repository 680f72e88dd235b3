"""Calls the user's Python functions, with plain values in both directions.

A record is a tuple, `nil` is None, and a branch is a tuple that starts with its name.
"""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from ... import mathematics
from ...record_values import NIL, Record, shapes_of
from ...rule_schema import INTEGER_RANGES, RECORD, Column
from .evaluation_state import State
from .scalar_functors import FailedError


def user_function(name: str, state: State) -> Callable[..., Any]:
    signature, shapes, symbols = state.program.functors[name], state.program.shapes, state.symbols

    def taken(value: Any, column: Column) -> Any:
        of = column.primitive
        if (
            of in INTEGER_RANGES
            and isinstance(value, Integral)
            and int(value) in INTEGER_RANGES[of]
        ):
            return int(value)
        if of == "float" and isinstance(value, Real) and value == value:
            return float(value) + 0.0
        if of == "symbol" and isinstance(value, str):
            return value.encode().decode()
        for shape in shapes_of(column, shapes) if of == RECORD else ():
            if value is None and not shape.name:
                return symbols.records.make(NIL)
            start = [shape.name] if shape.name else []
            fields = value[len(start) :] if isinstance(value, tuple | list) else None
            if (
                fields is not None
                and [*value[: len(start)]] == start
                and len(fields) == len(shape.fields)
            ):
                tag = f"${shape.name}" if shape.name else "[]"
                return symbols.records.make(tag, *map(taken, fields, shape.fields))
        raise FailedError(f"`@{name}` giving {value!r:.60}, which is no {column.type},")

    def call(*arguments: Any) -> Any:
        try:
            return taken(symbols.functors[name](*map(_plain, arguments)), signature[-1])
        except (FailedError, MemoryError):
            raise
        except Exception as error:
            if name.startswith(mathematics.PREFIX):
                call = f"@{name.removeprefix(mathematics.PREFIX)}({', '.join(map(str, arguments))})"
                raise FailedError(f"`{call}`, which has no value,") from None
            raise FailedError(f"`@{name}` raising {type(error).__name__} ({error})") from None

    return call


def _plain(value: Any) -> Any:
    if not isinstance(value, Record):
        return value
    name = [value.tag[1:]] if value.tag[0] == "$" else []
    return None if value.tag == NIL else (*name, *map(_plain, value.fields))
