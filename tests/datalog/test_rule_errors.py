"""Wrong and unsupported rules: the message, the caret and the suggestion."""

import random

import pytest
from datalog_harness import load, pointed_at, refusal

from featlog.datalog import RuleError

PRELUDE = (
    ".type Block <: number .type Function <: number "
    ".decl block(b: Block, f: Function) .decl name(f: Function, s: symbol) .decl r(x: number)\n"
)
WRONG = [
    ("r(b) :- blokc(b, _).", "blokc", "did you mean `block`?"),
    ("r(b) :- block(b).", "block", "takes 2 arguments, not 1"),
    ("r(b) :- block(b).", "block", "block(b: Block, f: Function)"),
    (".decl s(b: Blok)", "Blok", "did you mean `Block`?"),
    ("r(s) :- name(_, s).", "s)", "`s` has type symbol, but column `x` of `r` takes number"),
    ("r(b) :- block(b, _), name(b, _).", "b, _).", "`b` has type Block"),
    ("r(b) :- block(b, f), b = f.", "= f", "no value is both Block and Function"),
    ("block(x, 1) :- r(x).", "x, 1", "as(..., Block)"),
    ("r(x + 0.5) :- r(x).", "+", "mixes number and float"),
    ("r(1) :- name(_, s), s * 2 > 0.", "s * 2", "`*` takes number or unsigned or float"),
    ("r(1) :- name(_, s), s + 1 > 0.", "+ 1", "`+` mixes symbol and number"),
    ("r(1) :- 1.0 < mean b : block(b, _).", "b :", "to_float"),
    ("r(1) :- _m = min s : name(_, s).", "s :", "`min` takes number"),
    ("r(as(s, number)) :- name(_, s).", "s, number", "only changes the declared type"),
    ("r(9223372036854775808).", "922", "does not fit"),
    ('r(strlen("a", "b")).', "strlen", "takes 1 argument, not 2"),
    ("r(range(1)).", "range", "2 or 3 arguments"),
    ("r(x).", "x", "`x` is not bound"),
    ("r(totl) :- total = count : block(_, _).", "totl", "did you mean `total`?"),
    ("r(b) :- block(b, _), !block(b, f).", "f)", "write `_` for any value"),
    ("r(y) :- y = x + 1.", "x + 1", "`x` is not bound"),
    ("r(x) :- r(x + 1).", "x + 1", "`x` is not bound"),
    ("r(b) :- block(b, _); name(_, _).", "b) :-", "`b` is not bound"),
    ("r(n) :- n = sum b : name(_, _).", "b :", "inside the aggregate's braces"),
    ("r(b) :- block(b, f), b != f.", "!= f", "no value is both Block and Function"),
    ("r(f) :- 1 = count : block(_, f).", "count", "bind it with an atom outside"),
    ("r(n) :- n = count : block(n, _).", "n, _", "needs `n`, which needs the aggregate"),
    ("r(n) :- n = count : { block(_, _); name(_, _) }.", "count", "disjunction"),
    ("r(_) :- block(_, _).", "_) :-", "head"),
    ("r(1) :- _ > 1.", "_", "named variable"),
    (".decl s(x: number) s(x) :- r(x). r(b) :- block(b, _), !s(b).", "s(b)", "r -> s -> r"),
    ("r(n) :- n = count : r(_).", "r(_)", "aggregation in a cycle"),
    (".decl r(y: number)", "r(y", "declared twice"),
    (".decl s(a: number, a: number)", "a: number)", "two columns"),
    (".type A = B .type B = A", "A = B", "in terms of itself"),
    (".type U = Block | symbol", "symbol", "mixes number and symbol"),
    (".type U = Block | Function .type S <: U", "U", "subtype of a union"),
    (".decl e(a: number) eqrel", "e(", "two columns"),
    (".comp Graph {} .init g = Grpah", "Grpah", "did you mean `Graph`?"),
    (".comp A<T> {} .init a = A", "A", "takes 1 parameter, not 0"),
    (".comp A { .init a = A } .init a = A", "A }", "itself"),
    (".comp A { .decl p() } .comp B : A { .override p } .init b = B", "p }", "overridable"),
    (".output q", "q", "unknown relation"),
    ('.input r(delimeter=",")', "r(", "did you mean `delimiter`?"),
    ('.input r(columns="0:1")', "r(", "1 different field number"),
    (".dcl s(x: number)", ".dcl", "did you mean `.decl`?"),
    ("r(1) :- r(x), x == 1.", "==", "equality is `=`"),
    ("r(1) :- r(x), not r(2).", "not", "negation is `!`"),
    ("r(x) :- r(y), x = to_flaot(y).", "to_flaot", "did you mean `to_float`?"),
    (".decl s(count: number)", "count", "reserved word"),
    ("r(sum) :- r(sum).", "sum) :-", "reserved word"),
    ("r(n) :- n = count { r(_) }.", "{", "`:`"),
    ("r(1) :- r(2)\nr(3).", "", "full stop"),
    ("r(1) :- r(2)", "", "unexpected end"),
    ("r('a').", "'a'", "double quotes"),
    ('name(1, "a).', '"a', "not closed"),
    (r'name(1, "\d").', r"\d", "unknown escape"),
    ("/* r(1).", "/*", "never closed"),
    ("@[feature] r(1).", "@[", "not on a declaration"),
    ("r([1, 2]).", "[1, 2]", "but column `x` of `r` takes number"),
    ("r($Leaf()).", "$Leaf", "unknown branch `Leaf`"),
    ("r(@f(1)).", "@f", "unknown functor `f`"),
    (".type P = [a: number] .decl p(x: P) p([1, 2]).", "[1, 2]", "takes 1 field, not 2"),
    (".type P = [a: number] .decl p(x: P) r(1) :- p(x), p(y), x < y.", "x < y", "have no order"),
    (".type P = [a: number] .decl p(x: P) p([y]) :- r(_).", "y]", "`y` is not bound"),
    (".type T = A {} | B {x: number} .decl t(x: T) t(nil).", "nil", "type clash"),
    (".decl s(a: number) choice-domain b", "b", "`b`"),
    ("r(" + "1 + " * 3000 + "1).", "r(1 +", "too deeply"),
    ("r(1) :- " + "(r(1); r(2)), " * 11 + "true.", "r(1) :-", "over 1024 alternatives"),
]
UNSUPPORTED = [
    (".decl s(x: Block<>)", "lattices"),
    (".input r(IO=sqlite)", "IO=sqlite"),
]


