"""A graph for each snippet, function or program, and the shards that hold them."""

import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

import featlog
from featlog import FeatlogError
from featlog.extractor.graphs import graph_reading, graph_shards

pytestmark = [
    pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning"),
    pytest.mark.usefixtures("write"),
]

TABLE = pa.table(
    {
        "label": [7, 8, 9, 10, 11, 12],
        "code": [
            "",
            'int one(void) { return puts("a"); } int two(int x) { return x ? one() : 2; }',
            "int f(int x) { break; return x + 1; }",
            'void push(stack *s) { puts("b"); s->count++; }',
            "int only_data = 3;",
            None,
        ],
        "x": list("abcdef"),
    }
)


def everything(graph):
    arrays = {name: array.tolist() for name, array in graph.to_arrays().items()}
    return graph.row, graph.nodes, graph.edges, graph.functions, graph.fingerprint, arrays


def of_table(**options):
    return featlog.graphs(TABLE, "program", code_column="code", language="c", **options)


@pytest.fixture(autouse=True)
def cache_folder():
    """These tests share the session's cache, so the snippets are compiled once."""


@pytest.fixture(scope="module")
def graphs():
    return list(of_table())


def test_each_row_has_a_graph_with_its_other_columns(graphs):
    assert [
        (x.row["label"], x.row["input_x"], x.row["snippet"], x.row["quality"]) for x in graphs
    ] == [
        (7, "a", 0, "failed"),
        (8, "b", 1, "exact"),
        (9, "c", 2, "failed"),
        (10, "d", 3, "inferred"),
        (11, "e", 4, "failed"),
        (12, "f", 5, "failed"),
    ]
    assert [[name for _, name, _ in x.functions] for x in graphs] == [
        [],
        ["one", "two"],
        [],
        ["push"],
        [],
        [],
    ]
    assert [x.nodes["label"].to_pylist().count("puts") for x in graphs] == [0, 1, 0, 1, 0, 0]
    empty = graphs[0].to_numbers()
    assert (empty["x"].shape, empty["edge_index"].shape) == ((0, 3), (2, 0))
    assert everything(pickle.loads(pickle.dumps(graphs[1]))) == everything(graphs[1])


def test_a_graph_does_not_depend_on_the_rows_that_are_read_with_it(graphs, monkeypatch):
    monkeypatch.setattr(graph_reading, "FACTS_PER_BATCH", 1)
    assert list(map(everything, of_table())) == list(map(everything, graphs))


def test_one_graph_of_a_table_is_a_batch_of_its_rows(graphs):
    whole = featlog.graph(TABLE, "program", code_column="code", language="c")
    arrays = whole.to_arrays()
    assert np.bincount(arrays["batch"], minlength=6).tolist() == [len(x.nodes) for x in graphs]
    assert arrays["row_label"].tolist() == TABLE["label"].to_pylist()
    assert list(map(everything, whole.split())) == list(map(everything, graphs))


def test_a_graph_for_each_function_of_a_snippet():
    rows = [graph.row for graph in of_table(per="function")]
    assert [(row["label"], row["function"]) for row in rows] == [
        (8, "one"),
        (8, "two"),
        (10, "push"),
    ]


def test_a_column_of_the_table_does_not_hide_which_function_a_part_is():
    table = TABLE.slice(1, 1).append_column("function", [["mine"]])
    [graph] = featlog.graphs(table, code_column="code", language="c")
    names = [(part.row["input_function"], part.row["function"]) for part in graph.split()]
    assert names == [("mine", "one"), ("mine", "two")]


def test_no_flow_passes_between_snippets(monkeypatch):
    code = "int g; void set(int x) { g = x + %d; } int get(void) { set(1); return g; }"
    table = pa.table({"code": [code % 1, code % 2]})
    options = {"code_column": "code", "language": "c", "edges": "flow", "stage": "source"}
    together = list(featlog.graphs(table, "program", **options))
    for graph in together:
        flows = [label for label in graph.edges["label"].to_pylist() if "flow" in label]
        # One function's node for `g` stands for it, so either the write or the read needs an edge.
        assert sorted(flows) in (["flow_argument", "flow_read"], ["flow_argument", "flow_write"])
    monkeypatch.setattr(graph_reading, "FACTS_PER_BATCH", 1)
    apart = featlog.graphs(table, "program", **options)
    assert list(map(everything, apart)) == list(map(everything, together))


