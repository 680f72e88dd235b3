"""What the engines that work a set at a time share."""

from collections.abc import Sequence

from .. import core


def self_contained(aggregate: core.Aggregate) -> Sequence[core.Step] | None:
    """The body with its atoms first, if they join up and bind the group without outside help."""
    waiting = [step for step in aggregate.body if isinstance(step, core.Atom)]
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
    return [*atoms, *others] if core.names_in(aggregate.group) <= bound else None
