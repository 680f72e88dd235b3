"""A unit's result as bytes: a header in JSON, then its columns, which can be read selectively."""

import json
from collections.abc import Container
from dataclasses import astuple
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from .errors import Problem
from .facts import Column, Facts, SymbolColumn
from .inputs import Inputs
from .units import FunctionKey, LoopKey, UnitResult

_CODEC = pa.Codec("zstd", compression_level=1)
_LENGTH_BYTES = 8


def pack(result: UnitResult) -> bytes:
    assert result.facts is not None
    pieces = [result.facts.owners.tobytes()]
    pieces += [piece for row in result.facts.columns.values() for c in row for piece in _pieces(c)]
    header = {
        "file": result.file,
        "functions": list(result.functions.items()),
        "loops": [(key, list(loops.items())) for key, loops in result.loops.items()],
        "gaps": [(key, sorted(front_ends)) for key, front_ends in result.gaps.items()],
        "unreadable": sorted(result.unreadable),
        "discarded": list(result.discarded.items()),
        "shared": result.shared,
        "included": result.included,
        "problems": list(map(astuple, result.problems)),
        "paths": result.paths,
        "inputs": result.inputs and astuple(result.inputs),
        "relations": {name: list(map(_kind, row)) for name, row in result.facts.columns.items()},
        "sizes": list(map(len, pieces)),
    }
    text = json.dumps(header).encode()
    plain = b"".join([_length(text), text, *pieces])
    return _length(plain) + bytes(_CODEC.compress(plain, asbytes=True))


def unpack(packed: bytes, wanted: Container[str]) -> UnitResult:
    """The result, with only the `wanted` relations."""
    size = int.from_bytes(packed[:_LENGTH_BYTES], "little")
    plain = memoryview(_CODEC.decompress(packed[_LENGTH_BYTES:], size, asbytes=True))
    start = _LENGTH_BYTES + int.from_bytes(plain[:_LENGTH_BYTES], "little")
    header = json.loads(bytes(plain[_LENGTH_BYTES:start]))
    pieces = (plain[a:b] for a, b in pairwise(accumulate(header["sizes"], initial=start)))

    owners = np.frombuffer(next(pieces), np.int32).copy()
    columns = {}
    for name, kinds in header["relations"].items():
        stored = [(kind, next(pieces), next(pieces)) for kind in kinds]
        if name in wanted:
            columns[name] = [_column(*parts) for parts in stored]
    return _result(header, Facts(columns, owners))


def _result(header: dict[str, Any], facts: Facts) -> UnitResult:
    return UnitResult(
        file=header["file"],
        facts=facts,
        functions={FunctionKey(*key): entity for key, entity in header["functions"]},
        loops={
            FunctionKey(*key): {LoopKey(*loop): entity for loop, entity in loops}
            for key, loops in header["loops"]
        },
        gaps={FunctionKey(*key): set(front_ends) for key, front_ends in header["gaps"]},
        unreadable={FunctionKey(*key) for key in header["unreadable"]},
        discarded={FunctionKey(*key): is_unused for key, is_unused in header["discarded"]},
        shared=header["shared"],
        included=header["included"],
        problems=[Problem(*parts) for parts in header["problems"]],
        paths=header["paths"],
        inputs=header["inputs"] and Inputs(*map(tuple, header["inputs"])),
    )


def _length(data: bytes) -> bytes:
    return len(data).to_bytes(_LENGTH_BYTES, "little")


def _kind(column: Column) -> str:
    if isinstance(column, SymbolColumn):
        return "file" if column.names_files else "symbol"
    return column.dtype.str


def _pieces(column: Column) -> tuple[bytes, bytes]:
    if isinstance(column, SymbolColumn):
        return column.codes.tobytes(), json.dumps(column.symbols).encode()
    return column.tobytes(), b""


def _column(kind: str, numbers: memoryview, symbols: memoryview) -> Column:
    """Copies, so that the relations that are not wanted can be freed."""
    if kind not in ("file", "symbol"):
        return np.frombuffer(numbers, kind).copy()
    codes = np.frombuffer(numbers, np.int32).copy()
    return SymbolColumn(codes, json.loads(bytes(symbols)), kind == "file")
