"""Remembers what the rules derived from each unit, so that the next commit need not repeat it."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from featlog.datalog import Database, arrow_tables as arrow

from ..facts.fact_columns import Batch, Column, Facts, Layout, SymbolColumn
from ..facts.program_index import CompiledUnit
from ..running.unit_rules import column_of


class ResultMemory:
    """Serves one set of rules that never look beyond a unit. A unit is known by its facts."""

    def __init__(self) -> None:
        self._earlier: dict[bytes, Facts] = {}
        self._current: dict[bytes, Facts] = {}

    def start_run(self) -> None:
        """Forgets the units that the last run did not have."""
        self._earlier, self._current = self._current, {}

    def derived(
        self,
        units: Sequence[CompiledUnit],
        inputs: Layout,
        outputs: Layout,
        evaluate: Callable[[Database], Database],
    ) -> list[CompiledUnit]:
        """Gives the units with their `outputs`, and evaluates only those that are new."""
        facts = [unit.result.facts.only(inputs) for unit in units if unit.result.facts]
        digests = list(map(_digest, facts))
        self._current |= {x: self._earlier[x] for x in digests if x in self._earlier}
        if new := {x: own for x, own in zip(digests, facts, strict=True) if x not in self._current}:
            batch = Batch(inputs)
            for own in new.values():
                batch.add(own)
            parts = _by_unit(evaluate(batch.tables()), outputs, list(new.values()))
            self._current |= zip(new, parts, strict=True)
        return [
            replace(unit, result=replace(unit.result, derived=self._current[digest]))
            for unit, digest in zip(units, digests, strict=True)
        ]


def _digest(facts: Facts) -> bytes:
    state = hashlib.sha256(facts.owners.tobytes())
    for name, columns in sorted(facts.columns.items()):
        for column in columns:
            numbers = column.codes if isinstance(column, SymbolColumn) else column
            symbols = column.symbols if isinstance(column, SymbolColumn) else None
            state.update(ascii((name, len(numbers), numbers.dtype.str, symbols)).encode())
            state.update(numbers.tobytes())
    return state.digest()


def _by_unit(results: Database, outputs: Layout, units: Sequence[Facts]) -> Iterator[Facts]:
    """Splits the results of a batch. A tuple belongs to the unit of its first entity."""
    arrays = {key: [*map(arrow.to_numpy, results[key].columns)] for key in outputs}
    start = 0
    for unit in units:
        columns: dict[str, list[Column]] = {}
        for key, row in arrays.items():
            own = np.flatnonzero((row[0] >= start) & (row[0] < start + len(unit.owners)))
            columns[key] = [
                values[own] - start if kind == "entity" else column_of(values[own])
                for kind, values in zip(outputs[key].kinds, row, strict=True)
            ]
        yield Facts(columns, unit.owners)
        start += len(unit.owners)
