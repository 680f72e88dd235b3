"""Computes terms and tests on whole columns; see "Computations that fail" in docs/engine.md."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import core
from ...check.flatten_rules import is_construct
from ...rule_errors import Location, RuleWarning
from ...rule_schema import RECORD
from .bindings import NO_FAULT, Bindings, first_faults
from .evaluation_state import CODED, State, typed
from .row_keys import Integers, Mask, bounds, groups_of
from .scalar_functors import ARITHMETIC, TESTS, FailedError, function_for
from .user_functors import user_function

_NEVER_FAIL: dict[str, Callable[..., Any]] = {
    "band": np.bitwise_and,
    "bor": np.bitwise_or,
    "bxor": np.bitwise_xor,
    "min": np.minimum,
    "max": np.maximum,
}
_LARGEST = 2**63 - 1


class Values(NamedTuple):
    column: Integers
    primitive: str
    faults: Integers | None = None


class Terms:
    def __init__(self, state: State, primitives: Mapping[str, str], relation: str) -> None:
        self.state, self.primitives, self._relation = state, primitives, relation

    def constant(self, term: core.Constant) -> int:
        if isinstance(term.value, str):
            is_record = term.primitive == RECORD  # Only a trace has such constants.
            return self.state.code(
                self.state.symbols.records.read(term.value) if is_record else term.value
            )
        if term.primitive == "number":
            return int(term.value)
        return int(self.state.encoded([term.value + 0], term.primitive)[0])

    def fault(self, cause: str, at: Location) -> int:
        return self.state.faults.add(cause, self._relation, at)

    def values(self, term: core.Term, rows: Bindings) -> Values:
        if isinstance(term, core.Variable):
            name = term.name
            return Values(rows.columns[name], self.primitives[name], rows.faults_of([name]))
        if isinstance(term, core.Constant):
            return Values(np.full(rows.size, self.constant(term)), term.primitive)
        arguments = [self.values(argument, rows) for argument in term.arguments]
        functor, symbols, faults = term.functor, self.state.symbols, faults_among(arguments)
        if functor == "autoinc":
            symbols.count += rows.size
            return Values(np.arange(symbols.count - rows.size, symbols.count), "number")
        if functor == "ord":
            return Values(arguments[0].column, "number", faults)
        if functor == "differ":  # Its arguments are two tuples, one after the other.
            worse, better = np.split(np.array([each.column for each in arguments]), 2)
            return Values((worse != better).any(axis=0).astype(np.int64), "number", faults)
        if functor == "nil" or is_construct(functor):
            function: Callable[..., Any] = partial(symbols.records.make, functor)
        elif functor[0] == "@":
            function = user_function(functor[1:], self.state)
        elif faults is None and (found := _at_once(functor, term.primitive, arguments)) is not None:
            return Values(found.view(np.int64), term.primitive)
        else:
            function = function_for(functor, term.primitive)
        if not arguments:
            constant = [Values(np.zeros(rows.size, np.int64), "number")]
            return self._one_by_one(lambda _: function(), constant, term.primitive, term.at)
        return self._one_by_one(function, arguments, term.primitive, term.at)

    def holds(self, test: core.Test, rows: Bindings) -> Mask:
        """Tells which rows pass a test, and notes in `rows` any computation that failed."""
        sides = [self.values(test.left, rows), self.values(test.right, rows)]
        primitive, name = sides[0].primitive, test.operator
        if primitive != "symbol" or name in ("=", "!="):
            found: Any = TESTS[name](*(typed(side.column, primitive) for side in sides))
            faults = faults_among(sides)
        else:
            if isinstance(test.left, core.Constant):  # That was warned of as the rule was read.
                self.state.symbols.warned.add(str(test.left.value))
            function = TESTS.get(name) or self._matcher(sides[1], test.at)
            found, _, faults = self._one_by_one(function, sides, "number", test.at)
            found = found == (name != "!match")
        if faults is not None:
            rows.note(faults)
            found = np.where(faults == NO_FAULT, found, not test.is_join)
        mask: Mask = found
        return mask

    def _matcher(self, texts: Values, at: Location) -> Callable[[str, str], int]:
        """The matcher gives 2 for a wrong pattern, for which neither `match` nor `!match` holds."""
        from ...regexes import WrongPatternError, those_matching

        candidates = self.state.decoded(texts.column[groups_of([texts.column])[1]], "symbol")

        @cache
        def matching(pattern: str) -> set[str] | None:
            try:
                return those_matching(pattern, candidates)
            except WrongPatternError as error:
                if pattern not in self.state.symbols.warned:
                    message = f"{pattern!r} is a wrong regular expression, so it matches nothing"
                    warnings.warn(at.describe("warning", message, str(error)), RuleWarning, 1)
                self.state.symbols.warned.add(pattern)
                return None

        return lambda pattern, text: 2 if (found := matching(pattern)) is None else text in found

    def _one_by_one(
        self, function: Callable[..., Any], arguments: Sequence[Values], of: str, at: Location
    ) -> Values:
        earlier = faults_among(arguments)
        columns = [each.column for each in arguments]
        groups, chosen = groups_of(columns if earlier is None else [*columns, earlier])
        faults = np.full(len(chosen), NO_FAULT) if earlier is None else earlier[chosen]
        (defined,) = (faults == NO_FAULT).nonzero()
        lists = (self.state.decoded(x.column[chosen[defined]], x.primitive) for x in arguments)
        results: list[Any] = ["" if of in CODED else 0] * len(chosen)
        numbers: dict[str, int] = {}
        for place, given in zip(defined.tolist(), zip(*lists, strict=True), strict=True):
            try:
                results[place] = function(*given)
            except FailedError as failure:
                (cause,) = failure.args
                faults[place] = numbers[cause] = numbers.get(cause) or self.fault(cause, at)
        self.state.allow(0, 0)
        column = self.state.encoded(results, of)[groups]
        return Values(column, of, faults[groups] if numbers or earlier is not None else None)


def faults_among(values: Sequence[Values]) -> Integers | None:
    found = [each.faults for each in values if each.faults is not None]
    return first_faults(found) if found else None


def magnitude(column: NDArray[Any]) -> Any:
    low, high = bounds(column)
    return max(-low, high)


def _at_once(functor: str, of: str, arguments: Sequence[Values]) -> NDArray[Any] | None:
    """Computes a whole column, or gives None if a row might fail or NumPy lacks the functor."""
    source = arguments[0].primitive
    if of in CODED or source in CODED:
        return None
    columns = [typed(each.column, each.primitive) for each in arguments]
    found: NDArray[Any] | None = None
    if functor in _NEVER_FAIL:
        found = reduce(_NEVER_FAIL[functor], columns)
    elif functor == "to_float":
        found = columns[0].astype(np.float64)
    elif of == "float" and (functor in ARITHMETIC or functor == "/"):
        with np.errstate(all="ignore"):  # Adding zero turns -0.0 into 0.0.
            found = (ARITHMETIC.get(functor) or np.divide)(*columns) + 0.0
        found = None if np.isnan(found).any() else found
    elif of == "number":
        found = _on_integers(functor, columns)
    return found


def _on_integers(functor: str, columns: Sequence[NDArray[Any]]) -> NDArray[Any] | None:
    sizes = [magnitude(column) for column in columns]
    found: NDArray[Any] | None = None
    if (sizes[0] * sizes[1] if functor == "*" else sum(sizes)) > _LARGEST:
        return None
    if functor in ARITHMETIC:
        found = ARITHMETIC[functor](*columns)
    elif functor == "to_number":
        found = columns[0].astype(np.int64)
    elif functor in ("/", "%") and columns[1].all():
        rest = np.fmod(*columns)
        found = rest if functor == "%" else (columns[0] - rest) // columns[1]
    elif functor == "bshr":
        found = columns[0] >> (columns[1] & 63)
    elif functor == "bshl" and sizes[0] << min(sizes[1], 63) <= _LARGEST and columns[1].min() >= 0:
        found = columns[0] << columns[1]
    return found
