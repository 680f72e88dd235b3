"""A function's own graph, the classes of its nodes, and the features that they carry."""

import re
from pathlib import Path

import numpy as np
import pytest

import featlog
from featlog import Code, FeatlogError, Graph

GRAPHS = ["cfg", "dominators", "control", "data", "calls", "syntax", "program"]
MIDDLE = """\
int helper(int), zeta(int), alpha(int), total;
int middle(int x) { total += zeta(x); return x > 9 ? middle(x - 1) : helper(x) * alpha(3); }
"""
OTHERS = """\
int caller(int y) { return alpha(y) + middle(y) + middle(2) + total; }
int helper(int z) { if (z) return 4; return z * zeta(z); }
"""
LOOPS = Code(
    """\
int n;
void fill(int *a, int k) { for (int i = 0; i < k; i++) a[i] = i * i + k; }
int twice(int x) { return x + x; }
void set(void) { int a[8]; fill(a, 8); n = twice(a[7]); }
""",
    "loops.c",
)


def as_lists(graph):
    return {name: array.tolist() for name, array in graph.to_arrays().items()}


def classes(graph):
    columns = graph.nodes.select(["type", "operation", "data_type"]).to_pydict().values()
    return sorted(zip(*columns, strict=True))


@pytest.mark.parametrize("name", GRAPHS)
def test_callers_and_callees_do_not_change_a_functions_graph(name):
    alone = featlog.graph(Code(MIDDLE, "a.c"), name, stage="source")
    among = featlog.graph(Code(MIDDLE + OTHERS, "a.c"), name, stage="source")
    assert as_lists(among.split()[0]) == as_lists(alone.split()[0])
    assert set(among.split()[0].nodes["function"].to_pylist()) <= {"middle", ""}
    assert as_lists(among.split()[0].split()[0]) == as_lists(among.split()[0])
    batch = among.to_arrays()["batch"]
    assert (np.diff(batch) >= 0).all() and set(batch) == {0, 1, 2}
    for number, (_, function, _) in enumerate(among.functions):
        assert set(among.nodes["function"].filter(batch == number).to_pylist()) <= {function, ""}


def test_a_callee_is_one_node_with_its_name_and_recursion_stays():
    graph = featlog.graph(Code(MIDDLE + OTHERS), "program", function="middle", stage="source")
    nodes = graph.nodes.to_pylist()
    names = [x["label"] if x["kind"] == "external" else x["operation"] for x in nodes]
    calls = [
        (names[e["from"]], names[e["to"]]) for e in graph.edges.to_pylist() if e["label"] == "call"
    ]
    named = [pair for x in ("alpha", "helper", "zeta") for pair in (("call", x), (x, "call"))]
    # The first instruction is the call of `zeta`.
    assert sorted(calls) == sorted([*named, ("call", "call"), ("return", "call")])


def test_programs_share_no_node():
    codes = [Code(f"int puts(const char *); int {x}(void) {{ return puts(0); }}") for x in "fg"]
    for name in ("program", "calls"):
        arrays = featlog.graph(codes, name).to_arrays()
        sources, targets = arrays["batch"][arrays["edge_index"]]
        assert (sources == targets).all() and (arrays["kind"] == "external").sum() == 2


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_each_node_has_a_type_an_operation_and_a_data_type(cc):
    code = Code("double g; long h(long); void f(long n, double x) { if (n == 7) g = x * 1.5; }")
    assert classes(featlog.graph(code, "program", cc=cc)) == sorted(
        [
            ("instruction", "branch_equal", "int64"),
            ("instruction", "multiply", "float64"),
            ("instruction", "store", "float64"),
            ("instruction", "return", "none"),
            ("variable", "parameter", "int64"),
            ("variable", "parameter", "float64"),
            ("variable", "temporary", "float64"),
            ("variable", "global", "float64"),
            ("constant", "integer", "int64"),
            ("constant", "real", "float"),
        ]
    )


@pytest.mark.parametrize("name", GRAPHS)
def test_numbers_are_places_in_the_vocabulary(name):
    arrays = featlog.graph(LOOPS, name, stage="source").to_arrays()
    for field, words in Graph.vocabulary.items():
        texts = [text or "none" for text in arrays[field].tolist()]
        assert [words[number] for number in arrays[f"{field}_id"]] == texts
    assert "other" not in arrays["operation"]


def test_the_manual_has_the_vocabulary_and_it_covers_the_rules():
    root = Path(__file__).parents[3]
    rows = re.findall(r"^\| `(\w+)_id` \| (0 .*) \|$", (root / "docs/graphs.md").read_text(), re.M)
    listed = {name: re.findall(r"(\d+) `(\w+)`", cell) for name, cell in rows}
    assert listed == {
        name: [(str(number), word) for number, word in enumerate(words)]
        for name, words in Graph.vocabulary.items()
    }
    opcodes = (root / "rules/features/opcodes.dl").read_text()
    for relation, field in (("counted_operation", "operation"), ("counted_type", "data_type")):
        assert set(re.findall(rf'{relation}\("(\w+)"', opcodes)) <= set(Graph.vocabulary[field])


def test_an_attribute_may_have_the_name_of_a_class():
    graph = featlog.graph(LOOPS, "data", attributes="operation", function="twice", stage="source")
    assert graph.nodes["operation"].to_pylist() == ["multiply", ""]
    assert graph.to_arrays()["node_operation"].tolist() == ["multiply", ""]
    assert graph.to_arrays()["operation"].tolist() == ["multiply", "return"]


@pytest.mark.parametrize("sets", [["opcodes", "effects"], ["loops"]])
def test_each_column_of_a_table_of_functions_is_an_attribute(sets):
    table = featlog.extract(LOOPS, sets=sets, level="function", stage="source")
    graph = featlog.graph(LOOPS, "calls", attributes=table.columns, stage="source")
    np.testing.assert_array_equal(graph.to_arrays()["x"], table.to_numpy().astype(np.float32))


def test_a_vector_is_taken_at_the_level_of_the_nodes():
    for name, level in (("cfg", "block"), ("program", "instruction")):
        table = featlog.extract(LOOPS, sets="opcodes", level=level)
        arrays = featlog.graph(LOOPS, name, attributes=["op", "type"]).to_arrays()
        assert arrays["x_columns"].tolist() == list(table.columns)
        rows = [row for row in arrays["x"].tolist() if any(row)]
        assert sorted(rows) == sorted(row for row in table.to_numpy().tolist() if any(row))


@pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")
def test_a_feature_without_its_facts_is_empty(write):
    rules = '.include "featlog.dl"\n@[feature]\n.decl nests(f: Function, n: number)\n'
    write("my.dl", rules + "nests(f, 1) :- source_loop(_, f).")
    graph = featlog.graph(
        [LOOPS, Code("int f() { return 1; }", "f.cc")], "calls", attributes="nests", rules="my.dl"
    )
    assert graph.nodes["nests"].to_pylist() == [1, 0, 0, None]
    graph.save("g.graphml")
    assert Path("g.graphml").read_text().count("<node ") == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"attributes": "data_flow"}, "4,096 slots"),
        ({"attributes": "op_ad"}, "unknown"),
        ({"attributes": "op_add.sum"}, "a node is a Block"),
        ({"edges": "flow"}, "need the graph `program`"),
        ({"edges": "def_use"}, "neither of its ends is of type Block"),
        ({"name": "program", "edges": "flow", "function": "set"}, "depend on the whole program"),
    ],
)
def test_a_wrong_attribute_or_edge_names_its_cause(options, cause):
    with pytest.raises(FeatlogError, match=cause):
        featlog.graph(LOOPS, **options)
