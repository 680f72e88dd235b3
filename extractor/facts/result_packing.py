"""Packs a unit's result, so that a reader pays only for the relations that it wants.

The packed bytes are a length, and then that many bytes compressed with zstd. Those start with a
line of JSON, which also says where each relation lies in the rest. A relation is a line of JSON
that describes its columns, and then their numbers. An Arrow array for each of the hundreds of
columns would cost more than a small file's compilation.
"""

import json
from collections.abc import Container, Sequence
from dataclasses import astuple
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import Problem
from ..toolchain.unit_inputs import Inputs
from .fact_columns import Column, Facts, SymbolColumn
from .unit_result import FunctionKey, UnitResult, Verdict

_OWNERS = "#owners"
_LENGTH_BYTES = 8


def pack(result: UnitResult) -> bytes:
    facts = result.facts or Facts({}, np.zeros(0, np.int32))
    named: dict[str, list[Column]] = {**facts.columns, _OWNERS: [facts.owners]}
    parts, starts, size = [], {}, 0
    for relation, columns in named.items():
        parts.append(_packed_relation(columns))
        starts[relation], size = size, size + len(parts[-1])
    whole = b"".join([_line([_header(result), starts]), *parts])
    packed: bytes = pa.compress(whole, "zstd", asbytes=True)
    return len(whole).to_bytes(_LENGTH_BYTES) + packed


def unpack(packed: bytes, wanted: Container[str]) -> UnitResult:
    size = int.from_bytes(packed[:_LENGTH_BYTES])
    whole = pa.decompress(memoryview(packed)[_LENGTH_BYTES:], size, "zstd", asbytes=True)
    (header, starts), end = _line_at(whole, 0)
    (owners,) = _relation_at(whole, end + starts.pop(_OWNERS))
    columns = {k: _relation_at(whole, end + start) for k, start in starts.items() if k in wanted}
    return _result(header, Facts(columns, np.asarray(owners)))


def _packed_relation(columns: Sequence[Column]) -> bytes:
    descriptions, numbers = list[object](), []
    for column in columns:
        if isinstance(column, SymbolColumn):
            descriptions.append((column.codes.dtype.char, column.symbols, column.names_files))
            numbers.append(column.codes.tobytes())
        else:
            descriptions.append((column.dtype.char, None, False))
            numbers.append(column.tobytes())
    return b"".join([_line([len(columns[0]), descriptions]), *numbers])


def _relation_at(whole: bytes, start: int) -> list[Column]:
    (rows, descriptions), start = _line_at(whole, start)
    columns: list[Column] = []
    for kind, symbols, names_files in descriptions:
        values = np.frombuffer(whole, kind, rows, start).copy()  # The rest need not stay in memory.
        start += values.nbytes
        columns.append(values if symbols is None else SymbolColumn(values, symbols, names_files))
    return columns


def _line(value: object) -> bytes:
    return f"{json.dumps(value)}\n".encode()


def _line_at(whole: bytes, start: int) -> tuple[Any, int]:
    end = whole.index(b"\n", start)
    return json.loads(whole[start:end].decode()), end + 1


def _header(result: UnitResult) -> dict[str, object]:
    plain = "file", "refused", "needs", "shared", "included", "system_folders", "paths", "verdict"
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
