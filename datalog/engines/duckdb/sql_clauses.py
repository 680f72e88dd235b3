"""Compiles one clause to one SELECT."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count

from ... import core
from ..aggregate_bodies import self_contained
from .sql_expressions import Expressions, literal, range_query, reduction
from .sql_joins import filters_last, hides_columns

FAULT_MARK = "featlog fault "
TableOf = Callable[[core.Atom], str]


class ClauseQuery:
    """`SELECT {values} {source}` gives the clause's tuples; with duplicates, unless `is_set`."""

    def __init__(
        self,
        clause: core.Clause,
        table_of: TableOf,
        expressions: Expressions,
        driver: core.Atom | None,
    ) -> None:
        """`driver` reads the last round's rows of a recursion: they are few, so it is joined."""
        head = clause.head.arguments
        query = _Query(table_of, expressions, count())
        query.driver = driver
        query.add_steps(clause.body, core.names_in(head))
        self.values = [expressions.term(term, query.columns) for term in head if term] or ["true"]
        if query.faults:
            fault = query.fault()
            failure = f"error('{FAULT_MARK}' || {fault})"
            self.values[0] = f"CASE WHEN {fault} IS NULL THEN {self.values[0]} ELSE {failure} END"
        self.source = query.source()
        self.is_set = query.is_unique_on(core.names_in(head))


