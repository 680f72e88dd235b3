"""Runs rounds of few tuples one tuple at a time; see "Small rounds" in docs/engine.md."""

import gc
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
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
_BYTES_PER_ROW = 400

_Index = dict[Any, list[Row]]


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

    def are_due(self, newest: Mapping[str, Sequence[Tuples]]) -> bool:
        """Counts a round. Indexing rows pays once the small rounds have taken as long as that."""
        if sum(part.size for parts in newest.values() for part in parts) > MOST_ROWS:
            return False
        ready = [each for each in self._variants if each.start.relation in newest]
        self._steps_spent += sum(len(each.steps) for each in ready)
        spare_steps = self._steps_spent - STEPS_PER_FUNCTION * len(self._variants)
        if spare_steps < 0 or not all(has_row_function(each.clause) for each in ready):
            return False
        atoms = [atom for each in self._variants for atom in core.atoms_in(each.steps)]
        rows = sum(x.size for atom in atoms for x in self._state.relations[atom.relation])
        return rows <= spare_steps * ROWS_PER_STEP and self._state.has_room(rows * _BYTES_PER_ROW)

    def run(
        self, newest: Mapping[str, Sequence[Tuples]]
    ) -> tuple[dict[str, Tuples], dict[str, Tuples]]:
        """Gives all the tuples that the rounds add, and those that the next round starts from."""
        self._steps_spent = 0
        was_collecting = gc.isenabled()
        gc.disable()  # Rows form no cycles, and a collection would visit them all.
        rounds = _Rounds(self._variants, self._state)
        try:
            last = rounds.run({key: _rows_of(parts) for key, parts in newest.items()})
            return _as_tuples(rounds.added), _as_tuples(last)
        finally:
            rounds.report_timings()
            del rounds
            if was_collecting:
                gc.enable()


class _Rounds:
    def __init__(self, variants: Sequence[Variant], state: State) -> None:
        self._variants, self._state = variants, state
        self._known: dict[str, set[Row]] = {}
        self._indexes: dict[str, dict[tuple[int, ...], _Index]] = defaultdict(dict)
        self._functions: dict[str, list[_Function] | None] = {}
        self._rows_held = 0
        self.added: dict[str, list[Row]] = defaultdict(list)

    def run(self, newest: Mapping[str, Collection[Row]]) -> Mapping[str, Collection[Row]]:
        """Stops before a round that is large, needs whole columns, or has a computation fail."""
        size = 1
        while 0 < size <= MOST_ROWS and self._state.has_room(self._rows_held * _BYTES_PER_ROW):
            self._state.allow(0, 0)
            found: dict[str, list[Row]] = {}
            for start, rows in newest.items():
                if (functions := self._functions.get(start) or self._starting_at(start)) is None:
                    return newest
                try:
                    for function in functions:
                        found.setdefault(function.head, []).extend(derived := function.derive(rows))
                        function.rows_derived += len(derived)
                except (FailedError, TooManyMatchesError):
                    return newest
            newest, size = {}, 0
            for key, derived in found.items():
                if new := set(derived) - (known := self._known[key]):
                    known |= new
                    self.added[key] += new
                    for positions, index in self._indexes[key].items():
                        self._enter(new, positions, index)
                    newest[key] = new
                    size += len(new)
            self._rows_held += size
        return newest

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
            self._known[head] = set(self._rows(head))
            self._rows_held += len(self._known[head])
        terms = Terms(state, clause.primitives, state.program.relations[head].name)
        return _Function(clause, head, row_function(clause, variant.steps, terms, self._index))

    def _rows(self, relation: str) -> list[Row]:
        return _rows_of(self._state.relations[relation]) + self.added.get(relation, [])

    def _index(self, relation: str, positions: tuple[int, ...]) -> _Index:
        own = self._indexes[relation]
        if positions not in own:
            self._enter(self._rows(relation), positions, own.setdefault(positions, {}))
        return own[positions]

    def _enter(self, rows: Collection[Row], positions: tuple[int, ...], index: _Index) -> None:
        key_of: Callable[[Row], Any] = itemgetter(*positions) if positions else lambda _: ()
        for row in rows:
            index.setdefault(key_of(row), []).append(row)
        self._rows_held += len(rows)


def _rows_of(parts: Iterable[Tuples]) -> list[Row]:
    rows: list[Row] = []
    for part in parts:
        lists = [column.tolist() for column in part.columns]
        rows += zip(*lists, strict=True) if lists else [()] * part.size
    return rows


def _as_tuples(relations: Mapping[str, Collection[Row]]) -> dict[str, Tuples]:
    found = {}
    for key, rows in relations.items():
        values = np.fromiter(chain.from_iterable(rows), np.int64)
        width = len(values) // len(rows)
        found[key] = Tuples([values[k::width].copy() for k in range(width)], len(rows))
    return found
