"""A unit's result as compressed Arrow IPC: one row, with a list for each column of its facts."""

import json
from collections import defaultdict
from collections.abc import Container
from dataclasses import astuple
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import Problem
from ..toolchain.inputs import Inputs
from . import arrow
from .columns import Column, Facts, SymbolColumn
from .results import FunctionKey, UnitResult

_OWNERS, _HEADER = "#owners", b"featlog"


def pack(result: UnitResult) -> bytes:
    assert result.facts is not None
    named = [(_OWNERS, arrow.numbers(result.facts.owners))]
    for relation, columns in result.facts.columns.items():
        named += [(f"{relation} {part}", array) for c in columns for part, array in _parts(c)]
    lists = [
        pa.ListArray.from_arrays(arrow.numbers(np.array([0, len(array)], np.int32)), array)
        for _, array in named
    ]
    metadata = {_HEADER: json.dumps(_header(result))}
    batch = pa.RecordBatch.from_arrays(lists, [name for name, _ in named], metadata=metadata)
    sink = pa.BufferOutputStream()
    # Compressed as a whole: most columns are too short to shrink alone.
    with (
        pa.output_stream(sink, "zstd") as stream,
        pa.ipc.new_stream(stream, batch.schema) as writer,
    ):
        writer.write_batch(batch)
    return bytes(sink.getvalue())


def unpack(packed: bytes, wanted: Container[str]) -> UnitResult:
    """The result, with only the `wanted` relations."""
    batch = pa.ipc.open_stream(pa.input_stream(pa.py_buffer(packed), "zstd")).read_next_batch()
    columns: dict[str, list[Column]] = defaultdict(list)
    for k, name in enumerate(batch.schema.names):
        relation, _, part = name.partition(" ")
        if relation not in wanted:
            continue
        array = batch.column(k).values
        if part == "numbers":
            columns[relation].append(arrow.to_numpy(array))
        else:
            codes = np.asarray(columns[relation].pop())
            columns[relation].append(SymbolColumn(codes, array.to_pylist(), part == "files"))
    facts = Facts(dict(columns), arrow.to_numpy(batch.column(_OWNERS).values))
    return _result(json.loads(batch.schema.metadata[_HEADER]), facts)


def _parts(column: Column) -> list[tuple[str, pa.Array]]:
    if not isinstance(column, SymbolColumn):
        return [("numbers", arrow.numbers(column))]
    kind = "files" if column.names_files else "symbols"
    return [*_parts(column.codes), (kind, arrow.strings(column.symbols))]


def _header(result: UnitResult) -> dict[str, object]:
    return {name: getattr(result, name) for name in ("file", "shared", "included", "paths")} | {
        "functions": list(result.functions.items()),
        "front_ends": result.front_ends,
        "gaps": [(key, sorted(front_ends)) for key, front_ends in result.gaps.items()],
        "unreadable": sorted(result.unreadable),
        "discarded": list(result.discarded.items()),
        "problems": list(map(astuple, result.problems)),
        "inputs": result.inputs and astuple(result.inputs),
    }


def _result(header: dict[str, Any], facts: Facts) -> UnitResult:
    header |= {
        "functions": {FunctionKey(*key): entity for key, entity in header["functions"]},
        "front_ends": tuple(header["front_ends"]),
        "gaps": {FunctionKey(*key): set(front_ends) for key, front_ends in header["gaps"]},
        "unreadable": {FunctionKey(*key) for key in header["unreadable"]},
        "discarded": {FunctionKey(*key): is_unused for key, is_unused in header["discarded"]},
        "problems": [Problem(*parts) for parts in header["problems"]],
        "inputs": header["inputs"] and Inputs(*map(tuple, header["inputs"])),
    }
    return UnitResult(facts=facts, **header)
