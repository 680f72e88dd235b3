"""Packs a unit's result as compressed Arrow IPC.

It is one row, with a list for each type of value. The header tells where each column lies in those,
since an array for each of the hundreds of columns would cost more than a small file's compilation.
"""

import json
from collections import defaultdict
from collections.abc import Container
from dataclasses import astuple
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import arrow_tables as arrow

from ..errors import Problem
from ..toolchain.unit_inputs import Inputs
from .fact_columns import Column, Facts, SymbolColumn
from .unit_result import FunctionKey, UnitResult, Verdict

_OWNERS, _HEADER, _SYMBOLS = "#owners", b"featlog", "symbols"


def pack(result: UnitResult) -> bytes:
    facts = result.facts or Facts({}, np.zeros(0, np.int32))
    numbers: dict[str, list[NDArray[Any]]] = defaultdict(list)
    sizes, symbols = defaultdict[str, int](int), list[str]()

    def place(column: Column) -> list[object]:
        if isinstance(column, SymbolColumn):
            symbols.extend(column.symbols)
            start = len(symbols) - len(column.symbols)
            return [*place(column.codes), start, len(symbols), column.names_files]
        kind = column.dtype.str
        numbers[kind].append(column)
        sizes[kind] += len(column)
        return [kind, sizes[kind] - len(column), sizes[kind]]

    named: dict[str, list[Column]] = {**facts.columns, _OWNERS: [facts.owners]}
    places = {relation: [*map(place, columns)] for relation, columns in named.items()}
    arrays = {kind: arrow.numbers(np.concatenate(parts)) for kind, parts in numbers.items()}
    arrays[_SYMBOLS] = arrow.strings(symbols)
    lists = [
        pa.ListArray.from_arrays(arrow.numbers(np.array([0, len(array)], np.int32)), array)
        for array in arrays.values()
    ]
    metadata = {_HEADER: json.dumps([_header(result), places])}
    batch = pa.RecordBatch.from_arrays(lists, list(arrays), metadata=metadata)
    sink = pa.BufferOutputStream()
    with (
        pa.output_stream(sink, "zstd") as stream,
        pa.ipc.new_stream(stream, batch.schema) as writer,
    ):
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def unpack(packed: bytes, wanted: Container[str]) -> UnitResult:
    batch = pa.ipc.open_stream(pa.input_stream(pa.py_buffer(packed), "zstd")).read_next_batch()
    header, places = json.loads(batch.schema.metadata[_HEADER])
    arrays = {name: batch.column(name).values for name in batch.schema.names}
    symbols = arrays.pop(_SYMBOLS)
    numbers = {
        kind: np.frombuffer(x.buffers()[1] or b"", kind, len(x)) for kind, x in arrays.items()
    }

    def column(kind: str, start: int, end: int, *more: Any) -> Any:
        values = numbers[kind][start:end].copy()  # The rest need not stay in memory.
        if not more:
            return values
        return SymbolColumn(values, symbols[more[0] : more[1]].to_pylist(), more[2])

    owners = column(*places.pop(_OWNERS)[0])
    columns = {name: [column(*x) for x in row] for name, row in places.items() if name in wanted}
    return _result(header, Facts(columns, owners))


def _header(result: UnitResult) -> dict[str, object]:
    plain = "file", "shared", "included", "system_folders", "paths", "verdict"
    return {name: getattr(result, name) for name in plain} | {
        "functions": list(result.functions.items()),
        "origins": list(result.origins.items()),
        "front_ends": result.front_ends,
        "gaps": [(key, sorted(front_ends)) for key, front_ends in result.gaps.items()],
        "unreadable": sorted(result.unreadable),
        "discarded": list(result.discarded.items()),
        "problems": list(map(astuple, result.problems)),
        "inputs": result.inputs and [*vars(result.inputs).values()],
    }


def _result(header: dict[str, Any], facts: Facts) -> UnitResult:
    header |= {
        "functions": {FunctionKey(*key): entity for key, entity in header["functions"]},
        "origins": {FunctionKey(*key): FunctionKey(*origin) for key, origin in header["origins"]},
        "front_ends": tuple(header["front_ends"]),
        "gaps": {FunctionKey(*key): set(front_ends) for key, front_ends in header["gaps"]},
        "unreadable": {FunctionKey(*key) for key in header["unreadable"]},
        "discarded": {FunctionKey(*key): is_unused for key, is_unused in header["discarded"]},
        "problems": [Problem(*parts) for parts in header["problems"]],
        "verdict": header["verdict"] and Verdict(*header["verdict"]),
        "inputs": header["inputs"] and Inputs(*map(tuple, header["inputs"])),
    }
    return UnitResult(facts=facts if len(facts.owners) else None, **header)
