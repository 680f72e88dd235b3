"""Defines the small language that checked rules are reduced to, and that the engines compile.

A clause has one head and a list of steps, ordered so that each finds its inputs bound.

Arithmetic that fails gives an undefined value. An undefined value matches no tuple and passes
every test and negation; a binding that holds one after its last step is an error. So a guard
protects a division wherever it stands in the rule, and both engines fail on the same rules.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from .rule_errors import Location
from .rule_schema import Value
from .syntax import tree


class Variable(NamedTuple):
    """`x` is the author's, `x#2` is local to an aggregate, and `#3` is the compiler's own."""

    name: str
    at: Location


class Constant(NamedTuple):
    value: Value
    primitive: str  # empty until types are inferred
    at: Location


class Call(NamedTuple):
    functor: str
    arguments: tuple[Term, ...]
    primitive: str  # of the result; empty until types are inferred
    at: Location
    cast_to: str = ""  # the type's key, when the functor is `as`


Term = Variable | Constant | Call


class Atom(NamedTuple):
    relation: str
    arguments: tuple[Variable | Constant | None, ...]  # None is `_`
    at: Location


class Negation(NamedTuple):
    atom: Atom


class Test(NamedTuple):
    operator: str  # a comparison, `match` or `contains`, or one of the last two after `!`
    left: Term
    right: Term
    at: Location
    is_join: bool = False  # an equation that links two atoms: undefined values fail it


class Assignment(NamedTuple):
    """An assignment always binds a variable that was not bound before."""

    result: Variable
    value: Term


class Range(NamedTuple):
    result: Variable
    arguments: tuple[Term, ...]
    at: Location


class Aggregate(NamedTuple):
    result: Variable
    function: str
    target: Variable | None
    body: tuple[Step, ...]
    group: tuple[Variable, ...]  # bound outside, and used inside
    at: Location


Step = Atom | Negation | Test | Assignment | Range | Aggregate


class Clause(NamedTuple):
    head: Atom
    body: tuple[Step, ...]
    primitives: dict[str, str]  # of every variable
    rule: tree.Rule  # only its place and its text
    subsumes: bool = False  # whether it takes its head's tuples away


class Stratum(NamedTuple):
    """The relations of a stratum depend on each other, and so are computed together."""

    relations: tuple[str, ...]
    clauses: tuple[Clause, ...]
    is_recursive: bool


def primitive_of(term: Term, of_variables: Mapping[str, str]) -> str:
    return of_variables[term.name] if isinstance(term, Variable) else term.primitive


def written_name(variable: str) -> str:
    return variable.partition("#")[0]


def variables_in(terms: Iterable[Term | None]) -> Iterator[Variable]:
    for term in terms:
        if isinstance(term, Variable):
            yield term
        elif isinstance(term, Call):
            yield from variables_in(term.arguments)


def calls_in(terms: Iterable[Term | None]) -> Iterator[Call]:
    for term in terms:
        if isinstance(term, Call):
            yield term
            yield from calls_in(term.arguments)


def names_in(terms: Iterable[Term | None]) -> set[str]:
    names = set()
    for term in terms:
        if type(term) is Variable:
            names.add(term.name)
        elif type(term) is Call:
            names |= names_in(term.arguments)
    return names


def operands(step: Step) -> tuple[Term | None, ...]:
    """Gives the terms that a step reads; for an atom, also those that it binds."""
    if isinstance(step, Atom | Range):
        return step.arguments
    if isinstance(step, Negation):
        return step.atom.arguments
    if isinstance(step, Test):
        return step.left, step.right
    return (step.value,) if isinstance(step, Assignment) else step.group


def bound_by(step: Step) -> set[str]:
    if isinstance(step, Atom):
        return names_in(step.arguments)
    return set() if isinstance(step, Negation | Test) else {step.result.name}


def all_steps(body: Iterable[Step]) -> Iterator[Step]:
    for step in body:
        yield step
        if isinstance(step, Aggregate):
            yield from all_steps(step.body)


def atoms_in(body: Iterable[Step]) -> Iterator[Atom]:
    for step in all_steps(body):
        if isinstance(step, Atom):
            yield step
        elif isinstance(step, Negation):
            yield step.atom


def functors_in(clause: Clause) -> Iterator[Call]:
    return calls_in(term for step in all_steps(clause.body) for term in operands(step))
