"""Arrow tables of tuples: making them, reading them and checking them."""

import math
from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import pyarrow
from pyarrow import types

from .errors import EvaluationError, plural
from .schema import RECORD, Relation, Value

Row = tuple[Value, ...]
ARROW_TYPES = {
    "number": pyarrow.int64(),
    "unsigned": pyarrow.uint64(),
    "float": pyarrow.float64(),
    "symbol": pyarrow.string(),
}
_ARRAY_CODES = {"number": "q", "unsigned": "Q", "float": "d"}


def rows_of(table: pyarrow.Table) -> list[Row]:
    if not table.num_columns:
        return [()] * min(table.num_rows, 1)
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def table_of(relation: Relation, rows: Sequence[Row]) -> pyarrow.Table:
    if not relation.columns:
        return pyarrow.Table.from_arrays([array_of("number", [0] * len(rows))], ["_"]).select([])
    arrays = [
        array_of(column.primitive, [row[position] for row in rows])
        for position, column in enumerate(relation.columns)
    ]
    return pyarrow.Table.from_arrays(arrays, [column.name for column in relation.columns])


def array_of(primitive: str, values: Sequence[Any]) -> pyarrow.Array:
    """Builds from buffers, because `pyarrow.array` imports pandas."""
    contents: Iterable[object]
    if primitive in ("symbol", RECORD):
        encoded = [value.encode() for value in values]
        kind = pyarrow.string()
        contents = [array("i", accumulate(map(len, encoded), initial=0)), b"".join(encoded)]
    else:
        code, kind = _ARRAY_CODES[primitive], ARROW_TYPES[primitive]
        contents = [array(code, values)]
    return pyarrow.Array.from_buffers(kind, len(values), [None, *map(pyarrow.py_buffer, contents)])


def check_table(relation: Relation, table: pyarrow.Table) -> None:
    def refuse(problem: str) -> EvaluationError:
        message = f"the facts of `{relation.name}` have {problem}"
        return EvaluationError(relation.location.describe("error", message))

    if table.num_columns != len(relation.columns):
        raise refuse(f"{plural(table.num_columns, 'column')}, not {len(relation.columns)}")
    for column, values in zip(
        relation.columns, table.columns if table.num_rows else (), strict=False
    ):
        kind = values.type.value_type if types.is_dictionary(values.type) else values.type
        is_float = column.primitive == "float" and types.is_floating(kind)
        if column.primitive in ("symbol", RECORD):
            fits = types.is_string(kind) or types.is_large_string(kind)
        else:
            fits = is_float or types.is_integer(kind)
        if not fits:
            raise refuse(f"{kind} values in the {column.primitive} column `{column.name}`")
        if values.null_count or (is_float and any(map(math.isnan, values.to_pylist()))):
            raise refuse(f"a missing value in the column `{column.name}`")
        may_not_fit = types.is_signed_integer if column.primitive == "unsigned" else types.is_uint64
        if column.primitive != "float" and may_not_fit(kind):
            try:
                values.cast(ARROW_TYPES[column.primitive])
            except pyarrow.ArrowInvalid:
                raise refuse(f"a value out of range in the column `{column.name}`") from None