class _Query:
    """Grows a FROM and a WHERE step by step, and keeps the SQL for each variable bound so far."""

    def __init__(self, table_of: TableOf, expressions: Expressions, serial: Iterator[int]) -> None:
        self.table_of = table_of
        self.expressions = expressions
        self.serial = serial
        self.driver: core.Atom | None = None
        self.tables = ""
        self.conditions: list[str] = []
        self.columns: dict[str, str] = {}
        self.faults: list[str] = []
        self.undefined: set[str] = set()  # variables that may be NULL
        self.key: set[str] | None = set()  # variables that tell the rows apart, if any do
        self.copies: dict[str, str] = {}
        self.history: list[tuple[dict[str, str], str]] = []

    def source(self) -> str:
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        return f"FROM {self.tables or '(SELECT 1)'}{where}"

    def fault(self) -> str:
        return f"coalesce({', '.join(self.faults)})"

    def is_unique_on(self, names: set[str]) -> bool:
        return self.key is not None and self.key <= {self.copies.get(n, n) for n in names}

    def alias(self) -> str:
        return f"t{next(self.serial)}"

    def join(self, kind: str, table: str, conditions: Sequence[str] = ()) -> None:
        if kind == "CROSS":
            self.tables = f"{self.tables} CROSS JOIN {table}" if self.tables else table
        else:
            left = self.tables or f"(SELECT 1) {self.alias()}"
            self.tables = f"{left} {kind} JOIN {table} ON {' AND '.join(conditions) or 'true'}"

    def nest(self) -> None:
        """Makes all so far a subquery, so that later steps name its values and not repeat them."""
        alias = self.alias()
        values = [*self.columns.values(), *([self.fault()] if self.faults else [])]
        self.tables = f"(SELECT {numbered(values)} {self.source()}) {alias}"
        self.conditions = []
        self.columns = {name: f"{alias}.c{i}" for i, name in enumerate(self.columns)}
        self.faults = [f"{alias}.c{len(self.columns)}"] if self.faults else []

    def add_steps(self, steps: Sequence[core.Step], results: set[str]) -> None:
        uses = Counter(v.name for step in steps for v in core.variables_in(core.operands(step)))
        uses.update(step.result.name for step in steps if isinstance(step, core.Assignment))
        unused = {name for name, n in uses.items() if n == 1} - results - self.columns.keys()
        for step in filters_last(steps, set(self.columns), unused, self.driver):
            if isinstance(step, core.Atom):
                self.add_atom(step, unused)
            elif isinstance(step, core.Negation):
                self.add_filter("ANTI", step.atom)
            elif isinstance(step, core.Test):
                self.add_test(step)
            elif isinstance(step, core.Assignment):
                self.add_assignment(step)
            elif isinstance(step, core.Range):
                self.add_range(step)
            else:
                self.add_aggregate(step)
            self.history.append((dict(self.columns), self.source()))

    def match(self, atom: core.Atom, alias: str, columns: dict[str, str]) -> list[str]:
        conditions = []
        for position, argument in enumerate(atom.arguments):
            column = f"{alias}.c{position}"
            if isinstance(argument, core.Variable) and argument.name not in columns:
                columns[argument.name] = column
            elif argument:
                conditions.append(f"{column} = {self.expressions.term(argument, columns)}")
        return conditions

    def add_atom(self, atom: core.Atom, unused: set[str]) -> None:
        names = core.names_in(atom.arguments)
        is_filter = hides_columns(atom, unused) and names - unused <= self.columns.keys()
        if is_filter and atom is not self.driver:
            self.add_filter("SEMI", atom)
            return
        alias = self.alias()
        if self.key is not None:
            self.key = None if None in atom.arguments else self.key | (names - self.columns.keys())
        self.join("CROSS", f"{self.table_of(atom)} {alias}")
        self.conditions += self.match(atom, alias, self.columns)

    def add_filter(self, kind: str, atom: core.Atom) -> None:
        alias, table = self.alias(), self.table_of(atom)
        conditions = self.match(atom, alias, dict(self.columns))
        if core.names_in(atom.arguments) & self.columns.keys():
            self.join(kind, f"{table} {alias}", conditions)
        else:
            exists = f"EXISTS (FROM {table} {alias} WHERE {' AND '.join(conditions) or 'true'})"
            self.conditions.append(exists if kind == "SEMI" else f"NOT {exists}")

    def note_fault(self, terms: Iterable[core.Term]) -> bool:
        """Records how the terms just compiled can fail; says whether they may be NULL."""
        fault = self.expressions.take_fault()
        if fault:
            self.faults.append(fault)
        return bool(fault or core.names_in(terms) & self.undefined)

    def add_test(self, test: core.Test) -> None:
        sql = self.expressions.test(test, self.columns)
        may_be_null = self.note_fault([test.left, test.right])
        self.conditions.append(f"{sql} IS NOT FALSE" if may_be_null and not test.is_join else sql)

    def add_assignment(self, step: core.Assignment) -> None:
        name, sql = step.result.name, self.expressions.term(step.value, self.columns)
        may_be_null = self.note_fault([step.value])
        if name in self.columns:  # An atom that would have looked the value up was moved ahead.
            self.conditions.append(f"{self.columns[name]} = {sql}")
            return
        self.columns[name] = sql
        if may_be_null:
            self.undefined.add(name)
        if isinstance(step.value, core.Variable):
            self.copies[name] = self.copies.get(step.value.name, step.value.name)
        elif isinstance(step.value, core.Call):
            self.nest()

    def add_range(self, step: core.Range) -> None:
        arguments = [self.expressions.term(argument, self.columns) for argument in step.arguments]
        primitive = self.expressions.primitive(step.result)
        if self.note_fault(step.arguments):
            self.undefined.add(step.result.name)
        alias = self.alias()
        self.join("CROSS", f"LATERAL ({range_query(arguments, primitive)}) {alias}")
        self.columns[step.result.name] = f"{alias}.x"
        if self.key is not None:
            self.key.add(step.result.name)
        self.nest()

    def add_aggregate(self, step: core.Aggregate) -> None:
        """Groups the aggregate's body on its own, and joins the result to the rows so far."""
        group = [variable.name for variable in step.group]
        inner = _Query(self.table_of, self.expressions, self.serial)
        steps = self_contained(step)
        if steps is None:
            steps = step.body
            inner.start_from(self, group)
        # Every variable counts, except under min and max, where duplicates do no harm.
        picks_one = step.function in ("min", "max")
        names = (
            core.names_in([step.target]) if picks_one else set().union(*map(core.bound_by, steps))
        )
        inner.add_steps(steps, names | set(group))
        if inner.key is None and not picks_one:
            inner.nest()
            inner.tables = inner.tables.replace("SELECT", "SELECT DISTINCT", 1)
        keys = [inner.columns[name] for name in group]
        primitive = self.expressions.primitive(step.result)
        target = inner.columns[step.target.name] if step.target else ""
        value, cause = reduction(step.function, target, primitive)
        failures = [f"min({inner.fault()})"] if inner.faults else []
        if cause:
            self.expressions.fail_when(f"{value} IS NULL", cause, step.at)
            failures.append(self.expressions.take_fault() or "")
        selected = [*keys, value, *([f"coalesce({', '.join(failures)})"] if failures else [])]
        grouping = ", ".join(str(position + 1) for position in range(len(keys)))
        grouping = f"GROUP BY {grouping}" if keys else "HAVING count(*) > 0"
        alias = self.alias()
        table = f"(SELECT {numbered(selected)} {inner.source()} {grouping}) {alias}"
        links = [f"{alias}.c{i} = {self.columns[name]}" for i, name in enumerate(group)]
        result = f"{alias}.c{len(keys)}"
        if step.function in ("count", "sum"):
            self.join("LEFT", table, links)
            result = f"coalesce({result}, {literal(0, primitive)})"
        else:
            self.join("CROSS", table)
            self.conditions += links
        if failures:
            fault = f"{alias}.c{len(keys) + 1}"
            self.faults.append(fault)
            result = f"(CASE WHEN {fault} IS NULL THEN {result} END)"
        if failures or self.undefined.intersection(group):
            self.undefined.add(step.result.name)
        self.columns[step.result.name] = result

    def start_from(self, outer: _Query, group: list[str]) -> None:
        """Starts with the values that an outer query gives to the variables of a group."""
        if not group:
            return
        # The rows from before other aggregates joined in will do, and keep the SQL short.
        states = [*outer.history, (outer.columns, outer.source())]
        fitting = [state for state in states if state[0].keys() >= set(group)]
        plain = [state for state in fitting if "GROUP BY" not in state[1]]
        columns, source = plain[-1] if plain else fitting[0]
        alias = self.alias()
        self.tables = f"(SELECT DISTINCT {numbered(columns[n] for n in group)} {source}) {alias}"
        self.columns = {name: f"{alias}.c{i}" for i, name in enumerate(group)}
        self.key = set(group)


def numbered(values: Iterable[str]) -> str:
    return ", ".join(f"{value} AS c{i}" for i, value in enumerate(values)) or "true AS c0"
