"""Holds the values that only pass through featlog in Arrow arrays, without changing any."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

from .json_numbers import has_long_number, json_text, number_of

_MOST_DEPTH = 20
_SAMPLE_SIZE = 200


def column_of(values: Sequence[Any]) -> Any:
    """Makes an Arrow array. Values that no one Arrow type gives back unchanged are kept as JSON."""
    with suppress(pa.ArrowException, OverflowError, UnicodeError, TypeError):
        # Objects that all have other members take quadratic memory, and a sample shows that first.
        sample = values[:_SAMPLE_SIZE]
        if _is_exact(pa.array(sample), sample) and _is_exact(column := pa.array(values), values):
            return column
    texts = [None if value is None else _as_json(value) for value in values]
    return pa.array(texts, pa.json_())


def values_of(column: Any) -> list[Any]:
    """Lists a column's values. Times that are finer than Python's microseconds become text."""
    if (coarse := _with_times_as(column.type, pa.time64("us"))) != column.type:
        try:
            column = column.cast(coarse)
        except pa.ArrowInvalid:
            column = column.cast(_with_times_as(column.type, pa.string()))
    values: list[Any] = column.to_pylist()
    if column.type == pa.json_():
        return [x and json.loads(x, parse_float=number_of) for x in values]
    return values


def _with_times_as(kind: Any, new: Any) -> Any:
    """Replaces the times in nanoseconds at any depth of a type."""
    if kind == pa.time64("ns"):
        return new
    if pa.types.is_dictionary(kind):
        return new if kind.value_type == pa.time64("ns") else kind
    old = [kind.field(k) for k in range(kind.num_fields)]
    fields = [field.with_type(_with_times_as(field.type, new)) for field in old]
    if fields == old:
        return kind
    if pa.types.is_map(kind):
        return pa.map_(*fields[0].type)
    return pa.struct(fields) if pa.types.is_struct(kind) else pa.large_list(fields[0])


def is_storable(kind: pa.DataType, depth: int = 0) -> bool:
    """Tells whether files can hold a type. Parquet has no empty struct; Arrow limits nesting."""
    if depth > _MOST_DEPTH or kind == pa.struct([]):
        return False
    return all(is_storable(kind.field(k).type, depth + 1) for k in range(kind.num_fields))


def _is_exact(column: Any, values: Sequence[Any]) -> bool:
    """Checks a column, since Arrow makes floats of mixed numbers, and gives objects one shape."""
    if not is_storable(column.type):
        return False
    if not (pa.types.is_nested(column.type) or pa.types.is_floating(column.type)):
        return True
    if any(map(has_long_number, values)):
        return False
    try:
        return json.dumps(column.to_pylist()) == json.dumps(values)
    except TypeError:  # They are dates or the like, which JSON would hold no better.
        return True


def _as_json(value: object) -> str:
    text = json_text(value, partial(json.dumps, default=str, ensure_ascii=False))
    return text.encode(errors="backslashreplace").decode()
