"""Factors the count of a pattern into small sums that patterns share.

The miner and the written rules follow the same steps, so they agree on what is affordable.
"""

from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from .pattern import NO_LABEL, Edge, Pattern, pieces, renumbered, variables_of

# What each independent variable of a join is taken to multiply its rows by.
_FAN_OUT = 100
# Pairs that share a successor, or a predecessor, are the most numerous.
_SIBLING_PENALTY = 8


class Part(NamedTuple):
    """A part counts a pattern's substitutions for each value of its first `width` variables.

    Those have no labels here, and no edges among them.
    """

    pattern: Pattern
    width: int


class Use(NamedTuple):
    part: Part
    variables: tuple[int, ...]


class Step(NamedTuple):
    """A part is the sum, over one more variable, of a product of edges and smaller parts."""

    variable: int
    edges: tuple[Edge, ...]
    uses: tuple[Use, ...]
    cost: int


@lru_cache(maxsize=2**17)
def step_of(part: Part) -> Step:
    """Gives the cheapest step. A tree needs only parts of width 1, and a cycle of width 2."""
    edges, kept = part.pattern.edges, range(part.width)
    choices = range(part.width, len(part.pattern.labels))
    # A step that starts away from the kept variables is only ever wider.
    near = variables_of(edge for edge in edges if min(edge[:2]) < part.width)
    steps = (_step(part, v) for v in choices if not kept or v in near)
    return min(steps, key=lambda step: step.cost)


def _step(part: Part, variable: int) -> Step:
    bound = {*range(part.width), variable}
    edges: list[Edge] = []
    uses = []
    for piece in pieces(part.pattern.edges, bound):
        if variables_of(piece) <= bound:
            edges += piece
            continue
        border = frozenset(variables_of(piece) & bound)
        labels = tuple(NO_LABEL if v in border else x for v, x in enumerate(part.pattern.labels))
        pattern, order = renumbered(labels, piece, border)
        uses.append(Use(Part(pattern, len(border)), order[: len(border)]))

    # Small parts are preferred because more patterns share them.
    cost: int = _FAN_OUT ** (len(bound) - _disjoint_edges(edges)) * 2 ** len(part.pattern.edges)
    degrees = part.pattern.out_degree(variable), part.pattern.in_degree(variable)
    if part.width > 1 and 0 in degrees:
        cost *= 2 if any(use.part.width > 1 for use in uses) else _SIBLING_PENALTY
    cost += sum(step_of(smaller).cost for smaller in {use.part for use in uses})
    uses.sort(key=lambda use: -use.part.width)
    return Step(variable, tuple(edges), tuple(uses), cost)


def _disjoint_edges(edges: list[Edge]) -> int:
    """Counts the edges that share no variable, each of which ties two variables together."""
    if any(len(variables_of(pair)) == 4 for pair in combinations(edges, 2)):
        return 2
    return int(any(edge.source != edge.target for edge in edges))
