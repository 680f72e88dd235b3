"""Evaluates features over a run's units, giving one value for each row of their level."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import RuleSet

from ..facts import arrow
from ..facts.columns import Batch
from ..facts.linking import link
from ..facts.packing import pack, unpack
from ..facts.programs import CompiledUnit, ProgramIndex
from ..facts.results import FunctionKey
from ..facts.schema import stays_in_unit
from ..frontends import layout_for
from ..running.sources import Sources
from .catalog import Feature
from .levels import FILE, FUNCTION, Level, Rows, find_rows, places_in
from .spill import Held, Spill

# A SQL statement costs milliseconds whatever its size, so units are evaluated many at a time.
FACTS_PER_BATCH = 750_000

Owner = tuple[int, FunctionKey | str]
"""A program's number, and a function, a file or the program. Each has a run of a level's rows."""
Integers = NDArray[np.int64]


class Values:
    """Those of features that are evaluated together. An owner's later rows replace its first."""

    def __init__(self, level: Level, features: Sequence[Feature], spill: Spill) -> None:
        self.level, self.features = level, features
        self.relations = [*(feature.relation.key for feature in features), *level.relations]
        self._spill = spill
        self._runs: dict[Owner, tuple[int, int]] = {}
        self._chunks: dict[Feature | str, list[Held]] = defaultdict(list)
        columns = level.rows.columns if level.rows else ()
        self._symbols = {c.name: dict[str, int]() for c in columns if c.primitive == "symbol"}
        self._count = 0

    def add(self, owners: Mapping[Any, Owner], results: Mapping[str, pa.Table]) -> None:
        """Takes values from the `results` of an evaluation, whose subjects `owners` translates."""
        rows = find_rows(self.level, list(owners), results)
        for feature in self.features:
            column = _column(feature, rows, list(owners.values()), results[feature.relation.key])
            self._chunks[feature].append(self._spill.put(column))
        for name, column in rows.keys.items():
            if column.dtype == object:
                codes = self._symbols[name]
                column = np.array([codes.setdefault(x, len(codes)) for x in column], np.int64)
            self._chunks[name].append(self._spill.put(column))
        counts = np.bincount(rows.owners, minlength=len(owners)).tolist()
        for owner, count in zip(owners.values(), counts, strict=True):
            self._runs[owner] = self._count, count
            self._count += count

    def counts(self, owners: Sequence[Owner]) -> Integers:
        """How many rows each has."""
        if not self.level.rows:  # Even an owner that could not be read has its row.
            return np.ones(len(owners), np.int64)
        return np.array([self._runs.get(owner, (0, 0))[1] for owner in owners], np.int64)

    def positions(self, owners: Sequence[Owner], counts: Integers) -> Integers:
        """Where that many rows of each owner are in a `column`; -1 for a row without values."""
        runs = np.array([self._runs.get(owner, (0, 0)) for owner in owners], np.int64)
        starts, own_counts = runs.reshape(-1, 2).T
        found = np.repeat(starts, counts) + ranks(counts)
        return np.where(np.repeat(own_counts == counts, counts), found, -1)

    def column(self, of: Feature | str) -> NDArray[Any]:
        """All values of a feature or a key, and then a spare for position -1."""
        spare = np.zeros(1, _dtype_of(of) if isinstance(of, Feature) else np.int64)
        values = np.concatenate([*map(self._spill.get, self._chunks[of]), spare])
        if isinstance(of, str) and of in self._symbols:
            values = np.array([*self._symbols[of], ""], object)[values]
        return values


def ranks(counts: Integers) -> Integers:
    """0, 1, 2 and so on, starting again after each count."""
    starts: Integers = np.repeat(counts.cumsum() - counts, counts)
    return np.arange(len(starts), dtype=np.int64) - starts


def owners_in(
    program: ProgramIndex, level: Level, functions: Mapping[FunctionKey, int]
) -> dict[Any, FunctionKey | str]:
    """Those of a level, by what stands for them in a database that has these functions."""
    if level.owner == FUNCTION:
        return {entity: key for key, entity in functions.items()}
    return {name: name for name in (program.files if level == FILE else [program.name])}


def is_local(rules: RuleSet, level: Level, keys: Sequence[str]) -> bool:
    return level.owner == FUNCTION and stays_in_unit(rules, keys)


