"""Python does for an author what the commands do."""

import base64
import re

import pandas as pd
import pytest

import featlog

pytestmark = pytest.mark.filterwarnings("error")

NAMES = "function(_f), function_name(_f, name)"
STORES = featlog.Rules("""
    @[feature(rollup = [sum])] .decl stores(f: Function, n: number)
    stores(f, n) :- function(f), n = count : { instruction_function(i, f), store(i) }.
""")


@pytest.fixture(autouse=True)
def project(write):
    write("src/a.c", '#include "name.h"\nvoid NAME(int *p) {\n*p = 1; // expect: stores=1\n}\n')
    write("include/name.h", "#define NAME first\n")


def test_a_query_gives_entities_by_name_or_number():
    def ask(body, **options):
        return featlog.query("src", body, flags="-Iinclude", rules=STORES, **options)

    assert ask("stores(f, n)").to_pylist() == [{"f": "first", "n": 1}]
    assert ask("store(i)").to_pandas()["i"][0].startswith("src/a.c:3: ")
    assert isinstance(ask("store(i)", ids=True)["i"][0].as_py(), int)
    assert [repr(ask(body)) for body in ("store(_)", "load(_)")] == ["yes", "no"]
    named = featlog.relations("src", "function", flags="-Iinclude", ids=False)
    assert named["function"].to_pylist() == [{"f": "first"}]


def test_wrong_calls():
    with pytest.raises(featlog.FeatlogError, match="did you mean `store`"):
        featlog.query("src", "stor(i)")
    with pytest.raises(TypeError, match="did you mean `flags`"):
        featlog.query("src", NAMES, flag="-O2")
    with pytest.raises(featlog.FeatlogError, match=r"name\.h"):
        featlog.query("src", NAMES)


def test_explain_check_and_test(cli, write):
    said = featlog.explain(
        "src", "stores", rules=featlog.Rules(STORES.text, "s.dl"), flags="-Iinclude"
    )
    write("s.dl", STORES.text)
    assert f"{said}\n" == cli("explain", "src", "stores", "--rules", "s.dl", "--", "-Iinclude").out
    wrong = featlog.Rules(STORES.text.replace("store(i)", "load(i)").replace("(i, f)", "(i, fn)"))
    assert [(x.file, x.line, x.severity) for x in featlog.check(wrong)] == [
        ("<rules>", 3, "warning")
    ]
    assert featlog.test("src", rules=STORES, flags="-Iinclude").passed == 1
    with pytest.warns(featlog.FeatlogWarning, match="`fn`"):
        assert not featlog.test("src", rules=wrong, flags="-Iinclude")


def test_snippets():
    frame = pd.DataFrame(
        {"id": [7, 8], "code": ["int f(T *p) { return 1; }", "void g() { x = 1; }"]}
    )
    answer = featlog.query(frame, "stores(f, 1)", rules=STORES, code_column="code")
    assert answer.to_pylist() == [{"id": 8, "snippet": 1, "f": "g"}]
    said = featlog.explain(frame, "stores", rules=STORES, code_column="code", rows=[1])
    assert "row 1:1 | void g() { x = 1; }" in said
    assert "row 0" not in said


WEIGHED = featlog.Rules("""
    .decl weight(name: symbol, n: number) .input weight
    .functor twice(n: number): number
    @[feature(rollup = [sum])] .decl heavy(f: Function, n: number)
    heavy(f, @twice(n)) :- function_name(f, name), weight(name, n).
""")
FRAME = pd.DataFrame({"n": [21, 5], "name": ["first", "other"]})


def twice(n):
    return 2 * n


@pytest.mark.parametrize("facts", [FRAME, {"weight": FRAME}, {"weight": FRAME.set_index("name")}])
def test_facts_in_a_data_frame_and_functors_in_a_pipeline(facts):
    given = {"rules": WEIGHED, "facts": facts, "functors": {"twice": twice}, "flags": "-Iinclude"}
    assert featlog.FeatureExtractor(**given).fit_transform(["src"]).tolist() == [[42]]


def test_facts_that_no_rule_reads():
    given = {"rules": WEIGHED, "functors": {"twice": twice}, "flags": "-Iinclude"}
    with pytest.warns(featlog.FeatlogWarning, match="an `.input` for <facts height>"):
        featlog.extract("src", facts={"weight": FRAME, "height": FRAME}, **given)


def test_includes_are_found_in_the_given_folders(write):
    write("shared/parts.dl", ".decl part(f: Function) part(f) :- function(f).")
    rules = featlog.Rules("""
        .include "parts.dl"
        @[feature] .decl whole(f: Function, n: number)  whole(f, 1) :- part(f).
    """)
    given = {"rules": rules, "include": "shared", "flags": "-Iinclude"}
    assert featlog.extract("src", **given).to_numpy().tolist() == [[1]]
    assert len(featlog.relations("src", "part", **given)["part"]) == 1
    assert "whole" in featlog.graph("src", "calls", attributes="whole", **given).nodes.column_names


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"wieght": FRAME}, "not among <facts wieght>"),
        ({"weight": FRAME.assign(n=[1.5, 2])}, "row 1: `1.5` does not fit"),
        (FRAME[["name"]], "no column `n`"),
        ({"weight": [("first", 1)]}, "not list"),
    ],
)
def test_facts_that_do_not_fit(facts, said):
    with pytest.raises(featlog.FeatlogError, match=said):
        featlog.extract("src", rules=WEIGHED, facts=facts, functors={"twice": twice})


def test_what_a_notebook_shows_holds_the_code_as_text():
    code = featlog.Code('const char *f(void) { return "<script>"; }', "<i>.c")
    shown = [
        featlog.extract(code),
        featlog.query(code, "function_location(_, file, _, _)"),
        featlog.explain(code, "instruction"),
    ]
    for html in (each._repr_html_() for each in shown):
        assert "&lt;i&gt;.c" in html
        assert not re.search("<i>|<script>", html)
    picture = re.search('base64,(.*?)"', featlog.graph(code)._repr_html_())[1]
    assert "&lt;script&gt;" in base64.b64decode(picture).decode()


@pytest.mark.parametrize(
    ("rule", "message", "hint"),
    [
        ('library_effect("crc", "read", 1).', 'is never "read"', "`reads`"),
        ('r(1) :- parse_role(_, "conditon").', 'is never "conditon"', "`condition`"),
        ('r(1) :- function("main").', "type clash", "function_name("),
        ("r(1) :- 0.0 < log(2.0).", "needs an `@`", "`@log`"),
        ("r(1) :- 0.0 < @pow(2.0, 2.0).", "unknown functor", "x ^ y"),
    ],
)
def test_check_names_the_cure_of_a_slip(rule, message, hint):
    (found,) = featlog.check(featlog.Rules(f"/// A result.\n.decl r(n: number)\n{rule}"))
    assert message in found.message
    assert hint in found.hint


def test_a_series_is_no_table_of_facts(write):
    rules = featlog.Rules(".decl r(n: number) .input r")
    with pytest.raises(featlog.FeatlogError, match=r"must be a path, a DataFrame.* not Series"):
        featlog.query(write("a.c", "int x;"), "r(n)", rules=rules, facts={"r": pd.Series([1])})
