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
from ..facts.schema import stays_in_program, stays_in_unit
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
        self._filled: dict[Feature, list[Held]] = defaultdict(list)
        self._blocks: dict[Feature, list[Any]] = defaultdict(list)
        columns = level.rows.columns if level.rows else ()
        self._symbols = {c.name: dict[str, int]() for c in columns if c.primitive == "symbol"}
        self._count = 0

    def add(self, owners: Mapping[Any, Owner], results: Mapping[str, pa.Table]) -> None:
        """Takes values from the `results` of an evaluation, whose subjects `owners` translates."""
        rows = find_rows(self.level, list(owners), results)
        for feature in self.features:
            result = results[feature.relation.key]
            found = _values_of(feature, rows, list(owners.values()), result)
            if feature.default is None:
                filled = np.isin(rows.subjects, arrow.to_numpy(result.column(0)))
                self._filled[feature].append(self._spill.put(filled))
            if feature.slots:
                self._blocks[feature].append(found)
            else:
                self._chunks[feature].append(self._spill.put(found))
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

    def are_filled(self, feature: Feature, positions: Integers) -> NDArray[np.bool_]:
        """False where a feature without a default has no value."""
        if feature.default is not None:
            return np.ones(len(positions), np.bool_)
        return np.concatenate([*map(self._spill.get, self._filled[feature]), [False]])[positions]

    def take_matrix(self, vector: Feature) -> Any:
        """All values of a vector, as a sparse matrix. They can be taken once."""
        from .vectors import stacked

        return stacked(self._blocks.pop(vector, []), len(vector.slots))


def ranks(counts: Integers) -> Integers:
    """0, 1, 2 and so on, starting again after each count."""
    starts: Integers = np.repeat(counts.cumsum() - counts, counts)
    return np.arange(len(starts), dtype=np.int64) - starts


def owners_in(
    program: ProgramIndex, level: Level, functions: Mapping[FunctionKey, int]
) -> dict[Any, FunctionKey | str]:
    """Those of a level, by what stands for them in a database that has these functions."""
    if level.owner == FUNCTION:
        return {functions[key]: key for key in program.ordered_functions if key in functions}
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
    sources.given.read(rules, [key for feature in features for key in feature.relations])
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
        programs = self._sources.programs
        is_joint = self._sources.has_disjoint_programs and stays_in_program(
            self._rules, self._outputs
        )
        for numbers in (
            [list(self._units)] if is_joint and self._units else [[n] for n in self._units]
        ):
            units = [unit for number in numbers for unit in self._units_of(number)]
            linked = link([programs[number] for number in numbers], units, self.layout)
            results = self._sources.evaluate(self._rules, linked.facts, self._outputs)
            for values in self._values:
                owners = {
                    subject: (number, key)
                    for number in numbers
                    for subject, key in owners_in(
                        programs[number], values.level, linked.functions
                    ).items()
                }
                values.add(owners, results)

    def _units_of(self, program: int) -> Iterator[CompiledUnit]:
        for number, held, claimed in self._units[program]:
            result = unpack(self._spill.get(held).tobytes(), self.layout)
            yield CompiledUnit(program, number, result, claimed)


def _dtype_of(feature: Feature) -> type[np.generic]:
    return np.int64 if feature.is_whole else np.float64


def _values_of(feature: Feature, rows: Rows, owners: Sequence[Owner], result: pa.Table) -> Any:
    """An array or, for a vector, a sparse matrix."""
    subjects, *slots, values = map(arrow.to_numpy, result.columns)
    positions = places_in(rows.subjects, subjects)
    is_row = positions >= 0
    positions, values, width = positions[is_row], values[is_row], max(1, len(feature.slots))
    places = _slot_places(feature, slots[0][is_row]) if slots else np.zeros_like(positions)

    error, cells = feature.relation.location.error, positions * width + places
    ordered = np.sort(cells)
    if len(crowded := ordered[1:][ordered[1:] == ordered[:-1]]):
        shown = " and ".join(map(str, np.sort(values[cells == crowded[0]])[:2]))
        row, place = divmod(int(crowded[0]), width)
        key = owners[rows.owners[row]][1]
        subject = f"`{key}`"
        if isinstance(key, FunctionKey):
            line = rows.keys["line"][row] if rows.keys else key.line
            kind = f"the {feature.level} in" if rows.keys else "the function"
            subject = f"{kind} `{key.function}` ({key.file}:{line})"
        raise error(
            f"`{feature.own_columns[place]}` has more than one value for {subject}, "
            f"such as {shown}",
            "reduce them to one with count, sum, min, max or mean",
        )
    if values.dtype == np.uint64 and (values >= 2**63).any():
        raise error(f"a value of `{feature.name}` is too large for a table", "declare it as float")
    if feature.slots:
        from .vectors import from_cells  # SciPy is slow to import.

        shape = len(rows.subjects), width
        return from_cells(positions, places, values.astype(_dtype_of(feature)), shape)
    column = np.full(len(rows.subjects), feature.default or 0, _dtype_of(feature))
    column[positions] = values
    return column


def _slot_places(vector: Feature, slots: NDArray[Any]) -> Integers:
    if isinstance(vector.slots, range):
        places = np.where((slots >= 0) & (slots < len(vector.slots)), slots.astype(np.int64), -1)
        hint = (
            f"its slots go from 0 to {len(vector.slots) - 1}; `%` of a negative number is negative"
        )
    else:
        numbers = {slot: number for number, slot in enumerate(vector.slots)}
        places = np.array([numbers.get(slot, -1) for slot in slots], np.int64)
        hint = "add it to `slots`, or leave it out in the rule"
    for slot in slots[places < 0][:1]:
        raise vector.relation.location.error(f"`{vector.name}` has no slot `{slot}`", hint)
    return places
