"""Carries the counts of one copy of a function over to its blocks at the stage.

The two compilations have different blocks. A statement that both have gives a count, unless an
optimiser may have moved it or led some runs around it. The other counts follow because what enters
a block leaves it. Nothing is guessed: a count that does not follow stays unknown.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ...toolchain.compiler import Stage
from .flow_conservation import ContradictionError, Flow
from .gcov_files import ENTRY
from .profiled_bodies import ASSIGN, BRANCHES, CALL, STORE, Body, Edge, Mark, Spot
from .run_counts import Run

_OUTSIDE = "outside"
_MOST_BLOCKS_SEARCHED = 100


class Copy(NamedTuple):
    """A copy is a function's own body in the training build, or one place where it is inlined."""

    run: Run
    entries: int | None
    matches: Mapping[Spot, Spot]
    """Gives each statement of the stage the same one in the run's body."""
    may_interrupt: Callable[[Mark], bool]
    start: Spot | None = None


@dataclass
class Counts:
    """Holds the counts that are known, and leaves out the others."""

    blocks: dict[int, int] = field(default_factory=dict)
    edges: dict[Edge, int] = field(default_factory=dict)
    losses: dict[Spot, int | None] = field(default_factory=dict)
    """Tells how often a call inside a block did not return. None is unknown, and absent is 0."""

    def __add__(self, other: "Counts") -> "Counts":
        losses = dict(self.losses)
        for spot, count in other.losses.items():
            own = losses.get(spot, 0)
            losses[spot] = None if own is None or count is None else own + count
        return Counts(
            {k: n + other.blocks[k] for k, n in self.blocks.items() if k in other.blocks},
            {k: n + other.edges[k] for k, n in self.edges.items() if k in other.edges},
            losses,
        )

    def of_statement(self, spot: Spot) -> int | None:
        earlier = [self.losses.get((spot[0], index), 0) for index in range(spot[1])]
        if spot[0] not in self.blocks or None in earlier:
            return None
        return self.blocks[spot[0]] - sum(filter(None, earlier))


def transferred(body: Body, copy: Copy, stage: Stage) -> Counts:
    """Gives a copy's counts. If the evidence clashes, only calls are believed, and then nothing."""
    transfer = _Transfer(body, copy, stage)
    for trusts_all in (True, False):
        with suppress(ContradictionError):
            return transfer.solve(trusts_all)
    return Counts({} if copy.entries is None else {ENTRY: copy.entries})


