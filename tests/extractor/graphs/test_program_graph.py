"""The graph that holds control flow, data flow and calls together."""

import networkx as nx
import numpy as np
import pytest

import featlog

CALLER = """\
int half(int), puts(const char *);
int f(int x) {
    if (x > 1)
        puts("big");
    return half(x);
}
"""
CALLEE = """\
int puts(const char *);
int half(int y) {
    puts("half");
    return 100 / y;
}
"""


@pytest.fixture
def graph(write):
    write("src/a.c", CALLER)
    write("src/b.c", CALLEE)
    return featlog.graph("src", "program")


def edges_of(graph, flow):
    """A statement is named by its function and line, and anything else by its label."""
    names = [
        f"{x['function']}:{x['line']}" if x["source"] else x["label"]
        for x in graph.nodes.to_pylist()
    ]
    return {
        (names[edge["from"]], names[edge["to"]], edge["position"])
        for edge in graph.edges.to_pylist()
        if edge["label"] == flow
    }


def test_a_failed_condition_takes_the_second_way(graph):
    between_lines = {edge for edge in edges_of(graph, "control") if edge[0] != edge[1]}
    assert between_lines == {
        ("f:3", "f:4", 0),
        ("f:3", "f:5", 1),
        ("f:4", "f:5", 0),
        ("half:3", "half:4", 0),
    }


def test_a_value_leads_to_its_readers_with_its_position(graph):
    edges = edges_of(graph, "data")
    assert {("1", "f:3", 1), ("100", "half:4", 0), ('"big"', "f:4", 0)} <= edges
    assert {(to, at) for name, to, at in edges if name.startswith("x_")} == {("f:3", 0), ("f:5", 0)}
    assert {(to, at) for name, to, at in edges if name.startswith("y_")} == {("half:4", 1)}


def test_a_call_leads_into_another_file_and_back(graph):
    assert {edge[:2] for edge in edges_of(graph, "call")} == {
        ("f:5", "half:3"),
        ("half:4", "f:5"),
        *(pair for call in ("f:4", "half:3") for pair in ((call, "puts"), ("puts", call))),
    }
    assert graph.nodes["label"].to_pylist().count("puts") == 1


def test_each_format_keeps_the_positions(graph):
    positions = graph.edges["position"].to_pylist()
    for name in ("g.npz", "g.graphml"):
        graph.save(name)
    assert np.load("g.npz")["edge_position"].tolist() == positions
    for other in (graph.to_networkx(), nx.read_graphml("g.graphml")):
        assert sorted(at for *_, at in other.edges(data="position")) == sorted(positions)
    assert graph.to_dot().count("data_position=1") == positions.count(1)
    assert [max(part.edges["position"].to_pylist()) for part in graph.split()] == [1, 1]
