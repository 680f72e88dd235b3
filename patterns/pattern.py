"""Defines patterns: small connected graphs of variables, with one form up to renaming."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, permutations, product
from math import factorial, prod
from typing import NamedTuple

NO_LABEL = ""


class Edge(NamedTuple):
    source: int
    target: int
    label: str = NO_LABEL
    """The label is spelled as a constant of the rule language."""


class Pattern(NamedTuple):
    """Variables are numbered from 0. Patterns that `canonical` made are equal up to renaming."""

    labels: tuple[str, ...]
    edges: tuple[Edge, ...]

    def out_degree(self, variable: int) -> int:
        return sum(edge.source == variable for edge in self.edges)

    def in_degree(self, variable: int) -> int:
        return sum(edge.target == variable for edge in self.edges)

    def is_two_sided(self) -> bool:
        return {edge.source for edge in self.edges}.isdisjoint(edge.target for edge in self.edges)


def variables_of(edges: Iterable[Edge]) -> set[int]:
    return {variable for edge in edges for variable in edge[:2]}


def canonical(labels: Sequence[str], edges: Iterable[Edge]) -> Pattern:
    return renumbered(tuple(labels), tuple(sorted(set(edges))), frozenset())[0]


@lru_cache(maxsize=2**17)
def renumbered(
    labels: tuple[str, ...], edges: tuple[Edge, ...], first: frozenset[int]
) -> tuple[Pattern, tuple[int, ...]]:
    """Gives the canonical form that starts with the variables in `first`, and their old numbers."""
    colours = _colours(labels, edges, first)
    ranked = sorted(colours, key=colours.__getitem__)
    alike = [list(group) for _, group in groupby(ranked, colours.__getitem__)]

    def edges_under(order: tuple[int, ...]) -> list[tuple[int, int, str]]:
        number = {variable: index for index, variable in enumerate(order)}
        return sorted([(number[source], number[target], label) for source, target, label in edges])

    choices = product(*(_arrangements(group, edges) for group in alike))
    best = min((tuple(chain(*choice)) for choice in choices), key=edges_under)
    pattern = Pattern(tuple(labels[v] for v in best), tuple(map(Edge._make, edges_under(best))))
    return pattern, best


def _colours(labels: Sequence[str], edges: Sequence[Edge], first: frozenset[int]) -> dict[int, int]:
    """Ranks variables whatever their names. Sources come early, so patterns read downward."""
    variables = variables_of(edges)
    depth = dict.fromkeys(variables, 0)
    for _ in variables:
        deeper = dict(depth)
        for source, target, _label in edges:
            if source != target and depth[source] >= deeper[target]:
                deeper[target] = depth[source] + 1
        if deeper == depth:
            break
        depth = deeper
    marks: dict[int, tuple[object, ...]] = {
        v: (v not in first, depth[v], labels[v]) for v in variables
    }
    count = 0
    while True:
        ranks = {mark: rank for rank, mark in enumerate(sorted(set(marks.values())))}
        colours = {v: ranks[mark] for v, mark in marks.items()}
        if len(ranks) in (count, len(variables)):
            return colours
        count = len(ranks)
        around: dict[int, list[tuple[int, int, str]]] = {v: [] for v in variables}
        for source, target, label in edges:
            around[source].append((1, colours[target], label))
            around[target].append((0, colours[source], label))
        marks = {v: (colours[v], -len(around[v]), *sorted(around[v])) for v in variables}


def _arrangements(group: list[int], edges: Sequence[Edge]) -> Iterable[Sequence[int]]:
    """Gives the orders worth trying: variables with the same neighbours are interchangeable."""
    if len(group) == 1:
        return [group]
    neighbours = {
        frozenset((s == v, t if s == v else s, label) for s, t, label in edges if v in (s, t))
        for v in group
    }
    return [group] if len(neighbours) == 1 else permutations(group)


def pieces(edges: Iterable[Edge], cut: Iterable[int] = ()) -> list[tuple[Edge, ...]]:
    groups: list[tuple[set[int], list[Edge]]] = []
    for edge in edges:
        variables, members = set(edge[:2]).difference(cut), [edge]
        for group in [group for group in groups if group[0] & variables]:
            groups.remove(group)
            variables |= group[0]
            members += group[1]
        groups.append((variables, members))
    return sorted(tuple(sorted(members)) for _, members in groups)


def extensions(
    pattern: Pattern, seeds: Iterable[Pattern], max_out: int, max_in: int
) -> Iterator[Pattern]:
    new = len(pattern.labels)
    sources = [v for v in range(new) if pattern.out_degree(v) < max_out]
    targets = [v for v in range(new) if pattern.in_degree(v) < max_in]
    for seed in seeds:
        ((start, end, label),) = seed.edges
        starts = [v for v in sources if pattern.labels[v] == seed.labels[start]]
        ends = [v for v in targets if pattern.labels[v] == seed.labels[end]]
        for source, target in product([*starts, new], [*ends, new]):
            edge = Edge(source, target, label)
            fits = (source == target) == (start == end) and min(source, target) < new
            if fits and edge not in pattern.edges:
                added = seed.labels[start if source == new else end]
                yield canonical((*pattern.labels, added), (*pattern.edges, edge))


def sub_patterns(pattern: Pattern) -> Iterator[Pattern]:
    for index in range(len(pattern.edges)):
        rest = pattern.edges[:index] + pattern.edges[index + 1 :]
        if len(pieces(rest)) == 1:
            yield canonical(pattern.labels, rest)


@lru_cache(maxsize=2**14)
def coincidences(pattern: Pattern, two_sided: bool) -> tuple[tuple[Pattern, int], ...]:
    """Gives patterns and weights whose weighted substitutions add up to the matches of `pattern`.

    This is inclusion and exclusion over the ways in which variables can coincide. It takes the
    two ends of an edge to differ already.
    """
    apart = {frozenset(edge[:2]) for edge in pattern.edges}
    sides = [two_sided and pattern.out_degree(v) > 0 for v in range(len(pattern.labels))]
    kinds = list(zip(pattern.labels, sides, strict=True))
    partitions: list[tuple[int, ...]] = [()]  # for each variable, the first one that it equals
    for v, kind in enumerate(kinds):
        partitions = [
            (*firsts, first)
            for firsts in partitions
            for first in (*sorted(set(firsts)), v)
            if kinds[first] == kind
            and not any(frozenset((u, v)) in apart for u in range(v) if firsts[u] == first)
        ]
    weights: Counter[Pattern] = Counter()
    for firsts in partitions:
        merged = (Edge(firsts[s], firsts[t], label) for s, t, label in pattern.edges)
        sizes = Counter(firsts).values()
        weight = prod((-1) ** (size - 1) * factorial(size - 1) for size in sizes)
        weights[canonical(pattern.labels, merged)] += weight
    return tuple(sorted(weights.items(), key=lambda term: (-len(term[0].labels), term[0])))
