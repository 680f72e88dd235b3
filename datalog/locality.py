"""Decides whether a relation can be computed from each partition of the facts alone.

A column is an *anchor* if, in every tuple, it holds a key of the one partition that the tuple
comes from. A rule is local if anchors tie all its atoms to one partition and its head keeps one.
"""

from collections.abc import Mapping, Sequence

from . import core
from .check.checked_program import CheckedProgram

_Anchors = Mapping[str, set[int]]  # of the relations that depend on facts


class Locality:
    def __init__(self, program: CheckedProgram, key_extent: frozenset[str]) -> None:
        self._program = program
        self._key_extent = key_extent
        self._anchors: dict[str, set[int]] = {}
        self._examined: set[str] = set()

    def is_local(self, key: str) -> bool:
        if key not in self._examined:
            for stratum in self._program.strata_for([key], self._examined):
                self._find_anchors(stratum)
                self._examined.update(stratum.relations)
        return bool(self._anchors.get(key, True))

    def _find_anchors(self, stratum: core.Stratum) -> None:
        program, anchors = self._program, self._anchors
        relations = [program.relations[key] for key in stratum.relations]
        reads = (other for key in stratum.relations for other in program.dependencies[key])
        if program.inputs.keys().isdisjoint(stratum.relations) and anchors.keys().isdisjoint(reads):
            return
        calls = (call.functor for clause in stratum.clauses for call in core.functors_in(clause))
        if program.size_limits.keys() & set(stratum.relations) or {"ord", "autoinc"} & set(calls):
            anchors.update({key: set() for key in stratum.relations})  # These count all there is.
            return
        for relation in relations:
            anchors[relation.key] = {
                position
                for position, column in enumerate(relation.columns)
                if column.extent <= self._key_extent or relation.key not in program.inputs
            }
            if any(
                anchors[relation.key].isdisjoint(x) for x in program.choices.get(relation.key, ())
            ):
                anchors[relation.key] = set()
        changed = True
        while changed:  # Start from every column, and strike out those that a rule cannot keep.
            changed = False
            for clause in stratum.clauses:
                anchored = _anchored_variables(clause.body, set(), anchors) or set()
                kept = {
                    position
                    for position, argument in enumerate(clause.head.arguments)
                    if isinstance(argument, core.Variable) and argument.name in anchored
                }
                domains = program.choices.get(clause.head.relation, ())
                if any(kept.isdisjoint(domain) for domain in domains):
                    kept = set()
                changed |= not anchors[clause.head.relation] <= kept
                anchors[clause.head.relation] &= kept
            changed &= stratum.is_recursive


def _anchored_variables(
    body: Sequence[core.Step], given: set[str], anchors: _Anchors
) -> set[str] | None:
    """Gives the variables that hold keys of the body's partition; None if it may span several."""

    def keys_of(atom: core.Atom) -> set[str]:
        return core.names_in(atom.arguments[position] for position in anchors[atom.relation])

    atoms = [keys_of(s) for s in body if isinstance(s, core.Atom) and s.relation in anchors]
    links = atoms + [names for step in body if (names := _equated_variables(step))]
    anchored = set(given or (atoms[0] if atoms else ()))
    while grown := [link for link in links if link & anchored and not link <= anchored]:
        anchored.update(*grown)
    for step in body:
        if isinstance(step, core.Aggregate) and any(
            atom.relation in anchors for atom in core.atoms_in(step.body)
        ):
            group = core.names_in(step.group) & anchored
            inner = _anchored_variables(step.body, group, anchors) if group else None
            if inner is None:
                return None
            picks_key = step.function in ("min", "max") and core.names_in([step.target]) <= inner
            if picks_key and step.result.name not in anchored:
                return _anchored_variables(body, anchored | {step.result.name}, anchors)
    negated = [s.atom for s in body if isinstance(s, core.Negation) and s.atom.relation in anchors]
    return anchored if all(keys & anchored for keys in [*atoms, *map(keys_of, negated)]) else None


def _equated_variables(step: core.Step) -> set[str]:
    if isinstance(step, core.Assignment):
        sides: tuple[core.Term, ...] = (step.result, step.value)
    elif isinstance(step, core.Test) and step.operator == "=":
        sides = (step.left, step.right)
    else:
        return set()
    sides = tuple(x.arguments[0] if isinstance(x, core.Call) and x.cast_to else x for x in sides)
    return core.names_in(sides) if all(isinstance(s, core.Variable) for s in sides) else set()
