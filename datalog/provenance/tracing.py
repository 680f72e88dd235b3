"""Adds relations that record the bindings behind one tuple, so that an engine can find them.

For each relation, `wanted` holds the tuples to explain. For each body, a trace holds the bindings
that yield a wanted tuple; the tuples that those bindings use are wanted in turn.
"""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from .. import core
from ..arrow_tables import Row
from ..check.checked_program import CheckedProgram
from ..check.step_order import starting_with
from ..rule_schema import Column, Relation


class Trace(NamedTuple):
    """Holds a body whose `_`s have names, and the key of the relation of its bindings."""

    clause: core.Clause
    key: str
    variables: tuple[str, ...]
    steps: tuple[core.Step, ...]
    counted: tuple[str, ...]  # the variables that tell an aggregate's members apart
    aggregates: tuple[tuple[core.Aggregate, "Trace"], ...]


class Tracer:
    def __init__(self, program: CheckedProgram, key: str, values: Row, depth: int) -> None:
        self._program = program
        self._serial = count()
        self._relations: list[Relation] = []
        self._clauses: list[core.Clause] = []
        self.keys: list[str] = []  # of all the traces
        traced = _within_reach(program, key, depth)
        self._wanted = {
            other: self._declare(program.relations[other], program.relations[other].columns)
            for other in traced
        }
        self.traces = {
            other: [
                (clause, self._trace_clause(clause))
                for clause in program.clauses[other]
                if not clause.subsumes
            ]
            for other in traced
        }
        goal, some_clause = program.relations[key], program.clauses[key][0]
        constants = tuple(
            core.Constant(value, column.primitive, goal.location)
            for value, column in zip(values, goal.columns, strict=True)
        )
        seed = core.Atom(self._wanted[key], constants, goal.location)
        self._clauses.append(some_clause._replace(head=seed, body=(), subsumes=False))
        self.program = program.extended(self._relations, self._clauses)

    def _declare(self, owner: Relation, columns: Iterable[Column]) -> str:
        key = f"<trace {next(self._serial)}>"
        self._relations.append(
            Relation(key, owner.name, tuple(columns), "", {}, owner.location, False, False)
        )
        return key

    def _trace_clause(self, clause: core.Clause) -> Trace:
        wanted = clause.head._replace(relation=self._wanted[clause.head.relation])
        return self._trace(clause._replace(primitives=dict(clause.primitives)), wanted, clause.body)

    def _trace(self, clause: core.Clause, wanted: core.Atom, body: Sequence[core.Step]) -> Trace:
        steps = tuple(self._name_wildcards(step, clause) for step in body)
        variables = tuple(sorted(core.bound_by(wanted).union(*map(core.bound_by, steps))))
        bindings = self._atom_over(variables, clause)
        self._clauses.append(clause._replace(head=bindings, body=starting_with(wanted, steps)))
        self.keys.append(bindings.relation)
        aggregates = []
        for step in steps:
            if isinstance(step, core.Atom) and step.relation in self._wanted:
                used = step._replace(relation=self._wanted[step.relation])
                self._clauses.append(clause._replace(head=used, body=(bindings,)))
            elif isinstance(step, core.Aggregate):
                groups = self._atom_over([variable.name for variable in step.group], clause)
                self._clauses.append(clause._replace(head=groups, body=(bindings,)))
                aggregates.append((step, self._trace(clause, groups, step.body)))
        counted = tuple(sorted(set().union(*map(core.bound_by, body))))
        return Trace(clause, bindings.relation, variables, steps, counted, tuple(aggregates))

    def _atom_over(self, variables: Sequence[str], clause: core.Clause) -> core.Atom:
        primitives, at = clause.primitives, clause.head.at
        columns = (Column(name, primitives[name], primitives[name]) for name in variables)
        key = self._declare(self._program.relations[clause.head.relation], columns)
        return core.Atom(key, tuple(core.Variable(name, at) for name in variables), at)

    def _name_wildcards(self, step: core.Step, clause: core.Clause) -> core.Step:
        if not isinstance(step, core.Atom):
            return step
        arguments = list(step.arguments)
        for position, column in enumerate(self._program.relations[step.relation].columns):
            if arguments[position] is None:
                name = f"#any{next(self._serial)}"
                clause.primitives[name] = column.primitive
                arguments[position] = core.Variable(name, step.at)
        return step._replace(arguments=tuple(arguments))


def _within_reach(program: CheckedProgram, key: str, depth: int) -> list[str]:
    near = {key}
    for _ in range(min(depth - 1, len(program.relations))):
        near |= {other for known in near for other in program.dependencies[known]}
    strata = (
        stratum for stratum in program.strata_for([key]) if near.intersection(stratum.relations)
    )
    return [other for stratum in strata for other in stratum.relations if program.clauses[other]]
