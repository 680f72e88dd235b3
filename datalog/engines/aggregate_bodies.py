"""Tells whether an aggregate's body can be evaluated apart from the rule around it."""

from collections.abc import Sequence

from .. import core


def self_contained(aggregate: core.Aggregate) -> Sequence[core.Step] | None:
    """Puts the body's atoms first, or gives None unless they join up and one binds the group.

    A join that makes up the groups may make far more of them than the rule asks about.
    """
    waiting = [step for step in aggregate.body if isinstance(step, core.Atom)]
    group = core.names_in(aggregate.group)
    if group and not any(group <= core.bound_by(atom) for atom in waiting):
        return None
    others = [step for step in aggregate.body if not isinstance(step, core.Atom)]
    atoms: list[core.Step] = []
    bound: set[str] = set()
    while waiting:
        linked = (i for i, atom in enumerate(waiting) if not bound or core.bound_by(atom) & bound)
        index = next(linked, None)
        if index is None:
            return None
        atoms.append(waiting.pop(index))
        bound |= core.bound_by(atoms[-1])
    return [*atoms, *others]
