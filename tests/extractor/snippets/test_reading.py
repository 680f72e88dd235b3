"""What becomes of snippets that lack their headers, their declarations, or any sense."""

import warnings

import numpy as np
import pandas as pd
import pytest

import featlog

# Each has its quality, and counts that anyone can read off its text.
CASES = {
    "whole C": ("int twice(int x) { return x * 2; }", "exact", {"op_multiply": 1}),
    "standard C": ("size_t n(char *s) { return strlen(s) + rand(); }", "exact", {"op_call": 2}),
    "old C": ("main() { char s[9]; gets(s); puts(s); }", "exact", {"op_call": 2}),
    "void main": ('void main() { puts("x"); }', "exact", {"op_call": 1}),
    "a name of the library": (
        "int y1; int time; int f(void) { return y1 / time; }",
        "exact",
        {"op_load": 2, "op_divide": 1},
    ),
    "unused and static": ("static inline int f(int a) { return -a; }", "exact", {"op_negate": 1}),
    "two unused": (
        "static int f(int a) { return -a; }\nstatic int g(int a) { return -a; }",
        "exact",
        {"op_negate": 2},
    ),
    "a local prototype": (
        "int main() { int i, f(int); i = f(N); return i; }\nint f(int x) { return x / N; }",
        "inferred",
        {"op_divide": 1},
    ),
    "unknown calls have effects": ("void f(int x) { a(x); b(x); }", "inferred", {"op_call": 2}),
    "unknown globals have effects": (
        "void f(int x) { total = x; other = x; }",
        "inferred",
        {"op_store": 2},
    ),
    "unknown conditions keep their code": (
        "void f(void) { if (DEBUG) a(); if (!ENABLED) b(); }",
        "inferred",
        {"op_call": 2, "op_branch": 2},
    ),
    "members": (
        "int f(list_t *l) { return l->head->next->value; }",
        "inferred",
        {"op_load": 3},
    ),
    "a tag": ("void f(struct point *p) { p->x = 1; p->y = 2; }", "inferred", {"op_store": 2}),
    "cases differ": (
        "void f(int k) { switch (k) { case RED: a(); break; case GREEN: b(); break; "
        "case 1: c(); } }",
        "inferred",
        {"op_call": 3},
    ),
    "a real number": (
        "double f(thing *t) { return t->mass * 0.5; }",
        "inferred",
        {"op_multiply": 1, "op_to_float": 0},
    ),
    "macros in the head": (
        "API_EXPORT int WINAPI f(int x UNUSED) { return g(x); }",
        "inferred",
        {"op_call": 1},
    ),
    "a macro's loop": (
        "void f(list *l) {\n item *i;\n for_each(i, l) {\n  use(i);\n }\n}",
        "inferred",
        {"op_branch": 1},
    ),
    "a type as an argument": (
        "void *f(void) { return NEW(struct node, 1); }",
        "inferred",
        {"op_call": 1},
    ),
    "a missing header": (
        '#include "mine.h"\nint f(int x) { return ~x; }',
        "inferred",
        {"op_not": 1},
    ),
    "bare statements": ("x = a(); if (x) b();", "inferred", {"op_call": 2}),
    "cut short": ("void f(int x) { if (x) { a();", "inferred", {"op_call": 1}),
    "standard C++": (
        "int main() { int n; cin >> n; cout << n % 7; }",
        "exact",
        {"op_remainder": 1},
    ),
    "C++ by its names": ("int f(int *a) { sort(a, a + 9); return ~*a; }", "exact", {"op_not": 1}),
    "a method": (
        "int Stack::size() const { return ~count_; }",
        "inferred",
        {"op_not": 1, "op_load": 1},
    ),
    "a constructor": ("Box::Box(int w) : w_(w) { ready(); }", "inferred", {"op_store": 1}),
    "an unknown class": (
        "void f(const ns::Widget &w) { w.draw(); }",
        "inferred",
        {"op_return": 1},
    ),
    "broken": ("int f(int x) { int x; int x; break; return x + 1; }", "syntax", None),
    "empty": ("  \n", "failed", None),
    "missing": (None, "failed", None),
    "prose": ("This is not a program, and never was.", "failed", None),
    "Python": ("def f(x):\n    return [y for y in x]\n", "failed", None),
    "a comment": ("/* nothing */", "failed", None),
    "binary": ("int f(void) { return 0; }\0", "failed", None),
    "too large": ("int a;" * 200_000, "failed", None),
}


def extracted(snippets, **options):
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        frame = pd.DataFrame({"code": snippets})
        return featlog.extract(frame, code_column="code", jobs=1, **options)


@pytest.fixture
def rows():
    table = extracted([text for text, *_ in CASES.values()], sets=["opcodes", "structure"])
    frame = table.to_pandas()
    return {name: frame.iloc[place] for place, name in enumerate(CASES)}


def test_each_snippet_has_its_quality_and_its_counts(rows):
    found = {
        name: (row["quality"], {column: row[f"{column}.sum"] for column in CASES[name][2] or ()})
        for name, row in rows.items()
    }
    assert found == {name: (quality, counts or {}) for name, (_, quality, counts) in CASES.items()}

    assert [
        name for name, row in rows.items() if bool(row["problem"]) == (row["quality"] == "exact")
    ] == []
    assert rows["unknown calls have effects"]["problem"] == "does not declare: a, b"
    assert "mine.h" in rows["a missing header"]["problem"]
    assert rows["broken"]["problem"].startswith("does not compile: line 1: ")
    assert rows["too large"]["problem"] == "is over the limit of 1,000,000 bytes"

    for row in rows.values():
        values = row.iloc[2:].astype("Float64")
        is_syntax = values.index.str.startswith("syntax_")
        assert set(values[is_syntax].isna()) == {row["quality"] == "failed"}
        assert set(values[~is_syntax].isna()) == {row["quality"] in ("syntax", "failed")}
        assert row["quality"] == "failed" or values[is_syntax].sum() > 0


def test_an_exact_snippet_has_the_values_of_its_file(write, both_ways):
    code = """
        static int square(int x) { return x * x; }
        int sum(int *a, int n) { int s = 0; while (n--) s += square(a[n]); return s; }
        void greet(char *name) { if (strlen(name) > 3) printf("Hello, %s", name); }
    """
    sets = ["milepost", "semantic", "loops", "opcodes", "structure"]
    file = write("a.c", f"#include <stdio.h>\n#include <string.h>\n{code}")
    truth = featlog.extract(file, sets=sets, level="program")
    # Its neighbours define and call the same names, and must not be linked with it.
    others = (
        "int sum(int x) { return x ? sum(x - 1) : 0; }",
        "void greet(char *); void f() { greet(0); }",
    )
    table = extracted([others[0], code, others[1]], sets=sets, language="c")
    assert table.columns == truth.columns
    assert table.keys[1] == ("exact", "")
    np.testing.assert_allclose(table.to_numpy()[1], truth.to_numpy()[0])


def test_without_the_plugin_cxx_gives_its_syntax(dumps):
    table = extracted(["int main() { cout << 1; }", "int main() { puts(0); }"], sets="structure")
    assert [quality for quality, _ in table.keys] == ["syntax", "exact"]


def test_the_language_can_be_fixed():
    code = ["int f(void) { return sizeof('a') == 1 ? rand() : 0; }"]
    calls = [
        extracted(code, sets="opcodes", language=language).to_pandas()["op_call.sum"][0]
        for language in ("c", "c++")
    ]
    assert calls == [0, 1]  # A character constant is an int in C.
