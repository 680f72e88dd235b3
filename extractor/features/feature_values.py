"""Collects what evaluations give: one value of each feature for each row of its level."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import RuleSet, arrow_tables as arrow

from ..facts.fact_schema import stays_in_unit
from ..facts.program_index import ProgramIndex
from ..facts.unit_result import FunctionKey
from .feature_catalog import Feature
from .levels import FILE, FUNCTION, Level, Rows, find_rows, places_in
from .spill import Held, Spill

Owner = tuple[int, FunctionKey | str]
"""An owner is a program's number with a function, file or program. It has a run of rows."""
Integers = NDArray[np.int64]


class Values:
    """Holds features that are evaluated together. An owner's later rows replace its first."""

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
            found = values_of_feature(feature, rows, list(owners.values()), result)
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
        if not self.level.rows:  # Even an owner that could not be read has its row.
            return np.ones(len(owners), np.int64)
        return np.array([self._runs.get(owner, (0, 0))[1] for owner in owners], np.int64)

    def positions(self, owners: Sequence[Owner], counts: Integers) -> Integers:
        """Gives the places of the owners' rows in a `column`, with -1 for a row without values."""
        runs = np.array([self._runs.get(owner, (0, 0)) for owner in owners], np.int64)
        starts, own_counts = runs.reshape(-1, 2).T
        found = np.repeat(starts, counts) + ranks(counts)
        return np.where(np.repeat(own_counts == counts, counts), found, -1)

    def column(self, of: Feature | str) -> NDArray[Any]:
        """Gives all values of a feature or a key, and then a spare for position -1."""
        spare = np.zeros(1, _dtype_of(of) if isinstance(of, Feature) else np.int64)
        values = np.concatenate([*map(self._spill.get, self._chunks[of]), spare])
        if isinstance(of, str) and of in self._symbols:
            values = np.array([*self._symbols[of], ""], object)[values]
        return values

    def are_filled(self, feature: Feature, positions: Integers) -> NDArray[np.bool_]:
        if feature.default is not None:
            return np.ones(len(positions), np.bool_)
        return np.concatenate([*map(self._spill.get, self._filled[feature]), [False]])[positions]

    def take_matrix(self, vector: Feature) -> Any:
        """Gives all values of a vector, as a sparse matrix. They can be taken once."""
        from .vectors import stacked

        return stacked(self._blocks.pop(vector, []), len(vector.slots))


def ranks(counts: Integers) -> Integers:
    """Counts 0, 1, 2 and so on, starting again after each of the `counts`."""
    starts: Integers = np.repeat(counts.cumsum() - counts, counts)
    return np.arange(len(starts), dtype=np.int64) - starts


def owners_in(
    program: ProgramIndex, level: Level, functions: Mapping[FunctionKey, int]
) -> dict[Any, FunctionKey | str]:
    if level.owner == FUNCTION:
        return {functions[key]: key for key in program.ordered_functions if key in functions}
    return {name: name for name in (program.files if level == FILE else [program.name])}


def is_local(rules: RuleSet, level: Level, keys: Sequence[str]) -> bool:
    return level.owner == FUNCTION and stays_in_unit(rules, keys)


def _dtype_of(feature: Feature) -> type[np.generic]:
    return np.int64 if feature.is_whole else np.float64


def values_of_feature(
    feature: Feature, rows: Rows, owners: Sequence[Owner], result: pa.Table
) -> Any:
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
        from .vectors import from_cells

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