@pytest.mark.parametrize(("text", "place", "words"), WRONG, ids=[case[0][:50] for case in WRONG])
def test_wrong_rule(text, place, words):
    message = refusal(PRELUDE + text)
    assert "rules.dl:2:" in message.splitlines()[0]
    assert pointed_at(message).startswith(place)
    assert words in message
    assert "#" not in message  # the compiler's own variable names


@pytest.mark.parametrize(("text", "construct"), UNSUPPORTED)
def test_unsupported_construct_is_refused_by_name(text, construct):
    first_line = refusal(PRELUDE + text).splitlines()[0]
    assert "rules.dl:2:" in first_line
    assert construct in first_line
    assert "not supported" in first_line


def test_the_layout_of_a_message():
    message = refusal(".decl edge(a: number)\n\tedge(x) :- egde(x).")
    assert message.partition("rules.dl")[2].splitlines() == [
        ":2:13: error: unknown relation `egde`",
        "    \tedge(x) :- egde(x).",
        "    \t           ^",
        "hint: did you mean `edge`?",
    ]


def test_damaged_rules_load_or_get_a_rule_error():
    text = """
        @[ feature ( default = - 1 , rollup = [ max ] ) ] .decl s ( x : number , y : Block )
        .comp C < T > { .decl p ( x : T ) overridable p ( 1 ) . } .init c = C < number >
        s ( n + 1 , b ) :- block ( b , f ) , ! name ( f , "a" ) ,
            ( c.p ( n ) ; n = range ( 1 , 3 ) ) , match ( "a" , cat ( "a" , "b" ) ) ,
            n < max k : { block ( k , f ) , 1 = count : r ( _ ) } .
        .output s ( delimiter = "," )
    """
    words = text.split()
    assert "s" in load(PRELUDE + " ".join(words)).relations
    generator = random.Random(0)
    for _ in range(600):
        damaged = list(words)
        start = generator.randrange(len(words))
        damaged[start : start + generator.randint(0, 2)] = generator.sample(
            words, generator.randint(0, 1)
        )
        try:
            load(PRELUDE + " ".join(damaged))
        except RuleError as error:
            assert "rules.dl:2:" in str(error)
