"""Moves arrays between NumPy and Arrow. Arrow's own converters import pandas, which is slow."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def numbers(values: NDArray[Any], known: NDArray[np.bool_] | None = None) -> pa.Array:
    """An array that is null wherever `known` is false."""
    validity = None if known is None else pa.py_buffer(np.packbits(known, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def strings(values: Sequence[str]) -> pa.Array:
    whole = "".join(values)
    parts = values if whole.isascii() else [x.encode(errors="backslashreplace") for x in values]
    offsets = np.fromiter(chain([0], map(len, parts)), np.int32).cumsum(dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(whole.encode(errors="backslashreplace"))]
    return pa.Array.from_buffers(pa.string(), len(values), buffers)


def decoded(codes: pa.Array, symbols: pa.Array) -> pa.Array:
    """`symbols.take` would import Arrow's compute functions, which is slow too."""
    return pa.DictionaryArray.from_arrays(codes, symbols, safe=False)


def table(columns: Iterable[pa.Array]) -> pa.Table:
    """A relation; the engines match columns by position."""
    arrays = list(columns)
    return pa.Table.from_arrays(arrays, names=[f"c{k}" for k in range(len(arrays))])


def to_numpy(column: pa.ChunkedArray | pa.Array) -> NDArray[Any]:
    """A column without nulls. Symbols become objects."""
    if not (pa.types.is_integer(column.type) or pa.types.is_floating(column.type)):
        return np.array(column.to_pylist(), object)
    dtype = _dtype(column.type)
    chunks = [
        np.frombuffer(chunk.buffers()[1], dtype, chunk.offset + len(chunk))[chunk.offset :]
        for chunk in getattr(column, "chunks", [column])
        if len(chunk)
    ]
    return np.concatenate([np.empty(0, dtype), *chunks])


@cache
def _dtype(kind: pa.DataType) -> np.dtype[Any]:
    return np.dtype("float64" if pa.types.is_floating(kind) else str(kind))
