"""Every command reads a table of snippets as it reads files."""

import json
from pathlib import Path

import pytest

import featlog

SUM = """```c
// expect: natural_loops=1
int sum(vec *v) {
    int total = 0;
    for (int i = 0; i < v->size; i++)
        total += weigh(v->items[i]);
    return total;
}
```"""
ROWS = [
    {"id": "007", "code": "int one(void) { return 1; }"},
    {"id": "none", "code": None},
    {"id": "sum", "code": SUM},
    {"id": "cxx", "code": "int main() {\n  int n;\n  cin >> n;\n}"},
]


@pytest.fixture
def run(cli, write):
    def command(name, *words, rows=ROWS):
        table = write("s.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
        return cli(name, table, "--code-column", "code", *words)

    return command


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_row_inside_a_snippet_has_its_keys_and_its_own_line(run, cc):
    result = run("extract", "--level", "call", "--stage", "source", "--cc", cc)
    keys = ("id", "snippet", "quality", "line")
    assert [tuple(map(row.get, keys)) for row in result.rows] == [
        ("sum", "2", "inferred", "6"),
        ("cxx", "3", "exact", "3"),
    ]
    assert (result.rows[0]["function"], result.rows[0]["callee"]) == ("sum", "weigh")
    assert (result.status, "1 failed: is missing" in result.err) == (1, True)


@pytest.mark.parametrize("level", ["function", "file", "block", "natural_loop", "instruction"])
def test_each_level_can_be_saved_and_loaded(run, level):
    run("extract", "--level", level, "--row", "2", "-o", "t.parquet")
    table = featlog.FeatureTable.load("t.parquet")
    assert (table.level, {key[:3] for key in table.keys}) == (level, {("sum", 2, "inferred")})


def test_queries_explanations_and_graphs_name_the_row_and_show_its_text(run):
    asked = run("query", "function(_f), function_location(_f, file, line, _)")
    assert [(row["file"], row["line"]) for row in asked.rows] == [
        ("row 0", "1"),
        ("row 2", "3"),
        ("row 3", "1"),
    ]
    counted = run("query", "function(f), ft1_basic_blocks(f, n)").rows
    assert [(row["id"], row["snippet"], row["f"]) for row in counted[:2]] == [
        ("007", "0", "one"),
        ("sum", "2", "sum"),
    ]
    explained = run("explain", "ft20_conditional_branches", "--row", "2").out
    assert "= 1 for sum (row 2:3)" in explained
    assert "for (int i = 0; i < v->size; i++)" in explained
    with pytest.warns(featlog.FeatlogWarning, match="1 failed"):
        nodes = featlog.graph("s.jsonl", code_column="code").nodes.to_pylist()
    assert "return total;" in [node["source"] for node in nodes if node["file"] == "row 2"]


def test_expectations_facts_and_relations(run):
    assert run("test", "--row", "2").out == "1 passed, 0 failed\n"
    run("facts", "-o", "out", "--row", "0", "--row", "2")
    assert Path("out/program.facts").read_text().splitlines() == ["row 0", "row 2"]
    with pytest.warns(featlog.FeatlogWarning, match="1 failed"):
        loops = featlog.relations("s.jsonl", "natural_loop", code_column="code")
    assert len(loops["natural_loop"]) == 1


def test_features_are_mined_generated_and_selected_on_snippets(run):
    loops = "for (int i = 0; i < n; i++) step(i);"
    rows = [
        {"code": f"void f(int n) {{ {loops * (k % 4)} {'poke();' * (k % 3)} }}", "y": k % 4}
        for k in range(12)
    ]
    assert run("mine", "-o", "m.dl", "--max-edges", "2", rows=rows).status == 0
    assert run("generate", "-o", "g.dl", "--max-features", "5", rows=rows).status == 0
    assert len(run("extract", "--rules", "m.dl", "--rules", "g.dl", rows=rows).rows) == 12
    chosen = run("select", "--label", "y", "--keep", "1", "-o", "s.dl", rows=rows)
    values = run("extract", "--rules", "s.dl", rows=rows).rows
    kept = [row[chosen.rows[0]["feature"]] for row in values]
    assert (kept[:4], len(set(kept))) == (kept[4:8], 4)