def compute_values(
    sources: Sources, rules: RuleSet, features: Sequence[Feature], level: Level
) -> list[Values]:
    """Features that never look beyond one unit are evaluated in batches, as units arrive.

    The others need a whole program at once. So no value depends on how units are batched.
    """
    groups: dict[tuple[bool, Level], list[Feature]] = defaultdict(list)
    for feature in features:
        groups[is_local(rules, feature.level, feature.relations), feature.level].append(feature)
    if not features:  # The table has only its keys.
        groups[is_local(rules, level, level.relations), level] = []
    spill = Spill()
    values: dict[bool, list[Values]] = {True: [], False: []}
    for (local, own), alike in groups.items():
        values[local].append(Values(own, alike, spill))
    batcher = _Batcher(sources, rules, values[True])
    programs = _Programs(sources, rules, values[False])
    for unit in sources.compile({**batcher.layout, **programs.layout}):
        batcher.add(unit)
        programs.add(unit)
    batcher.flush()
    programs.evaluate()
    return [*values[True], *values[False]]


class _Evaluation:
    def __init__(self, sources: Sources, rules: RuleSet, values: Sequence[Values]) -> None:
        self._sources, self._rules, self._values = sources, rules, values
        self._outputs = [key for each in values for key in each.relations]
        self.layout = layout_for(rules, self._outputs)


class _Batcher(_Evaluation):
    def __init__(self, sources: Sources, rules: RuleSet, values: Sequence[Values]) -> None:
        super().__init__(sources, rules, values)
        self._batch = Batch(self.layout)
        self._owners: dict[int, Owner] = {}

    def add(self, unit: CompiledUnit) -> None:
        if not (unit.claimed and self._values and unit.result.facts):
            return
        for key in unit.claimed:
            self._owners[self._batch.next_offset + unit.result.functions[key]] = unit.program, key
        self._batch.add(unit.result.facts)
        if self._batch.size >= FACTS_PER_BATCH:
            self.flush()

    def flush(self) -> None:
        if self._owners:
            tables, owners = self._batch.tables(), self._owners
            self._batch, self._owners = Batch(self.layout), {}
            results = self._sources.evaluate(self._rules, tables, self._outputs)
            for values in self._values:
                values.add(owners, results)


class _Programs(_Evaluation):
    """Puts the facts aside until all are there, and then evaluates one program at a time."""

    def __init__(self, sources: Sources, rules: RuleSet, values: Sequence[Values]) -> None:
        super().__init__(sources, rules, values)
        self._spill = Spill()
        self._units: dict[int, list[tuple[int, Held, list[FunctionKey]]]] = defaultdict(list)

    def add(self, unit: CompiledUnit) -> None:
        if self._values and unit.result.facts:
            packed = pack(replace(unit.result, facts=unit.result.facts.only(self.layout)))
            held = self._spill.put(np.frombuffer(packed, np.uint8))
            self._units[unit.program].append((unit.number, held, unit.claimed))

    def evaluate(self) -> None:
        for number in self._units:
            program = self._sources.programs[number]
            linked = link([program], list(self._units_of(number)), self.layout)
            results = self._sources.evaluate(self._rules, linked.facts, self._outputs)
            for values in self._values:
                owners = owners_in(program, values.level, linked.functions)
                values.add({subject: (number, key) for subject, key in owners.items()}, results)

    def _units_of(self, program: int) -> Iterator[CompiledUnit]:
        for number, held, claimed in self._units[program]:
            result = unpack(self._spill.get(held).tobytes(), self.layout)
            yield CompiledUnit(program, number, result, claimed)


def _dtype_of(feature: Feature) -> type[np.generic]:
    return np.int64 if feature.is_whole else np.float64


def _column(
    feature: Feature, rows: Rows, owners: Sequence[Owner], result: pa.Table
) -> NDArray[Any]:
    positions = places_in(rows.subjects, arrow.to_numpy(result.column(0)))
    values = arrow.to_numpy(result.column(1))[positions >= 0]
    positions = positions[positions >= 0]

    error = feature.relation.location.error
    if len(crowded := np.flatnonzero(np.bincount(positions) > 1)):
        shown = " and ".join(map(str, np.sort(values[positions == crowded[0]])[:2]))
        key = owners[rows.owners[crowded[0]]][1]
        subject = f"`{key}`"
        if isinstance(key, FunctionKey):
            line = rows.keys["line"][crowded[0]] if rows.keys else key.line
            kind = f"the {feature.level} in" if rows.keys else "the function"
            subject = f"{kind} `{key.function}` ({key.file}:{line})"
        raise error(
            f"`{feature.name}` has more than one value for {subject}, such as {shown}",
            "reduce them to one with count, sum, min, max or mean",
        )
    if values.dtype == np.uint64 and (values >= 2**63).any():
        raise error(f"a value of `{feature.name}` is too large for a table", "declare it as float")
    column = np.full(len(rows.subjects), feature.default, _dtype_of(feature))
    column[positions] = values
    return column
