"""Holds a function's blocks, with what their statements are known by in any compilation."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

from ...reachability import reachable
from .gcov_files import ENTRY

Edge = tuple[int, int]
Spot = tuple[int, int]
"""A spot is a block and an index into its marks."""

ASSIGN, CALL, CONDITION, SWITCH, INLINED = "assign", "call", "condition", "switch", "inlined"
STORE = "store"
BRANCHES = (CONDITION, SWITCH)


class Mark(NamedTuple):
    file: str
    line: int
    column: int
    kind: str
    detail: str = ""
    """The detail is a callee's name. For an assignment it is `STORE`, or else the opcode."""

    @property
    def place(self) -> tuple[str, int, int]:
        return self.file, self.line, self.column


@dataclass
class Body:
    marks: dict[int, list[Mark]] = field(default_factory=dict)
    edges: list[Edge] = field(default_factory=list)
    exceptional: set[Edge] = field(default_factory=set)
    abnormal: set[Edge] = field(default_factory=set)
    targets: dict[tuple[int, bool], int] = field(default_factory=dict)
    comparisons: dict[int, str] = field(default_factory=dict)
    ends_in_call: set[int] = field(default_factory=set)
    positions: dict[Spot, int] = field(default_factory=dict)

    @cached_property
    def spots(self) -> dict[Mark, list[Spot]]:
        spots = defaultdict(list)
        for block, marks in self.marks.items():
            for index, mark in enumerate(marks):
                spots[mark].append((block, index))
        return dict(spots)

    @cached_property
    def successors(self) -> dict[int, list[int]]:
        return _grouped(self.edges)

    @cached_property
    def predecessors(self) -> dict[int, list[int]]:
        return _grouped((target, source) for source, target in self.edges)

    @cached_property
    def shape(self) -> str:
        """Two bodies with the same shape have the same block for each number."""
        marks = [(block, [mark[1:4] for mark in marks]) for block, marks in self.marks.items()]
        parts = marks, sorted(self.edges), sorted(self.positions.items())
        return hashlib.blake2b(ascii(parts).encode(), digest_size=8).hexdigest()

    def ways_on(self, block: int) -> list[int]:
        return [x for x in self.successors[block] if (block, x) not in self.exceptional]

    def branch_of(self, block: int) -> Mark | None:
        marks = self.marks.get(block)
        return marks[-1] if marks and marks[-1].kind in BRANCHES else None

    def guard_of(self, block: int) -> Mark | None:
        """Gives the branch that alone leads to a block."""
        while len(before := self.predecessors[block]) == 1 and before[0] in self.dominators:
            block = before[0]
            if len(self.ways_on(block)) > 1:
                return self.branch_of(block)
        return None

    @cached_property
    def short_circuits(self) -> list[tuple[int, int]]:
        """Gives the blocks of the two tests of each `&&` or `||`, if the second calls nothing."""
        pairs = []
        for first in self.comparisons:
            for second, shared in permutations(self.successors[first][:2], 2):
                is_test = second in self.comparisons and self.predecessors[second] == [first]
                ends = map(self._past_empty_blocks, self.successors[second])
                is_plain_test = is_test and not self.has_call(second)
                if is_plain_test and self._past_empty_blocks(shared) in ends:
                    pairs.append((first, second))
        return pairs

    def has_call(self, block: int) -> bool:
        return any(mark.kind == CALL for mark in self.marks[block])

    def _past_empty_blocks(self, block: int) -> int:
        passed = {block}
        while not self.marks.get(block) and len(after := self.successors[block]) == 1:
            if after[0] in passed:
                break
            passed.add(block := after[0])
        return block

    def heads_loop(self, block: int) -> bool:
        return any(block in self.above(each) for each in self.predecessors[block])

    def above(self, block: int) -> Iterator[int]:
        while block != ENTRY and block in self.dominators:
            yield block
            block = self.dominators[block]

    @cached_property
    def dominators(self) -> dict[int, int]:
        order, parents = reachable([ENTRY], self.successors.__getitem__), {ENTRY: ENTRY}
        ranks = {block: rank for rank, block in enumerate(order)}
        is_changed = True
        while is_changed:
            is_changed = False
            for block in reversed(order[:-1]):
                parent, *others = (x for x in self.predecessors[block] if x in parents)
                for other in others:
                    while other != parent:
                        other, parent = sorted((other, parent), key=ranks.__getitem__)
                        other = parents[other]
                is_changed |= parents.get(block) != parent
                parents[block] = parent
        return parents


def _grouped(pairs: Iterable[Edge]) -> dict[int, list[int]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
