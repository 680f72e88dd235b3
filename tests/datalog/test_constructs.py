"""Choice, subsumption, counters, macros, functors, and text as Soufflé reads and matches it."""

import pytest
from datalog_harness import database, load, on_every_engine, refusal, solve

from featlog.datalog import EvaluationError
from featlog.datalog.fact_export import souffle_warnings
from featlog.datalog.provenance import explain
from featlog.datalog.rule_errors import RuleWarning

DISTANCES = """
.decl edge(a: number, b: number, cost: number) .input edge
.decl distance(b: number, d: number)
distance(1, 0).
distance(b, d + cost) :- distance(a, d), edge(a, b, cost).
distance(b, longer) <= distance(b, shorter) :- shorter <= longer.
"""
CYCLE = {"edge": [(1, 2, 1), (1, 3, 9), (2, 3, 2), (3, 1, 1), (3, 4, 1)]}


@on_every_engine
def test_subsumption_keeps_the_shortest_distances_of_a_cycle(engine):
    assert solve(DISTANCES, CYCLE, engine=engine)["distance"] == {(1, 0), (2, 1), (3, 3), (4, 4)}


def test_explain_follows_the_shortest_way():
    rules = load(DISTANCES)
    tree = explain(rules, database(rules, CYCLE), "distance", (3, 3))
    assert [each.values for each in tree.support.tuples] == [(2, 1), (2, 3, 2)]
    assert explain(rules, database(rules, CYCLE), "distance", (3, 9)) is None


@on_every_engine
def test_a_choice_makes_a_spanning_tree(engine):
    text = """
    .decl edge(a: number, b: number) .input edge
    .decl tree(parent: number, child: number) choice-domain child
    tree(0, 1).
    tree(a, b) :- tree(_, a), edge(a, b).
    """
    edges = [(1, 2), (1, 3), (2, 3), (2, 4), (3, 4), (4, 1)]
    assert solve(text, {"edge": edges}, engine=engine)["tree"] == {(0, 1), (1, 2), (1, 3), (2, 4)}


def test_a_choice_prefers_a_symbol_that_a_rule_states():
    text = """
    .decl given, known(s: symbol) .input given known("z").
    .decl one(n: number, s: symbol) choice-domain n
    one(1, s) :- given(s).
    """
    assert solve(text, {"given": [("a",), ("z",)]}, ["one"])["one"] == {(1, "z")}


@on_every_engine
def test_counters_ordinals_and_limits(engine):
    text = """
    .decl name(s: symbol) name("a"). name("b"). name("c").
    .decl numbered, ordinal(s: symbol, n: number)
    numbered(s, autoinc()) :- name(s).
    ordinal(s, ord(s)) :- name(s).
    .decl endless(n: number) .limitsize endless(n=5)
    endless(0). endless(n + 1) :- endless(n).
    """
    found = solve(text, engine=engine)
    assert sorted(n for _, n in found["numbered"]) == [0, 1, 2]
    assert len({n for _, n in found["ordinal"]}) == 3
    assert found["endless"] == {(n,) for n in range(5)}


@on_every_engine
def test_ord_follows_the_order_of_the_facts(engine):
    text = """
    .decl given, copied, first(s: symbol) .input given
    copied(s) :- given(s).
    first(s) :- _ = min ord(t) : { copied(t), s = t }.
    """
    assert solve(text, {"given": [("m",), ("z",), ("a",)]}, engine=engine)["first"] == {("m",)}


@on_every_engine
def test_witnesses_of_a_discarded_and_of_a_nested_extreme(engine):
    text = """
    .decl a(x: number, y: number) a(1, 7). a(3, 8). a(5, 9).
    .decl at_greatest(y: number) at_greatest(y) :- _ = max x : { a(x, y) }.
    .decl above(n: number, y: number)
    above(n, y) :- n = count : { a(x, _), x > min least : { a(least, y) } }.
    """
    found = solve(text, engine=engine)
    assert (found["at_greatest"], found["above"]) == ({(9,)}, {(2, 7)})


@on_every_engine
def test_text_is_joined_and_converted_as_in_c(engine):
    text = """
    .decl r(s: symbol, a: number, b: number, c: float)
    r("a" + "b", to_number("12px"), to_number("0x1f"), to_float(" .5e1x")).
    """
    assert solve(text, engine=engine)["r"] == {("ab", 12, 31, 5.0)}


@on_every_engine
def test_patterns_are_those_of_cxx_on_bytes(engine):
    cases = [
        (r"(a)\1", "aa", True),
        ("(?!b).", "b", False),
        ("[[:digit:]]+", "42", True),
        (".", "é", False),
        ("..", "é", True),
        (r"\w", "é", False),
        ("a|ab", "ab", True),
        ("a.b", "a\nb", False),
    ]
    text = ".decl c, r(p: symbol, s: symbol) .input c r(p, s) :- c(p, s), match(p, s)."
    found = solve(text, {"c": [case[:2] for case in cases]}, engine=engine)["r"]
    assert found == {case[:2] for case in cases if case[2]}


@on_every_engine
@pytest.mark.parametrize("sign", ["", "!"])
def test_a_wrong_pattern_holds_for_nothing(sign, engine):
    text = f'.decl s, r(s: symbol) s("fo{{x}}"). r(s) :- s(s), {sign}match(s, s).'
    with pytest.warns(RuleWarning, match="wrong regular expression"):
        assert solve(text, engine=engine)["r"] == set()


def test_macros_expand_and_errors_keep_their_lines():
    text = "#define TWICE(x) (2 * (x))\n.decl r(n: number)\n#ifdef TWICE\nr(TWICE(1 + 2)).\n#else\n"
    assert solve(text + "r(0).\n#endif\n")["r"] == {(6,)}
    assert "rules.dl:7:" in refusal(text + "#endif\nr(unbound).\n")


def test_a_pragma_is_noted_only_where_it_would_matter():
    assert not load('.pragma "magic-transform" "*"').warnings
    assert "is ignored" in load('.pragma "fact-dir" "elsewhere"').warnings[0]


FUNCTORS = """
.type Pair = [a: number, b: symbol]
.functor shout(s: symbol, n: number): symbol
.functor step(p: Pair): Pair stateful
.decl r(s: symbol, n: number)
r(@shout(b, a), a) :- [a, b] = @step([1, "hi"]).
"""


@on_every_engine
def test_functors_are_python_functions(engine):
    functors = {"shout": lambda s, n: s.upper() + "!" * n, "step": lambda p: (p[0] + 1, p[1])}
    assert solve(FUNCTORS, engine=engine, functors=functors)["r"] == {("HI!!", 2)}


@pytest.mark.parametrize(
    ("shout", "cause"),
    [(None, "no function was given"), (lambda s, n: n, "no symbol"), (divmod, "TypeError")],
)
def test_a_functor_that_fails_is_named(shout, cause):
    with pytest.raises(EvaluationError, match=rf"rules.dl:6:.*(@shout.*{cause}|{cause}.*@shout)"):
        solve(FUNCTORS, functors={"shout": shout, "step": lambda pair: pair})


def test_what_souffle_would_reject_is_told():
    start = ".decl a(x: number, y: number) .decl r(n: number) r(n) :- n = count : "
    assert not souffle_warnings(load(start + "{ a(x, y), !a(y, _) }."))
    (warning,) = souffle_warnings(load(start + "{ a(x, y), a(y, z), !a(z, _) }."))
    assert "Soufflé rejects a `_`" in warning
