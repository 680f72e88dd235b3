"""Reads the plugin's tables, each column in one step.

The output is a run of blocks, each after its length as 8 bytes. A table starts with a block of
its name and a letter for each column. Then comes a block for each column: 32-bit entities (`e`),
64-bit integers (`n`), doubles (`f`), or 32-bit codes of symbols (`s`) or paths (`p`). Codes are
followed by a block of their texts, each ended by a zero byte. An empty block ends the output.
Copies of the process that keep discarded functions may each add an output of their own.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from ...facts.fact_columns import Column, SymbolColumn
from ...toolchain.processes import CompileError

Tables = dict[str, list[Column]]

_DTYPES = {"e": np.uint32, "n": np.int64, "f": np.float64, "s": np.int32, "p": np.int32}
_LENGTH_BYTES = 8


def read_tables(output: bytes, file_name: Callable[[str], str]) -> Tables:
    """Parses the plugin's output. `file_name` gives the feature table's name for a path."""
    blocks, tables = _blocks(memoryview(output)), Tables()

    def column(kind: str) -> Column:
        values = np.frombuffer(next(blocks), _DTYPES[kind]).copy()  # The copy is aligned.
        if kind not in "sp":
            return values
        texts = str(next(blocks), errors="surrogateescape").split("\0")[:-1]
        return SymbolColumn(values, [*map(file_name, texts)] if kind == "p" else texts, kind == "p")

    while heading := next(blocks):
        name, kinds = str(heading, "ascii").split()
        tables[name] = list(map(column, kinds))
    return tables


def later_outputs(outputs: bytes) -> Iterator[bytes]:
    """Gives each whole output that follows the first."""
    ends, end = [], 0
    with suppress(CompileError):
        for block in _blocks(memoryview(outputs)):
            end += _LENGTH_BYTES + len(block)
            if not block:
                ends.append(end)
    return (outputs[start:end] for start, end in pairwise(ends))


def take_rows(tables: Tables, name: str) -> Iterator[tuple[Any, ...]]:
    """Takes one of the plugin's messages, which are no facts, out of the tables."""
    lists = (
        map(c.symbols.__getitem__, c.codes.tolist()) if isinstance(c, SymbolColumn) else c.tolist()
        for c in tables.pop(name, [])
    )
    return zip(*lists, strict=True)


def _blocks(rest: memoryview) -> Iterator[memoryview]:
    while True:
        end = _LENGTH_BYTES + int.from_bytes(rest[:_LENGTH_BYTES], sys.byteorder)
        if len(rest) < end:
            raise CompileError("error: GCC's dump of facts was cut short")
        yield rest[_LENGTH_BYTES:end]
        rest = rest[end:]
