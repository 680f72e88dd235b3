"""Infers relations from others, by selecting a constant and by joining on entities."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Any, NamedTuple

import numpy as np

from featlog.learner import Integers

from . import rule_text as text
from .bounded_arithmetic import matching_rows
from .vocabulary import Base, Domain

_SYMBOLS_SELECTED = 48
_NUMBERS_SELECTED = 6
_LARGEST_SELECTED = 64
# A join that multiplies its rows more than this is as good as a cross product.
_MOST_GROWTH = 8


class Atom(NamedTuple):
    base: Base
    arguments: tuple[int | str, ...]


class Variable(NamedTuple):
    domain: Domain
    values: list[Any] | None


@dataclass(frozen=True, eq=False)
class Query:
    """A query is a conjunction of atoms. Its relation has a column for each variable."""

    atoms: tuple[Atom, ...]
    variables: tuple[Variable, ...]
    selected: tuple[int, int] | None = None
    """A lone atom may hold a constant: this gives its column, and its place among the values."""
    parents: "tuple[Query, Query, tuple[tuple[int, int], ...]] | None" = None
    """A join has two sides, and the pairs of their variables that are the same."""

    @cached_property
    def constants(self) -> int:
        return sum(isinstance(x, str) for atom in self.atoms for x in atom.arguments)

    @cached_property
    def anchor(self) -> int | None:
        homes = [(v, home) for v, x in enumerate(self.variables) if (home := x.domain.home)]
        return min(homes, key=lambda pair: not pair[1].is_certain)[0] if homes else None

    def shape(self) -> tuple[tuple[str, ...], ...]:
        """Queries have equal shapes if they differ only in atoms' order and variables' names."""

        def spelled(atoms: tuple[Atom, ...]) -> Iterator[tuple[str, ...]]:
            names: dict[int, str] = {}
            for base, arguments in atoms:
                words = (
                    x if isinstance(x, str) else names.setdefault(x, f"v{len(names)}")
                    for x in arguments
                )
                yield base.spelling, *words

        return min(tuple(spelled(order)) for order in permutations(self.atoms))

    def rows(self, max_rows: int) -> list[Integers]:
        if self.parents is None:
            columns = self.atoms[0].base.columns
            if self.selected is None:
                return list(columns)
            position, place = self.selected
            kept = columns[position] == place
            return [column[kept] for index, column in enumerate(columns) if index != position]
        first, second, pairs = self.parents
        left, right = first.rows(max_rows), second.rows(max_rows)
        limit = min(max_rows, _MOST_GROWTH * (len(left[0]) + len(right[0])))
        ours, theirs = matching_rows(
            [left[v] for v, _ in pairs], [right[w] for _, w in pairs], limit
        )
        shared = {w for _, w in pairs}
        added = [column[theirs] for w, column in enumerate(right) if w not in shared]
        return [*(column[ours] for column in left), *added]


def lone_atoms(base: Base) -> Iterator[Query]:
    variables = tuple(map(Variable, base.domains, base.values))
    yield Query((Atom(base, tuple(range(len(variables)))),), variables)
    for position, (domain, values) in enumerate(variables):
        if values is None or domain.primitive == "float" or len(variables) == 1:
            continue
        counts = np.bincount(base.columns[position])
        places = np.argsort(-counts, kind="stable").tolist()
        if domain.primitive == "symbol":
            places = places[:_SYMBOLS_SELECTED]
        else:
            places = [p for p in places if abs(values[p]) <= _LARGEST_SELECTED][:_NUMBERS_SELECTED]
        for place in places:
            after = range(position, len(variables) - 1)
            atom = Atom(base, (*range(position), text.constant(values[place]), *after))
            others = variables[:position] + variables[position + 1 :]
            yield Query((atom,), others, selected=(position, place))


def pairings(
    left: Query, open_variables: tuple[int, ...], right: Query
) -> Iterator[tuple[tuple[int, int], ...]]:
    """Gives each non-empty set of pairs of variables that can be the same entity.

    An entity that functions share, such as a type, may only be looked up by a first column.
    """
    pairs = [
        (v, w)
        for w, (theirs, _) in enumerate(right.variables)
        if theirs.entity and (w == 0 or (theirs.home and theirs.home.is_certain))
        for v in open_variables
        if (ours := left.variables[v].domain).entity == theirs.entity
        and (ours.extent <= theirs.extent or theirs.extent <= ours.extent)
    ]
    for size in range(1, min(len(pairs), len(right.variables)) + 1):
        for chosen in combinations(pairs, size):
            if len({v for v, _ in chosen}) == len({w for _, w in chosen}) == size:
                yield chosen


def join(left: Query, right: Query, pairs: tuple[tuple[int, int], ...]) -> Query:
    variables = list(left.variables)
    numbers = {w: v for v, w in pairs}
    for w, variable in enumerate(right.variables):
        if w not in numbers:
            numbers[w] = len(variables)
            variables.append(variable)
        elif variable.domain.extent < variables[numbers[w]].domain.extent:
            variables[numbers[w]] = variable
    ((base, arguments),) = right.atoms
    atom = Atom(base, tuple(x if isinstance(x, str) else numbers[x] for x in arguments))
    return Query((*left.atoms, atom), tuple(variables), parents=(left, right, pairs))
