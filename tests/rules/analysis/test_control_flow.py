"""Dominators, control dependence and loops, against networkx and against GCC."""

import functools
from collections import Counter

import networkx as nx
import pytest
import rules_harness

RELATIONS = [
    *("reachable_block", "immediate_dominator", "dominates", "dominator_depth"),
    *("dominance_frontier", "immediate_post_dominator", "post_dominates", "control_dependence"),
    *("back_edge", "natural_loop", "natural_loop_block", "natural_loop_latch"),
    *("natural_loop_exit", "natural_loop_depth", "natural_loop_parent", "leaf_natural_loop"),
    *("enclosing_natural_loop", "irreducible_region", "cycle_block"),
]


class Graph:
    """One function's reachable blocks, with networkx's dominator trees."""

    def __init__(self, forward, entry, exit):
        self.entry, self.exit = entry, exit
        self.edges = nx.DiGraph(forward.subgraph({entry} | nx.descendants(forward, entry)))
        self.tree = dominator_tree(self.edges, entry)
        self.cycles = cycles_of(self.edges)
        self.completed = self.edges.copy()
        self.completed.add_node(exit)
        self.completed.add_edges_from((b, exit) for b in self.dead_ends())
        self.post_tree = dominator_tree(self.completed.reverse(), exit)

    def dead_ends(self):
        yield from (b for b in self.edges if b != self.exit and not self.edges[b])
        for cycle in self.cycles:
            if not nx.node_boundary(self.edges, cycle):
                yield from cycle.intersection(self.edges.pred[min(cycle)])

    @functools.cached_property
    def back_edges(self):
        return {(a, h) for a, h in self.edges.edges if h in above(self.tree, a)}

    def loop(self, header):
        inside = self.edges.subgraph({header} | nx.descendants(self.tree, header))
        return {header} | nx.ancestors(inside, header)

    def irreducible_regions(self, blocks):
        for cycle in cycles_of(self.edges.subgraph(blocks)):
            common = set.intersection(*(above(self.tree, b) for b in cycle))
            if common & cycle:
                yield from self.irreducible_regions(cycle - common)
                continue
            yield frozenset(cycle)
            tops = {b for b in cycle if above(self.tree, b) & cycle == {b}}
            yield from self.irreducible_regions(cycle - tops)


def dominator_tree(graph, root):
    tree = nx.DiGraph((a, b) for b, a in nx.immediate_dominators(graph, root).items() if a != b)
    tree.add_node(root)
    return tree


def above(tree, b):
    return {b} | nx.ancestors(tree, b)


def cycles_of(graph):
    components = nx.strongly_connected_components(graph)
    return [c for c in components if len(c) > 1 or graph.has_edge(min(c), min(c))]


@pytest.fixture(scope="module", params=["random", "source", "early", "lz4.c"])
def found(request):
    return rules_harness.sample(request.param).compute(*RELATIONS)


@pytest.fixture(scope="module")
def graphs(found):
    forward = nx.DiGraph(list(found["bb_edge"]))
    return [
        Graph(forward, min(blocks & found["entry_block"]), min(blocks & found["exit_block"]))
        for blocks in found.grouped("block", 1, 0).values()
    ]


def test_dominators(found, graphs):
    pairs = {(a, b) for g in graphs for b in g.tree for a in above(g.tree, b)}
    assert found["reachable_block"] == {b for g in graphs for b in g.edges}
    assert found["immediate_dominator"] == {edge for g in graphs for edge in g.tree.edges}
    assert found["dominates"] == pairs | {(b, b) for b, _ in found["block"]}
    assert found["dominator_depth"] == {(b, n - 1) for b, n in Counter(b for _, b in pairs).items()}


def test_dominance_frontiers(found, graphs):
    frontiers = (nx.dominance_frontiers(g.edges, g.entry) for g in graphs)
    assert found["dominance_frontier"] == {(a, b) for f in frontiers for a in f for b in f[a]}


def test_post_dominators(found, graphs):
    pairs = {(a, b) for g in graphs for b in g.completed for a in above(g.post_tree, b)}
    assert found["immediate_post_dominator"] == {e for g in graphs for e in g.post_tree.edges}
    assert found["post_dominates"] == pairs | {(b, b) for b, _ in found["block"]}


def test_control_dependence(found, graphs):
    assert found["control_dependence"] == {
        (branch, b)
        for g in graphs
        for branch, successor in g.completed.edges
        for b in above(g.post_tree, successor) - nx.ancestors(g.post_tree, branch)
    }


def test_cycles(found, graphs):
    assert found["cycle_block"] == {(min(c), b) for g in graphs for c in g.cycles for b in c}


def test_irreducible_regions(found, graphs):
    regions = found.grouped("irreducible_region")
    expected = {region for g in graphs for region in g.irreducible_regions(g.edges)}
    assert set(map(frozenset, regions.values())) == expected
    assert all(name in blocks for name, blocks in regions.items())
    for g in graphs:
        is_reducible = nx.is_directed_acyclic_graph(nx.restricted_view(g.edges, [], g.back_edges))
        assert is_reducible == regions.keys().isdisjoint(g.edges)


def test_natural_loops(found, graphs):
    abnormal = {b for _, b, flag in found["edge_flag"] if flag == "abnormal"}
    back_edges = {edge for g in graphs for edge in g.back_edges}
    loops = {h: g.loop(h) for g in graphs for _, h in g.back_edges if h not in abnormal}
    successors = found.grouped("bb_edge")
    assert found["back_edge"] == back_edges
    assert found["natural_loop"] == set(loops)
    assert found.grouped("natural_loop_block") == loops
    assert found["natural_loop_latch"] == {(h, a) for a, h in back_edges if h in loops}
    assert found["natural_loop_exit"] == {
        (h, a, b) for h, body in loops.items() for a in body for b in successors[a] - body
    }


def test_loop_nesting(found):
    loops = found.grouped("natural_loop_block")
    around = {
        b: sorted(headers, key=lambda h: len(loops[h]))
        for b, headers in found.grouped("natural_loop_block", 1, 0).items()
    }
    parents = {(h, around[h][1]) for h in loops if len(around[h]) > 1}
    assert found["natural_loop_depth"] == {(b, len(around.get(b, ()))) for b, _ in found["block"]}
    assert found["enclosing_natural_loop"] == {(b, headers[0]) for b, headers in around.items()}
    assert found["natural_loop_parent"] == parents
    assert found["leaf_natural_loop"] == set(loops) - {parent for _, parent in parents}


@pytest.mark.parametrize("name", ["source", "early", "lz4.c"])
def test_loop_depth_is_gccs(name):
    found = rules_harness.sample(name)
    assert found["natural_loop_depth"] == found["gcc_loop_depth"]
    assert max(depth for _, depth in found["gcc_loop_depth"]) > 1


def test_the_random_graphs_have_the_hard_cases():
    found = rules_harness.sample("random")
    assert len(found["irreducible_region"]) > len(found.grouped("irreducible_region", 1, 0)) > 100
    assert found["dominance.far"] and found["post_dominance.far"]
    assert found["post_dominance.dead_end"] & {b for _, b in found["cycle_block"]}
    assert {b for b, _ in found["real_block"]} - found["reachable_block"]


def test_prolog_agrees():
    graphs = list(rules_harness.random_graphs(seed=2, count=40))
    first, second = (
        rules_harness.of_graphs(graphs, engine).compute(*RELATIONS) for engine in ("auto", "prolog")
    )
    for name in RELATIONS:
        assert first[name] == second[name], name
