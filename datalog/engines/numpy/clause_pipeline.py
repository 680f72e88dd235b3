"""Takes the bindings of a clause through its steps."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby, islice

import numpy as np

from ... import core
from ...check.record_equations import without_idle_equations
from ..aggregate_bodies import self_contained
from .aggregates import Totals, totals_of, with_totals
from .atom_joins import Conjunction, Filter, Pattern
from .bindings import NO_FAULT, Bindings
from .column_terms import Terms, faults_among
from .evaluation_state import State
from .scalar_functors import range_values
from .tuples import Tuples

NEWEST = "#newest"
"""This suffix marks the key of the tuples that a relation got in the last round."""

_Names = frozenset[str]
_Stage = Callable[[Bindings, Terms], Bindings]
_RANGE_PIECE = 100_000


class Pipeline:
    def __init__(
        self,
        clause: core.Clause,
        name: str,
        steps: Sequence[core.Step],
        newest: core.Atom | None = None,
    ) -> None:
        """Takes the clause's `steps` in some order. `newest` reads the last round's tuples."""
        self._clause, self._name = clause, name
        self._head = [term for term in clause.head.arguments if term]
        results = frozenset(core.names_in(self._head))
        self._body = _Body(steps, results, frozenset(), newest)
        self.gives_set = newest is None and self._body.choices <= results

    def derive(self, state: State) -> Tuples:
        start, size = time.perf_counter(), 0
        try:
            size = (found := self._derive(state)).size
            return found
        finally:
            state.timings.add_clause(self._clause, start, size)

    def _derive(self, state: State) -> Tuples:
        terms = Terms(state, self._clause.primitives, self._name)
        rows = self._body.apply(Bindings({}, 1), terms)
        if not rows.size:
            return Tuples((), 0)
        if rows.faults is not None and len(faults := rows.faults[rows.faults != NO_FAULT]):
            raise state.faults.error(int(faults.min()))
        return Tuples([terms.values(term, rows).column for term in self._head], rows.size)


class _Body:
    def __init__(
        self, steps: Sequence[core.Step], results: _Names, given: _Names, newest: core.Atom | None
    ) -> None:
        """A body has a row for each binding of `results` and of the variables used twice."""
        steps = without_idle_equations(steps)
        uses = Counter(v.name for step in steps for v in core.variables_in(core.operands(step)))
        computed = {
            step.result.name for step in steps if isinstance(step, core.Assignment | core.Aggregate)
        }
        ranged = {step.result.name for step in steps if isinstance(step, core.Range)}
        unused = {k for k, n in uses.items() if n == 1} - results - given - computed - ranged
        chosen = (core.bound_by(step) for step in steps if isinstance(step, core.Atom))
        self.choices = ranged.union(*chosen) - unused
        self._stages: list[_Stage] = []
        live = results
        for is_free, run in groupby(reversed(steps), _is_in_any_order):
            for part in [list(run)[::-1]] if is_free else [[step] for step in run]:
                self._stages.insert(0, _stage(part, live, unused, newest))
                live = live.union(*(core.names_in(core.operands(step)) for step in part)) - unused

    def apply(self, rows: Bindings, terms: Terms) -> Bindings:
        for stage in self._stages:
            if not (rows := stage(rows, terms)).size:
                break
        return rows


def _is_in_any_order(step: core.Step) -> bool:
    return isinstance(step, core.Atom | core.Negation | core.Test)


def _stage(
    steps: Sequence[core.Step], live: _Names, unused: set[str], newest: core.Atom | None
) -> _Stage:
    first = steps[0]
    if isinstance(first, core.Assignment):
        return partial(_assign, first)
    if isinstance(first, core.Range):
        return partial(_expand, first, live)
    if isinstance(first, core.Aggregate):
        return _Aggregation(first, live).apply
    atoms, filters = [], []
    for step in steps:
        if isinstance(step, core.Atom):
            relation = step.relation + NEWEST if step is newest else step.relation
            atoms.append(Pattern(step, unused, relation))
        elif isinstance(step, core.Negation):
            pattern = Pattern(step.atom, set(), step.atom.relation)
            filters.append(Filter(pattern.names, pattern))
        elif isinstance(step, core.Test):
            filters.append(Filter(frozenset(core.names_in(core.operands(step))), step))
    return Conjunction(atoms, filters, live).apply


def _assign(step: core.Assignment, rows: Bindings, terms: Terms) -> Bindings:
    column, _, faults = terms.values(step.value, rows)
    rows.bind(step.result.name, column, faults)
    return rows


def _expand(step: core.Range, live: _Names, rows: Bindings, terms: Terms) -> Bindings:
    arguments, state = [terms.values(each, rows) for each in step.arguments], terms.state
    primitive, faults = arguments[0].primitive, faults_among(arguments)
    if primitive == "number" and faults is None and len(arguments) == 2:
        start, stop = (each.column for each in arguments)
        state.allow(int(np.abs(stop.astype(float) - start).sum()), len(live))
        counts = np.abs(stop - start)
        origins = np.arange(rows.size).repeat(counts)
        steps = np.arange(len(origins)) - (counts.cumsum() - counts)[origins]
        column = start[origins] + steps * np.sign(stop - start)[origins]
    else:
        values, ends = [], []
        lists = (state.decoded(each.column, primitive) for each in arguments)
        for place, given in enumerate(zip(*lists, strict=True)):
            is_defined = faults is None or faults[place] == NO_FAULT
            walk = range_values(*given) if is_defined else iter([0])
            while piece := list(islice(walk, _RANGE_PIECE)):
                values += piece
                state.allow(len(values), len(live) + 1)
            ends.append(len(values))
        origins = np.arange(rows.size).repeat(np.diff([0, *ends]))
        column = state.encoded(values, primitive)
    rows = rows.take(origins, live)
    rows.bind(step.result.name, column, None if faults is None else faults[origins])
    return rows


class _Aggregation:
    def __init__(self, step: core.Aggregate, live: _Names) -> None:
        self._step, self._live = step, live
        own = self_contained(step)
        self._group, steps = [variable.name for variable in step.group], own or step.body
        self._stands_alone = own is not None
        # Every variable counts, except under min and max, where duplicates do no harm.
        picks_one = step.function in ("min", "max")
        counted = set() if picks_one else set().union(*map(core.bound_by, steps))
        results = frozenset([*self._group, *core.names_in([step.target])])
        self._body = _Body(steps, results, frozenset(counted), None)

    def apply(self, rows: Bindings, terms: Terms) -> Bindings:
        memo = terms.state.memo
        if not self._stands_alone:
            totals = self._totals(self._groups_in(rows), terms)
        elif self in memo:
            totals = memo[self]
        else:
            totals = memo[self] = self._totals(Bindings({}, 1), terms)
        return with_totals(self._step, totals, rows, self._live)

    def _groups_in(self, rows: Bindings) -> Bindings:
        if (faults := rows.faults_of(self._group)) is not None:
            rows = rows.where(faults == NO_FAULT, self._group)
        groups = Tuples([rows.columns[name] for name in self._group], rows.size).distinct()
        return Bindings(dict(zip(self._group, groups.columns, strict=True)), groups.size)

    def _totals(self, start: Bindings, terms: Terms) -> Totals | None:
        found = self._body.apply(start, terms) if start.size else start
        return totals_of(self._step, found, terms) if found.size else None
