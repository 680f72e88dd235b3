"""Joins atoms to the bindings so far; see "The order of a body" in docs/engine.md."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ... import core
from .bindings import NO_FAULT, Bindings
from .column_terms import Terms
from .row_keys import Index, Integers, Mask
from .tuples import Selection, Tuples

# A join that gives no more than this many rows for each is taken without a look at the others.
_HARMLESS_GROWTH = 2


class Pattern:
    def __init__(self, atom: core.Atom, unused: set[str], relation: str) -> None:
        self.relation = relation
        self.positions: dict[str, int] = {}
        self._constants: list[tuple[int, core.Constant]] = []
        self._equal: list[tuple[int, int]] = []
        self.hides_columns = False
        for position, argument in enumerate(atom.arguments):
            if isinstance(argument, core.Constant):
                self._constants.append((position, argument))
            elif argument is None or argument.name in unused:
                self.hides_columns = True
            elif self.positions.setdefault(argument.name, position) != position:
                self._equal.append((self.positions[argument.name], position))
        self.names = frozenset(self.positions)

    def parts(self, terms: Terms) -> list[Tuples]:
        parts = terms.state.relations[self.relation]
        if not (self._constants or self._equal):
            return parts
        constants = tuple((position, terms.constant(each)) for position, each in self._constants)
        selection = Selection(constants, tuple(self._equal))
        return [found for part in parts if (found := part.selected(selection)).size]

    def matches(self, parts: Sequence[Tuples], rows: Bindings) -> Mask:
        """Tells which rows match a tuple. The rows must bind all of the atom's variables."""
        positions = tuple(self.positions.values())
        columns = [rows.columns[name] for name in self.positions]
        found = parts[0].has(positions, columns, rows.size)
        for part in parts[1:]:
            found |= part.has(positions, columns, rows.size)
        faults = rows.faults_of(self.names)
        return found if faults is None else found & (faults == NO_FAULT)


class Filter(NamedTuple):
    names: frozenset[str]
    condition: core.Test | Pattern


class _Probe(NamedTuple):
    tuples: Tuples
    index_: Index | None  # None for a cross product
    keys: Integers
    size: int


class Conjunction:
    """Applies a run of atoms, negations and tests, in the order that keeps the rows fewest."""

    def __init__(self, atoms: list[Pattern], filters: list[Filter], later: frozenset[str]) -> None:
        """`later` holds the variables that are needed after the conjunction."""
        self._atoms, self._filters, self._later = atoms, filters, later

    def apply(self, rows: Bindings, terms: Terms) -> Bindings:
        atoms = {atom: atom.parts(terms) for atom in self._atoms}
        if not all(atoms.values()):
            return Bindings({}, 0)
        if len(atoms) > 1:
            atoms = dict(sorted(atoms.items(), key=lambda x: sum(part.size for part in x[1])))
        filters = list(self._filters)

        def live() -> frozenset[str]:
            return self._later.union(*(x.names for x in atoms), *(x.names for x in filters))

        while rows.size and (atoms or filters):
            bound = rows.columns.keys()
            if atom := next((x for x in atoms if x.names <= bound), None):
                rows = rows.where(atom.matches(atoms.pop(atom), rows), live())
            elif ready := next((x for x in filters if x.names <= bound), None):
                filters.remove(ready)
                rows = rows.where(_passes(ready.condition, rows, terms), live())
            elif link := _equation(atoms, filters, rows):
                atom, sides = link
                probes = [_probe_by(sides, atom, part, rows, terms) for part in atoms.pop(atom)]
                rows = _joined(atom, probes, rows, live(), terms)
            else:
                atom, rows, probes = _best_join(atoms, rows)
                del atoms[atom]
                rows = _joined(atom, probes, rows, live(), terms)
        return rows


def _passes(condition: core.Test | Pattern, rows: Bindings, terms: Terms) -> Mask:
    if isinstance(condition, core.Test):
        return terms.holds(condition, rows)
    parts = condition.parts(terms)
    return ~condition.matches(parts, rows) if parts else np.ones(rows.size, np.bool_)


def _equation(
    atoms: dict[Pattern, list[Tuples]], filters: Sequence[Filter], rows: Bindings
) -> tuple[Pattern, tuple[core.Term, core.Term]] | None:
    bound = rows.columns.keys()
    if not (filters and bound) or any(not atom.names.isdisjoint(bound) for atom in atoms):
        return None
    tests = (x.condition for x in filters if isinstance(x.condition, core.Test))
    for test in (each for each in tests if each.operator == "=" and each.is_join):
        for known, other in ((test.left, test.right), (test.right, test.left)):
            for atom in atoms if core.names_in([known]) <= bound else ():
                if core.names_in([other]) <= atom.names:
                    return atom, (known, other)
    return None


def _probe_by(
    sides: tuple[core.Term, core.Term], atom: Pattern, tuples: Tuples, rows: Bindings, terms: Terms
) -> _Probe:
    """Looks rows up by an equation. A later test of it drops the values that are undefined."""
    if atom.hides_columns:
        tuples = tuples.projected(tuple(atom.positions.values()))
    own = Bindings({k: tuples.columns[x] for k, x in atom.positions.items()}, tuples.size)
    index = tuples.index_by(id(sides[1]), lambda: terms.values(sides[1], own).column, rows.size)
    keys = index.keys_of([terms.values(sides[0], rows).column])
    return _Probe(tuples, index, keys, index.count(keys))


def _best_join(
    atoms: dict[Pattern, list[Tuples]], rows: Bindings
) -> tuple[Pattern, Bindings, list[_Probe]]:
    """Picks the join that gives the fewest rows. `atoms` must be sorted by size."""
    linked = [atom for atom in atoms if not atom.names.isdisjoint(rows.columns)]
    tried = []
    for atom in linked or [next(iter(atoms))]:
        faults = rows.faults_of(atom.names)
        defined = rows if faults is None else rows.where(faults == NO_FAULT, rows.columns)
        probes = [_probe(atom, part, defined) for part in atoms[atom]]
        tried.append((sum(probe.size for probe in probes), atom, defined, probes))
        if tried[-1][0] <= _HARMLESS_GROWTH * rows.size:
            break
    return min(tried, key=lambda each: each[0])[1:]


def _probe(atom: Pattern, tuples: Tuples, rows: Bindings) -> _Probe:
    if atom.hides_columns:
        tuples = tuples.projected(tuple(atom.positions.values()))
    known = [name for name in atom.positions if name in rows.columns]
    if not known:
        return _Probe(tuples, None, np.empty(0, np.int64), tuples.size * rows.size)
    index = tuples.index(tuple(atom.positions[name] for name in known), rows.size)
    keys = index.keys_of([rows.columns[name] for name in known])
    return _Probe(tuples, index, keys, index.count(keys))


def _joined(
    atom: Pattern, probes: Sequence[_Probe], rows: Bindings, live: frozenset[str], terms: Terms
) -> Bindings:
    terms.state.allow(sum(probe.size for probe in probes), len(live))
    new = [(k, x) for k, x in atom.positions.items() if k in live and k not in rows.columns]
    pieces = []
    for tuples, index, keys, size in probes:
        left: Integers | None
        right: Integers | slice
        if index:
            left, right = index.pairs(keys, size)
        elif rows.size == 1:
            left, right = np.zeros(size, np.int64), slice(None)
        else:
            left, right = np.divmod(np.arange(size), tuples.size)
        pieces.append(piece := rows.take(left, live))
        for name, position in new:
            piece.columns[name] = tuples.columns[position][right]
    return Bindings.joined(pieces)
