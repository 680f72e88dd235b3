"""Users' features: defaults, levels, roll-ups, and what is refused."""

import statistics

import pytest

CALLS = """\
    .include "featlog.dl"
    @[feature(default = -1, rollup = [sum, mean, variance, min, max])]
    .decl made(f: Function, n: number)
    made(f, n) :- function(f), n = count : { instruction_function(i, f), call(i) }, n > 0.
    """


@pytest.fixture(autouse=True)
def project(write):
    write("p/shared.h", "void g(void);\nstatic inline void once(void) { g(); }\n")
    write("p/a.c", '#include "shared.h"\nvoid a0(void) {}\nvoid a4(void) { g(); g(); g(); g(); }\n')
    write("p/b.c", '#include "shared.h"\nvoid a4(void);\nvoid b2(void) { a4(); once(); }\n')
    write("p/data.c", "int data;\n")
    write("q/c.c", '#include "../p/shared.h"\n')


def test_only_the_files_features_come_out_and_the_default_fills_in(cli, write):
    rows = cli("extract", "p", "--rules", write("my.dl", CALLS)).rows
    assert list(rows[0]) == ["file", "function", "line", "made"]
    made = {row["function"]: row["made"] for row in rows}
    assert made == {"a0": "-1", "a4": "4", "b2": "2", "once": "1"}
    both = cli("extract", "p", "--rules", "my.dl", "--set", "milepost").rows[0]
    assert (len(both), list(both)[-1]) == (3 + 56 + 1, "made")


def test_rollups_to_files(cli, write):
    rows = cli("extract", "p", "--rules", write("my.dl", CALLS), "--level", "file").rows
    assert list(rows[0])[1:] == [f"made.{s}" for s in ("sum", "mean", "variance", "min", "max")]
    assert [list(row.values()) for row in rows] == [
        ["p/a.c", "3", "1.5", "6.25", "-1", "4"],
        ["p/b.c", "2", "2.0", "0.0", "2", "2"],
        ["p/data.c", "0", "-1.0", "0.0", "-1", "-1"],
        ["p/shared.h", "1", "1.0", "0.0", "1", "1"],
    ]


def test_a_header_has_one_row_but_counts_in_each_program(cli, write):
    options = ("p", "q", "--rules", write("my.dl", CALLS), "-j", 1)
    assert [row["function"] for row in cli("extract", *options).rows].count("once") == 1
    p, q = cli("extract", *options, "--level", "program").rows
    assert (p["program"], p["made.sum"], q["program"], q["made.sum"]) == ("p", "6", "q", "1")
    assert float(p["made.variance"]) == statistics.pvariance([-1, 4, 2, 1])


def test_file_and_program_features_see_each_function_once(cli, write):
    text = """\
        .include "featlog.dl"
        @[feature(rollup = [max])] .decl defined(x: File, n: number)
        defined(x, n) :- file(x), n = count : { function_file(_, x) }.
        @[feature] .decl all_blocks(p: Program, n: number)
        all_blocks(p, n) :- program(p), n = count : { block(_, _) }.
        """
    [row] = cli("extract", "p", "--rules", write("my.dl", text)).rows
    assert row == {"program": "p", "defined.max": "2", "all_blocks": str(4 * 3)}


def test_a_rule_that_looks_across_files_sees_the_whole_program(cli, write, monkeypatch):
    monkeypatch.setattr("featlog.extractor.features.batch_evaluation.FACTS_PER_BATCH", 1)
    text = """\
        .include "featlog.dl"
        @[feature] .decl sites(f: Function, n: number)
        sites(f, n) :- function(f), function_name(f, name),
            n = count : { direct_call(_i, g), function_name(g, name) }.
        """
    rows = cli("extract", "p", "--rules", write("my.dl", text), "--stage", "source").rows
    sites = {row["function"]: row["sites"] for row in rows}
    assert sites == {"a0": "0", "a4": "1", "b2": "0", "once": "1"}


def test_a_users_declaration_shadows_the_librarys(cli, write):
    text = """\
        .include "featlog.dl"
        .decl block(f: Function)
        block(f) :- function(f).
        @[feature] .decl mine(f: Function, n: number)
        mine(f, 7) :- block(f).
        """
    result = cli("extract", "p/a.c", "--rules", write("my.dl", text), "--set", "milepost")
    assert "my.dl:2:7: warning: `block` hides" in result.err
    assert (result.rows[0]["mine"], result.rows[0]["ft1_basic_blocks"]) == ("7", "3")


def test_two_values_for_one_function_is_an_error_that_names_it(cli, write):
    text = """\
        @[feature] .decl numbers(f: Function, n: number)
        numbers(f, n) :- block(b, f), block_number(b, n), function_name(f, "a4").
        """
    result = cli("extract", "p/a.c", "--rules", write("my.dl", text))
    assert result.status == 2
    assert "`numbers` has more than one value for the function `a4` (p/a.c:3)" in result.err


@pytest.mark.parametrize(
    ("text", "level", "cause"),
    [
        (".decl x(f: Function, n: number)", "function", "declare no feature"),
        ("@[feture] .decl x(f: Function, n: number)", "function", "did you mean `feature`"),
        ("@[feature] .decl x(f: Function)", "function", "two columns"),
        ("@[feature] .decl x(t: Type, n: number)", "function", "not a Type"),
        ("@[feature] .decl x(f: Function, s: symbol)", "function", "not a symbol"),
        ("@[feature] .decl line(f: Function, n: number)", "function", "already has a column"),
        ("@[feature(defalt = 1)] .decl x(f: Function, n: number)", "function", "`default`"),
        ("@[feature(default = 0.5)] .decl x(f: Function, n: number)", "function", "not a number"),
        ("@[feature(rollup = [avg])] .decl x(f: Function, n: number)", "function", "mean"),
        ("@[feature] .decl x(f: Function, n: number)", "file", "does not say how it climbs"),
        ("@[feature] .decl x(f: File, n: number)", "function", "use --level file"),
        ("@[feature] .decl x(f: Function, n: number)\n.input x", "function", "`.input`"),
    ],
)
def test_a_wrong_feature(cli, write, text, level, cause):
    result = cli("extract", "p/a.c", "--rules", write("my.dl", text), "--level", level)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_a_rule_that_never_ends_is_stopped_and_named(cli, write):
    text = """\
        .decl up(f: Function, n: number)
        up(f, 0) :- function(f).
        up(f, n + 1) :- up(f, n).
        @[feature] .decl top(f: Function, n: number)
        top(f, n) :- function(f), n = max k : { up(f, k) }.
        """
    result = cli("extract", "p/a.c", "--rules", write("my.dl", text), "--time-limit", 1)
    assert result.status == 2
    assert "my.dl:3:1" in result.err and "time limit of 1 s" in result.err
