"""Tells how often the blocks and edges of one function of the training build ran."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from .gcov_files import ENTRY, Arc
from .profiled_bodies import CALL, Edge, Mark, Spot
from .training_build import TrainingBody

_RETURNS_TWICE = re.compile("_*(setjmp|sigsetjmp|savectx|vfork|getcontext)")


class Run:
    def __init__(self, body: TrainingBody, arcs: Iterable[tuple[Arc, int]]) -> None:
        self.body = body
        self.entries = 0
        self.blocks: Counter[int] = Counter()
        self.edges: Counter[Edge] = Counter()
        for arc, count in arcs:
            if not (arc.is_fake and self._starts_with_setjmp(arc.target)):
                self.blocks[arc.target] += count
            if not arc.is_fake:
                self.edges[arc.source, arc.target] += count
                self.entries += count if arc.source == ENTRY else 0

    @property
    def is_possible(self) -> bool:
        """Tells whether a run can have these counts. Racing threads may spoil the counters."""
        return all(count >= 0 for count in (*self.blocks.values(), *self.edges.values()))

    def returns(self, call: Spot) -> int:
        """Counts a call's returns. GCC ends a block at each call that may not return."""
        block = call[0]
        if not self._ends_block(call):
            return self.blocks[block]
        return sum(self.edges[block, target] for target in self.body.ways_on(block))

    def caught(self, call: Spot) -> int | None:
        leaving = ((call[0], target) for target in self.body.successors[call[0]])
        edges = [edge for edge in leaving if edge in self.body.exceptional]
        return self.edges[edges[0]] if edges and self._ends_block(call) else None

    @cached_property
    def interrupted(self) -> set[Mark]:
        ends = ((block, len(self.body.marks[block]) - 1) for block in self.body.ends_in_call)
        return {
            self.body.marks[block][index]
            for block, index in ends
            if index >= 0 and self.returns((block, index)) != self.blocks[block]
        }

    def _starts_with_setjmp(self, block: int) -> bool:
        """Tells whether a fake arc into a block stands for a second return, and not for a call."""
        firsts = self.body.marks.get(block, [])[:1]
        return any(mark.kind == CALL and _RETURNS_TWICE.fullmatch(mark.detail) for mark in firsts)

    def _ends_block(self, call: Spot) -> bool:
        block, index = call
        later = self.body.marks[block][index + 1 :]
        return block in self.body.ends_in_call and all(mark.kind != CALL for mark in later)
