"""Functors and constraints. Expected values follow C++, which Soufflé's functors are made of."""

import math
from functools import cache

import pytest
from datalog_harness import on_every_engine, pointed_at, solve

from featlog.datalog import EvaluationError

SMALLEST, LARGEST = -(2**63), 2**63 - 1
VALUES = [
    ("number", "1 - 2 - 3", -4),
    ("number", "2 + 3 * 4", 14),
    ("number", "-2 ^ 2", -4),
    ("number", "2 ^ 3 ^ 2", 512),
    ("number", "2 ^ -1", 0),
    ("number", "2 * -3 + - -1", -5),
    ("number", "-7 / 2", -3),
    ("number", "-7 % 2", -1),
    ("number", "7 % -2", 1),
    ("number", "-9223372036854775808 % -1", 0),
    ("number", "0x1f + 0b101 + 010", 46),
    ("number", "9223372036854775807", LARGEST),
    ("number", "12 band 10", 8),
    ("number", "12 bor 3 band 1", 13),
    ("number", "12 bxor 10", 6),
    ("number", "bnot 5", -6),
    ("number", "1 bshl 2 + 1", 8),
    ("number", "1 bshl 63", SMALLEST),
    ("number", "1 bshl 64", 1),
    ("number", "-1 bshl 63", SMALLEST),
    ("number", "-3 bshl 1", -6),
    ("number", "-9 bshr 1", -5),
    ("number", "-1 bshru 60", 15),
    ("number", "-1 bshru 0", -1),
    ("number", "2 land 3", 1),
    ("number", "0 lor -2", 1),
    ("number", "2 lxor 3", 0),
    ("number", "lnot 0 + 1", 2),
    ("number", "1 lor 1 land 0", 1),
    ("number", "max(1, 7, 3) - min(4, -2)", 9),
    ("number", 'strlen("héllo")', 6),
    ("number", 'to_number("-12") + to_number("+010")', -2),
    ("number", "to_number(-2.9)", -2),
    ("number", "to_number(7u)", 7),
    ("unsigned", "18446744073709551615", 2**64 - 1),
    ("unsigned", "0xffffffffffffffffu / 2", LARGEST),
    ("unsigned", "bnot 0", 2**64 - 1),
    ("unsigned", "0xffffffffffffffff bshl 63", 2**63),
    ("unsigned", "0xffffffffffffffff bshr 63", 1),
    ("unsigned", 'to_unsigned("5") + to_unsigned(2.5) + to_unsigned(1)', 8),
    ("float", "7 / 2", 3.5),
    ("float", "to_float(7 / 2)", 3.0),
    ("float", "0.1 + 0.2", 0.1 + 0.2),
    ("float", "4.0 ^ 0.5 + 2.0 ^ 0.0 + 2.0 ^ -1.0", 3.5),
    ("float", "-(1.5)", -1.5),
    ("float", "1.0 / 0.0", math.inf),
    ("float", "-1.0 / 0.0", -math.inf),
    ("float", "10.0 ^ 400.0", math.inf),
    ("float", "to_float(9007199254740993)", 2.0**53),
    ("float", 'to_float("1.5e3") + to_float("2")', 1502.0),
    ("float", "max(0.5, 2)", 2.0),
    ("symbol", 'cat("a", "b", "c")', "abc"),
    ("symbol", 'substr("Hello", 1, 3)', "ell"),
    ("symbol", 'substr("Hello", 3, 99)', "lo"),
    ("symbol", 'substr("Hello", 3, -1)', "lo"),
    ("symbol", 'substr("Hello", 9, 1)', ""),
    ("symbol", 'substr("Hello", -1, 1)', ""),
    ("symbol", 'substr("héllo", 1, 2)', "é"),
    ("symbol", "to_string(-12)", "-12"),
    ("symbol", "to_string(-1.5)", "-1.500000"),
    ("symbol", "to_string(0.0078125)", "0.007812"),
    ("symbol", 'min("b", "B", "é")', "B"),
    ("symbol", 'max("b", "B", "é")', "é"),
    ("symbol", r'"\"\\\t\n"', '"\\\t\n'),
]
RANGES = [
    ("number", "range(1, 4)", [1, 2, 3]),
    ("number", "range(4, 1)", [4, 3, 2]),
    ("number", "range(2, 2)", []),
    ("number", "range(0, 10, 4)", [0, 4, 8]),
    ("number", "range(0, -9, -3)", [0, -3, -6]),
    ("number", "range(0, 5, -1)", []),
    ("number", "range(3, 5, 0)", [3]),
    ("number", "range(3, 3, 0)", []),
    ("number", "10 * range(1, 3) + range(0, 2)", [10, 11, 20, 21]),
    ("unsigned", "range(2, 0)", [2, 1]),
    ("float", "range(0, 1, 0.25)", [0, 0.25, 0.5, 0.75]),
    ("float", "range(2.5, 0)", [2.5, 1.5, 0.5]),
    ("float", "range(0.7, 0.8, 0.1)", [0.7, 0.7 + 0.1]),  # The sum rounds to just under 0.8.
]
CONSTRAINTS = [
    ('match("a.*", "abc")', True),
    ('match("b", "abc")', False),
    ('match("a|ab", "ab")', True),
    ('match("[[:alpha:]]+\\\\d", "ab1")', True),
    ('match(cat("a", "+"), "aa")', True),
    ('!match("a", "b")', True),
    ('contains("b", "abc")', True),
    ('contains("abc", "b")', False),
    ('contains("", "b")', True),
    ('!contains("b", "abc")', False),
    ('"B" < "a"', True),
    ('"a" < "ab"', True),
    ("0xffffffffffffffffu > 1", True),
    ("0.0 = -1.0 * 0.0", True),
    ("!(1 < 2)", False),
    ("!(1 < 2, 2 < 1)", True),
    ("!(1 < 2; 2 < 1)", False),
    ("true", True),
    ("false", False),
]
EXPECTED = {
    **{f"r(x: {t})|r({text}).": {(value,)} for t, text, value in VALUES},
    **{f"r(x: {t})|r(x) :- x = {text}.": {(x,) for x in xs} for t, text, xs in RANGES},
    **{f"r()|r() :- {text}.": {()} if holds else set() for text, holds in CONSTRAINTS},
}


