"""Pattern mining done the slow and obvious way, on graphs given as plain tuples."""

import random
from itertools import combinations, permutations, product

import networkx as nx
import numpy as np

from featlog.extractor.facts.unit_result import FunctionKey
from featlog.patterns.pattern_counting import Graphs


def random_hosts(seed, count, node_labels=("",), edge_labels=("",), two_sided=False):
    """Each is (the label of each node, edges as (source, target, label))."""
    chance = random.Random(seed)
    hosts = []
    for _ in range(count):
        nodes = range(chance.randint(2, 5))
        ends = product(nodes[::2], nodes[1::2]) if two_sided else product(nodes, nodes)
        possible = [(a, b, x) for a, b in ends for x in edge_labels]
        edges = chance.sample(possible, min(len(possible), chance.randint(1, 6)))
        hosts.append(([chance.choice(node_labels) for _ in nodes], sorted(edges)))
    return hosts


def as_graphs(hosts, two_sided=False, programs=None):
    names = sorted({label for labels, _ in hosts for label in labels})
    owners, labels, edges = [], [], {}
    for number, (own_labels, own_edges) in enumerate(hosts):
        for a, b, label in own_edges:
            edges.setdefault(label, []).append((a + len(owners), b + len(owners)))
        owners += [number] * len(own_labels)
        labels += map(names.index, own_labels)
    return Graphs(
        [FunctionKey(file="a.c", function=f"f{n}", line=n + 1) for n in range(len(hosts))],
        np.array(programs or [0] * len(hosts)),
        np.array(owners),
        np.array(labels),
        names,
        {label: tuple(np.array(pairs).T) for label, pairs in edges.items()},
        two_sided,
    )


def normal_form(labels, edges):
    """The least of all renamings."""
    return min(
        (
            tuple(labels[order.index(v)] for v in range(len(labels))),
            tuple(sorted((order[a], order[b], x) for a, b, x in edges)),
        )
        for order in permutations(range(len(labels)))
    )


def every_pattern(max_edges, node_labels=("",), edge_labels=("",), max_out=2, max_in=2):
    found = set()
    for size in range(1, max_edges + 2):
        possible = list(product(range(size), range(size), edge_labels))
        for count in range(max(1, size - 1), max_edges + 1):
            for edges in combinations(possible, count):
                sources, targets, _ = zip(*edges, strict=True)
                if (
                    len({*sources, *targets}) == size
                    and max(map(sources.count, sources)) <= max_out
                    and max(map(targets.count, targets)) <= max_in
                    and nx.is_connected(nx.Graph([edge[:2] for edge in edges]))
                ):
                    found |= {normal_form(x, edges) for x in product(node_labels, repeat=size)}
    return found


def substitutions(pattern, host, distinct=False):
    (labels, edges), (host_labels, host_edges) = pattern, host
    choices = [[n for n, x in enumerate(host_labels) if x == label] for label in labels]
    present = set(host_edges)
    return sum(
        all((nodes[a], nodes[b], x) in present for a, b, x in edges)
        for nodes in product(*choices)
        if not distinct or len(set(nodes)) == len(nodes)
    )


def networkx_matches(pattern_edges, host_edges):
    shape, host = (nx.DiGraph([edge[:2] for edge in e]) for e in (pattern_edges, host_edges))
    return sum(1 for _ in nx.isomorphism.DiGraphMatcher(host, shape).subgraph_monomorphisms_iter())
