"""Moves relations between Arrow and the engine. Arrow's own converters import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import types

from ...errors import EvaluationError
from ...records import Record, text_of
from ...schema import RECORD, Relation
from ...tables import array_of, rows_of, table_of
from .keys import Integers, distinct_rows
from .state import CODED, State, typed
from .tuples import Tuples

# With fewer, it takes longer to load Arrow's functions than to look at each.
_MANY_SYMBOLS = 20_000


class Loader:
    def __init__(self, state: State) -> None:
        self._state = state
        self._dictionaries: dict[object, tuple[pyarrow.Array, Integers]] = {}
        """Many columns share one. It is held, so that no other can take its address."""

    def tuples(self, relation: Relation, table: pyarrow.Table | None) -> Tuples:
        if table is None or not (table.num_rows and relation.columns):
            return Tuples((), int(table is not None and table.num_rows > 0))
        columns = []
        for column, declared in zip(table.columns, relation.columns, strict=True):
            chunks = [self._column(x, declared.primitive) for x in column.chunks if len(x)]
            columns.append(chunks[0] if len(chunks) == 1 else np.concatenate(chunks))
        return Tuples(columns, table.num_rows)

    def _column(self, array: pyarrow.Array, primitive: str) -> Integers:
        if types.is_dictionary(array.type):
            values = array.dictionary
            key = (
                primitive,
                values.offset,
                len(values),
                *(x and x.address for x in values.buffers()),
            )
            if key not in self._dictionaries:
                self._dictionaries[key] = values, self._plain(values, primitive)
            codes: Integers = self._dictionaries[key][1][_numbers(array.indices)]
            return codes
        if primitive == "symbol" and len(array) >= _MANY_SYMBOLS:
            return self._column(array.dictionary_encode(), primitive)
        return self._plain(array, primitive)

    def _record(self, text: str) -> Record:
        try:
            return self._state.symbols.records.read(text)
        except ValueError:
            raise EvaluationError(
                f'{text!r} is no record; write it as in `[1, "a", nil]`'
            ) from None

    def _plain(self, array: pyarrow.Array, primitive: str) -> Integers:
        if primitive == "symbol":
            return self._state.encoded([each or "" for each in array.to_pylist()], primitive)
        if primitive == RECORD:
            return self._state.encoded([*map(self._record, array.to_pylist())], primitive)
        if primitive == "float":  # Adding zero turns -0.0 into 0.0.
            return (_numbers(array).astype(np.float64) + 0.0).view(np.int64)
        return _numbers(array).astype(np.int64, copy=False)


def _numbers(array: pyarrow.Array) -> NDArray[Any]:
    kind = "f" if types.is_floating(array.type) else "iu"[types.is_unsigned_integer(array.type)]
    dtype = np.dtype(f"{kind}{array.type.bit_width // 8}")
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def table_from(relation: Relation, parts: Sequence[Tuples], state: State) -> pyarrow.Table:
    if not (parts and relation.columns):
        return table_of(relation, [()] * len(parts))
    arrays = []
    for column, declared in zip(parts[0].columns, relation.columns, strict=True):
        if declared.primitive in CODED:
            texts = state.decoded(column, declared.primitive)
            is_record = declared.primitive == RECORD
            arrays.append(array_of("symbol", [*map(text_of, texts)] if is_record else texts))
            continue
        values = typed(np.ascontiguousarray(column), declared.primitive)
        kind, buffers = pyarrow.from_numpy_dtype(values.dtype), [None, pyarrow.py_buffer(values)]
        arrays.append(pyarrow.Array.from_buffers(kind, len(values), buffers))
    return pyarrow.Table.from_arrays(arrays, [column.name for column in relation.columns])


def as_set(relation: Relation, tables: Sequence[pyarrow.Table]) -> pyarrow.Table:
    """Their rows, each once."""
    table, *others = tables
    chunks = [column.chunks for column in table.columns]
    is_coded = [types.is_dictionary(column.type) for column in table.columns]
    if table.num_rows and chunks and not others and all(len(each) == 1 for each in chunks):
        arrays = [x.indices if coded else x for (x,), coded in zip(chunks, is_coded, strict=True)]
        if all(types.is_integer(array.type) for array in arrays):
            kept = distinct_rows([_numbers(array).astype(np.int64) for array in arrays])
            if kept is None:
                return table
    return table_of(relation, [*dict.fromkeys(row for each in tables for row in rows_of(each))])
