import hashlib

import pandas as pd
import pyarrow as pa
import pytest
from watched_gcc import CALLS

import featlog

STACK = """\
    namespace util {
    template <class T> struct Stack {
        T *items;
        T top() const
        { return *items; }
    };
    int peek(Stack<int> s) { return s.top(); }
    }
    """


def digest(tokens):
    return hashlib.sha256(tokens.encode()).hexdigest()[:16]


def test_the_hash_ignores_the_head_the_layout_and_comments(cli, write, both_ways):
    code = """\
        int f(int a) { return a+1; }
        static long g(int a)
        {
            return a /* one more */ + 1;
        }
        int h(int a) { return a+2; }
        #define GETTER(name) int name(void) { return 1; }
        GETTER(made)
        """
    options = "--rules", write("calls.dl", CALLS), "--keys", "all"
    result = cli("extract", write("a.c", code), *options)
    assert [list(row.values())[1:] for row in result.rows] == [
        ["f", "1", "1", digest("{ return a + 1 ; }"), "f", "", "0"],
        ["g", "2", "5", digest("{ return a + 1 ; }"), "g", "", "0"],
        ["h", "6", "6", digest("{ return a + 2 ; }"), "h", "", "0"],
        ["made", "8", "", "", "made", "", "0"],
    ]
    assert "no text in C or C++ for `made`, so `last_line` is empty" in result.err
    assert "member_function" not in result.err


def test_a_class_is_told_from_a_namespace(write):
    table = featlog.extract(write("a.cc", STACK), keys=["short_name", "class", "last_line"])
    assert [key[3:] for key in table.keys] == [("top", "util::Stack", 5), ("peek", "", 7)]
    plain = featlog.extract("a.cc")
    assert (table.fingerprint, table.columns) == (plain.fingerprint, plain.columns)
    assert (table.to_numpy() == plain.to_numpy()).all()
    for name in ("t.parquet", "t.npz", "t.jsonl"):
        table.save(name)
        assert featlog.FeatureTable.load(name).keys == table.keys


def test_clang_does_not_guess_a_class(cli, write):
    result = cli("extract", write("a.cc", STACK), "--cc", "clang", "--keys", "class,last_line")
    assert [(x["class"], x["last_line"]) for x in result.rows] == [("", "5"), ("", "7")]
    assert "only GCC tells a class from a namespace" in result.err


def test_the_functions_of_snippets_have_keys_too():
    frame = pd.DataFrame({"class": ["mine"], "code": ["int f(int a) {\n  return a;\n}"]})
    with pytest.warns(featlog.FeatlogWarning, match="`class` is called `input_class`"):
        table = featlog.extract(frame, code_column="code", level="function", keys="all")
    (row,) = table.to_arrow().to_pylist()
    assert (row["last_line"], row["body_hash"]) == (3, digest("{ return a ; }"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [("--keys last_lien", "last_line"), ("--keys all --level file", "use --level function")],
)
def test_a_wrong_call_names_its_cause(cli, write, words, cause):
    result = cli("extract", write("a.c", "void f() {}"), *words.split())
    assert result.status == 2 and cause in result.err


def test_a_lone_method_of_a_snippet_has_the_names_that_it_was_written_with():
    expected = {
        "ui::Size ui::Panel::size(int n) { return other::size(n); }": ("size", "ui::Panel"),
        "template <class T> Box<T>::Box(int n) : count(n) {}": ("Box", "Box"),
        "Panel::~Panel() { close(); }": ("~Panel", "Panel"),
        "bool Panel::operator<(int n) const { return width < n; }": ("operator<", "Panel"),
        "Panel::operator bool() const { return width; }": ("operator bool", "Panel"),
        "int size() const { return count; }": ("size", None),
    }
    snippets = pa.table({"code": list(expected)})
    with pytest.warns(featlog.FeatlogWarning) as said:
        table = featlog.extract(
            snippets, code_column="code", language="c++", level="function", keys="short_name,class"
        )
    assert [key[-2:] for key in table.keys] == list(expected.values())
    assert any("may not name its class" in str(each.message) for each in said)
