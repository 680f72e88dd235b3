"""Features that give many columns from (row, slot, value)."""

import numpy as np
import pandas as pd
import pytest

import featlog

CODE = """\
    void g(int);
    void few(void) { g(3); }
    void many(void) {
        g(3);
        g(299);
        g(3);
    }
    void none(void) {}
    """
PASSED = """
    .include "featlog.dl"
    .decl passes(f: Function, k: number, i: Instruction)
    passes(f, k, i) :- instruction_function(i, f), operand(i, "input", _, o), integer_value(o, k).
    @[feature(slots = SLOTS, rollup = [sum])]
    .decl passed(f: Function, k: number, n: number)
    passed(f, k, n) :- passes(f, k, _), n = count : { passes(f, k, _) }.
    """


@pytest.fixture
def passed(write):
    write("a.c", CODE)
    return write("passed.dl", PASSED.replace("SLOTS", "300"))


def cells(table):
    matrix = table.to_numpy()
    return {(table.keys[r][-2:][0], table.columns[c]): matrix[r, c] for r, c in np.argwhere(matrix)}


@pytest.mark.parametrize("engine", ["auto", "prolog"])
def test_one_declaration_gives_a_column_for_each_slot(passed, engine):
    table = featlog.extract("a.c", rules=passed, engine=engine)
    assert list(table.columns) == [f"passed_{k}" for k in range(300)]
    assert cells(table) == {
        ("few", "passed_3"): 1,
        ("many", "passed_3"): 2,
        ("many", "passed_299"): 1,
    }
    assert table.to_sparse().nnz == 3
    assert table.to_pandas()["passed_3"].tolist() == [1, 2, 0]
    whole = featlog.extract("a.c", rules=passed, level="file", engine=engine)
    assert cells(whole) == {("a.c", "passed_3.sum"): 3, ("a.c", "passed_299.sum"): 1}


@pytest.mark.parametrize("name", ["t.parquet", "t.npz", "t.jsonl"])
def test_a_stored_vector_opens_whole(passed, name):
    table = featlog.extract("a.c", rules=passed, sets="milepost")
    table.save(name)
    opened = featlog.FeatureTable.load(name)
    assert (opened.keys, opened.columns) == (table.keys, table.columns)
    np.testing.assert_array_equal(opened.to_numpy(), table.to_numpy())
    assert len(featlog.FeatureTable.concat([opened, table])) == 6


def test_other_tools_read_a_stored_vector(cli, passed):
    from scipy import sparse

    for name in ("t.parquet", "t.csv", "t.npz"):
        assert cli("extract", "a.c", "--rules", passed, "-o", name).status == 0
    for frame in (pd.read_parquet("t.parquet"), pd.read_csv("t.csv")):
        assert frame["passed_3"].tolist() == [1, 2, 0]
    assert sparse.load_npz("t.npz").toarray()[:, 3].tolist() == [1, 2, 0]


@pytest.mark.parametrize("slots", ['["call", "return"]', "kind"])
def test_slots_may_have_names(cli, write, slots):
    rules = f"""
        .include "featlog.dl"
        .decl kind(name: symbol)
        kind("call"). kind("return").
        @[feature(slots = {slots})]
        .decl kinds(f: Function, name: symbol, n: number)
        kinds(f, k, n) :- function(f), kind(k),
            n = count : {{ instruction_function(i, f), instruction_kind(i, k) }}.
        """
    result = cli("extract", write("a.c", CODE), "--rules", write("r.dl", rules))
    assert [list(row.items())[3:] for row in result.rows] == [
        [("kinds_call", calls), ("kinds_return", "1")] for calls in "130"
    ]


def test_explain_traces_a_slot_to_its_lines(cli, passed):
    result = cli("explain", "a.c", "passed_3", "--rules", passed, "--function", "many")
    assert "passed_3 = 2 for" in result.out
    assert [f"a.c:{line}" in result.out for line in (4, 5, 6)] == [True, False, True]
    result = cli("explain", "a.c", "passed_4", "--rules", passed, "--function", "many")
    assert "passed_4 = 0 for" in result.out


def test_a_slot_can_be_expected(cli, write, passed):
    write("b.c", "void g(int);\n// expect: passed_3 = 1, passed_4 = 0\nvoid f(void) { g(3); }\n")
    assert cli("test", "b.c", "--rules", passed).status == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SLOTS", "100", "299"),
        ("SLOTS", "0", "slots"),
        ("SLOTS", "1000000", "65,536"),
        ("SLOTS", '["a"]', "symbol"),
        ("SLOTS, rollup = [sum]", "300, rollup = [max]", "its only roll-up is `sum`"),
        ("slots = SLOTS, ", "", "make it a vector"),
        ("SLOTS, rollup = [sum])]", "300)]", None),
    ],
)
def test_a_wrong_vector_is_refused_at_its_place(cli, write, old, new, message):
    rules = PASSED.replace(old, new) + "passed(f, 3, 7) :- function(f).\n" * (message is None)
    result = cli("extract", write("a.c", CODE), "--rules", write("r.dl", rules))
    assert result.status == 2
    assert "r.dl:" in result.err
    assert (message or "passed_3") in result.err