@cache
def answers(engine):
    """One evaluation for all the cases, each in a component of its own."""
    text = "\n".join(
        f".comp C{i} {{ .decl {case.replace('|', ' ', 1)} }} .init c{i} = C{i}"
        for i, case in enumerate(EXPECTED)
    )
    return dict(zip(EXPECTED, solve(text, engine=engine).values(), strict=True))


@on_every_engine
@pytest.mark.parametrize("case", EXPECTED)
def test_value(case, engine):
    assert answers(engine)[case] == EXPECTED[case]


NUMBERS = ".decl n(x: number) n(0). n(2). n(9223372036854775807).\n.decl r(x: number)\n"


@on_every_engine
@pytest.mark.parametrize(
    ("rule", "cause", "place"),
    [
        ("r(1 + 4 / x) :- n(x).", "division by zero", "/ x"),
        ("r(x) :- n(x), 4 % x > 9.", "division by zero", "% x"),
        ("r(x) :- n(x), !n(x + 1).", "integer overflow", "+ 1"),
        ("r(s) :- s = sum x : n(x).", "integer overflow", "sum"),
        ("r(1) :- 0 > max y : { n(x), y = 4 / x }.", "division by zero", "/ x"),
        ("r(y) :- n(x), x < 9, y = range(0, 4 / x).", "division by zero", "/ x"),
        ("r(2). r(x * x) :- r(x).", "integer overflow", "* x"),
        ("r(to_number(0u - 1)).", "integer overflow", "- 1"),
        ("r(1) :- n(x), to_float(x) / 0.0 > 1.0.", "not a number", "/ 0.0"),
        ('r(to_number("px")).', "cannot be converted", "to_number"),
        ('r(strlen(substr("é", 0, 1))).', "splits a character", "substr"),
    ],
)
def test_a_failed_computation_names_its_place(rule, cause, place, engine):
    with pytest.raises(EvaluationError) as caught:
        solve(NUMBERS + rule, engine=engine)
    message = str(caught.value)
    assert "rules.dl:3:" in message
    assert cause in message
    assert "`r`" in message
    assert pointed_at(message).startswith(place)


@on_every_engine
def test_an_earlier_answer_does_not_hide_a_failure(engine):
    with pytest.raises(EvaluationError, match="division by zero"):
        solve(
            ".decl n(x: number) n(1). n(0). .decl r() r(). r() :- n(x), 1 / x > 0.", engine=engine
        )


@on_every_engine
def test_a_guard_protects_a_division_wherever_it_stands(engine):
    text = """
        .decl n(x: number) n(0). n(2).
        .decl safe(x: number, why: symbol) safe(2, "even").
        .decl zero(x: number) zero(0).
        .decl a, b, c, d, e(x: number)
        a(y) :- n(x), y = 4 / x, x != 0.
        b(x) :- n(x), 4 / x > 1, safe(x, _).
        c(4 / x) :- n(x), !zero(x).
        d(s) :- safe(x, _), s = sum y : { n(x), y = 4 / x }.
        e(4 / k) :- n(x), k = count : { safe(x, _) } * 2, k > 0.
    """
    assert solve(text, outputs="abcde", engine=engine) == dict.fromkeys("abcde", frozenset({(2,)}))
