"""Leaves out the rules that can derive nothing, since some of the facts are absent."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from . import core
from .check.checked_program import CheckedProgram


@lru_cache(maxsize=16)
def pruned(
    program: CheckedProgram, outputs: Sequence[str], given: frozenset[str]
) -> CheckedProgram:
    """Drops the rules that can't fire when only the `given` relations start with any facts."""
    filled = set(given)

    def can_hold(body: Iterable[core.Step]) -> bool:
        return all(step.relation in filled for step in body if isinstance(step, core.Atom))

    for stratum in program.strata_for(outputs):
        while more := {c.head.relation for c in stratum.clauses if can_hold(c.body)} - filled:
            filled |= more
    return program.restricted(lambda clause: can_hold(clause.body))
