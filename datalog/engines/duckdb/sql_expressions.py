"""Compiles terms to SQL. An operation that fails gives NULL, and says why on the side."""

from collections.abc import Mapping

from ... import core
from ...rule_errors import Location
from ...rule_schema import Value
from .. import faults

SQL_TYPES = {"number": "BIGINT", "unsigned": "UBIGINT", "float": "DOUBLE", "symbol": "VARCHAR"}
_WORD = f"{2**64}::HUGEINT"
_BITWISE = {"band": "({0} & {1})", "bor": "({0} | {1})", "bxor": "xor({0}, {1})", "bnot": "(~{0})"}
_LOGICAL = {
    "land": "least({0} != 0, {1} != 0)",
    "lor": "greatest({0} != 0, {1} != 0)",
    "lxor": "({0} != 0) != ({1} != 0)",
    "lnot": "{0} = 0",
}


def literal(value: Value, primitive: str) -> str:
    if not isinstance(value, str):
        return f"'{value!r}'::{SQL_TYPES[primitive]}"
    if value.isascii() and value.isprintable() and not set(value) & set("'\\"):
        return f"'{value}'"
    return f"decode(unhex('{value.encode().hex()}'))"


class Expressions:
    def __init__(self, clause: core.Clause, relation: str, sites: faults.Faults) -> None:
        self._primitives = clause.primitives
        self._relation = relation
        self._sites = sites
        self._checks: list[str] = []

    def primitive(self, term: core.Term) -> str:
        return core.primitive_of(term, self._primitives)

    def fail_when(self, condition: str, cause: str, at: Location) -> None:
        self._checks.append(f"WHEN {condition} THEN {self._sites.add(cause, self._relation, at)}")

    def take_fault(self) -> str | None:
        """Gives SQL for the first fault's number among the terms compiled since the last call."""
        checks, self._checks = self._checks, []
        return f"CASE {' '.join(checks)} END" if checks else None

    def term(self, term: core.Term, columns: Mapping[str, str]) -> str:
        if isinstance(term, core.Variable):
            return columns[term.name]
        if isinstance(term, core.Constant):
            return literal(term.value, term.primitive)
        arguments = [self.term(argument, columns) for argument in term.arguments]
        sql, cause = self._call(term, arguments)
        if cause:
            if term.functor in ("/", "%") and term.primitive != "float":
                self.fail_when(f"{arguments[1]} = 0", faults.DIVISION_BY_ZERO, term.at)
            self.fail_when(f"{sql} IS NULL", cause, term.at)
        return sql

    def test(self, test: core.Test, columns: Mapping[str, str]) -> str:
        left, right = self.term(test.left, columns), self.term(test.right, columns)
        negation = "NOT " if test.operator == "!contains" else ""
        if test.operator.endswith("contains"):
            return f"({negation}contains({right}, {left}))"
        return f"({left} {test.operator} {right})"

    def _call(self, call: core.Call, arguments: list[str]) -> tuple[str, str | None]:
        functor, sql_type = call.functor, SQL_TYPES[call.primitive]
        if functor.startswith("to_"):
            return _conversion(arguments[0], self.primitive(call.arguments[0]), call.primitive)
        if functor in ("min", "max"):
            function = "least" if functor == "min" else "greatest"
            return _strict(f"{function}({', '.join(arguments)})", arguments), None
        if functor == "cat":
            return f"({' || '.join(arguments)})", None
        if functor == "strlen":
            return f"strlen({arguments[0]})", None
        if functor == "substr":
            return _substring(*arguments), faults.BAD_SUBSTRING
        if functor in _BITWISE:
            return _BITWISE[functor].format(*arguments), None
        if functor in _LOGICAL:
            return _strict(f"({_LOGICAL[functor].format(*arguments)})::{sql_type}", arguments), None
        if functor.startswith("bsh"):
            return _shift(functor, arguments[0], arguments[1], call.primitive), None
        if functor == "negate":
            functor, arguments = "-", [literal(0, call.primitive), *arguments]
        left, right = arguments
        if call.primitive == "float":
            # Adding zero turns -0.0 into 0.0, which DuckDB would otherwise keep or drop by chance.
            return _not_nan(f"({left} {functor} {right}) + 0::DOUBLE"), faults.NOT_A_NUMBER
        if functor == "^":  # Soufflé, too, computes integer powers in floating point.
            return f"TRY_CAST(trunc(pow({left}, {right})) AS {sql_type})", faults.OVERFLOW
        if functor == "%" and _is_positive(call.arguments[1]):
            return f"({left} % {right})", None
        if functor == "%":
            return f"({left}::HUGEINT % nullif({right}, 0))::{sql_type}", faults.DIVISION_BY_ZERO
        if functor == "/":
            functor, right = "//", f"nullif({right}, 0)"
        return f"TRY({left} {functor} {right})", faults.OVERFLOW


