"""Files, includes, the library, and what a rule set says about itself."""

import subprocess
import sys

import pytest
from datalog_harness import load, solve

from featlog.datalog import RuleError, load_rules

LIBRARY = """
    .once
    .type Node <: number
    .decl node(n: Node) .input node
    .decl size(k: number) size(k) :- k = count : node(_).
    .comp Double { .decl twice(k: number) twice(2 * k) :- size(k). }
    .init double = Double
"""


@pytest.fixture
def with_library(tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/base.dl").write_text(LIBRARY)

    def load_user(text):
        (tmp_path / "user.dl").write_text(f'.include "base.dl"\n{text}')
        return load_rules([tmp_path / "user.dl"], library=tmp_path / "library")

    return load_user


def test_declarations_carry_their_docs_annotations_and_place():
    rules = load(
        "/// An id.\n.type Id <: unsigned\n"
        "// Not a doc.\n/// First.\n///\n/// Second.\n"
        '@[feature(default = -1.5, rollup = [max, mean], unit = "ms", n = 3)] @[stable]\n'
        ".decl cost(i: Id, c: float)\n.decl plain()"
    )
    cost = rules.relations["cost"]
    assert cost.doc == "First.\n\nSecond."
    assert cost.annotations == {
        "feature": {"default": -1.5, "rollup": ["max", "mean"], "unit": "ms", "n": 3},
        "stable": {},
    }
    assert [(c.name, c.type, c.primitive) for c in cost.columns] == [
        ("i", "Id", "unsigned"),
        ("c", "float", "float"),
    ]
    assert (cost.location.line, cost.location.column) == (8, 7)
    assert (rules.relations["plain"].doc, rules.relations["plain"].annotations) == ("", {})
    assert (rules.types["Id"].doc, rules.types["Id"].primitive) == ("An id.", "unsigned")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_encodings_and_crlf(tmp_path, encoding):
    path = tmp_path / "rules.dl"
    path.write_bytes('/// Soufflé\r\n.decl r(s: symbol)\r\nr("é").\r\n'.encode(encoding))
    rules = load_rules([path])
    assert (rules.relations["r"].doc, rules.relations["r"].location.line) == ("Soufflé", 2)
    assert solve(rules) == {"r": {("é",)}}


def test_a_file_is_read_once_and_in_order(tmp_path):
    (tmp_path / "a.dl").write_text('.decl a() .include "b.dl" .decl c()')
    (tmp_path / "b.dl").write_text('#include "a.dl"\n.decl b()')
    rules = load_rules([tmp_path / "a.dl", tmp_path / "b.dl", tmp_path / "a.dl"])
    assert list(rules.relations) == ["a", "b", "c"]


def test_each_component_gets_what_it_includes_unless_that_says_once(tmp_path):
    (tmp_path / "each.dl").write_text(".decl each()")
    (tmp_path / "once.dl").write_text(".once .decl once()")
    body = '{ .include "each.dl" .include "once.dl" }'
    (tmp_path / "main.dl").write_text(f".comp A {body} .comp B {body} .init a = A .init b = B")
    assert list(load_rules([tmp_path / "main.dl"]).relations) == ["a.each", "a.once", "b.each"]


def test_unreadable_files(tmp_path, with_library):
    with pytest.raises(RuleError, match=r"absent\.dl: No such file"):
        load_rules([tmp_path / "absent.dl"])
    with pytest.raises(RuleError, match="is a folder"):
        load_rules([tmp_path])
    with pytest.raises(RuleError, match=r"(?s)user\.dl:2:10.*did you mean `base\.dl`"):
        with_library('.include "bsae.dl"')


def test_a_users_relation_shadows_the_librarys(with_library):
    rules = with_library(
        ".decl size(k: number) size(100). .decl mine(k: number) mine(k) :- size(k)."
        " .init own = Double"
    )
    answers = solve(rules, {"node": [(1,), (2,)]})
    assert answers["mine"] == {(100,)}
    assert answers["double.twice"] == answers["own.twice"] == {(4,)}
    (hidden,) = (r for r in rules.relations.values() if r.name == "size" and r.in_library)
    assert answers[hidden.key] == {(2,)}
    (warning,) = rules.warnings
    assert "user.dl:2:7: warning: `size`" in warning
    assert rules.digest(["double.twice"]) == with_library("").digest(["double.twice"])


def test_types_components_and_instances_shadow_too(with_library):
    rules = with_library(
        '.type Node <: symbol .comp Double { .decl twice(n: Node) twice("x"). }'
        " .init double = Double"
    )
    assert solve(rules)["double.twice"] == {("x",)}
    assert rules.relations["node"].columns[0].primitive == "number"
    assert rules.is_local("node", ["Node"])
    assert len(rules.warnings) == 3


@pytest.mark.parametrize("text", ["size(3).", "double.twice(k) :- size(k).", ".input size"])
def test_a_user_cannot_add_to_a_library_relation(with_library, text):
    with pytest.raises(RuleError, match="belongs to the library"):
        with_library(text)


BASE = ".decl a, b(x: number) .input a, b @[f(d = 0)] .decl r(x: number) r(x) :- a(x), x > 1."


def test_inputs_for():
    assert load(BASE).inputs_for(["r"]) == {"a"}
    with pytest.raises(RuleError, match="unknown relation `q`"):
        load(BASE).inputs_for(["q"])


def test_the_digest_sees_meaning_and_not_layout():
    digest = load(BASE).digest(["r"])
    assert load("/// Doc.\n.decl z() z(). " + BASE.replace(" ", "\n ")).digest(["r"]) == digest
    edits = [
        ("> 1", "> 2"),
        ("> 1", ">= 1"),
        ("a(x),", "b(x),"),
        ("d = 0", "d = 1"),
        ("1.", "1. r(0)."),
    ]
    digests = {load(BASE.replace(*edit)).digest(["r"]) for edit in edits}
    assert len(digests - {digest}) == len(edits)


SCHEMA = """
    .type F <: number .type B <: number .type Exit <: B
    .decl function(f: F) .decl block(b: B, f: F) .decl edge(a: B, b: B) .decl exit(b: Exit)
    .decl name(f: F, s: symbol) .decl option(s: symbol)
    .input function, block, edge, exit, name, option
    .decl known(s: symbol) known("main").
    .decl path(a: B, b: B) path(a, b) :- edge(a, b). path(a, c) :- path(a, b), path(b, c).
    .decl r(f: F, n: number)
"""


@pytest.mark.parametrize(
    ("rule", "is_local"),
    [
        ("r(f, n) :- function(f), n = count : { block(b, f), edge(b, _to) }.", True),
        ("r(f, 1) :- block(b, f), path(b, b), !exit(b).", True),
        ("r(f, 1) :- name(f, s), known(s).", True),
        ("r(f, 1) :- block(a, f), edge(b, _), a = b.", True),
        ("r(f, n) :- function(f), n = max k : { block(b, f), k = count : edge(b, _) }.", True),
        ("r(f, 1) :- function(f), b = min a : block(a, f), edge(b, _).", True),
        ("r(f, n) :- function(f), n = count : function(_).", False),
        ("r(f, 1) :- name(f, s), name(g, s), f != g.", False),
        ("r(f, 1) :- name(f, s), option(s).", False),
        ('r(f, 1) :- function(f), !name(_, "main").', False),
        ("r(f, 1) :- block(b, f), edge(b + 1, _).", False),
        ("r(f, n) :- function(f), n = count : { function(g), g < f }.", False),
        ("r(0, 1) :- block(b, _), !exit(b).", False),
        ("r(f, 1) :- function(f). r(0, 0).", False),
    ],
)
def test_is_local(rule, is_local):
    assert load(SCHEMA + rule).is_local("r", ["F", "B"]) is is_local


def test_slow_libraries_are_imported_only_when_needed(tmp_path):
    (tmp_path / "r.dl").write_text(".decl a(s: symbol) .input a .decl r(s: symbol) r(s) :- a(s).")
    script = """if True:
        import pathlib, sys
        from featlog.datalog import evaluate, load_rules
        rules = load_rules([pathlib.Path("r.dl")])
        print(sorted({"duckdb", "pyarrow", "pandas"} & sys.modules.keys()))
        from featlog.datalog.arrow_tables import table_of
        evaluate(rules, {"a": table_of(rules.relations["a"], [("x",)])}, ["r"])
        print(sorted({"duckdb", "pyswip", "pandas"} & sys.modules.keys()))
    """
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["[]", "[]"]
