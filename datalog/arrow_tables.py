"""Makes, reads and checks Arrow tables of tuples.

Arrays are made from buffers, because Arrow's own converters import pandas, which is slow.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import types

from .rule_errors import EvaluationError, plural
from .rule_schema import RECORD, Relation, Value

Row = tuple[Value, ...]
ARROW_TYPES = {
    "number": pyarrow.int64(),
    "unsigned": pyarrow.uint64(),
    "float": pyarrow.float64(),
    "symbol": pyarrow.string(),
}
DTYPES = {"number": np.int64, "unsigned": np.uint64, "float": np.float64}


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
    return numbers(np.array(values, DTYPES[primitive])) if primitive in DTYPES else strings(values)


def numbers(values: NDArray[Any], known: NDArray[np.bool_] | None = None) -> pyarrow.Array:
    """Gives an array that is null wherever `known` is false."""
    validity = None if known is None else pyarrow.py_buffer(np.packbits(known, bitorder="little"))
    buffers = [validity, pyarrow.py_buffer(np.ascontiguousarray(values))]
    return pyarrow.Array.from_buffers(pyarrow.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(values: Sequence[str]) -> pyarrow.Array:
    whole = "".join(values)
    parts = values if whole.isascii() else [x.encode(errors="backslashreplace") for x in values]
    offsets = np.fromiter(chain([0], map(len, parts)), np.int32).cumsum(dtype=np.int32)
    buffers = [
        None,
        pyarrow.py_buffer(offsets),
        pyarrow.py_buffer(whole.encode(errors="backslashreplace")),
    ]
    return pyarrow.Array.from_buffers(pyarrow.string(), len(values), buffers)


def decoded(codes: pyarrow.Array, symbols: pyarrow.Array) -> pyarrow.Array:
    """Builds a dictionary array, since `symbols.take` would import Arrow's compute functions."""
    return pyarrow.DictionaryArray.from_arrays(codes, symbols, safe=False)


def table(columns: Iterable[pyarrow.Array]) -> pyarrow.Table:
    arrays = list(columns)
    return pyarrow.Table.from_arrays(arrays, names=[f"c{k}" for k in range(len(arrays))])


def view_of(array: pyarrow.Array) -> NDArray[Any]:
    """Gives a numeric array's own memory, which must not be written."""
    kind = "i" if types.is_signed_integer(array.type) else "u"
    dtype = np.dtype(f"{'f' if types.is_floating(array.type) else kind}{array.type.bit_width // 8}")
    return np.frombuffer(
        array.buffers()[1] or b"", dtype, len(array), array.offset * dtype.itemsize
    )


def to_numpy(column: pyarrow.ChunkedArray | pyarrow.Array) -> NDArray[Any]:
    """Copies a column without nulls. Symbols become objects."""
    if not (types.is_integer(column.type) or types.is_floating(column.type)):
        return np.array(column.to_pylist(), object)
    chunks = [chunk for chunk in getattr(column, "chunks", [column]) if len(chunk)]
    return np.concatenate([view_of(chunk) for chunk in chunks or [pyarrow.nulls(0, column.type)]])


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