def test_shards_give_the_graphs_back_and_are_written_as_they_come(graphs, monkeypatch):
    monkeypatch.setattr(graph_shards, "NODES_PER_GROUP", 5)
    monkeypatch.setattr(graph_shards, "NODES_PER_SHARD", 5)
    begun = []

    def watched():
        for graph in graphs:
            begun.append(len(list(Path("out").glob(".*/*"))))
            yield graph

    assert featlog.save_graphs(watched(), "out") == 6
    assert begun[-1] == 2 and len(list(Path("out").iterdir())) == 3
    loaded = list(featlog.load_graphs("out"))
    assert list(map(everything, loaded)) == list(map(everything, graphs))
    assert list(map(everything, loaded[1].split())) == list(map(everything, graphs[1].split()))
    row = pyarrow.parquet.read_table("out").to_pylist()[3]
    assert all(row[name] == array.tolist() for name, array in graphs[3].to_numbers().items())

    Path("out/graphs-00001-of-00003.parquet").unlink()
    with pytest.raises(FeatlogError, match=r"00001-of-00003\.parquet is missing"):
        featlog.load_graphs("out")


def test_new_shards_replace_the_old_only_when_all_are_written(graphs, write, monkeypatch):
    monkeypatch.setattr(graph_shards, "NODES_PER_GROUP", 1)
    write("out/notes.txt", "mine")
    featlog.save_graphs(graphs, "out")
    other = featlog.graph(featlog.Code("void f(void) {}"))
    with pytest.raises(FeatlogError, match="graph 2 has other rules"):
        featlog.save_graphs([*graphs[:2], other], "out")
    assert len(list(featlog.load_graphs("out"))) == 6
    featlog.save_graphs(other, "out")
    assert [x.row["function"] for x in featlog.load_graphs("out")] == ["f"]
    assert sorted(x.name for x in Path("out").iterdir()) == [
        "graphs-00000-of-00001.parquet",
        "notes.txt",
    ]

    pyarrow.parquet.write_table(TABLE, "out/graphs-00000-of-00001.parquet")
    with pytest.raises(FeatlogError, match="no graphs that featlog wrote"):
        featlog.save_graphs(other, "out")


def test_the_command_writes_a_graph_for_each_row_function_or_program(cli, write, graphs):
    pyarrow.parquet.write_table(TABLE, "t.parquet")
    result = cli(
        *[
            "graph",
            "t.parquet",
            "--code-column",
            "code",
            "--language",
            "c",
            "--graph",
            "program",
            "-o",
            "out",
        ]
    )
    assert result.status == 1 and "wrote 6 graphs" in result.err
    assert list(map(everything, featlog.load_graphs("out"))) == list(map(everything, graphs))

    write("a.c", "void f(void) {}\nvoid g(void) {}"), write("b.c", "void h(void) {}")
    assert cli("graph", "a.c", "b.c", "-o", "g.parquet").status == 0
    assert [tuple(x.row.values()) for x in featlog.load_graphs("g.parquet")] == [
        ("a.c", "f", 1),
        ("a.c", "g", 2),
        ("b.c", "h", 1),
    ]
    assert cli("graph", "a.c", "b.c", "--per", "program", "-o", "g.parquet").status == 0
    sizes = [(x.row["program"], len(x.nodes)) for x in featlog.load_graphs("g.parquet")]
    assert sizes == [("a.c", 6), ("b.c", 3)]
    assert cli("graph", write("bad.c", "int ("), "-o", "g.parquet").status == 1
    assert len(list(featlog.load_graphs("g.parquet"))) == 2
    for words in (["--per", "program"], ["--per", "loop", "-o", "new"], ["-o", "no/such"]):
        assert cli("graph", "a.c", *words).status == 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cut.parquet", "damaged"),
        ("none.parquet", "No such"),
        ("g.npz", "numpy"),
        (".", "no shards"),
    ],
)
def test_what_holds_no_graphs_is_refused(graphs, name, cause):
    featlog.save_graphs(graphs, "cut.parquet")
    Path("cut.parquet").write_bytes(Path("cut.parquet").read_bytes()[:-20])
    graphs[1].save("g.npz")
    with pytest.raises(FeatlogError, match=cause):
        list(featlog.load_graphs(name))


def test_what_is_put_into_a_row_is_saved():
    graphs = list(of_table())
    for graph in graphs:
        graph.row["y"] = graph.row.pop("label") / 2
    featlog.save_graphs(graphs, "labelled")
    loaded = list(featlog.load_graphs("labelled"))
    assert [graph.row["y"] for graph in loaded] == [3.5, 4, 4.5, 5, 5.5, 6]
    assert "label" not in loaded[0].row
    assert graphs[1].to_arrays()["row_y"].tolist() == [graphs[1].split()[0].row["y"]] == [4]
    for name, value, cause in (("x", 1, "a shard has its own"), ("z", object(), "can't be stored")):
        graphs[0].row[name] = value
        with pytest.raises(FeatlogError, match=cause):
            featlog.save_graphs(graphs[:1], "labelled")
