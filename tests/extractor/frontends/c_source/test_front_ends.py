"""The two front ends together: which runs, what they share, and what a failure costs."""

import pytest

import featlog
from featlog.extractor.frontends.c_source.token_stream import NESTING_LIMIT
from featlog.extractor.frontends.gimple_dump import GimpleDump, dump_unit as gimple_unit

NEST = """\
void clear(int a[8][4]) {
    for (int i = 0; i < 8; i++) for (int j = 0; j < 4; j++) a[i][j] = 0;
}
int none(void) { return 0; }
void drain(int n, int *p) { while (n--) *p += n; do ++*p; while (*p < 9); }
"""
DEEP = f"int deep(int x) {{ while (x--); return {'!' * (NESTING_LIMIT + 1)}x; }}\n"
BOTH = """
    .include "featlog.dl"
    @[feature(rollup = [sum])] .decl blocks(f: Function, n: number)
    blocks(f, n) :- function(f), n = count : { block(_, f) }.
    @[feature(rollup = [sum])] .decl loops(f: Function, n: number)
    loops(f, n) :- function(f), n = count : { source_loop(_, f) }.
"""


def cells(result, *columns):
    return [tuple(row[column] for column in columns) for row in result.rows]


def test_loop_rows_and_their_roll_ups(cli, write):
    path = write("nest.c", NEST)
    loops = cli("extract", path, "--set", "loops", "--level", "loop")
    assert loops.out.startswith("file,function,line,depth,loop,is_simple,")
    assert cells(loops, "function", "line", "depth", "loop", "trip_count") == [
        ("clear", "2", "1", "1", "8"),
        ("clear", "2", "2", "2", "4"),
        ("drain", "5", "1", "1", "-1"),
        ("drain", "5", "1", "2", "-1"),
    ]
    columns = ("trip_count.max", "is_for.sum", "is_nested.mean")
    functions = cli("extract", path, "--set", "loops")
    assert cells(functions, "function", *columns) == [
        ("clear", "8", "2", "0.5"),
        ("none", "-1", "0", "0.0"),
        ("drain", "-1", "0", "0.0"),
    ]
    for level in ("file", "program"):
        whole = cli("extract", path, "--set", "loops", "--level", level)
        assert cells(whole, *columns) == [("8", "2", "0.25")]
        assert list(whole.rows[0])[1:] == list(functions.rows[0])[3:]


def test_source_facts_alone_need_no_dump_and_gimple_alone_no_parse(write, monkeypatch):
    path = write("deep.c", DEEP)
    assert featlog.extract(path, strict=True).keys == [("deep.c", "deep", 1)]
    monkeypatch.delattr(gimple_unit, "dump_unit")
    assert len(featlog.extract(write("nest.c", NEST), sets="loops", strict=True)) == 3


@pytest.mark.parametrize(
    "code",
    [
        "int f(void) { return missing; }",
        '#include "absent.h"',
        "#include <immintrin.h>\nvoid f(__m256i *v) { *v = _mm256_add_epi32(*v, *v); }",
    ],
)
def test_a_file_that_does_not_compile_is_reported_alike(code, cli, write):
    path = write("bad.c", code + "\n")
    gimple, source = (cli("query", path, body) for body in ("block(b, _)", "source_loop(l, _)"))
    assert (source.status, source.rows, source.err) == (1, [], gimple.err)


def test_an_unparsed_function_costs_only_its_own_source_cells(cli, write):
    path = write("a.c", DEEP + "int caller(int n) { while (n--) deep(n); return 0; }\n")
    result = cli("extract", path, "--rules", write("both.dl", BOTH))
    assert result.status == 1
    assert "a.c:1: the source features of `deep` are empty" in result.err
    assert cells(result, "function", "loops") == [("deep", ""), ("caller", "1")]
    assert all(int(row["blocks"]) >= 3 for row in result.rows)

    alone = cli("extract", path, "--set", "loops")
    assert (alone.status, cells(alone, "is_while.sum")) == (1, [("",), ("1",)])
    files = cli("extract", path, write("b.c", DEEP), "--rules", "both.dl", "--level", "file", "-j1")
    assert cells(files, "file", "loops.sum") == [("a.c", "1"), ("b.c", "")]


def test_a_function_without_a_dump_keeps_its_source_cells(dumps, cli, write):
    code = "int outer(int n) { int unused(void) { while (n--); return n; } return 0; }\n"
    result = cli("extract", write("a.c", code), "--rules", write("both.dl", BOTH))
    assert result.status == 1
    assert "`unused`" in result.err
    assert cells(result, "function", "blocks", "loops") == [
        ("outer", "3", "0"),
        ("unused", "", "1"),
    ]


def test_a_dump_that_is_not_understood_leaves_the_source_cells(dumps, cli, write, monkeypatch):
    monkeypatch.setattr(GimpleDump, "read", lambda *_: int("a surprise"))
    result = cli("extract", write("nest.c", NEST), "--rules", write("both.dl", BOTH))
    assert result.status == 1
    assert cells(result, "blocks", "loops") == [("", "2"), ("", "0"), ("", "2")]


