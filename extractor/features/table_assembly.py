"""Makes the feature table of a run, at the level that was asked for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from featlog.datalog import RuleSet, arrow_tables as arrow

from ..facts.program_index import ProgramIndex
from ..facts.unit_result import FunctionKey
from ..frontends import layout_for, unstated
from ..running.sources import Sources
from .batch_evaluation import compute_values
from .corrections import lasting_digest, revisions_of
from .feature_catalog import Catalog, Feature
from .feature_values import Integers, Owner, Values, ranks
from .fingerprint import Fingerprint, Signature
from .function_keys import AddedKeys
from .levels import FILE, FUNCTION, PROGRAM, Level
from .portability import absent_words_in
from .rollup import Rollup, roll_up
from .spill import Held, Spill
from .table import FeatureTable

if TYPE_CHECKING:
    from .result_memory import ResultMemory
    from .vectors import Vector

VALUES_PER_ROLL_UP = 1_000_000

_Mask = NDArray[np.bool_]
_digest = lru_cache(maxsize=8)(lasting_digest)


def make_table(
    sources: Sources,
    catalog: Catalog,
    level: Level,
    more_keys: Sequence[str] = (),
    memory: "ResultMemory | None" = None,
) -> FeatureTable:
    rules = catalog.rules
    keys = [feature.relation.key for feature in catalog.features]
    sources.warn(absent_words_in(rules, keys, sources.compiler))
    added = AddedKeys(rules, more_keys, of_snippets=bool(sources.project.snippets))
    evaluated = compute_values(sources, rules, catalog.features, level, added, memory)
    programs = sources.programs
    owners = _table_owners(programs, level.owner)
    counts = np.ones(len(owners), np.int64)
    keyed = next((values for values in evaluated if values.level == level), None)
    if keyed and level.rows:
        counts = keyed.counts(owners) * were_read(programs, owners, rules, level.relations)

    columns = _Columns(catalog.features, level, int(counts.sum()))
    for values in evaluated:
        if values.level == level:
            positions = values.positions(owners, counts)
            for alike, read in _by_needs(programs, owners, rules, values.features):
                known = (positions >= 0) & np.repeat(read, counts)
                for feature in alike:
                    if feature.slots:
                        rows = np.flatnonzero(known)
                        columns.add_vector(feature, values, positions[known], rows, known)
                    else:
                        filled = known & values.are_filled(feature, positions)
                        columns.add(
                            feature, feature.name, values.column(feature)[positions], filled
                        )
        else:
            _add_rollups(columns, values, programs, owners, rules, level)

    named = dict(_key_columns(level, owners, counts, keyed)) | columns.finish()
    signature = signature_of(sources, catalog, level)
    data = pa.Table.from_arrays(list(named.values()), names=list(named))
    fingerprint, revisions = signature.fingerprint, signature.revisions
    about = fingerprint, sources.problems, revisions, level.keys, sources.build_flags
    table = FeatureTable(data, level.name, *about, sources.omitted, columns.wide_vectors())
    return added.added_to(table, sources)


def signature_of(sources: Sources, catalog: Catalog, level: Level) -> Signature:
    features = catalog.features
    levels = dict.fromkeys([level, *(feature.level for feature in features)])
    own_levels = [each.rows.key for each in levels if each.rows and not each.rows.in_library]
    keys = [*(feature.relation.key for feature in features), *own_levels]
    wide_last = sorted(features, key=lambda feature: feature.is_sparse)
    return Signature(
        level.name,
        tuple(name for feature in wide_last for name in feature.columns_at(level)),
        fingerprint_of(sources, catalog.rules, keys),
        revisions_of(catalog.rules, features, sources.compiler.name, sources.stage),
    )


def fingerprint_of(sources: Sources, rules: RuleSet, keys: Sequence[str]) -> Fingerprint:
    compiler = sources.compiler
    digest = _digest(rules, tuple(keys))
    made = Fingerprint(digest, compiler.version, compiler.target, sources.stage.name, compiler.name)
    if not sources.options.functors:
        return made
    from .functor_digest import digest_of_called

    return replace(made, functors=digest_of_called(rules, keys, sources.options.functors))


class _Columns:
    """Takes a table's columns one by one, and keeps few of them in memory."""

    def __init__(self, features: Sequence[Feature], level: Level, row_count: int) -> None:
        self._level, self._row_count = level, row_count
        self._wide: dict[Feature, Vector] = {}
        self._spill = Spill()
        self._held: dict[Feature, list[tuple[str, Held, _Mask]]] = {f: [] for f in features}
        self._waiting: list[tuple[Rollup, _Mask]] = []
        self._values_waiting = 0

    def add(self, feature: Feature, name: str, column: NDArray[Any], known: _Mask) -> None:
        self._held[feature].append((name, self._spill.put(column), known))

    def add_rollups(
        self, feature: Feature, values: NDArray[Any], groups: NDArray[np.int64], known: _Mask
    ) -> None:
        if feature.default is None:
            known = known & (np.bincount(groups, minlength=len(known)) > 0)
        self._waiting += [(Rollup(feature, s, values, groups), known) for s in feature.rollups]
        self._values_waiting += len(values) * len(feature.rollups)
        if self._values_waiting >= VALUES_PER_ROLL_UP:
            self._roll_up()

    def add_vector(
        self, feature: Feature, values: Values, positions: Integers, rows: Integers, known: _Mask
    ) -> None:
        """Gives each of the `rows` the sum of the vectors at its `positions`."""
        from .vectors import Vector, gathered

        matrix = gathered(values.take_matrix(feature), positions, rows, self._row_count)
        names = feature.columns_at(self._level)
        if feature.is_sparse:
            self._wide[feature] = Vector(names, feature.is_whole, (matrix,), known)
            return
        by_slot = matrix.astype(np.int64 if feature.is_whole else np.float64).tocsc()
        for place, name in enumerate(names):
            self.add(feature, name, by_slot[:, place : place + 1].toarray()[:, 0], known)

    def wide_vectors(self) -> "list[Vector]":
        return [self._wide[feature] for feature in self._held if feature.is_sparse]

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


