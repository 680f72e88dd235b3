"""Counts patterns in the graphs of many functions at once."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featlog.datalog import sorted_groups
from featlog.extractor import FunctionKey
from featlog.learner import Integers

from .bounded_arithmetic import TooManyRowsError, distinct, exact_product, exact_sums, matching_rows
from .factoring import Part, step_of
from .pattern import NO_LABEL, Edge, Pattern, canonical, coincidences

_REMEMBERED_BYTES = 2**29


@dataclass(frozen=True)
class Graphs:
    """Holds a graph for each function. Nodes are numbered across all of them."""

    functions: Sequence[FunctionKey]
    programs: Integers
    owners: Integers
    node_labels: Integers
    label_names: Sequence[str]
    edges: Mapping[str, tuple[Integers, Integers]]
    two_sided: bool = False

    def only(self, functions: Sequence[int] | Integers) -> "Graphs":
        chosen = np.asarray(functions, np.int64)
        numbers = np.full(len(self.functions), -1)
        numbers[chosen] = np.arange(len(chosen))
        kept = numbers[self.owners] >= 0
        nodes = np.cumsum(kept) - 1
        return Graphs(
            [self.functions[number] for number in chosen],
            self.programs[chosen],
            numbers[self.owners[kept]],
            self.node_labels[kept],
            self.label_names,
            {x: (nodes[s[kept[s]]], nodes[t[kept[s]]]) for x, (s, t) in self.edges.items()},
            self.two_sided,
        )

    def single_edges(self) -> list[Pattern]:
        found = set()
        for label, (sources, targets) in self.edges.items():
            loops = (sources == targets).astype(np.int64)
            kinds = distinct([self.node_labels[sources], self.node_labels[targets], loops])
            for source, target, is_loop in zip(*kinds, strict=True):
                labels = self.label_names[source], self.label_names[target]
                found.add(canonical(labels, [Edge(0, 1, label)]))
                if is_loop:
                    found.add(canonical(labels, [Edge(0, 0, label)]))
        return sorted(found)


class _Table(NamedTuple):
    columns: dict[int, Integers]
    counts: Integers

    def rows(self, chosen: Integers) -> "_Table":
        return _Table({v: nodes[chosen] for v, nodes in self.columns.items()}, self.counts[chosen])

    @property
    def size_in_bytes(self) -> int:
        return self.counts.nbytes * (len(self.columns) + 1)


class PatternCounter:
    """Counts substitutions or, if `distinct`, those in which all variables differ."""

    def __init__(self, graphs: Graphs, *, distinct: bool, max_rows: int) -> None:
        self._graphs = graphs
        self._distinct = distinct
        self._max_rows = max_rows
        self._label_numbers = {name: number for number, name in enumerate(graphs.label_names)}
        self._tables: OrderedDict[Part, _Table] = OrderedDict()
        self._bytes = 0
        self._failures: dict[Part, type[Exception]] = {}

    def count(self, pattern: Pattern) -> Integers:
        """Counts a pattern in each function. Raises `TooManyRowsError` or `OverflowError`."""
        size = len(self._graphs.functions)
        terms = coincidences(pattern, self._graphs.two_sided) if self._distinct else [(pattern, 1)]
        added, removed = np.zeros(size, np.int64), np.zeros(size, np.int64)
        for term, weight in terms:
            part = Part(term, 0)
            table = self._table(part) if self._distinct else self._compute(part)
            total = added if weight > 0 else removed
            weighted = exact_product(table.counts, np.array([abs(weight)]))
            groups = np.concatenate([np.arange(size), table.columns[0]])
            total[:] = exact_sums(np.concatenate([total, weighted]), groups, size)
        return added - removed

    def _table(self, part: Part) -> _Table:
        if part in self._failures:
            raise self._failures[part]
        if part in self._tables:
            self._tables.move_to_end(part)
            return self._tables[part]
        try:
            table = self._tables[part] = self._compute(part)
        except (TooManyRowsError, OverflowError) as error:
            self._failures[part] = type(error)
            raise
        self._bytes += table.size_in_bytes
        while self._bytes > _REMEMBERED_BYTES:
            self._bytes -= self._tables.popitem(last=False)[1].size_in_bytes
        return table

    def _compute(self, part: Part) -> _Table:
        step = step_of(part)
        factors = [self._edges(edge) for edge in step.edges]
        for smaller, variables in step.uses:
            table = self._table(smaller)
            columns = dict(zip(variables, table.columns.values(), strict=True))
            factors.append(_Table(columns, table.counts))
        # Every factor has the step's variable, so any order joins up.
        factors.sort(key=lambda factor: (-len(factor.columns), len(factor.counts)))
        table = factors.pop(0)
        if (label := part.pattern.labels[step.variable]) != NO_LABEL:
            labels = self._graphs.node_labels[table.columns[step.variable]]
            table = table.rows(np.flatnonzero(labels == self._label_numbers.get(label, -1)))
        while factors:
            factors.sort(key=lambda factor: len(factor.columns.keys() - table.columns.keys()))
            table = self._join(table, factors.pop(0))

        if part.width > 1:
            kept = [table.columns[v] for v in range(part.width)]
            groups, rows = sorted_groups(kept)
            sums = exact_sums(table.counts, groups, len(rows))
            return _Table({v: nodes[rows] for v, nodes in enumerate(kept)}, sums)
        owners = self._graphs.owners
        if part.width:
            sums = exact_sums(table.counts, table.columns[0], len(owners))
        else:
            functions = owners[table.columns[step.variable]]
            sums = exact_sums(table.counts, functions, len(self._graphs.functions))
        present = np.flatnonzero(sums)
        return _Table({0: present}, sums[present])

    def _edges(self, edge: Edge) -> _Table:
        nothing = np.empty(0, np.int64)
        sources, targets = self._graphs.edges.get(edge.label, (nothing, nothing))
        table = _Table({edge.source: sources, edge.target: targets}, np.ones_like(sources))
        if edge.source == edge.target:
            return table.rows(np.flatnonzero(sources == targets))
        return table.rows(np.flatnonzero(sources != targets)) if self._distinct else table

    def _join(self, left: _Table, right: _Table) -> _Table:
        shared = sorted(left.columns.keys() & right.columns.keys())
        if len(right.columns) == 1:
            weights = np.zeros(len(self._graphs.owners), np.int64)
            weights[right.columns[shared[0]]] = right.counts
            counts = exact_product(left.counts, weights[left.columns[shared[0]]])
            return _Table(left.columns, counts).rows(np.flatnonzero(counts))
        ours, theirs = matching_rows(
            [left.columns[v] for v in shared], [right.columns[v] for v in shared], self._max_rows
        )
        left, right = left.rows(ours), right.rows(theirs)
        return _Table(left.columns | right.columns, exact_product(left.counts, right.counts))