def _is_positive(term: core.Term) -> bool:
    return isinstance(term, core.Constant) and isinstance(term.value, int) and term.value > 0


def _not_nan(sql: str) -> str:
    return f"nullif({sql}, 'nan'::DOUBLE)"


def _strict(sql: str, arguments: list[str]) -> str:
    defined = " AND ".join(f"{argument} IS NOT NULL" for argument in arguments)
    return f"(CASE WHEN {defined} THEN {sql} END)"


def _shift(functor: str, value: str, amount: str, primitive: str) -> str:
    """Shifts act on the 64-bit pattern, by the amount's low six bits."""
    amount = f"({amount} & 63)"
    if functor == "bshr":
        return f"({value} >> {amount})"
    bits = f"(({value}::HUGEINT + {_WORD}) % {_WORD})"
    bits = f"({bits} {'<<' if functor == 'bshl' else '>>'} {amount}::HUGEINT) % {_WORD}"
    if primitive == "unsigned":
        return f"({bits})::UBIGINT"
    return f"(({bits} + {2**63}::HUGEINT) % {_WORD} - {2**63}::HUGEINT)::BIGINT"


def _substring(text: str, start: str, length: str) -> str:
    """Positions count bytes. A negative length takes the rest, and a wrong start nothing."""
    size = f"strlen({text})"
    end = f"CASE WHEN {length} BETWEEN 0 AND {size} THEN {start} + {length} ELSE {size} END"
    sliced = f"TRY(decode(array_slice(encode({text}), {start} + 1, {end})))"
    sql = f"CASE WHEN {start} < 0 OR {start} >= {size} OR {length} = 0 THEN '' ELSE {sliced} END"
    return _strict(sql, [text, start, length])


def _conversion(sql: str, source: str, target: str) -> tuple[str, str | None]:
    sql_type = SQL_TYPES[target]
    if source == target:
        return sql, None
    if target == "symbol":
        return (f"printf('%f', {sql})" if source == "float" else f"{sql}::VARCHAR"), None
    if target == "float":
        return f"{sql}::DOUBLE", None
    if source == "float":
        sql = f"trunc({sql})"
    return f"TRY_CAST({sql} AS {sql_type})", faults.BAD_CONVERSION


def reduction(function: str, target: str, primitive: str) -> tuple[str, str | None]:
    if function == "count":
        return "count(*)", None
    if function in ("min", "max"):
        return f"{function}({target})", None
    if primitive != "float":
        return f"TRY_CAST(sum({target}::HUGEINT) AS {SQL_TYPES[primitive]})", faults.OVERFLOW
    # Adding in sorted order makes the rounding independent of the order of the rows.
    total = f"list_sum(list_sort(list({target})))"
    return _not_nan(total if function == "sum" else f"{total} / count(*)"), faults.NOT_A_NUMBER


def range_query(arguments: list[str], primitive: str) -> str:
    """Gives the values of `range`, in the column `x`; a lone NULL if an argument is undefined."""
    wide = "DOUBLE" if primitive == "float" else "HUGEINT"
    start, stop, *given = (f"{argument}::{wide}" for argument in arguments)
    step = given[0] if given else f"(CASE WHEN {start} <= {stop} THEN 1 ELSE -1 END)"
    undefined = " OR ".join(f"{argument} IS NULL" for argument in arguments)
    if primitive == "float":  # Soufflé adds the step again and again, and rounds each time.

        def ahead(x: str) -> str:
            return f"if({step} > 0, {x} < {stop}, if({step} < 0, {x} > {stop}, {x} != {stop}))"

        first = f"SELECT if({undefined}, NULL, {start}) AS x WHERE {undefined} OR {ahead(start)}"
        following = f"SELECT x + {step} FROM walk WHERE {ahead(f'x + {step}')}"
        return f"WITH RECURSIVE walk AS ({first} UNION {following}) FROM walk"
    length = f"least(greatest(({stop} - {start} + {step} - sign({step})) // {step}, 0), {2**62})"
    length = f"if({undefined}, 1, if({step} = 0, ({start} != {stop})::HUGEINT, {length}))"
    value = f"if({undefined}, NULL, {start} + k * {step})::{SQL_TYPES[primitive]}"
    return f"SELECT {value} AS x FROM range(({length})::BIGINT) steps(k)"
