"""Makes the feature table of a run, at the level that was asked for."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import RuleSet

from .. import arrow
from ..errors import FeatlogError
from ..gimple.compiler import Compiler
from ..gimple.stages import Stage
from ..sources import ProgramIndex, Sources
from ..units import FunctionKey, front_ends_for
from .catalog import LEVELS, STATISTICS, Feature, suggest
from .corrections import lasting_digest, revisions_of
from .fingerprint import Signature
from .rollup import Rollup, roll_up
from .spill import Held, Spill
from .table import KEY_COLUMNS, FeatureTable, Fingerprint
from .values import Evaluator, Row, compute_values, layout_of

VALUES_PER_ROLL_UP = 1_000_000

_Mask = NDArray[np.bool_]


def choose_level(features: Sequence[Feature], level: str | None) -> str:
    """Checks that all features can be given at `level`.

    By default it is the lowest where they can, but loops have rows only on request.
    """
    if not features:
        raise FeatlogError(
            "the rule files declare no feature; put `@[feature]` before the `.decl` of each"
        )
    level = level or max("function", *(feature.level for feature in features), key=LEVELS.index)
    if level not in LEVELS:
        raise FeatlogError(f"unknown level `{level}`; {suggest(level, LEVELS)}")
    for feature in features:
        error = feature.relation.location.error
        if LEVELS.index(feature.level) > LEVELS.index(level):
            raise error(
                f"`{feature.name}` describes a {feature.level}, so a {level} has no value for it",
                f"use --level {feature.level}",
            )
        if feature.level != level and not feature.rollups:
            raise error(
                f"`{feature.name}` does not say how it climbs from {feature.level} to {level}",
                f"write `@[feature(rollup = [sum])]`, choosing from {', '.join(STATISTICS)}",
            )
    return level


def make_table(
    sources: Sources, features: Sequence[Feature], level: str, evaluator: Evaluator
) -> FeatureTable:
    evaluated = compute_values(sources, features, evaluator)
    rows = _table_rows(sources.programs, level)
    columns = _Columns(features, len(rows))
    for values in evaluated:
        own_level = values.features[0].level
        members = None if own_level == level else _Members(sources.programs, rows, own_level, level)
        own_rows = members.rows if members else rows
        positions = values.positions(own_rows)
        for front_ends, alike in _by_front_ends(values.features, evaluator).items():
            unread = _unread(sources.programs, front_ends)
            known = (positions >= 0) & _were_read(own_rows, unread)
            has_value = members.groups_with_value(unread) if members else known
            for feature in alike:
                column = values.column(feature)[positions]
                if members:
                    columns.add_rollups(feature, column[known], members.groups[known], has_value)
                else:
                    columns.add(feature, feature.name, column, has_value)

    named = _key_columns([key for _, key in rows], level) | columns.finish()
    signature = signature_of(sources.compiler, sources.stage, features, level, evaluator.rules)
    data = pa.Table.from_arrays(list(named.values()), names=list(named))
    return FeatureTable(data, level, signature.fingerprint, sources.problems, signature.revisions)


def signature_of(
    compiler: Compiler, stage: Stage, features: Sequence[Feature], level: str, rules: RuleSet
) -> Signature:
    """That of the table which `make_table` gives. Nothing is compiled."""
    columns = tuple(
        name
        for feature in features
        for name in (
            [feature.name]
            if feature.level == level
            else [f"{feature.name}.{statistic}" for statistic in feature.rollups]
        )
    )
    digest = lasting_digest(rules, (feature.relation.key for feature in features))
    fingerprint = Fingerprint(digest, compiler.version, compiler.target, stage.name)
    return Signature(level, columns, fingerprint, revisions_of(rules, features, stage))


class _Columns:
    """Takes the columns one by one, and keeps few of them in memory."""

    def __init__(self, features: Sequence[Feature], row_count: int) -> None:
        self._row_count = row_count
        self._spill = Spill()
        self._held: dict[Feature, list[tuple[str, Held, _Mask]]] = {f: [] for f in features}
        self._waiting: list[tuple[Rollup, _Mask]] = []
        self._values_waiting = 0

    def add(self, feature: Feature, name: str, column: NDArray[Any], known: _Mask) -> None:
        self._held[feature].append((name, self._spill.put(column), known))

    def add_rollups(
        self, feature: Feature, values: NDArray[Any], groups: NDArray[np.int64], known: _Mask
    ) -> None:
        self._waiting += [(Rollup(feature, s, values, groups), known) for s in feature.rollups]
        self._values_waiting += len(values) * len(feature.rollups)
        if self._values_waiting >= VALUES_PER_ROLL_UP:
            self._roll_up()

    def finish(self) -> dict[str, pa.Array]:
        self._roll_up()
        return {
            name: arrow.numbers(self._spill.view(held), known)
            for columns in self._held.values()
            for name, held, known in columns
        }

    def _roll_up(self) -> None:
        rolled = roll_up([rollup for rollup, _ in self._waiting], self._row_count)
        for (rollup, known), column in zip(self._waiting, rolled, strict=True):
            self.add(rollup.feature, f"{rollup.feature.name}.{rollup.statistic}", column, known)
        self._waiting, self._values_waiting = [], 0


def _by_front_ends(
    features: Sequence[Feature], evaluator: Evaluator
) -> dict[frozenset[str], list[Feature]]:
    alike = defaultdict(list)
    for feature in features:
        alike[frozenset(front_ends_for(layout_of([feature], evaluator.rules)))].append(feature)
    return alike


def _rows_of(number: int, program: ProgramIndex, level: str) -> list[Row]:
    if level == "program":
        return [(number, program.name)] if program.sources else []
    if level == "loop":
        functions = sorted(program.loops, key=_source_order)
        return [(number, (key, loop)) for key in functions for loop in program.loops[key]]
    keys = program.files if level == "file" else sorted(program.functions, key=_source_order)
    return [(number, key) for key in keys]


def _source_order(key: FunctionKey) -> tuple[str, int, str]:
    return key.file, key.line, key.function


def _table_rows(programs: Sequence[ProgramIndex], level: str) -> list[Row]:
    """What several programs share has one row, from the first."""
    first: dict[Hashable, Row] = {}
    for number, program in enumerate(programs):
        for row in _rows_of(number, program, level):
            first.setdefault(row[1], row)
    return list(first.values())


def _unread(programs: Sequence[ProgramIndex], front_ends: frozenset[str]) -> set[Row]:
    """The functions that lack the facts of one of the front ends."""
    return {
        (number, key)
        for number, program in enumerate(programs)
        for key, is_readable in program.functions.items()
        if not is_readable or not front_ends.isdisjoint(program.gaps[key])
    }


def _owner(key: Any) -> Any:
    """The function of a loop. Anything else is its own."""
    return key[0] if isinstance(key[0], FunctionKey) else key


def _were_read(rows: Sequence[Row], unread: set[Row]) -> NDArray[np.bool_]:
    if not unread:
        return np.ones(len(rows), np.bool_)
    return np.array([(number, _owner(key)) not in unread for number, key in rows], np.bool_)


class _Members:
    """The rows of a lower level, and the row of the table that each of them rolls up to."""

    def __init__(
        self, programs: Sequence[ProgramIndex], rows: Sequence[Row], own_level: str, level: str
    ) -> None:
        self._programs, self._table, self._level = programs, rows, level
        self.rows, self.groups = self._at(own_level)
        self._functions = None if own_level == "file" else self._at("function")

    def groups_with_value(self, unread: set[Row]) -> NDArray[np.bool_]:
        """A roll-up leaves out the functions that could not be read, and is null if all were."""
        has_value = np.ones(len(self._table), np.bool_)
        if unread and self._functions:
            functions, groups = self._functions
            has_value[groups] = False
            has_value[groups[_were_read(functions, unread)]] = True
        return has_value

    def _at(self, own_level: str) -> tuple[list[Row], NDArray[np.int64]]:
        programs, table = self._programs, self._table
        group_of = {key: group for group, (_, key) in enumerate(table)}
        if self._level == "program":
            rows = [row for n, _ in table for row in _rows_of(n, programs[n], own_level)]
            owners = [programs[number].name for number, _ in rows]
        else:
            rows = _table_rows(programs, own_level)
            functions = [_owner(key) for _, key in rows]
            owners = functions if self._level == "function" else [key.file for key in functions]
        return rows, np.array([group_of[owner] for owner in owners], np.int64)


def _key_columns(keys: Sequence[Any], level: str) -> dict[str, pa.Array]:
    if level in ("file", "program"):
        return {level: arrow.strings(keys)}
    keys = [loop for _, loop in keys] if level == "loop" else keys
    columns = {name: [getattr(key, name) for key in keys] for name in KEY_COLUMNS[level]}
    return {
        name: arrow.strings(values)
        if name in ("file", "function")
        else arrow.numbers(np.array(values, np.int64))
        for name, values in columns.items()
    }
