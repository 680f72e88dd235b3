"""Evaluates features over a run's units, giving one value for each row of their level."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import Database, Limits, RuleSet, evaluate

from .. import arrow
from ..facts import Batch, Layout
from ..linking import ENTITY_TYPES, keyed_for, layout_for, link, loop_entities
from ..packing import pack, unpack
from ..sources import CompiledUnit, ProgramIndex, Sources
from ..units import FunctionKey
from .catalog import Feature
from .spill import Held, Spill

# A SQL statement costs milliseconds whatever its size, so units are evaluated many at a time.
FACTS_PER_BATCH = 750_000

Row = tuple[int, Hashable]
"""A program's number, and a function's key (alone or with a loop's), a file or the program."""


@dataclass(frozen=True)
class Evaluator:
    rules: RuleSet
    engine: str = "duckdb"
    limits: Limits = field(default_factory=Limits)

    def __call__(self, facts: Database, outputs: Sequence[str]) -> dict[str, pa.Table]:
        keyed = keyed_for(self.rules, facts)
        return evaluate(self.rules, keyed, outputs, engine=self.engine, limits=self.limits)


class Values:
    """The values of features that are evaluated together. A later value replaces a row's first."""

    def __init__(self, features: Sequence[Feature], spill: Spill) -> None:
        self.features = features
        self._spill = spill
        self._positions: dict[Row, int] = {}
        self._chunks: dict[Feature, list[Held]] = defaultdict(list)
        self._count = 0

    def add(self, rows: Mapping[Any, Row], results: Mapping[str, pa.Table]) -> None:
        """Takes values from the `results` of an evaluation, whose keys `rows` translates."""
        index = {key: position for position, key in enumerate(rows)}
        for feature in self.features:
            column = _column(feature, rows, index, results[feature.relation.key])
            self._chunks[feature].append(self._spill.put(column))
        self._positions.update((row, self._count + k) for k, row in enumerate(rows.values()))
        self._count += len(rows)

    def positions(self, rows: Sequence[Row]) -> NDArray[np.int64]:
        """Where each row is in a `column`; -1 for a row without values."""
        return np.array([self._positions.get(row, -1) for row in rows], np.int64)

    def column(self, feature: Feature) -> NDArray[Any]:
        """All values, and then a spare for position -1."""
        return np.concatenate(
            [*map(self._spill.get, self._chunks[feature]), np.zeros(1, dtype_of(feature))]
        )


def dtype_of(feature: Feature) -> type[np.generic]:
    return np.int64 if feature.is_whole else np.float64


def compute_values(
    sources: Sources, features: Sequence[Feature], evaluator: Evaluator
) -> list[Values]:
    """Features that never look beyond one unit are evaluated in batches, as units arrive.

    The others need a whole program at once. So no value depends on how units are batched.
    """
    rules = evaluator.rules
    local = [feature for feature in features if stays_in_unit(feature, rules)]
    others = [feature for feature in features if feature not in local]
    layout = layout_of(features, rules)

    spill = Spill()
    batcher = _Batcher(_by_level(local, spill), evaluator)
    programs = _Programs(_by_level(others, spill), evaluator, spill)
    for unit in sources.compile(layout):
        batcher.add(unit)
        programs.add(unit)
    batcher.flush()
    programs.evaluate(sources.programs)
    return [*batcher.values.values(), *programs.values.values()]


def layout_of(features: Sequence[Feature], rules: RuleSet) -> Layout:
    """The facts that features need. Only the source front end gives the rows for loops."""
    layout = dict(layout_for(rules, [feature.relation.key for feature in features]))
    if any(feature.level == "loop" for feature in features):
        layout["source_loop"] = ["entity", "entity"]
    return layout


def stays_in_unit(feature: Feature, rules: RuleSet) -> bool:
    is_in_function = feature.level in ("loop", "function")
    return is_in_function and rules.is_local(feature.relation.key, ENTITY_TYPES)


def _by_level(features: Sequence[Feature], spill: Spill) -> dict[str, Values]:
    levels = dict.fromkeys(feature.level for feature in features)
    return {level: Values([f for f in features if f.level == level], spill) for level in levels}


class _Batcher:
    def __init__(self, values: dict[str, Values], evaluator: Evaluator) -> None:
        self.values = values
        self._evaluator = evaluator
        self._outputs = [f.relation.key for each in values.values() for f in each.features]
        self._layout = layout_for(evaluator.rules, self._outputs)
        self._batch = Batch(self._layout)
        self._rows: dict[str, dict[int, Row]] = defaultdict(dict)

    def add(self, unit: CompiledUnit) -> None:
        if not (unit.claimed and self._outputs and unit.result.facts):
            return
        offset = self._batch.next_offset
        for key in unit.claimed:
            self._rows["function"][offset + unit.result.functions[key]] = (unit.program, key)
        for keys, entity in loop_entities(unit, unit.claimed, offset).items():
            self._rows["loop"][entity] = (unit.program, keys)
        self._batch.add(unit.result.facts)
        if self._batch.size >= FACTS_PER_BATCH:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            tables, rows = self._batch.tables(), self._rows
            self._batch, self._rows = Batch(self._layout), defaultdict(dict)
            results = self._evaluator(tables, self._outputs)
            for level, values in self.values.items():
                values.add(rows[level], results)


class _Programs:
    """Puts the facts aside until all are there, and then evaluates one program at a time."""

    def __init__(self, values: dict[str, Values], evaluator: Evaluator, spill: Spill) -> None:
        self.values = values
        self._evaluator = evaluator
        self._spill = spill
        features = [feature for each in values.values() for feature in each.features]
        self._outputs = [feature.relation.key for feature in features]
        self._layout = layout_of(features, evaluator.rules)
        self._units: dict[int, list[tuple[int, Held, list[FunctionKey]]]] = defaultdict(list)

    def add(self, unit: CompiledUnit) -> None:
        if self._outputs and unit.result.facts:
            packed = pack(replace(unit.result, facts=unit.result.facts.only(self._layout)))
            held = self._spill.put(np.frombuffer(packed, np.uint8))
            self._units[unit.program].append((unit.number, held, unit.claimed))

    def evaluate(self, programs: Sequence[ProgramIndex]) -> None:
        for number in self._units:
            program = programs[number]
            linked = link([program], self._units_of(number), self._layout)
            results = self._evaluator(linked.facts, self._outputs)
            entities: dict[str, Mapping[Any, Hashable]] = {
                "loop": {entity: keys for keys, entity in linked.loops.items()},
                "function": {entity: key for key, entity in linked.functions.items()},
                "file": {file: file for file in program.files},
                "program": {program.name: program.name},
            }
            for level, values in self.values.items():
                values.add({key: (number, name) for key, name in entities[level].items()}, results)

    def _units_of(self, program: int) -> list[CompiledUnit]:
        return [
            CompiledUnit(program, n, unpack(self._spill.get(held).tobytes(), self._layout), claimed)
            for n, held, claimed in self._units[program]
        ]


def _column(
    feature: Feature, rows: Mapping[Any, Row], index: Mapping[Any, int], result: pa.Table
) -> NDArray[Any]:
    keys = result.column(0)
    positions = np.array([index.get(key, -1) for key in keys.to_pylist()], np.int64)
    values = arrow.to_numpy(result.column(1))[positions >= 0]
    positions = positions[positions >= 0]

    error = feature.relation.location.error
    crowded = np.flatnonzero(np.bincount(positions) > 1)
    if len(crowded):
        shown = " and ".join(map(str, np.sort(values[positions == crowded[0]])[:2]))
        entity = _describe(list(rows.values())[crowded[0]][1])
        raise error(
            f"`{feature.name}` has more than one value for {entity}, such as {shown}",
            "reduce them to one with count, sum, min, max or mean",
        )
    if values.dtype == np.uint64 and (values >= 2**63).any():
        raise error(f"a value of `{feature.name}` is too large for a table", "declare it as float")
    column = np.full(len(rows), feature.default, dtype_of(feature))
    column[positions] = values
    return column


def _describe(key: Hashable) -> str:
    if isinstance(key, FunctionKey):
        return f"the function `{key.function}` ({key.file}:{key.line})"
    if isinstance(key, tuple):
        return f"a loop in `{key[1].function}` ({key[1].file}:{key[1].line})"
    return f"`{key}`"
