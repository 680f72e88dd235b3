"""`featlog select --label COLUMN`."""

import pytest

RULES = """\
    .include "featlog.dl"
    .decl costly(name: symbol)
    .input costly
    @[feature] .decl is_costly(f: Function, n: number)
    is_costly(f, 1) :- function_name(f, name), costly(name).
    @[feature] .decl name_length(f: Function, n: number)
    name_length(f, strlen(name) % 2) :- function_name(f, name).
    @[feature(level = call)] .decl peek(i: Instruction, n: number)
    peek(i, 1) :- inlining_reason(i, _).
    """


@pytest.fixture
def code(write):
    """Every third callee is `noinline`."""
    for unit in range(3):
        callees = (
            f"{'__attribute__((noinline))' * (k % 3 == 0)} "
            f"static int g{k}(int x) {{ return x ^ {k + 1}; }}\n"
            for k in range(12)
        )
        calls = " + ".join(f"g{k}(x)" for k in range(12))
        write(f"p/u{unit}.c", f"{''.join(callees)}int f{unit}(int x) {{ return {calls}; }}\n")
    return "p", "--stage", "source", "-j", "1"


def test_the_calls_set_is_the_default_and_the_file_runs(cli, code):
    result = cli(
        "select", *code, "--label", "was_inlined", "--keep", "1", "-o", "k.dl", "--", "-O2"
    )
    assert [row["feature"] for row in result.rows] == ["callee_is_noinline"]
    rows = cli("extract", *code, "--rules", "k.dl", "--level", "call").rows
    assert [row["callee_is_noinline"] for row in rows[:4]] == list("1001")


def test_features_of_functions_compete_and_those_that_read_labels_do_not(cli, write, code):
    facts = "--facts", write("costly.tsv", "g0\ng3\ng6\ng9\n")
    words = "--rules", write("r.dl", RULES), "--label", "was_inlined", "--keep", "1", "-o", "k.dl"
    result = cli("select", *code, *words, *facts, "--", "-O2")
    assert [row["feature"] for row in result.rows] == ["is_costly_of_callee"]
    assert "left out peek" in result.err
    rows = cli("extract", *code, "--rules", "k.dl", *facts).rows
    assert [row["is_costly_of_callee"] for row in rows[:4]] == list("1001")


def test_an_unknown_label_is_a_wrong_call(cli, code):
    result = cli("select", *code, "--label", "was_inline", "-o", "k.dl")
    assert result.status == 2
    assert "`was_inlined`" in result.err