def _add_rollups(
    columns: _Columns,
    values: Values,
    programs: Sequence[ProgramIndex],
    table: Sequence[Owner],
    rules: RuleSet,
    level: Level,
) -> None:
    """A roll-up leaves out the functions that could not be read, and is null if all were."""
    below = values.level.owner
    if level == PROGRAM:
        by_row = [_owners_of(number, programs[number], below) for number, _ in table]
        members = [owner for owners in by_row for owner in owners]
        groups = np.repeat(np.arange(len(table)), [len(owners) for owners in by_row])
    else:
        members, row_of = _table_owners(programs, below), {k: n for n, (_, k) in enumerate(table)}
        keys = (k.file if level == FILE and isinstance(k, FunctionKey) else k for _, k in members)
        groups = np.array([row_of[key] for key in keys], np.int64)
    counts = values.counts(members)
    positions, row_groups = values.positions(members, counts), np.repeat(groups, counts)
    for alike, read in _by_needs(programs, members, rules, values.features):
        has_value = np.ones(len(table), np.bool_)
        has_value[groups] = False
        has_value[groups[read]] = True
        known = (positions >= 0) & np.repeat(read, counts)
        for feature in alike:
            if feature.slots:
                columns.add_vector(feature, values, positions[known], row_groups[known], has_value)
                continue
            filled = known & values.are_filled(feature, positions)
            column = values.column(feature)[positions[filled]]
            columns.add_rollups(feature, column, row_groups[filled], has_value)


def _owners_of(number: int, program: ProgramIndex, level: Level) -> list[Owner]:
    if level == PROGRAM:
        return [(number, program.name)] if program.sources else []
    keys = program.ordered_functions if level == FUNCTION else program.files
    return [(number, key) for key in keys]


def _table_owners(programs: Sequence[ProgramIndex], level: Level) -> list[Owner]:
    """Lists the owners of a table's rows. What several programs share goes to the first."""
    first: dict[FunctionKey | str, Owner] = {}
    for number, program in enumerate(programs):
        for owner in _owners_of(number, program, level):
            first.setdefault(owner[1], owner)
    return list(first.values())


def _by_needs(
    programs: Sequence[ProgramIndex],
    owners: Sequence[Owner],
    rules: RuleSet,
    features: Sequence[Feature],
) -> Iterator[tuple[list[Feature], _Mask]]:
    """Groups the features by the readers that lack their facts, and marks the owners with facts."""
    readers = {each for program in programs for each in program.readers.values()}
    whole = layout_for(rules, [key for feature in features for key in feature.relations])
    lacking = [each for each in readers if unstated(whole, each)]
    groups = defaultdict(list)
    for feature in features:
        layout = layout_for(rules, feature.relations) if lacking else {}
        groups[frozenset(each for each in lacking if unstated(layout, each))].append(feature)
    for alike in groups.values():
        yield alike, were_read(programs, owners, rules, alike[0].relations)


def were_read(
    programs: Sequence[ProgramIndex], owners: Sequence[Owner], rules: RuleSet, keys: Sequence[str]
) -> _Mask:
    layout = layout_for(rules, keys)
    suffice = cache(lambda readers: bool(readers) and not unstated(layout, readers))
    read = (all(map(suffice, programs[number].readers_of(key))) for number, key in owners)
    return np.fromiter(read, np.bool_, len(owners))


def _key_columns(
    level: Level, owners: Sequence[Owner], counts: Integers, values: Values | None
) -> Iterator[tuple[str, pa.Array]]:
    keys: list[Any] = [key for _, key in owners]
    for name in level.keys:
        if level.owner != FUNCTION:
            column = np.array(keys, object)
        elif name == "ordinal":
            column = np.repeat(_rows_before(level, keys, counts), counts) + ranks(counts) + 1
        elif values and level.rows and name in ("line", "column", *level.own_keys):
            column = values.column(name)[values.positions(owners, counts)]
        else:
            own = [getattr(key, name) for key in keys]
            column = np.repeat(np.array(own, np.int64 if name == "line" else object), counts)
        is_text = column.dtype == object
        yield name, arrow.strings(column.tolist()) if is_text else arrow.numbers(column)


def _rows_before(level: Level, functions: Sequence[FunctionKey], counts: Integers) -> Integers:
    """Counts the earlier rows of functions that the other keys may not tell from each one."""
    seen, before = Counter[tuple[str, str]](), []
    for function, count in zip(functions, counts.tolist(), strict=True):
        name = "" if "file" in level.own_keys else function.file, function.function
        before.append(seen[name])
        seen[name] += count
    return np.array(before, np.int64)
