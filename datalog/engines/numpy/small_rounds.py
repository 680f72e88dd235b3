"""Runs rounds of few tuples one tuple at a time; see "Small rounds" in docs/engine.md."""

import gc
import time
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
from operator import iconcat, itemgetter
from typing import Any, NamedTuple

import numpy as np

from ... import core
from .column_terms import Terms
from .evaluation_state import State
from .row_functions import Derive, Row, TooManyMatchesError, has_row_function, row_function
from .scalar_functors import FailedError
from .tuples import Tuples

MOST_ROWS = 200
"""A round that starts from more tuples is quicker on whole columns."""
# A step on columns, however short, takes as long as to put this many rows in a dictionary.
ROWS_PER_STEP = 100
# Writing a clause's function takes as long as this many steps.
STEPS_PER_FUNCTION = 8
# A larger set of rows is slow, and takes ten times the memory of its columns.
ROWS_REMEMBERED = 30_000
_BYTES_PER_ROW = 400

_Index = dict[Any, list[Row]]
_Parts = dict[str, list[Tuples]]


class Variant(NamedTuple):
    """Stands for a recursive clause, with its steps ordered to start from one recursive atom."""

    clause: core.Clause
    start: core.Atom
    steps: Sequence[core.Step]


@dataclass(slots=True)
class _Function:
    clause: core.Clause
    head: str
    derive: Derive
    rows_derived: int = 0


class SmallRounds:
    """Follows the rounds of one stratum, and takes over once the small ones have cost enough."""

    def __init__(self, variants: Sequence[Variant], state: State) -> None:
        self._variants, self._state = variants, state
        self._steps_spent = 0

    @cached_property
    def _relations(self) -> set[str]:
        atoms = (atom for each in self._variants for atom in core.atoms_in(each.steps))
        return {atom.relation for atom in atoms}

    def are_due(self, newest: _Parts) -> bool:
        """Counts a round. Indexing rows pays once the small rounds have taken as long as that."""
        if sum(part.size for parts in newest.values() for part in parts) > MOST_ROWS:
            return False
        ready = [each for each in self._variants if each.start.relation in newest]
        self._steps_spent += sum(len(each.steps) for each in ready)
        spare_steps = self._steps_spent - STEPS_PER_FUNCTION * len(self._variants)
        if spare_steps < 0 or not all(has_row_function(each.clause) for each in ready):
            return False
        sizes = {k: sum(x.size for x in self._state.relations[k]) for k in self._relations}
        joined = [atom for each in self._variants for atom in core.atoms_in(each.steps[1:])]
        rows = sum(sizes[atom.relation] for atom in joined)
        rows += sum(min(sizes[key], ROWS_REMEMBERED) for key in newest)
        return rows <= spare_steps * ROWS_PER_STEP and self._state.has_room(rows * _BYTES_PER_ROW)

    def run(self, newest: _Parts, append: Callable[[str, Tuples], None]) -> _Parts:
        """Appends the tuples that the rounds add, and gives those that the next one starts from."""
        self._steps_spent = 0
        was_collecting = gc.isenabled()
        gc.disable()  # Rows form no cycles, and a collection would visit them all.
        rounds = _Rounds(self._variants, self._state)
        try:
            is_going_on = True
            while newest and is_going_on:
                last = rounds.run({key: _rows_of(parts) for key, parts in newest.items()})
                if not (added := rounds.forget()):
                    return newest if last else {}
                newest = {key: [rows] for key, rows in self._unseen(last).items()}
                for key, rows in self._unseen(added).items():
                    append(key, rows)
                is_going_on = sum(map(len, added.values())) >= ROWS_REMEMBERED
            return newest
        finally:
            rounds.report_timings()
            del rounds
            if was_collecting:
                gc.enable()

    def _unseen(self, relations: Mapping[str, Collection[Row]]) -> dict[str, Tuples]:
        """Drops the rows that were derived again because the rounds had forgotten them."""
        found = {
            key: reduce(Tuples.without, self._state.relations[key], _as_tuples(rows))
            for key, rows in relations.items()
        }
        return {key: rows for key, rows in found.items() if rows.size}


