import subprocess
import sys

import pytest

import featlog

BRANCH = "void g(void);\nvoid f(int x) { if (x) g(); }\n"
EDGES = """\
    @[feature(rollup = [sum])] .decl edges(f: Function, n: number)
    edges(f, n) :- function(f), n = count : { block(b, f), bb_edge(b, _to) }.
    """


def test_a_table_converts_to_numpy_pandas_and_arrow(write, capfd):
    table = featlog.extract(write("a.c", BRANCH))
    assert table.keys == [("a.c", "f", 2)]
    assert table.to_numpy().shape == (1, 56)
    # The edge that skips the call leaves a branch and enters a join.
    assert table.to_numpy()[0, table.columns.index("ft17_critical_edges")] == 1
    assert table.to_pandas().loc[0, "ft1_basic_blocks"] == 5
    assert table.to_arrow()["ft16_edges"].to_pylist() == [5]
    assert capfd.readouterr() == ("", "")


def test_single_values_stand_for_lists(write):
    write("a.c", "int NAME(void) { return VALUE; }\n")
    table = featlog.extract("a.c", sets="ctuning", flags="-DNAME=f '-DVALUE=2 - 1'")
    assert table.to_pandas().loc[0, ["function", "ft48"]].tolist() == ["f", 1]


def test_a_failed_file_is_a_warning_or_an_error(write):
    paths = [write("a.c", BRANCH), write("b.c", "syntax error")]
    with pytest.warns(featlog.FeatlogWarning, match="b.c"):
        table = featlog.extract(paths, jobs=1)
    assert len(table) == 1 and [problem.path for problem in table.problems] == ["b.c"]
    with pytest.raises(featlog.FeatlogError, match=r"b\.c"):
        featlog.extract(paths, jobs=1, strict=True)
    with pytest.raises(featlog.FeatlogError, match=r"b\.c"):
        featlog.extract("b.c")


def test_a_wrong_rule_file_raises_the_same_error(write):
    with pytest.raises(featlog.FeatlogError, match=r"my\.dl:1:1"):
        featlog.extract(write("a.c", BRANCH), rules=write("my.dl", "absent(1)."))


def test_the_fingerprint_follows_the_rules_but_not_their_comments(write):
    def digest(comment, value):
        text = f"""\
            /// {comment}
            @[feature] .decl mine(f: Function, n: number)
            mine(f, {value}) :- function(f).
            """
        return featlog.extract(write("a.c", BRANCH), rules=write("my.dl", text)).fingerprint.rules

    assert digest("one", 1) == digest("two", 1) != digest("one", 2)


def test_importing_featlog_is_light():
    script = "import featlog, sys; print({'numpy', 'pyarrow', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_code_stands_wherever_a_path_can(write):
    write("limit.h", "#define LIMIT 3\n")
    rules = write("n.dl", EDGES)
    included = featlog.Code('#include "limit.h"\nint g(void) { return LIMIT; }', name="lib/g.c")
    table = featlog.extract([featlog.Code(BRANCH), write("a.c", BRANCH), included], rules=rules)
    assert table.keys == [("<code 0>", "f", 2), ("a.c", "f", 2), ("lib/g.c", "g", 2)]
    assert table.to_numpy().tolist() == [[5], [5], [2]]
    assert featlog.extract(featlog.Code(BRANCH), rules=rules, level="program").keys == [("<code>",)]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        (featlog.Code("\nint f(void) { return x; }"), "^<code>: .*<code>:2:22: error"),
        ([featlog.Code(BRANCH, "a.c"), featlog.Code("", "./a.c")], "2 inputs are called a.c"),
        (BRANCH, "looks like code; wrap it in featlog.Code"),
        ([None], "must be a path or a featlog.Code, not NoneType"),
    ],
)
def test_wrong_code_is_named(inputs, cause):
    with pytest.raises(featlog.FeatlogError, match=cause) as raised:
        featlog.extract(inputs)
    assert "code.c" not in str(raised.value)


def test_relations_are_arrow_tables_that_join(write):
    rules = write("my.dl", ".decl named(name: symbol)\nnamed(x) :- function_name(_, x).")
    names = ["bb_edge", "block_number", "ft16_edges", "named", "store"]
    tables = featlog.relations(featlog.Code(BRANCH), names, rules=rules)
    numbers = {row["b"]: row["n"] for row in tables["block_number"].to_pylist()}
    edges = {(numbers[row["from"]], numbers[row["to"]]) for row in tables["bb_edge"].to_pylist()}
    # ENTRY is 0 and EXIT is 1; then come the test, the call and the return.
    assert edges == {(0, 2), (2, 3), (2, 4), (3, 4), (4, 1)}
    assert tables["ft16_edges"]["n"].to_pylist() == [5]
    assert tables["named"].to_pydict() == {"name": ["f", "g"]}
    assert tables["store"].to_pydict() == {"i": []}
    with pytest.raises(featlog.FeatlogError, match="did you mean `bb_edge`"):
        featlog.relations(featlog.Code(BRANCH), "bb_edges")
