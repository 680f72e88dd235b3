import numpy as np
import pytest
from watched_gcc import calling

import featlog

HEAD = "void g(void), log_value(int);\n"
SUM = """int {}(const int *values, int count) {{
    int total = 0;
    for (int i = 0; i < count; i++) total += values[i];
    {}return total;
}}
"""
LENGTH = "int {}(const char *text) {{ const char *p = text; while (*p) p++; return p - text; }}\n"
SWAP = "void swap(double *left, double *right) { double t = *left; *left = *right; *right = t; }\n"


def changes(result):
    names = "change", "file", "function", "old_file", "old_function", "calls"
    return [tuple(row[name] for name in names) for row in result.rows]


def test_each_kind_of_change(repo, cli, calls):
    kept = "void kept(void) { g(); }\n"
    old = [SUM.format("sum", ""), LENGTH.format("length"), SWAP, kept, calling("more", 1)]
    repo.commit({"a.c": HEAD + "".join(old) + "int limit(void) { return 7; }\n"})
    new = [SUM.format("add_up", "log_value(total); "), calling("more", 3), calling("fresh", 2)]
    reformatted = "\n/* A comment. */\nvoid kept(void)\n{\n  g(); // Another.\n}\n"
    repo.commit(
        {
            "a.c": HEAD + "".join(new) + "int limit(void) { return 8; }\n" + reformatted,
            "b.c": LENGTH.format("length"),
        }
    )
    result = cli("diff", "repo", "HEAD~1", "HEAD", *calls)
    assert (result.status, result.err) == (0, "")
    assert result.out.startswith("file,function,line,change,old_file,old_function,old_line,calls\n")
    a, b = "repo/a.c", "repo/b.c"
    assert sorted(changes(result)) == [
        ("added", a, "fresh", "", "", "2"),
        ("changed", a, "limit", a, "limit", "0"),
        ("changed", a, "more", a, "more", "2"),
        ("moved", b, "length", a, "length", "0"),
        ("removed", a, "swap", a, "swap", "0"),
        ("renamed", a, "add_up", a, "sum", "1"),
    ]
    assert cli("diff", "repo", "HEAD", "HEAD", *calls).rows == []


def test_each_folder_has_its_own_headers(cli, calls, write):
    for folder, body in (("old", "g();"), ("new", "g(); g(); g();")):
        write(f"{folder}/include/step.h", f"#define STEP {body}\n")
        write(f"{folder}/a.c", f"#include <step.h>\n{HEAD}void f(void) {{ STEP }}\n{SWAP}")
    for flag in ("-Iinclude", "-Inew/include"):
        result = cli("diff", "old", "new", *calls, "--", flag)
        assert changes(result) == [("changed", "new/a.c", "f", "old/a.c", "f", "2")]


def test_an_inlined_callee_changes_its_caller(cli, calls, write):
    text = HEAD + "static inline void callee(void) {{ {} }}\nvoid caller(void) {{ callee(); }}\n"
    files = write("old.c", text.format("g();")), write("new.c", text.format("g(); g();"))
    found = {(row["function"], row["calls"]) for row in cli("diff", *files, *calls).rows}
    assert found == {("callee", "1"), ("caller", "1")}


def test_a_file_that_fails_has_no_function_removed_or_moved(repo, cli, calls):
    repo.commit({"a.c": LENGTH.format("length"), "b.c": calling("h", 1)})
    broken = LENGTH.format("length") + "int broken("
    repo.commit({"a.c": broken, "b.c": calling("h", 1) + LENGTH.format("copy")})
    result = cli("diff", "repo", "HEAD~1", "HEAD", *calls)
    assert (result.status, changes(result)) == (1, [("added", "repo/b.c", "copy", "", "", "0")])


def test_overloads_and_lambdas_keep_their_partners(cli, calls, write):
    text = """void g();
        void put(int) {{ g(); }}
        void put({} x) {{ g(); g(); }}
        void run() {{
            {}
            [] {{ g(); g(); g(); }}();
        }}"""
    files = (
        write("old.cc", text.format("float", "")),
        write("new.cc", text.format("double", "[] {}();")),
    )
    rows = cli("diff", *files, *calls, "--stage", "source", "--keys", "short_name").rows
    assert [(x["change"], x["short_name"], x["line"], x["old_line"], x["calls"]) for x in rows] == [
        ("changed", "put", "3", "3", "0"),
        ("changed", "run", "4", "4", "1"),
        ("added", "lambda", "5", "", "0"),
    ]


def test_a_difference_is_the_new_row_minus_the_old_one(repo, write):
    empty = repo.commit({"README": "No code yet."})
    texts = [HEAD + SUM.format("sum", more) for more in ("", "if (total) g(); ")]
    old, new = (repo.commit({"a.c": text}) for text in texts)
    sets = ["milepost", "metrics", "structure"]
    before, after = featlog.extract("repo", revision=[old, new], sets=sets).to_numpy()
    for versions, expected in (((old, new), after - before), ((new, empty), -after)):
        table = featlog.diff("repo", *versions, sets=sets)
        np.testing.assert_allclose(table.to_numpy(), [expected])
    table.save("diff.npz")
    assert featlog.FeatureTable.load("diff.npz").keys == table.keys


def test_without_text_the_features_pair_a_renamed_function(cli, write):
    text = "subroutine {}(a, n)\n  real a(n)\n  do i = 1, n\n    a(i) = 2 * a(i)\n  end do\nend\n"
    result = cli("diff", write("a.f90", text.format("twice")), write("b.f90", text.format("scale")))
    assert [(x["change"], x["old_function"]) for x in result.rows] == [("renamed", "twice")]
    assert "only a change in the features is seen" in result.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("repo", "name a repository and two of its revisions"),
        ("HEAD~1 HEAD", "HEAD~1 does not exist; name a repository"),
        ("repo v9 HEAD", "`v9` names no commit"),
        ("repo repo/a.c", "a folder can't be compared with a file"),
    ],
)
def test_a_wrong_call_names_its_cause(repo, cli, calls, words, cause):
    repo.commit({"a.c": calling("f", 1)})
    result = cli("diff", *words.split(), *calls)
    assert (result.status, result.out) == (2, "") and cause in result.err


def test_a_function_that_only_lost_its_row_is_not_compared(cli, calls, write):
    both = """void g();
        template <class T> void generic(T) { [] { g(); }(); }
        template <class T> struct Box { void put(T) { g(); } ~Box() {} void operator()() {} };
        template <class T> void overloaded(T *) {}
        #ifdef ON
        void optional() { g(); }
        #endif
        """
    gone = "void overloaded(int) { g(); }\nvoid use() { generic(1); Box<int> b; b.put(1); b(); }\n"
    write("old/a.cc", f'#define ON\n#include "a.h"\n{both}{gone}')
    write("new/a.cc", both + "void use() {}\n")
    for folder in ("old", "new"):
        write(f"{folder}/a.h", "static int helper() { return 1; }\n")
    for versions, change in ((("old", "new"), "removed"), (("new", "old"), "added")):
        result = cli("diff", *versions, *calls)
        found = sorted((row["change"], row["function"]) for row in result.rows)
        assert found == sorted([(change, "overloaded(int)"), ("changed", "use()")])
        assert "helper at new/a.h:1" in result.err
