"""One-off queries."""

import pytest
from datalog_harness import load, pointed_at, solve

from featlog.datalog import RuleError
from featlog.datalog.body_query import QUERY, with_query

RULES = load("""
    .type Block <: number .type Function <: number .type Entry <: Block .type Id = Block | Function
    .decl block(b: Block, f: Function) block(1, 10). block(2, 10). block(3, 20).
    .decl entry(b: Entry) entry(1).
    .decl name(f: Function, s: symbol) name(10, "main").
""")


@pytest.mark.parametrize(
    ("body", "columns", "rows"),
    [
        ("block(b, f), !entry(b)", "b: Block, f: Function", {(2, 10), (3, 20)}),
        ("block(b, _f), entry(b).", "b: Entry", {(1,)}),
        (
            "n = count : block(b, f), name(f, s)",
            "n: number, f: Function, s: symbol",
            {(2, 10, "main")},
        ),
        ("entry(x); name(x, _)", "x: Id", {(1,), (10,)}),
        ("entry(1)", "", {()}),
        ("entry(2)", "", set()),
    ],
)
def test_answers(body, columns, rows):
    rules = with_query(RULES, body)
    assert ", ".join(f"{c.name}: {c.type}" for c in rules.relations[QUERY].columns) == columns
    assert solve(rules, outputs=[QUERY])[QUERY] == rows
    assert QUERY not in RULES.relations


@pytest.mark.parametrize(
    ("body", "place", "words"),
    [
        ("entry(b), blok(b, _)", "blok(b, _)", "did you mean `block`?"),
        ("entry(b), !block(b, f)", "f)", "`f` is not bound"),
        ("entry(x); name(_, x)", "x); name(_, x)", "type clash"),
        ("entry(b),", "", "unexpected end"),
        ("", "", "unexpected end"),
    ],
)
def test_errors_point_into_the_body(body, place, words):
    with pytest.raises(RuleError) as caught:
        with_query(RULES, body)
    assert str(caught.value).startswith("<query>:1:")
    assert pointed_at(str(caught.value)) == place
    assert words in str(caught.value)
