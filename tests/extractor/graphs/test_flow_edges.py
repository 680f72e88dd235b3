"""Edges that are added to a graph: those of the flow across calls, and a relation's."""

import networkx as nx
import pytest

import featlog

PACKET = """\
int getchar(void), scanf(const char *, ...), kept;
void receive(int *p) {
    *p = getchar();
}
void keep(int v) {
    kept = v;
}
void scan(int *q) {
    scanf("%d", q);
}
"""
STORE = """\
extern int kept;
void receive(int *), keep(int), scan(int *);
int padded(int n) {
    return n + 2;
}
int main(void) {
    int length, other;
    receive(&length);
    keep(padded(length));
    scan(&other);
    return kept;
}
"""
RULES = """\
.include "featlog.dl"
.init typed = Flow
typed.source(r) :- direct_call(i, g), function_name(g, "getchar"), result_operand(i, r).
.decl feeds(a: Operand, b: Operand)
feeds(a, b) :- typed.source(a), typed.reaches(b), ssa_name(b), a != b.
"""


@pytest.fixture
def program(write):
    write("p/packet.c", PACKET), write("p/store.c", STORE), write("my.dl", RULES)
    return lambda **options: featlog.graph("p", "program", stage="source", rules="my.dl", **options)


def test_values_pass_as_arguments_as_results_and_through_memory(program):
    graph = program(edges="flow")
    nodes = graph.nodes.to_pylist()

    def name(node):
        if node["type"] == "instruction":
            return f"{node['function']}:{node['line']}"
        is_named = node["operation"] != "temporary"
        return f"{node['function']}.{node['label'].split('_')[0] if is_named else 'temporary'}"

    assert {
        (name(nodes[edge["from"]]), name(nodes[edge["to"]]), edge["label"])
        for edge in graph.edges.to_pylist()
        if edge["label"].startswith("flow_")
    } == {
        ("main.length", "receive.p", "flow_argument"),
        ("main.other", "scan.q", "flow_argument"),
        ("main.temporary", "padded.n", "flow_argument"),
        ("main.temporary", "keep.v", "flow_argument"),
        ("padded.temporary", "main.temporary", "flow_result"),
        ("receive:3", "main.length", "flow_write"),
        ("scan:9", "main.other", "flow_write"),
        ("keep.kept", "main.kept", "flow_read"),
    }
    assert len(nodes) == len(program().nodes)


def test_the_edges_lead_wherever_flow_does(program):
    graph = program(edges="flow", attributes=["typed.source", "typed.reaches"])
    steps = nx.DiGraph(
        (edge["from"], edge["to"])
        for edge in graph.edges.to_pylist()
        if edge["label"] not in ("control", "call")
    )
    nodes = graph.nodes.to_pylist()
    [source] = [k for k, node in enumerate(nodes) if node["typed.source"]]
    reached = {k for k, node in enumerate(nodes) if node["typed.reaches"]}
    assert {nodes[k]["function"] for k in reached} == {"receive", "padded", "keep", "main"}
    assert reached <= {source, *nx.descendants(steps, source)}


def test_a_relation_gives_edges_with_its_name_and_they_stay_out_of_other_functions(program):
    graph, plain = program(edges=["feeds", "flow"]), program()
    functions = graph.nodes["function"].to_pylist()
    added = [edge for edge in graph.edges.to_pylist() if edge["label"] == "feeds"]
    assert {functions[edge["from"]] for edge in added} == {"receive"}
    assert {functions[edge["to"]] for edge in added} == {"padded", "keep", "main"}
    for part, expected in zip(graph.split(), plain.split(), strict=True):
        assert (part.nodes, part.edges) == (expected.nodes, expected.edges)
    with pytest.raises(featlog.FeatlogError, match=r"give `typed\.reaches` as an attribute"):
        program(edges="typed")
