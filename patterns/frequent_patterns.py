"""Finds the frequent patterns, level by level: all those of one edge, then of two, and so on."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from featlog.datalog import plural
from featlog.extractor import FeatlogError
from featlog.learner import Integers

from .bounded_arithmetic import TooManyRowsError
from .pattern import Pattern, extensions, sub_patterns
from .pattern_counting import Graphs, PatternCounter
from .search_settings import MiningSettings

Progress = Callable[[str, int, int], None]
"""A callback gets the task's name, how much of it is done, and how much there is."""

_Item = TypeVar("_Item")
# Counting a batch at a time keeps its parts in memory, so time grows in step with the corpus.
_NODES_PER_BATCH = 2**15


class Frequent(NamedTuple):
    pattern: Pattern
    support: int
    example: int


@dataclass
class Mined:
    threshold: int
    population: int
    patterns: list[Frequent] = field(default_factory=list)
    frequent: int = 0
    candidates: int = 0
    pruned: int = 0
    too_costly: list[Pattern] = field(default_factory=list)
    too_numerous: list[Pattern] = field(default_factory=list)
    stopped_at: int | None = None
    """If the budget of candidates ran out, this is the number of edges that was reached."""


@dataclass
class _Tally:
    occurrences: int = 0
    functions: int = 0
    programs: set[int] = field(default_factory=set)
    example: tuple[int, int] | None = None


def support_threshold(text: str, population: int) -> int:
    """`5` is a count, and `0.05` and `5%` are fractions."""
    text = text.strip()
    if re.fullmatch(r"[0-9]{1,18}", text) and int(text) > 0:
        return int(text)
    if found := re.fullmatch(r"([0-9]*\.?[0-9]+(?:[eE]-[0-9]{1,2})?) ?(%?)", text):
        share = Fraction(found[1]) / (100 if found[2] else 1)
        if 0 < share <= 1:
            return max(1, math.ceil(share * population))
    raise FeatlogError(
        f"--min-support is a count such as 20, or a fraction such as 0.05 or 5%, not `{text}`"
    )


def mine(graphs: Graphs, settings: MiningSettings, progress: Progress | None = None) -> Mined:
    return _Search(graphs, settings, progress or (lambda task, done, total: None)).run()


class _Search:
    def __init__(self, graphs: Graphs, settings: MiningSettings, progress: Progress) -> None:
        self.graphs = graphs
        self.settings = settings
        self.progress = progress
        self.by_program = settings.support_by == "program"
        population = len(set(graphs.programs.tolist()) if self.by_program else graphs.functions)
        self.result = Mined(support_threshold(settings.min_support, population), population)
        self.sizes = np.bincount(graphs.owners, minlength=len(graphs.functions))
        self.batches = _batches(graphs, self.sizes)
        self.found: dict[Pattern, Frequent] = {}
        self.absorbed: set[Pattern] = set()

    def run(self) -> Mined:
        singles = self.graphs.single_edges()
        level = self._frequent(1, iter([singles]), 1)
        seeds = [found.pattern for found in level]
        for edges in range(2, self.settings.max_edges + 1):
            if not level or self.result.stopped_at:
                break
            level = self._frequent(edges, self._grown(level, seeds), len(level))
        chosen = sorted(self.found.values(), key=_rank)
        self.result.frequent = len(chosen)
        if self.settings.closed:
            chosen = [found for found in chosen if found.pattern not in self.absorbed]
        self.result.patterns = chosen[: self.settings.top]
        return self.result

    def _grown(self, level: list[Frequent], seeds: list[Pattern]) -> Iterator[list[Pattern]]:
        for parent in level:
            grown = extensions(parent.pattern, seeds, self.settings.max_out, self.settings.max_in)
            yield [p for p in grown if not self.graphs.two_sided or p.is_two_sided()]

    def _frequent(
        self, edges: int, families: Iterator[Sequence[Pattern]], total: int
    ) -> list[Frequent]:
        size = plural(edges, "edge")
        parents = self._candidates(edges, self._watched(f"Candidates of {size}", families, total))
        level = []
        for pattern, tally in self._tallies(list(parents), f"Patterns of {size}").items():
            support = len(tally.programs) if self.by_program else tally.functions
            if tally.example and support >= self.result.threshold:
                self.found[pattern] = Frequent(pattern, support, tally.example[1])
                level.append(self.found[pattern])
                self.absorbed.update(
                    p for p in parents[pattern] if self.found[p].support == support
                )
        return sorted(level, key=_rank)

    def _watched(self, task: str, items: Iterable[_Item], total: int) -> Iterator[_Item]:
        for done, item in enumerate(items):
            self.progress(task, done, total)
            yield item

    def _candidates(
        self, edges: int, families: Iterator[Sequence[Pattern]]
    ) -> dict[Pattern, list[Pattern]]:
        seen: set[Pattern] = set()
        candidates: dict[Pattern, list[Pattern]] = {}
        for family in families:
            for pattern in sorted(set(family) - seen):
                if self.result.candidates == self.settings.max_candidates:
                    self.result.stopped_at = edges
                    return candidates
                seen.add(pattern)
                self.result.candidates += 1
                if all(smaller in self.found for smaller in sub_patterns(pattern)):
                    candidates[pattern] = list(sub_patterns(pattern))
                else:
                    self.result.pruned += 1
        return candidates

    def _tallies(self, patterns: list[Pattern], task: str) -> dict[Pattern, _Tally]:
        tallies = {pattern: _Tally() for pattern in patterns}
        distinct, max_rows = self.settings.distinct, self.settings.max_rows
        counters = (
            (start, PatternCounter(batch, distinct=distinct, max_rows=max_rows))
            for start, batch in self.batches
        )
        work = ((*batch, pattern) for batch in counters for pattern in patterns)
        for start, counter, pattern in self._watched(task, work, len(self.batches) * len(patterns)):
            try:
                if pattern in tallies:
                    self._add(tallies[pattern], counter.count(pattern), start)
            except TooManyRowsError:
                self.result.too_costly.append(pattern)
                del tallies[pattern]
            except OverflowError:
                self.result.too_numerous.append(pattern)
                del tallies[pattern]
        return tallies

    def _add(self, tally: _Tally, counts: Integers, start: int) -> None:
        functions = np.flatnonzero(counts) + start
        if not len(functions):
            return
        tally.occurrences += int(counts.sum())
        if tally.occurrences >= 2**63:  # A roll-up would have to hold it.
            raise OverflowError
        tally.functions += len(functions)
        if self.by_program:
            tally.programs.update(self.graphs.programs[functions].tolist())
        smallest = int(functions[self.sizes[functions].argmin()])
        example = int(self.sizes[smallest]), smallest
        tally.example = min(example, tally.example or example)


def _batches(graphs: Graphs, sizes: Integers) -> list[tuple[int, Graphs]]:
    before = np.cumsum(sizes) - sizes
    starts = np.flatnonzero(np.diff(before // _NODES_PER_BATCH, prepend=-1)).tolist()
    return [
        (start, graphs.only(range(start, end))) for start, end in pairwise([*starts, len(sizes)])
    ]


def _rank(found: Frequent) -> tuple[int, int, Pattern]:
    return -found.support, len(found.pattern.edges), found.pattern
