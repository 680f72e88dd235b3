import json
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import featlog
from featlog import Code, FeatlogError

CODE = Code(
    """\
void g(void);
int f(int x) {
    if (x > 1)
        g();
    return x * 3;
}
void h(void) {}
""",
    "a.c",
)


def labelled_edges(graph, column="label"):
    """The edges, with each end named by the first line of one of its columns."""
    names = [name.split("\n")[0] for name in graph.nodes[column].to_pylist()]
    return sorted((names[e["from"]], names[e["to"]], e["label"]) for e in graph.edges.to_pylist())


@pytest.fixture(scope="module")
def cfg():
    return featlog.graph(CODE)


def test_the_control_flow_graph_has_its_source_lines(cfg):
    assert labelled_edges(cfg.split()[0], "source") == [
        ("", "if (x > 1)", ""),
        ("g();", "return x * 3;", ""),
        ("if (x > 1)", "g();", "true"),
        ("if (x > 1)", "return x * 3;", "false"),
        ("return x * 3;", "", ""),
    ]
    [last] = [node for node in cfg.nodes.to_pylist() if node["line"] == 5]
    assert (last["kind"], last["function"], last["file"]) == ("block", "f", "a.c")
    assert last["block_size"] == 2 and "mult_expr" in last["label"]


def test_arrays_and_networkx_agree_and_split_follows_the_table(cfg):
    arrays, graph = cfg.to_arrays(), cfg.to_networkx()
    assert arrays["edge_index"].dtype == np.int64
    assert sorted(map(tuple, arrays["edge_index"].T.tolist())) == sorted(graph.edges)
    assert arrays["batch"].tolist() == [0] * 5 + [1] * 3
    assert arrays["x"].tolist() == [[graph.nodes[n][c] for c in arrays["x_columns"]] for n in graph]
    assert cfg.functions == [("a.c", "f", 2), ("a.c", "h", 7)]
    second = cfg.split()[1]
    assert nx.is_isomorphic(second.to_networkx(), nx.path_graph(3, nx.DiGraph))
    assert second.to_arrays()["batch"].tolist() == [0] * 3


def test_the_dominator_tree_is_that_of_networkx(cfg):
    flow = cfg.split()[0].to_networkx()
    [entry] = [node for node, kind in flow.nodes(data="kind") if kind == "entry"]
    expected = {(a, b) for b, a in nx.immediate_dominators(flow, entry).items() if a != b}
    assert set(featlog.graph(CODE, "dominators", function="f").to_networkx().edges) == expected


def test_data_and_syntax_graphs():
    data = featlog.graph(CODE, "data", function="f")
    assert labelled_edges(data, "kind") == [("mult_expr", "return", "")]
    # The test and the call have no edge, and are nodes all the same.
    assert sorted(data.nodes["call"].to_pylist()) == [0, 0, 0, 1]
    syntax = featlog.graph(CODE, "syntax", function="f")
    assert nx.is_arborescence(syntax.to_networkx())
    assert ("if", "call", "then") in labelled_edges(syntax, "kind")


def test_calls_cross_files_and_features_are_attributes(write):
    write("p/a.c", "void b(void), out(void);\nvoid a(void) { b(); out(); }")
    write("p/b.c", "void out(void);\nvoid b(void) { out(); }\nvoid alone(void) {}")
    graph = featlog.graph("p", "calls", attributes="ft1_basic_blocks")
    assert labelled_edges(graph) == [("a", "b", ""), ("a", "out", ""), ("b", "out", "")]
    assert graph.nodes.select(["label", "kind", "ft1_basic_blocks"]).to_pydict() == {
        "label": ["a", "out", "b", "alone"],
        "kind": ["function", "external", "function", "function"],
        "ft1_basic_blocks": [3, None, 3, 3],
    }
    assert [part.nodes["label"].to_pylist() for part in graph.split()[1:]] == [
        ["b", "out"],
        ["alone"],
    ]


