"""A fragment keeps its calls and their columns, and its row tells what was guessed or left out."""

import warnings

import pandas as pd
import pytest

import featlog

EACH = "list_for_each(p, all) {\n foo(p);\n}\n"
CALLS = {
    f"init();\n{EACH}bar(1);": "init foo bar",
    f"{EACH}bar(1);": "foo bar",
    EACH: "foo",
    "n = size();\nTAILQ_FOREACH(p, &all, link) {\n foo(p);\n}\nreturn done(n);": "size foo done",
    "lock();\nwalk_tree(p, root) {\n foo(p);\n}": "lock foo",
    "foo(1);\nif (x) continue;\nbar(2);": "foo bar",
    "foo(1);\nif (x) goto out;\nbar(2);": "foo bar",
    "case 1:\n foo(1); break;": "foo",
    "foo(1); break;\ncase 2:\n if (x) continue;\ndefault:\n bar(1);": "foo bar",
    "int a(int x){\n foo(x);\n if (x) goto out;\n bar(x);\n": "foo bar",
    "int a(int x){\n foo(x);\n#else\n bar(x);\n#endif\n baz(x);\n}": "foo baz",
    " foo(1);\n return baz(3);\n}\n\nstatic int next(void)\n{": "foo baz",
    "static int f(int x){ if (likely(x)) return foo(x); return bar(x); }": "foo bar",
    "int f(int x){return rand();}": "rand",
    "x = foo(1);": "foo",
}
LOOP_MACROS = ["list_for_each", "TAILQ_FOREACH", "walk_tree"]


def extracted(snippets, language="c", **options):
    frame = pd.DataFrame({"code": snippets, "text": snippets})
    with warnings.catch_warnings(action="ignore", category=featlog.FeatlogWarning):
        table = featlog.extract(frame, code_column="code", language=language, jobs=1, **options)
    return table.to_pandas()


def test_every_call_is_kept_at_its_own_column():
    rows = extracted(list(CALLS), level="call", stage="source")
    for row in rows.itertuples():
        assert row.text.split("\n")[row.line - 1][row.column - 1 :].startswith(row.callee)
    own = rows[~rows.callee.isin(LOOP_MACROS)].sort_values(["line", "column"])
    assert own.groupby("text").callee.agg(" ".join).to_dict() == CALLS


@pytest.mark.parametrize("language", ["c", "c++"])
def test_a_macro_among_bare_statements_heads_a_loop(language):
    rows = extracted(list(CALLS)[:1], language, sets="natural_loops", level="natural_loop")
    assert [name.partition("(")[0] for name in rows.function] == ["snippet"]


def test_the_problem_says_what_was_guessed_or_left_out():
    call = "int a(int x){ return foo(x); }"
    problems = {
        f"#if 0\n#endif\n{call}": "does not declare: foo",
        f"#if 0\n{call.replace('foo', 'bar')}\n#else\n{call}\n#endif": "does not declare: foo",
        "#define GO(x) foo(x)\nint a(int x){ return GO(x); }": "does not declare: foo",
        f"#if 0\n{call}\n#endif\nint b(int x){{ return abs(x); }}": "",
        f" bar(1);\n}}\n{call}": "does not declare: foo; has code that is left out: on line 1",
        "int a(int x){\n x++;\n#else\n x--;\n#endif\n return x; }": "left out: on line 4",
        "f(1);\n```c\nint a(void){ return 1; }\n```": "has code that is left out: on line 1",
        "twice(int x) { return 2 * x; }": "",
    }
    rows = extracted(list(problems), sets="opcodes")
    for row in rows.itertuples():
        assert row.problem.endswith(problems[row.text]), row.text
        assert row.quality == ("inferred" if problems[row.text] else "exact"), row.text