class _Rounds:
    def __init__(self, variants: Sequence[Variant], state: State) -> None:
        self._variants, self._state = variants, state
        self._known: dict[str, set[Row]] = {}
        self._indexes: dict[str, dict[tuple[int, ...], _Index]] = defaultdict(dict)
        self._functions: dict[str, list[_Function] | None] = {}
        self._rows_indexed = 0
        self._added: dict[str, list[Row]] = defaultdict(list)

    def run(self, newest: Mapping[str, Collection[Row]]) -> Mapping[str, Collection[Row]]:
        """Stops before a round that is large, needs whole columns, or has a computation fail."""
        size, total = 1, 0
        while 0 < size <= MOST_ROWS and total < ROWS_REMEMBERED:
            if not self._state.has_room((self._rows_indexed + total) * _BYTES_PER_ROW):
                break
            self._state.allow(0, 0)
            found: dict[str, set[Row]] = {}
            for start, rows in newest.items():
                if (functions := self._functions.get(start) or self._starting_at(start)) is None:
                    return newest
                try:
                    for function in functions:
                        derived = function.derive(rows)
                        function.rows_derived += len(derived)
                        if function.head in found:
                            derived |= found[function.head]
                        found[function.head] = derived
                except (FailedError, TooManyMatchesError):
                    return newest
            newest, size = {}, 0
            for key, new in found.items():
                new -= (known := self._known[key]) & new
                if new:
                    known |= new
                    self._added[key] += new
                    for positions, index in self._indexes[key].items():
                        self._enter(new, positions, index)
                    newest[key] = new
                    size += len(new)
            total += size
        return newest

    def forget(self) -> dict[str, list[Row]]:
        """Hands over the rows that were added, and no longer knows them as duplicates."""
        added, self._added = self._added, defaultdict(list)
        for known in self._known.values():
            known.clear()
        return added

    def report_timings(self) -> None:
        """Gives each clause its tuples. The stratum's time is then shared out by those."""
        for function in chain.from_iterable(filter(None, self._functions.values())):
            now = time.perf_counter()
            self._state.timings.add_clause(function.clause, now, function.rows_derived)

    def _starting_at(self, relation: str) -> list[_Function] | None:
        if relation not in self._functions:
            own = [each for each in self._variants if each.start.relation == relation]
            is_possible = all(has_row_function(each.clause) for each in own)
            self._functions[relation] = [*map(self._function, own)] if is_possible else None
        return self._functions[relation]

    def _function(self, variant: Variant) -> _Function:
        clause, state = variant.clause, self._state
        head = clause.head.relation
        if head not in self._known:
            latest = (part for part in state.relations[head] if part.size <= ROWS_REMEMBERED)
            self._known[head] = set(_rows_of(latest))
        terms = Terms(state, clause.primitives, state.program.relations[head].name)
        return _Function(clause, head, row_function(clause, variant.steps, terms, self._index))

    def _rows(self, relation: str) -> list[Row]:
        return _rows_of(self._state.relations[relation]) + self._added.get(relation, [])

    def _index(self, relation: str, positions: tuple[int, ...]) -> _Index:
        own = self._indexes[relation]
        if positions not in own:
            self._enter(self._rows(relation), positions, own.setdefault(positions, {}))
        return own[positions]

    def _enter(self, rows: Collection[Row], positions: tuple[int, ...], index: _Index) -> None:
        key_of: Callable[[Row], Any] = itemgetter(*positions) if positions else lambda _: ()
        for row in rows:
            index.setdefault(key_of(row), []).append(row)
        self._rows_indexed += len(rows)


def _rows_of(parts: Iterable[Tuples]) -> list[Row]:
    rows: list[Row] = []
    for part in parts:
        lists = [column.tolist() for column in part.columns]
        rows += zip(*lists, strict=True) if lists else [()] * part.size
    return rows


def _as_tuples(rows: Collection[Row]) -> Tuples:
    width = len(next(iter(rows)))
    values = np.frombuffer(array("q", reduce(iconcat, rows, [])), np.int64)
    return Tuples([values[k::width].copy() for k in range(width)], len(rows))
