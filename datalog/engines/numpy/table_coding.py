"""Turns Arrow tables into the engine's columns of integers, and back."""

from collections.abc import Sequence

import numpy as np
import pyarrow
from pyarrow import types

from ...arrow_tables import numbers, rows_of, strings, table_of, view_of
from ...record_values import Record, text_of
from ...rule_errors import EvaluationError
from ...rule_schema import RECORD, Relation
from .evaluation_state import CODED, State, typed
from .row_keys import Integers, distinct_rows
from .tuples import Tuples

# With fewer, it takes longer to load Arrow's functions than to look at each.
_MANY_SYMBOLS = 20_000


class Loader:
    def __init__(self, state: State) -> None:
        self._state = state
        self._dictionaries: dict[object, tuple[pyarrow.Array, Integers]] = {}
        """Many columns share a dictionary. It is held here, so that no other takes its address."""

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
            addresses = (buffer and buffer.address for buffer in values.buffers())
            key = primitive, values.offset, len(values), *addresses
            if key not in self._dictionaries:
                self._dictionaries[key] = values, self._plain(values, primitive)
            codes: Integers = self._dictionaries[key][1][view_of(array.indices)]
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
            return (view_of(array).astype(np.float64) + 0.0).view(np.int64)
        return view_of(array).astype(np.int64, copy=False)


def table_from(relation: Relation, parts: Sequence[Tuples], state: State) -> pyarrow.Table:
    if not (parts and relation.columns):
        return table_of(relation, [()] * len(parts))
    arrays = []
    for column, declared in zip(parts[0].columns, relation.columns, strict=True):
        if declared.primitive in CODED:
            texts = state.decoded(column, declared.primitive)
            is_record = declared.primitive == RECORD
            arrays.append(strings([*map(text_of, texts)] if is_record else texts))
        else:
            arrays.append(numbers(typed(column, declared.primitive)))
    return pyarrow.Table.from_arrays(arrays, [column.name for column in relation.columns])


def as_set(relation: Relation, tables: Sequence[pyarrow.Table]) -> pyarrow.Table:
    table, *others = tables
    chunks = [column.chunks for column in table.columns]
    is_coded = [types.is_dictionary(column.type) for column in table.columns]
    if table.num_rows and chunks and not others and all(len(each) == 1 for each in chunks):
        arrays = [x.indices if coded else x for (x,), coded in zip(chunks, is_coded, strict=True)]
        if all(types.is_integer(array.type) for array in arrays):
            kept = distinct_rows([view_of(array).astype(np.int64) for array in arrays])
            if kept is None:
                return table
    return table_of(relation, [*dict.fromkeys(row for each in tables for row in rows_of(each))])
