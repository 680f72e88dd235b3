"""`featlog query`, `explain`, `test`, `facts` and `datalog`."""

import subprocess
from pathlib import Path

import pytest

CODE = """\
    void g(void);
    void put(int *p, int *q) {
        *p = 1;
        *q = 2;
    }
    void idle(void) { g(); }
    """
RULES = """\
    .include "featlog.dl"
    /// Stores, where there are any.
    @[feature(default = -1, rollup = [max])]
    .decl writes(f: Function, n: number)
    writes(f, n) :- function(f), n = count : { instruction_function(i, f), store(i) }, n > 0.
    """


@pytest.fixture(autouse=True)
def files(write):
    write("a.c", CODE)
    write("my.dl", RULES)


@pytest.mark.parametrize("engine", ["auto", "prolog"])
def test_query_names_entities(cli, engine):
    body = "store(i), instruction(i, b), block(b, f), writes(f, n)"
    rows = cli("query", "a.c", body, "--rules", "my.dl", "--engine", engine).rows
    assert [(row["i"][:7], row["b"], row["f"], row["n"]) for row in rows] == [
        ("a.c:3: ", "put:bb2", "put", "2"),
        ("a.c:4: ", "put:bb2", "put", "2"),
    ]


def test_query_without_variables_says_yes_or_no(cli):
    assert cli("query", "a.c", "store(_)").out == "yes\n"
    assert cli("query", "a.c", "load(_)").out == "no\n"


def test_query_can_use_shipped_features_and_show_numbers(cli):
    assert cli("query", "a.c", "ft19_direct_calls(f, 1)").out == "f\nidle\n"
    assert cli("query", "a.c", "ft19_direct_calls(f, 1)", "--ids").rows[0]["f"].isdigit()


def test_a_wrong_query_gets_a_caret_and_a_suggestion(cli):
    result = cli("query", "a.c", "function(f), stor(i)")
    assert result.status == 2
    assert f"\n    {' ' * 13}^\n" in result.err and "did you mean `store`" in result.err


@pytest.mark.parametrize("engine", ["auto", "prolog"])
def test_explain_shows_the_rule_the_tuples_and_the_lines(cli, engine):
    options = ("--rules", "my.dl", "--function", "put", "--engine", engine)
    out = cli("explain", "a.c", "writes", *options).out
    assert out.startswith("writes = 2 for put (a.c:2)\n")
    assert "my.dl:5" in out and "> writes(f, n) :- function(f)" in out
    assert "count = 2" in out and out.count("store(assign <") == 2
    assert "a.c:3 | *p = 1;" in out and "a.c:4 | *q = 2;" in out
    assert "idle" not in out


def test_explain_says_when_a_value_is_the_default(cli):
    out = cli("explain", "a.c", "writes", "--rules", "my.dl").out
    assert "writes = -1 for idle (a.c:6)\n  This is the default" in out


def test_explain_suggests_names(cli):
    assert "`ft16_edges`" in cli("explain", "a.c", "ft16_edge").err
    assert "did you mean `put`" in cli("explain", "a.c", "ft1", "--function", "puts").err


def test_expectations_belong_to_their_function(cli, write):
    write(
        "util.h",
        "static inline int in_header(int x) { return x; }  // expect: ft25_instructions=1\n",
    )
    code = """\
        #include "util.h"
        const char *decoy = "// expect: writes=9 {";
        // expect: writes=1 writes.max=2
        void one(int *p) { *p = 1; }
        void two(int *p) {  /* expect: writes = 2, ft26_mean_block_size=3.0 */
            p[0] = 1;
            // expect: writes=2
            p[5] = 2;
        }
        void none(void) {}  // expect: writes=-1
        """
    result = cli("test", write("b.c", code), "--rules", "my.dl")
    assert (result.status, result.out) == (0, "7 passed, 0 failed\n")


def test_failed_expectations_are_named(cli, write):
    code = """\
        void one(int *p) { *p = 1; }  // expect: writes=3 write=1 ft26_mean_block_size=2.1
        void two(void) {}  // expect: writes
        // expect: writes=0
        """
    result = cli("test", write("b.c", code), "--rules", "my.dl")
    assert result.status == 1
    assert result.out.splitlines() == [
        "b.c:1: one: expected writes=3, but it is 1",
        "b.c:1: unknown feature `write`; did you mean `writes`?",
        "b.c:1: one: expected ft26_mean_block_size=2.1, but it is 2.0",
        "b.c:2: expected `name=number`, not `writes`",
        "b.c:3: `writes` can't be checked: no compiled function goes with this comment",
        "0 passed, 5 failed",
    ]


def test_having_nothing_to_check_is_no_pass(cli):
    result = cli("test", "a.c")
    assert result.status == 2 and "no `// expect" in result.err


def test_explain_names_the_blocks_in_a_record_and_runs_functors(cli, write):
    write("twice.py", "def twice(n): return 2 * n")
    rules = """.include "featlog.dl" .functor twice(n: number): number
    .type Path = [last: Block, before: Path] .decl path(p: Path)
    path([b, nil]) :- entry_block(b).
    path([b, [a, rest]]) :- path([a, rest]), bb_edge(a, b).
    @[feature] .decl ways(f: Function, n: number)
    ways(f, @twice(n)) :- block(b, f), exit_block(b), n = count : { path(p), p = [b, _] }."""
    write("ways.dl", rules)
    words = "explain a.c ways --rules ways.dl --functors twice.py --function put"
    shown = cli(*words.split()).out
    assert "ways = 2 for put" in shown
    assert "path([put:EXIT, [put:bb2, [put:ENTRY, nil]]])" in shown


def test_a_facts_folder_runs_by_itself(cli, write):
    write("top.dl", '.include "my.dl"\n')
    assert cli("facts", "a.c", "--rules", "top.dl", "--set", "milepost", "-o", "out").status == 0
    Path("my.dl").unlink()
    assert cli("datalog", "out/main.dl", "-F", "out", "-D", "results").status == 0

    def relation(path):
        return dict(line.split("\t") for line in Path(path).read_text().splitlines())

    names = relation("out/function_name.facts")
    assert {names[f]: n for f, n in relation("results/writes.csv").items()} == {"put": "2"}
    calls = relation("results/ft19_direct_calls.csv")
    assert {names[f]: n for f, n in calls.items()} == {"put": "0", "idle": "1"}


def test_a_facts_folder_keeps_text_with_line_breaks_and_names_vectors_in_full(cli, write):
    write("m.c", "int f(void) {\n#define TWO 1 + \\\n 1\n return TWO; }\n")
    assert cli("facts", "m.c", "--set", "opcodes", "-o", "out").status == 0
    assert cli("datalog", "out/main.dl", "-F", "out", "-D", "results").status == 0
    write("out/t.dl", '.include "featlog.dl" .output parse_text')
    assert "1 + \\\n 1" in cli("datalog", "out/t.dl", "-F", "out", "-D", "-").out


def test_facts_never_overwrite_the_users_rules(cli, write):
    write("main.dl", "// mine\n")
    assert "would be overwritten" in cli("facts", "a.c", "-o", ".").err
    assert Path("main.dl").read_text() == "// mine\n"


def test_prolog_facts_can_be_consulted(cli):
    assert cli("facts", "a.c", "--format", "prolog", "-o", "out").status == 0
    goal = "forall((function(F), function_name(F, N)), writeln(N))"
    command = ["swipl", "-q", "-g", goal, "-t", "halt", "out/facts.pl"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("put\nidle\n", "")
