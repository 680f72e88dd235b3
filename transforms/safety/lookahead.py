"""Answers how far a value lasts in a long block, without a walk through the block for each."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from ..c_tree import Block, Expr, Place
from .code_effects import effects, kind_of, may_overlap


class Lookahead:
    def __init__(self, body: Block) -> None:
        self._length = len(body)
        self._entries: list[int] = []
        self._by_place: dict[Place, list[int]] = defaultdict(list)
        self._by_kind: dict[object, list[int]] = defaultdict(list)
        # Of two examples, one is not the place that is read.
        self._examples: dict[object, list[Place]] = defaultdict(list)
        for position, statement in enumerate(body):
            found = effects(statement)
            if found.can_be_entered:
                self._entries.append(position)
            for place in found.writes:
                examples = self._examples[kind_of(place)]
                if len(examples) < 2 and place not in examples:
                    examples.append(place)
                self._by_place[place].append(position)
                self._by_kind[kind_of(place)].append(position)

    def first_threat(self, expr: Expr, after: int) -> int:
        """Finds the next statement that may change `expr` or be jumped into, or the end."""
        nexts = (
            positions[at]
            for positions in self._threats(expr)
            if (at := bisect_right(positions, after)) < len(positions)
        )
        return min(nexts, default=self._length)

    def _threats(self, expr: Expr) -> Iterator[list[int]]:
        yield self._entries
        for read in effects(expr).reads:
            yield self._by_place.get(read, [])
            for kind, examples in self._examples.items():
                if any(place != read and may_overlap(place, read) for place in examples):
                    yield self._by_kind[kind]