class _Transfer:
    """Models a block as a chain of parts, with a way out after each call that may not return."""

    def __init__(self, body: Body, copy: Copy, stage: Stage) -> None:
        self._body, self._copy, self._run = body, copy, copy.run
        self._is_stage_optimised = stage.name != "source"
        self._is_exact = not (self._is_stage_optimised or copy.run.body.is_optimised)
        self._has_loop_optimisations = not stage.is_local
        self._matched_in_run = {theirs: own for own, theirs in copy.matches.items()}
        self._merged_tests = set(self._may_be_merged_tests())
        self._edges: dict[Hashable, tuple[Hashable, Hashable]] = {}
        self._certain: dict[Hashable, int] = {}
        self._parts: dict[Spot, Hashable] = {}
        self._splits: dict[Spot, tuple[Hashable, Hashable]] = {}
        self._edges["entries"] = _OUTSIDE, ("node", ENTRY, 0)
        if copy.entries is not None:
            self._certain["entries"] = copy.entries
        for block in body.marks:
            self._add_block(block)
        for edge in body.abnormal:  # A `longjmp` makes `setjmp` return again, without a call.
            if self._is_dispatcher(edge[0]) and (edge[1], 0) in self._splits:
                self._edges[edge] = self._edges[edge][0], ("node", edge[1], 1)

    def solve(self, trusts_all: bool) -> Counts:
        flow, evidence = Flow(self._edges, _OUTSIDE), list(self._certain.items())
        for own, theirs in self._copy.matches.items():
            mark, runs = self._body.marks[own[0]][own[1]], self._run.blocks[theirs[0]]
            if mark.kind == CALL:
                evidence += self._of_call(own, theirs)
            elif trusts_all and not (mark.kind in BRANCHES and own[0] in self._merged_tests):
                if mark.kind in BRANCHES:  # If no run went around it, it says where they went.
                    flow.imply(self._parts[own], runs, dict(self._ways(own[0], theirs[0])))
                if self._is_exact or self._is_firm(mark, own, theirs):
                    evidence.append((self._parts[own], runs))
        for edge, count in evidence:
            flow.know(edge, count)
        known = flow.solve()
        firsts = {block: ("part", block, 0) for block in self._body.marks}
        losses = {
            spot: known[before] - known[after] if before in known and after in known else None
            for spot, (before, after) in self._splits.items()
            if not self._ends_block(spot)
        }
        return Counts(
            {block: known[part] for block, part in firsts.items() if part in known},
            {edge: known[edge] for edge in self._body.edges if edge in known},
            {spot: count for spot, count in losses.items() if count != 0},
        )

    def _add_block(self, block: int) -> None:
        body, number = self._body, 0
        is_split = False
        for index, mark in enumerate(body.marks[block]):
            self._parts[block, index] = ("part", block, number)
            if is_split := mark.kind == CALL and self._may_interrupt(mark, (block, index)):
                self._splits[block, index] = ("part", block, number), ("part", block, number + 1)
                number += 1
                self._edges["loss", block, number] = ("node", block, number), _OUTSIDE
        for each in range(number + 1):
            self._edges["part", block, each] = ("node", block, each), ("node", block, each + 1)
        end, ends_in_call = ("node", block, number + 1), block in body.ends_in_call
        if not body.successors[block]:
            self._edges["end", block] = end, _OUTSIDE
            if ends_in_call:
                self._certain["end", block] = 0
        for edge in ((block, target) for target in body.successors[block]):
            source: Hashable = end
            if ends_in_call and (edge in body.exceptional or edge in body.abnormal):
                source = ("node", block, number) if is_split else end
                if not is_split:
                    self._certain[edge] = 0
            self._edges[edge] = source, ("node", edge[1], 0)
        if self._is_dispatcher(block):  # A `longjmp` may come from any callee, or a signal handler.
            self._edges["jumps", block] = _OUTSIDE, ("node", block, 0)

    def _is_dispatcher(self, block: int) -> bool:
        entering = [(each, block) for each in self._body.predecessors[block]]
        return any(x in self._body.abnormal and x[0] in self._body.ends_in_call for x in entering)

    def _ends_block(self, call: Spot) -> bool:
        block, index = call
        return block in self._body.ends_in_call and index == len(self._body.marks[block]) - 1

    def _may_interrupt(self, call: Mark, own: Spot) -> bool:
        if (theirs := self._copy.matches.get(own)) is None:
            return self._copy.may_interrupt(call)
        return self._run.returns(theirs) != self._run.blocks[theirs[0]]

    def _of_call(self, own: Spot, theirs: Spot) -> Iterator[tuple[Hashable, int]]:
        block = own[0]
        yield self._parts[own], self._run.blocks[theirs[0]]
        if own not in self._splits:
            return
        yield self._splits[own][1], self._run.returns(theirs)
        if self._ends_block(own):
            caught = self._run.caught(theirs)
            for edge in ((block, target) for target in self._body.successors[block]):
                if edge in self._body.exceptional and caught is not None:
                    yield edge, caught

    def _may_be_merged_tests(self) -> Iterator[int]:
        """Finds the blocks of `a && b`. An optimising parser makes one test at either's place."""
        body, other = self._body, self._run.body
        theirs = {
            own[0]: spot[0]
            for own, spot in self._copy.matches.items()
            if body.marks[own[0]][own[1]].kind in BRANCHES
        }
        ours = {block: own for own, block in theirs.items()}
        for first, second in body.short_circuits if other.is_optimised else ():
            if second not in theirs:
                yield first
            elif first not in theirs:
                # Merged with the result of a call, it would test a truth value.
                is_apart = body.has_call(first) and other.comparisons[theirs[second]] != "ne_expr"
                if not is_apart:
                    yield second
        for pair in other.short_circuits if self._is_stage_optimised else ():
            if not all(block in ours for block in pair):
                yield from (ours[block] for block in pair if block in ours)

    def _is_firm(self, mark: Mark, own: Spot, theirs: Spot) -> bool:
        """Tells whether an assignment or a branch runs as often in both compilations."""
        body, other = self._body, self._run.body
        if self._has_loop_optimisations:
            return False
        if mark.kind != ASSIGN:  # Early on, GCC leads no jump around the head of a loop.
            is_head = body.heads_loop(own[0]) and other.heads_loop(theirs[0])
            return is_head or theirs[0] in other.tests_memory
        if mark.detail == STORE:  # The stores of two arms may become one after them.
            return not self._may_be_sunk(own, theirs)
        has_left_arm = body.guard_of(own[0]) != other.guard_of(theirs[0])
        return not (has_left_arm or self._may_be_bypassed(own, theirs))

    def _may_be_bypassed(self, own: Spot, theirs: Spot) -> bool:
        """Tells whether a jump may go around a branch, and the assignments that only it needs."""
        body, other = self._body, self._run.body
        ends: list[list[Spot | None]] = []
        if other.is_optimised and other.branch_of(theirs[0]):
            ends.append([(theirs[0], k) for k in range(theirs[1], len(other.marks[theirs[0]]))])
        if self._is_stage_optimised and body.branch_of(own[0]):
            later = range(own[1], len(body.marks[own[0]]))
            ends.append([self._copy.matches.get((own[0], k)) for k in later])
        return not all(any(map(self._has_effect, end)) for end in ends)

    def _may_be_sunk(self, own: Spot, theirs: Spot) -> bool:
        """Tells whether one compilation has a store before a join, and the other at a join."""

        def is_at_join(body: Body, block: int) -> bool:
            return len(body.predecessors[block]) > 1

        def is_before_join(body: Body, block: int) -> bool:
            after = body.ways_on(block)
            return len(after) == 1 and is_at_join(body, after[0]) and not is_at_join(body, block)

        body, other = self._body, self._run.body
        if other.is_optimised and is_before_join(body, own[0]) and is_at_join(other, theirs[0]):
            return True
        is_sunk = is_before_join(other, theirs[0]) and is_at_join(body, own[0])
        return self._is_stage_optimised and is_sunk

    def _has_effect(self, theirs: Spot | None) -> bool:
        if theirs is None:
            return False
        mark = self._run.body.marks[theirs[0]][theirs[1]]
        return mark.kind == CALL or mark.detail == STORE

    def _ways(self, own: int, theirs: int) -> Iterator[tuple[Hashable, int]]:
        """Counts a branch's edges. They may be swapped, so each is known by what follows it."""
        body, other = self._body, self._run.body
        by_outcome = [
            (body.targets[own, outcome], other.targets[theirs, outcome])
            for outcome in (True, False)
            if (own, outcome) in body.targets and (theirs, outcome) in other.targets
        ]
        pairs = by_outcome
        if not (self._is_exact and by_outcome):
            ours = {x: self._ahead(x, in_run=False) for x in body.ways_on(own)}
            others = {x: self._ahead(x, in_run=True) for x in other.ways_on(theirs)}
            if None in ours.values() or Counter(ours.values()) != Counter(others.values()):
                return
            times, by_marks = Counter(ours.values()), {x: y for y, x in others.items()}
            # Only the test of a truth value is ever swapped.
            code = other.comparisons[theirs]
            is_number = code != "ne_expr" or theirs in other.tests_number
            is_same_test = is_number and body.comparisons.get(own) == code
            if len(times) > 1 or not is_same_test:
                pairs = [(x, by_marks[marks]) for x, marks in ours.items() if times[marks] == 1]
        for target, other_target in pairs:
            yield (own, target), self._run.edges[theirs, other_target]

    def _ahead(self, block: int, in_run: bool) -> frozenset[Spot] | None:
        """Gives the stage's first statement with a match on each way from a block."""
        body = self._run.body if in_run else self._body
        start = self._copy.start if in_run else None
        found, seen, waiting = set(), {block}, [block]
        while waiting:
            if len(seen) > _MOST_BLOCKS_SEARCHED:
                return None
            block = waiting.pop()
            if start and (block == start[0] or start[0] not in body.above(block)):
                continue  # The inlined copy has ended.
            spots = ((block, index) for index in range(len(body.marks.get(block, ()))))
            if in_run:
                first = next(filter(None, map(self._matched_in_run.get, spots)), None)
            else:
                first = next((each for each in spots if each in self._copy.matches), None)
            if first:
                found.add(first)
            else:
                waiting += (more := [each for each in body.ways_on(block) if each not in seen])
                seen.update(more)
        return frozenset(found)
