"""The metrics of snippets and of functions without a text. The sources here have the rest."""

import pyarrow as pa
import pytest

import featlog

SHOWN = ("token_count", "parameter_count", "cyclomatic_complexity", "cognitive_complexity")


def of_snippets(*texts, sets="metrics", level="function"):
    table = featlog.extract(pa.table({"code": texts}), code_column="code", sets=sets, level=level)
    return table.to_arrow().to_pylist()


def shown(rows):
    return [tuple(row[name] for name in SHOWN) for row in rows]


@pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")
@pytest.mark.parametrize("sets", [["metrics"], ["metrics", "structure"]])
def test_a_snippet_that_does_not_compile_has_metrics(sets):
    broken = "int f(int a, int b) { if (a && b) { while (a) a = = 1; } return (int[]) * ; }"
    (row,) = of_snippets(broken, sets=sets)
    assert (row["quality"], row["max_nesting"], shown([row])) == ("syntax", 2, [(36, 2, 4, 4)])


@pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")
def test_each_function_of_a_broken_snippet_counts():
    broken = "int f(int a) { if (a) a = = 1; return a; }\nint g() { 1 = = 2; return EOF; }"
    (row,) = of_snippets(broken, level="snippet")
    assert (row["cyclomatic_complexity.sum"], row["macro_uses.sum"]) == (3, 1)


def test_what_featlog_adds_to_a_snippet_or_takes_from_it_does_not_count():
    rows = of_snippets(
        "```c\nstatic __init Thing *f(Thing *t) { return t->a ? t : NULL; }\n```",
        "if (x) y++;",
        "int f(int a) {\n#ifdef A\n  if (a) return 1;\n#else\n  return g(a);\n#endif\n}",
        "void f(int a) { while (a) { if (a) g();",
    )
    assert shown(rows) == [(21, 1, 2, 1), (7, 0, 2, 1), (21, 1, 3, 1), (20, 1, 3, 3)]
    assert [row["macro_uses"] for row in rows] == [1, 0, 0, 0]


def test_a_function_that_a_macro_defines_has_empty_cells_and_a_reason(cli, write):
    code = "#define GET(x) int x(void) { return 0; }\nGET(a)\nint b(void) { return 1; }\n"
    result = cli("extract", write("a.c", code), "--set", "metrics")
    assert [(row["function"], row["token_count"]) for row in result.rows] == [
        ("a", ""),
        ("b", "10"),
    ]
    assert result.status == 0 and "a.c:2: a function has no C or C++ text of its own" in result.err


def test_a_lambda_has_a_row_of_its_own(cli, write):
    code = "int f() {\n  return [](int a, int b) { return a ? b : 0; }(1, 2);\n}\n"
    rows = cli("extract", write("a.cc", code), "--set", "metrics").rows
    assert shown(rows) == [("31", "0", "2", "2"), ("18", "2", "2", "1")]


def test_a_changed_macro_in_a_header_is_not_hidden_by_the_cache(cli, write):
    source = write("a.c", '#include "a.h"\nint f(void) { return N; }\n')
    for header, uses in (("#define N 1\n", "1"), ("enum { N };\n", "0")):
        write("a.h", header)
        assert cli("extract", source, "--set", "metrics").rows[0]["macro_uses"] == uses


@pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")
def test_a_lone_constructor_or_destructor_has_metrics():
    rows = of_snippets("Box::Box(int n) : size(n) { if (n) grow(); }", "Box::~Box() { clear(); }")
    assert shown(rows) == [(22, 1, 2, 1), (12, 0, 1, 0)]