def test_text_stays_text_in_every_format(write):
    label = 'say "\\N" <b>&amp;\x01 é \\'
    spelled = label.replace("\\", "\\\\").replace('"', '\\"')
    rules = f"""\
        .decl says(f: Function, word: Word, how: symbol)
        says(f, "{spelled}", "{spelled}") :- function_name(f, "f").
        says(f, "{spelled}", "twice") :- function_name(f, "f").
        .decl image(word: Word, text: symbol)
        image(word, "{"é" * 9000}") :- says(_, word, _).
        """
    write("my.dl", f".type Word <: symbol\n{rules}")
    graph = featlog.graph(CODE, "says", rules="my.dl", attributes="image")
    shown = label.replace("\x01", "\\x01")

    graph.save("g.graphml")
    read = nx.read_graphml("g.graphml")
    assert [text for _, text in read.nodes(data="label")] == ["f", shown]
    assert sorted(text for *_, text in read.edges(data="label")) == [shown, "twice"]
    assert read.graph["stage"] == "early"

    graph.save("g.dot")
    drawing = ElementTree.fromstring(subprocess.check_output(["dot", "-Tsvg", "g.dot"]))
    texts = [element.text for element in drawing.iter("{http://www.w3.org/2000/svg}text")]
    assert sorted(texts) == sorted(["f", "// int f(int x) {", shown, shown, "twice"])

    graph.save("g.npz")
    with np.load("g.npz", allow_pickle=False) as arrays:
        assert arrays["edge_label"].tolist() == [label, "twice"]
        assert json.loads(arrays["featlog"].item())["format_version"] == 1


def test_an_archive_has_every_array_that_version_1_promised(write):
    graph = featlog.graph(CODE, "program", attributes=["load", "opcode"])
    graph.save("g.npz")
    nodes, edges = len(graph.nodes), len(graph.edges)
    promised = {
        "edge_index": ("i", (2, edges)),
        "edge_label": ("U", (edges,)),
        "edge_position": ("i", (edges,)),
        "x": ("f", (nodes, 1)),
        "x_columns": ("U", (1,)),
        **dict.fromkeys(["batch", "line"], ("i", (nodes,))),
        **dict.fromkeys(["kind", "function", "file", "node_opcode"], ("U", (nodes,))),
    }
    with np.load("g.npz", allow_pickle=False) as arrays:
        assert {
            name: (arrays[name].dtype.kind, arrays[name].shape) for name in promised
        } == promised


def test_the_command_writes_what_it_can_read(cli, write):
    write("src/a.c", CODE.text), write("src/b.c", "int broken(")
    result = cli("graph", "src", "--function", "h", "-o", "g.graphml")
    assert (result.status, "src/b.c" in result.err) == (1, True)
    assert nx.read_graphml("g.graphml").number_of_edges() == 2
    assert cli("graph", "src/a.c", "--graph", "control").out.count("->") == 1
    assert cli("graph", "src", "-o", "g.png").status == 2 and not Path("g.png").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"name": "cgf"}, "unknown graph `cgf`"),
        ({"name": "store"}, "`store` is not a graph: it has 1 column"),
        ({"attributes": "opcode"}, "needs a first column of type Block"),
        ({"attributes": "bb_edge"}, "its value is an entity"),
        ({"name": "calls", "attributes": "function"}, "already has a `function`"),
        ({"name": "calls", "function": "ff"}, "no function `ff`; did you mean `f`"),
    ],
)
def test_a_wrong_request_names_its_cause(options, cause):
    with pytest.raises(FeatlogError, match=cause):
        featlog.graph(CODE, **options)


def test_an_attribute_has_one_value(write):
    rules = write("my.dl", ".decl two(b: Block, n: number)\ntwo(b, range(1, 3)) :- entry_block(b).")
    with pytest.raises(FeatlogError, match="more than one value for `f:ENTRY`, such as 1 and 2"):
        featlog.graph(CODE, rules=rules, attributes="two")


def test_other_entities_and_a_graph_for_each_function(write):
    rules = """\
        .decl version(o: Operand, v: Variable)
        version(o, v) :- default_definition(o), ssa_name(o), operand_variable(o, v).
        .decl steps(f: Function, from: number, to: number)
        steps(f, 1, 2) :- function(f).
        """
    versions = featlog.graph(CODE, "version", rules=write("my.dl", rules))
    assert labelled_edges(versions, "kind") == [("ssa_name", "parameter", "")]
    assert versions.nodes["function"].to_pylist() == ["f", "f"]
    # The same numbers in two functions are different nodes.
    steps = featlog.graph(CODE, "steps", rules="my.dl").to_arrays()
    assert (steps["edge_index"].tolist(), steps["batch"].tolist()) == (
        [[0, 2], [1, 3]],
        [0, 0, 1, 1],
    )
