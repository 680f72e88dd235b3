"""Compiles one clause to functions, each of which takes all the bindings so far one step on.

A binding is a tuple: the clause's constants, and then a value for each variable or term.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, islice, repeat
from typing import Any, NamedTuple

from ... import core
from ...errors import Location
from ..faults import Faults
from .functors import TESTS, FailedError, function_for, range_values, reduced
from .relations import Lookup, Row, Tuples, key_getter, row_getter
from .state import State

_Step = Callable[[list[Row], State], list[Row]]
_RANGE_PIECE = 10_000


class _Undefined(NamedTuple):
    """What a failed computation gives. No value of a tuple equals it."""

    site: int
    cause: str


class Pipeline:
    def __init__(
        self,
        clause: core.Clause,
        steps: Sequence[core.Step],
        name: str,
        faults: Faults,
        newest: core.Atom | None = None,
    ) -> None:
        """`steps` are the clause's, in some order. `newest` reads the last round's tuples."""
        head = [term for term in clause.head.arguments if term]
        self._faults = faults
        self._body = body = _Body(clause, lambda at: faults.add("", name, at), newest)
        self._start = body.enter_constants(steps, head)
        body.add_steps(steps, core.names_in(head))
        self._head = row_getter([body.slot(term) for term in head])

    def derive(self, state: State) -> Iterable[Row]:
        rows = self._body.run([self._start], state)
        for row in rows if state.has_undefined else ():
            if fault := self._body.fault_in(row):
                raise self._faults.error(*fault)
        return map(self._head, rows)


class _Body:
    def __init__(
        self, clause: core.Clause, site: Callable[[Location], int], newest: core.Atom | None
    ) -> None:
        self._clause, self._site, self._newest = clause, site, newest
        self._slots: dict[object, int] = {}
        self._steps: list[_Step] = []
        self._fallible: list[int] = []

    def run(self, rows: list[Row], state: State) -> list[Row]:
        for step in self._steps:
            if not (rows := step(rows, state)):
                break
        return rows

    def fault_in(self, row: Row) -> _Undefined | None:
        return _first_undefined(row[slot] for slot in self._fallible)

    def enter_constants(
        self, steps: Sequence[core.Step], results: Iterable[core.Term | None]
    ) -> Row:
        terms = [*results, *(term for step in steps for term in core.operands(step))]
        values = {_key(each): each.value for each in _constants_in(terms)}
        for key in values:
            self._new_slot(key)
        return tuple(values.values())

    def _new_slot(self, key: object = None) -> int:
        return self._slots.setdefault(key or object(), len(self._slots))

    def _primitive(self, variable: core.Variable) -> str:
        return self._clause.primitives[variable.name]

    def slot(self, term: core.Term) -> int:
        """For a call, it adds the step that computes it."""
        if not isinstance(term, core.Call):
            return self._slots[_key(term)]
        return self._add_call(term.functor, term.primitive, term.arguments, term.at)

    def add_steps(self, steps: Sequence[core.Step], results: set[str]) -> None:
        uses = Counter(v.name for step in steps for v in core.variables_in(core.operands(step)))
        unused = {name for name, count in uses.items() if count == 1} - results
        for step in steps:
            if isinstance(step, core.Atom):
                self._add_atom(step, unused, is_negated=False)
            elif isinstance(step, core.Negation):
                self._add_atom(step.atom, unused, is_negated=True)
            elif isinstance(step, core.Test):
                self._add_test(step)
            elif isinstance(step, core.Assignment):
                self._add_assignment(step)
            elif isinstance(step, core.Range):
                self._add_range(step)
            else:
                self._add_aggregate(step)

    def _add_atom(self, atom: core.Atom, unused: set[str], *, is_negated: bool) -> None:
        known: dict[int, int] = {}
        wanted: dict[object, int] = {}
        equal = []
        for position, argument in enumerate(atom.arguments):
            name = argument and _key(argument)
            if name in self._slots:
                known[position] = self._slots[name]
            elif name in wanted:
                equal.append((wanted[name], position))
            elif name and name not in unused:
                wanted[name] = position
        lookup = Lookup(tuple(known), tuple(wanted.values()), tuple(equal))
        key, relation, is_newest = (
            key_getter([*known.values()]),
            atom.relation,
            atom is self._newest,
        )

        def tuples(state: State) -> Tuples:
            return (state.newest if is_newest else state.relations)[relation]

        def select(rows: list[Row], state: State) -> list[Row]:
            index = tuples(state).index(lookup)
            if is_negated:
                return [row for row in rows if key(row) not in index]
            return [row for row in rows if key(row) in index]

        def join(rows: list[Row], state: State) -> list[Row]:
            found = list(map(tuples(state).index(lookup).get, map(key, rows), repeat(())))
            state.spend(sum(map(len, found)))
            return [row + more for row, each in zip(rows, found, strict=True) for more in each]

        self._steps.append(join if wanted else select)
        for name in wanted:
            self._new_slot(name)

    def _add_call(self, functor: str, of: str, terms: Sequence[core.Term], at: Location) -> int:
        arguments = row_getter([self.slot(term) for term in terms])
        function, site = function_for(functor, of), self._site(at)

        def value(row: Row, state: State) -> Any:
            given = arguments(row)
            if state.has_undefined and (earlier := _first_undefined(given)):
                return earlier
            try:
                return function(*given)
            except FailedError as failure:
                state.has_undefined = True
                return _Undefined(site, *failure.args)

        def compute(rows: list[Row], state: State) -> list[Row]:
            state.spend(len(rows))
            if functor == "cat":  # A symbol can double in each round.
                state.spend_text(part for row in rows for part in arguments(row))
            return [(*row, value(row, state)) for row in rows]

        self._steps.append(compute)
        self._fallible.append(self._new_slot())
        return self._fallible[-1]

    def _add_test(self, test: core.Test) -> None:
        holds: Callable[[Any, Any], bool]
        if test.operator.endswith("match"):
            left = right = self._add_call("match", "number", (test.left, test.right), test.at)
            holds = lambda found, _: found == (test.operator == "match")  # noqa: E731
        else:
            left, right, holds = self.slot(test.left), self.slot(test.right), TESTS[test.operator]

        def passes(row: Row) -> bool:
            if _first_undefined((row[left], row[right])):
                return not test.is_join
            return holds(row[left], row[right])

        def select(rows: list[Row], state: State) -> list[Row]:
            if state.has_undefined:
                return list(compress(rows, map(passes, rows)))
            return [row for row in rows if holds(row[left], row[right])]

        self._steps.append(select)

    def _add_assignment(self, step: core.Assignment) -> None:
        slot = self.slot(step.value)
        self._steps.append(lambda rows, _: [(*row, row[slot]) for row in rows])
        self._new_slot(step.result.name)

    def _add_range(self, step: core.Range) -> None:
        arguments = row_getter([self.slot(term) for term in step.arguments])

        def expand(rows: list[Row], state: State) -> list[Row]:
            expanded: list[Row] = []
            for row in rows:
                fault = _first_undefined(arguments(row))
                values = iter([fault]) if fault else range_values(*arguments(row))
                while piece := [(*row, value) for value in islice(values, _RANGE_PIECE)]:
                    expanded += piece
                    state.spend(len(piece), held=len(expanded))
            return expanded

        self._steps.append(expand)
        self._new_slot(step.result.name)

    def _add_aggregate(self, step: core.Aggregate) -> None:
        inner, size = _Body(self._clause, self._site, None), len(step.group)
        for variable in step.group:
            inner._new_slot(variable.name)
        constants = inner.enter_constants(step.body, ())
        # Every variable counts, except under min and max, where duplicates do no harm.
        picks_one = step.function in ("min", "max")
        counted = set() if picks_one else set().union(*map(core.bound_by, step.body))
        inner.add_steps(step.body, counted | core.names_in([step.target]))
        target = inner.slot(step.target) if step.target else None
        group_of = row_getter([self.slot(variable) for variable in step.group])
        primitive, site = self._primitive(step.result), self._site(step.at)
        has_zero = step.function in ("count", "sum")

        def result(rows: list[Row], state: State) -> Any:
            if state.has_undefined and (fault := _first_undefined(map(inner.fault_in, rows))):
                return fault
            values = rows if target is None else [row[target] for row in rows]
            try:
                return reduced(step.function, values, primitive)
            except FailedError as failure:
                state.has_undefined = True
                return _Undefined(site, *failure.args)

        def aggregate(rows: list[Row], state: State) -> list[Row]:
            keys = list(map(group_of, rows))
            groups: dict[Row, list[Row]] = {key: [] for key in keys}
            for row in inner.run([key + constants for key in groups], state):
                groups[row[:size]].append(row)
            results = {key: result(each, state) for key, each in groups.items() if each or has_zero}
            pairs = zip(rows, keys, strict=True)
            return [(*row, results[key]) for row, key in pairs if key in results]

        self._steps.append(aggregate)
        self._fallible.append(self._new_slot(step.result.name))


def _key(term: core.Variable | core.Constant) -> object:
    return term.name if isinstance(term, core.Variable) else (term.value, term.primitive)


def _constants_in(terms: Iterable[core.Term | None]) -> Iterator[core.Constant]:
    for term in terms:
        if isinstance(term, core.Constant):
            yield term
        elif isinstance(term, core.Call):
            yield from _constants_in(term.arguments)


def _first_undefined(values: Iterable[Any]) -> _Undefined | None:
    for value in values:
        if type(value) is _Undefined:
            return value
    return None
