"""Writes a recursive clause as a Python function of nested loops, for rounds of few tuples.

The source holds only names that are made here. Constants, indexes and functors are its globals, so
no text of a rule is ever compiled.
"""

import struct
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from ... import core
from ...check.flatten_rules import is_construct
from .column_terms import Terms
from .evaluation_state import CODED, State
from .scalar_functors import TESTS, function_for

Row = tuple[int, ...]
Derive = Callable[[Collection[Row]], set[Row]]
"""It takes the newest rows of the first atom, and gives the rows of the head."""
IndexOf = Callable[[str, tuple[int, ...]], dict[Any, list[Row]]]

_MOST_MATCHES = 1_000
_MOST_LOOPS = 18  # Python nests no more than 20 blocks.
_BY_COLUMNS_ONLY = ("autoinc", "ord", "differ")
_BITS = {"float": struct.Struct("d"), "unsigned": struct.Struct("Q")}
_INTEGER = struct.Struct("q")


class TooManyMatchesError(Exception):
    """The joins of a round are so large that whole columns are quicker."""


def has_row_function(clause: core.Clause) -> bool:
    """Aggregates, ranges, patterns and the user's functors need whole columns."""
    calls = [*core.functors_in(clause), *core.calls_in(clause.head.arguments)]
    return (
        sum(isinstance(step, core.Atom) for step in clause.body) <= _MOST_LOOPS
        and not any(isinstance(step, core.Aggregate | core.Range) for step in clause.body)
        and all(step.operator in TESTS for step in clause.body if isinstance(step, core.Test))
        and not any(call.functor in _BY_COLUMNS_ONLY or call.functor[0] == "@" for call in calls)
    )


def row_function(
    clause: core.Clause, steps: Sequence[core.Step], terms: Terms, index_of: IndexOf
) -> Derive:
    """The function raises `FailedError` or `TooManyMatchesError` if it can't finish a round."""
    writer = _Writer(terms, index_of)
    for number, step in enumerate(steps):
        later = [term for each in steps[number + 1 :] for term in core.operands(each)]
        writer.write(step, core.names_in([*later, *clause.head.arguments]))
    return writer.finished(clause.head)


class _Writer:
    def __init__(self, terms: Terms, index_of: IndexOf) -> None:
        self._terms, self._index_of = terms, index_of
        self._globals: dict[str, Any] = {"TooMany": TooManyMatchesError}
        self._locals: dict[str, str] = {}
        self._lines = ["def derive(newest):", " found, matches = set(), 0"]
        self._depth = 1

    def write(self, step: core.Step, live: set[str]) -> None:
        if isinstance(step, core.Atom) and self._depth == 1:
            self._loop(step, "newest", ())
        elif isinstance(step, core.Atom):
            self._join(step, live)
        elif isinstance(step, core.Negation):
            index, key, _ = self._lookup(step.atom)
            self._line(f"if {key} in {index}: continue")
        elif isinstance(step, core.Test):
            self._line(f"if not {self._test(step)}: continue")
        else:
            assert isinstance(step, core.Assignment)
            value = self._term(step.value)
            self._line(f"{self._bind(step.result.name)} = {value}")

    def finished(self, head: core.Atom) -> Derive:
        self._line(f"found.add(({''.join(f'{self._term(x)}, ' for x in head.arguments if x)}))")
        exec("\n".join([*self._lines, " return found"]), self._globals)
        derive: Derive = self._globals.pop("derive")
        return derive

    def _join(self, atom: core.Atom, live: set[str]) -> None:
        index, key, known = self._lookup(atom)
        new = [x.name for x in core.variables_in(atom.arguments) if x.name not in self._locals]
        if live.isdisjoint(new) and len(new) == len(set(new)):
            self._line(f"if {key} not in {index}: continue")
            return
        self._line(f"rows = {index}.get({key}, ())")
        self._line("matches += len(rows)")
        self._line(f"if matches > {_MOST_MATCHES}: raise TooMany")
        self._loop(atom, "rows", known)

    def _loop(self, atom: core.Atom, rows: str, known: Collection[int]) -> None:
        """Binds the columns that are not `known` to match, and tests those that have a value."""
        targets, tests = [], []
        for position, argument in enumerate(atom.arguments):
            if argument is None or position in known:
                targets.append("_")
            elif isinstance(argument, core.Variable) and argument.name not in self._locals:
                targets.append(self._bind(argument.name))
            else:
                targets.append(f"column{position}")
                tests.append(f"if column{position} != {self._term(argument)}: continue")
        self._line(f"for ({''.join(f'{each}, ' for each in targets)}) in {rows}:")
        self._depth += 1
        for test in tests:
            self._line(test)

    def _lookup(self, atom: core.Atom) -> tuple[str, str, tuple[int, ...]]:
        """Gives an index on the columns that have a value, the key for it, and those columns."""
        known = {
            position: self._term(argument)
            for position, argument in enumerate(atom.arguments)
            if argument and core.names_in([argument]) <= self._locals.keys()
        }
        index = self._global(self._index_of(atom.relation, tuple(known)))
        return index, f"({', '.join(known.values())})", tuple(known)

    def _test(self, test: core.Test) -> str:
        left, right = self._term(test.left), self._term(test.right)
        primitive = core.primitive_of(test.left, self._terms.primitives)
        holds = TESTS[test.operator]
        if primitive != "number" and test.operator not in ("=", "!="):
            decode = self._global(_decoder(self._terms.state, primitive))
            left, right = f"{decode}({left})", f"{decode}({right})"
        return f"{self._global(holds)}({left}, {right})"

    def _term(self, term: core.Term) -> str:
        if isinstance(term, core.Variable):
            return self._locals[term.name]
        if isinstance(term, core.Constant):
            return self._global(self._terms.constant(term))
        state, arguments = self._terms.state, []
        for argument in term.arguments:
            primitive, value = (
                core.primitive_of(argument, self._terms.primitives),
                self._term(argument),
            )
            is_plain = primitive == "number"
            arguments.append(
                value if is_plain else f"{self._global(_decoder(state, primitive))}({value})"
            )
        if term.functor == "nil" or is_construct(term.functor):
            function: Callable[..., Any] = partial(state.symbols.records.make, term.functor)
        else:
            function = function_for(term.functor, term.primitive)
        call = f"{self._global(function)}({', '.join(arguments)})"
        return (
            call
            if term.primitive == "number"
            else f"{self._global(_encoder(state, term.primitive))}({call})"
        )

    def _bind(self, variable: str) -> str:
        return self._locals.setdefault(variable, f"v{len(self._locals)}")

    def _global(self, value: object) -> str:
        self._globals[name := f"g{len(self._globals)}"] = value
        return name

    def _line(self, text: str) -> None:
        self._lines.append(" " * self._depth + text)


def _decoder(state: State, primitive: str) -> Callable[[int], Any]:
    if primitive in CODED:
        return state.symbols.values.__getitem__
    return lambda bits: _BITS[primitive].unpack(_INTEGER.pack(bits))[0]


def _encoder(state: State, primitive: str) -> Callable[[Any], Any]:
    if primitive in CODED:
        return state.code
    return lambda value: _INTEGER.unpack(_BITS[primitive].pack(value))[0]