def test_a_headers_function_counts_once(cli, write):
    write(
        "p/h.h",
        "static inline void wait(int n) {\n while (n--); }\ninline void spin() { for (;;); }",
    )
    write("p/a.c", '#include "h.h"\n#include <stdlib.h>\nvoid a(void) { wait(1); }\n')
    write("p/b.c", '#include "h.h"\n')
    loops = cli("extract", "p", "--set", "loops", "--level", "loop", "-j1")
    assert cells(loops, "file", "function", "line") == [
        ("p/h.h", "wait", "2"),
        ("p/h.h", "spin", "3"),
    ]
    both = cli("extract", "p", "--rules", write("both.dl", BOTH), "-j1")
    assert cells(both, "function", "loops") == [("a", "0"), ("wait", "1"), ("spin", "1")]
    assert len(cli("query", "p", "source_loop(l, f), block(_, f)", "--ids", "-j1").rows) == 2


def test_a_library_named_with_a_flag_is_the_users_if_it_defines_public_functions(write):
    path = write("a.c", '#define STB_PERLIN_IMPLEMENTATION\n#include "stb_perlin.h"\n')
    source, gimple = (
        featlog.extract(path, sets=name, flags="-I/usr/include/stb").keys
        for name in ("loops", "milepost")
    )
    assert source == gimple != []


def test_one_rule_joins_the_front_ends(ask):
    code = """
        void put(long);
        void f(long n) {
            put(0);
            while (n--)
                put(n);
        }
    """
    body = (
        "source_loop(_l, f), loop_lines(_l, _file, _first, _last), loop_node(_l, _c), "
        "source_callee(_c, g), direct_call(_i, g), instruction_function(_i, f), "
        "statement_location(_i, _file, line, _), line >= _first, line <= _last, "
        "parameter(f, 1, _p), variable_type(_p, t), declared_type(_, t)"
    )
    assert ask(code, body) == [("f", "put", "6", "long int")]


def test_facts_about_functions_are_the_same_from_either_front_end(ask):
    code = """
        static const char *  pick(int n, ...) { return 0; }
        unsigned long
          use() { return !pick(1); }
    """
    body = "function(f), function_location(f, _, line, column), return_type(f, t), "
    for facts in (body + "static_function(f), variadic_function(f)", body + "!static_function(f)"):
        assert ask(code, facts + ", node_function(_, f)") == ask(code, facts) != []


def test_source_values_do_not_depend_on_the_stage(cli, write):
    code = """
        #include <ctype.h>
        #ifdef __OPTIMIZE__
        #define N 4
        #else
        #define N 2
        #endif
        void f(char *s) { for (int i = 0; i < N; i++) s[i] = tolower(s[i]); }
    """
    command = ("extract", write("a.c", code), "--set", "loops", "--rules", write("both.dl", BOTH))
    for options in (["--stage", "source"], ["--stage", "optimized", "--", "-Os"]):
        result = cli(*command, *options)
        assert cells(result, "trip_count.max", "has_if.sum", "has_calls.sum") == [("4", "0", "1")]


def test_a_loop_feature_may_look_at_the_whole_program(cli, write):
    rules = """
        .include "featlog.dl"
        @[feature(rollup = [max])] .decl others(l: Loop, n: number)
        others(l, n - 1) :- source_loop(l, _), n = count : { source_loop(_, _) }.
    """
    write("p/a.c", NEST)
    write("p/b.c", "void spin(void) { for (;;); }\n")
    result = cli("extract", "p", "--rules", write("r.dl", rules), "--level", "loop", "-j1")
    assert cells(result, "others") == [("4",)] * 5


def test_the_authoring_tools_know_loops(cli, write):
    path = write("nest.c", NEST)
    explained = cli("explain", path, "trip_count", "--function", "clear").out
    assert "trip_count = 4 for loop 2 of clear (nest.c:2)" in explained
    assert "nest.c:2 | for (int i = 0; i < 8; i++) for" in explained
    assert "drain" not in explained
    assert cells(cli("query", path, 'loop_iterator(l, v), node_kind(l, "while")'), "l", "v") == [
        ("nest.c:5: while", "n")
    ]
    assert cli("facts", path, "-o", "out", "--set", "loops").status == 0
    assert len((path.parent / "out/source_loop.facts").read_text().splitlines()) == 4

    code = """\
        void f(int *a) {                 // expect: trip_count.max=8
            for (int i = 0; i < 8; i++)  // expect: trip_count=8 unit_stride=0
                a[i] = 0;                // expect: trip_count=8
        }
    """
    assert cli("test", write("t.c", code)).out.splitlines() == [
        "t.c:2: f: expected unit_stride=0, but it is 1",
        "t.c:3: `trip_count` can't be checked: no compiled loop starts on this line",
        "2 passed, 2 failed",
    ]
