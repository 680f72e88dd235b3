"""Defines the syntax tree: a rule file as its author wrote it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ..rule_errors import Location


class Name(NamedTuple):
    text: str
    at: Location


class Variable(NamedTuple):
    name: str
    at: Location


class Wildcard(NamedTuple):
    at: Location


class Constant(NamedTuple):
    value: int | float | str
    primitive: str | None  # None for a plain integer, which takes the type of its context
    at: Location


class Call(NamedTuple):
    """Besides the built-in ones, a functor is `[]`, `nil`, `$Branch` or a user's `@name`."""

    functor: str
    arguments: tuple[Expression, ...]
    at: Location


class Cast(NamedTuple):
    value: Expression
    type: Name
    at: Location


class Aggregate(NamedTuple):
    function: str
    target: Expression | None
    body: Formula
    at: Location


class Atom(NamedTuple):
    name: str
    arguments: tuple[Expression, ...]
    at: Location


class Comparison(NamedTuple):
    operator: str
    left: Expression
    right: Expression
    at: Location


class Not(NamedTuple):
    operand: Formula


class And(NamedTuple):
    operands: tuple[Formula, ...]


class Or(NamedTuple):
    operands: tuple[Formula, ...]


Expression = Variable | Wildcard | Constant | Call | Cast | Aggregate
Formula = Atom | Comparison | Not | And | Or
Annotations = Mapping[str, Mapping[str, object]]


class Rule(NamedTuple):
    heads: tuple[Atom, ...]
    body: Formula
    at: Location
    end: int
    better: Atom | None = None
    """In a subsumptive rule, this atom makes the head's tuple needless."""

    @property
    def text(self) -> str:
        return self.at.source.text[self.at.offset : self.end]


class UnparsedRule(NamedTuple):
    """One head of a rule in a sound library waits like this until its relation is needed."""

    head: str
    at: Location
    end: int


class Attribute(NamedTuple):
    name: Name
    type: Name


class RelationDeclaration(NamedTuple):
    name: Name
    attributes: tuple[Attribute, ...]
    qualifiers: frozenset[str]
    doc: str
    annotations: Annotations
    choices: tuple[tuple[Name, ...], ...] = ()


class Branch(NamedTuple):
    name: Name  # without text for a record's only branch
    fields: tuple[Attribute, ...]


class FunctorDeclaration(NamedTuple):
    name: Name
    parameters: tuple[Name, ...]
    result: Name


class Pragma(NamedTuple):
    name: Name


class TypeDeclaration(NamedTuple):
    name: Name
    members: tuple[Name, ...]  # a subtype's base, an alias's target, or a union's members
    is_subtype: bool
    doc: str
    annotations: Annotations
    branches: tuple[Branch, ...] = ()  # of a record or an algebraic data type


class Directive(NamedTuple):
    kind: str  # input, output, printsize or limitsize
    relation: Name
    options: Mapping[str, str]


class ComponentUse(NamedTuple):
    name: Name
    arguments: tuple[Name, ...]


class Component(NamedTuple):
    name: Name
    parameters: tuple[Name, ...]
    bases: tuple[ComponentUse, ...]
    items: tuple[Item, ...]


class Instantiation(NamedTuple):
    name: Name
    component: ComponentUse


class Override(NamedTuple):
    relation: Name


class Include(NamedTuple):
    path: str
    at: Location


class Once(NamedTuple):
    at: Location


Item = (
    Rule
    | UnparsedRule
    | RelationDeclaration
    | TypeDeclaration
    | FunctorDeclaration
    | Pragma
    | Directive
    | Component
    | Instantiation
    | Override
    | Include
    | Once
)


def place_of(item: Item) -> Location:
    if isinstance(item, Rule | UnparsedRule | Include | Once):
        return item.at
    return item.relation.at if isinstance(item, Directive | Override) else item.name.at
