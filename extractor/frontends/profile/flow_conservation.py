"""Finds the counts of edges that follow from others, since what enters a node leaves it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping

from ...reachability import reachable

Edges = Mapping[Hashable, tuple[Hashable, Hashable]]


class ContradictionError(Exception):
    """No run can have all the given counts."""


class Flow:
    def __init__(self, edges: Edges, start: Hashable | None) -> None:
        """All runs begin at `start`. If that is None, counts may be negative."""
        self.counts: dict[Hashable, int] = {}
        self._edges, self._start = edges, start
        self._surplus: dict[Hashable, int] = defaultdict(int)
        self._unknown_in: dict[Hashable, set[Hashable]] = defaultdict(set)
        self._unknown_out: dict[Hashable, set[Hashable]] = defaultdict(set)
        self._leaving: dict[Hashable, list[Hashable]] = defaultdict(list)
        self._implied: dict[tuple[Hashable, int], Mapping[Hashable, int]] = {}
        for edge, (source, target) in edges.items():
            self._unknown_out[source].add(edge)
            self._unknown_in[target].add(edge)
            self._leaving[source].append(edge)
        self._changed = [*self._unknown_out, *self._unknown_in]

    def imply(self, edge: Hashable, count: int, others: Mapping[Hashable, int]) -> None:
        """Records that if `edge` turns out to have `count`, the `others` have their counts."""
        self._implied[edge, count] = others

    def know(self, edge: Hashable, count: int) -> None:
        if self.counts.get(edge, count) != count or (count < 0 and self._start is not None):
            raise ContradictionError
        if edge in self.counts:
            return
        self.counts[edge] = count
        source, target = self._edges[edge]
        self._surplus[source] -= count
        self._surplus[target] += count
        self._unknown_out[source].remove(edge)
        self._unknown_in[target].remove(edge)
        self._changed += (source, target)
        for other in self._implied.get((edge, count), {}).items():
            self.know(*other)

    def solve(self) -> dict[Hashable, int]:
        while self._changed:
            while self._changed:
                self._balance(self._changed.pop())
            for edge, count in [*self._bridges(), *self._unreached()]:
                self.know(edge, count)
        return self.counts

    def _balance(self, node: Hashable) -> None:
        entering, leaving = self._unknown_in[node], self._unknown_out[node]
        if entering and leaving:
            return
        unknown = entering or leaving
        rest = -self._surplus[node] if entering else self._surplus[node]
        if not unknown and rest:
            raise ContradictionError
        if len(unknown) == 1 or (rest <= 0 and self._start is not None):
            for edge in list(unknown):
                self.know(edge, rest)

    def _bridges(self) -> Iterator[tuple[Hashable, int]]:
        """Counts each unknown edge on no cycle of such edges. It carries one side's surplus."""
        number: dict[Hashable, int] = {}
        lowest: dict[Hashable, int] = {}
        surplus: dict[Hashable, int] = {}
        path: list[tuple[Hashable, Hashable, Iterator[Hashable]]] = []

        def enter(node: Hashable, edge: Hashable) -> None:
            lowest[node] = number[node] = len(number)
            surplus[node] = self._surplus[node]
            path.append((node, edge, iter([*self._unknown_in[node], *self._unknown_out[node]])))

        for root in self._leaving:
            if root in number or not self._unknown_out[root]:
                continue
            enter(root, None)
            while path:
                node, arrival, edges = path[-1]
                if (edge := next(edges, None)) is None:
                    path.pop()
                    if path:
                        parent = path[-1][0]
                        lowest[parent] = min(lowest[parent], lowest[node])
                        surplus[parent] += surplus[node]
                        if lowest[node] == number[node]:
                            leaves = self._edges[arrival][0] == node
                            yield arrival, surplus[node] if leaves else -surplus[node]
                elif edge != arrival:
                    source, target = self._edges[edge]
                    if (other := target if source == node else source) in number:
                        lowest[node] = min(lowest[node], number[other])
                    else:
                        enter(other, edge)
            if surplus[root]:
                raise ContradictionError

    def _unreached(self) -> Iterator[tuple[Hashable, int]]:
        if self._start is None:
            return

        def targets(node: Hashable) -> Iterator[Hashable]:
            leaving = self._leaving.get(node, ())
            return (self._edges[edge][1] for edge in leaving if self.counts.get(edge) != 0)

        for node in self._leaving.keys() - set(reachable([self._start], targets)):
            yield from ((edge, 0) for edge in self._leaving[node])
