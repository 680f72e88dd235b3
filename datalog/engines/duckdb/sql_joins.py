"""Rearranges the steps of a body into the joins that suit SQL."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ... import core


def filters_last(
    steps: Sequence[core.Step], given: set[str], unused: set[str], driver: core.Atom | None
) -> Iterator[core.Step]:
    """In each run of atoms and tests, puts the joins first: DuckDB orders them freely only there.

    An atom that merely has to exist counts as a filter, or its hidden columns would multiply rows.
    """
    bound = set(given)
    for _, group in groupby(steps, lambda s: isinstance(s, core.Atom | core.Test | core.Negation)):
        run = list(group)
        joins = [step for step in run if isinstance(step, core.Atom)]
        for atom in reversed(list(joins)):
            others = [other for other in joins if other is not atom]
            needed = core.bound_by(atom) - unused
            covered = needed <= bound or any(needed <= core.bound_by(other) for other in others)
            if covered and atom is not driver and hides_columns(atom, unused):
                joins = others
        yield from joins
        yield from (step for step in run if not any(step is atom for atom in joins))
        bound.update(*map(core.bound_by, run))


def hides_columns(atom: core.Atom, unused: set[str]) -> bool:
    return None in atom.arguments or bool(core.bound_by(atom) & unused)
