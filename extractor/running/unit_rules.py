"""Packs rules that never look beyond one unit, so that a cluster's workers can evaluate them."""

import pickle
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from featlog.datalog import (
    CheckedProgram,
    Limits,
    RuleSet,
    arrow_tables as arrow,
    evaluate_program,
    program_of,
)

from ..facts.fact_columns import Batch, Column, Facts, Layout, SymbolColumn
from ..frontends import layout_for


@dataclass(frozen=True)
class UnitRules:
    program: bytes
    """The program travels with each job, pickled as Dask's messages are. It is never stored."""
    outputs: tuple[str, ...]
    engine: str
    limits: Limits

    @classmethod
    def of(cls, rules: RuleSet, outputs: Sequence[str], engine: str, limits: Limits) -> "UnitRules":
        parts = program_of(rules).detached(outputs), layout_for(rules, outputs)
        return cls(zlib.compress(pickle.dumps(parts), 1), tuple(outputs), engine, limits)

    def derive(self, facts: Facts) -> Facts:
        program, layout = _loaded(self.program)
        batch = Batch(layout)
        batch.add(facts)
        tables = batch.tables()
        named = ((key, program.relations[key].name) for key in program.inputs.values())
        given = {key: tables[name] for key, name in named if name in tables}
        results = evaluate_program(program, given, self.outputs, self.engine, self.limits)
        columns = {
            key: [column_of(arrow.to_numpy(each)) for each in table.columns]
            for key, table in results.items()
        }
        return Facts(columns, facts.owners)


Delegated = tuple[UnitRules, frozenset[str]]
"""Pairs the rules that workers evaluate with the facts that other rules still need."""


@lru_cache(maxsize=2)
def _loaded(program: bytes) -> tuple[CheckedProgram, Layout]:
    parts: tuple[CheckedProgram, Layout] = pickle.loads(zlib.decompress(program))
    return parts


def column_of(found: NDArray[Any]) -> Column:
    if found.dtype != object:
        return found
    return SymbolColumn(np.arange(len(found), dtype=np.int32), found.tolist(), False)
