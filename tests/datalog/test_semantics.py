"""Aggregates, recursion, components and equivalence relations, with values found by hand."""

import itertools
import math
import random

from datalog_harness import load, on_every_engine, solve

SALES = """
    .decl shop(s: symbol) shop("a"). shop("b"). shop("empty").
    .decl sale(s: symbol, day: number, n: number)
    sale("a", 1, 5). sale("a", 2, 5). sale("a", 3, 2). sale("b", 1, 7).
"""


@on_every_engine
def test_only_count_and_sum_have_a_value_for_an_empty_group(engine):
    text = """
        .decl counts, sums, least, most(s: symbol, n: number) .decl means(s: symbol, n: float)
        counts(s, k) :- shop(s), k = count : sale(s, _, _).
        sums(s, k) :- shop(s), k = sum n : sale(s, _, n).
        least(s, k) :- shop(s), k = min n : sale(s, _, n).
        most(s, k) :- shop(s), k = max n : sale(s, _, n).
        means(s, k) :- shop(s), k = mean to_float(n) : sale(s, _, n).
        .decl nothing(n: number) nothing(k) :- k = max n : sale("empty", _, n).
        .decl zero(n: float) zero(k) :- k = sum to_float(n) : sale("empty", _, n).
        .decl idle(s: symbol) idle(s) :- shop(s), 0 = count : sale(s, _, _).
    """
    answers = solve(SALES + text, engine=engine)
    assert answers["counts"] == {("a", 3), ("b", 1), ("empty", 0)}
    assert answers["sums"] == {("a", 12), ("b", 7), ("empty", 0)}
    assert answers["least"] == {("a", 2), ("b", 7)}
    assert answers["most"] == {("a", 5), ("b", 7)}
    assert answers["means"] == {("a", 4.0), ("b", 7.0)}
    assert answers["nothing"] == set()
    assert answers["zero"] == {(0.0,)}
    assert answers["idle"] == {("empty",)}


@on_every_engine
def test_a_wildcard_counts_in_a_lone_atom_but_not_among_several(engine):
    text = """
        .decl r(case: symbol, n: number)
        r("lone", k) :- k = count : { sale(s, _, _), s != "b" }.
        r("several", k) :- k = count : { shop(s), sale(s, _, _) }.
        r("named", k) :- k = count : { shop(s), sale(s, _day, _n) }.
        r("sum", k) :- k = sum n : { shop(s), sale(s, _, n) }.
    """
    rules = load(SALES + text)
    expected = {("lone", 3), ("several", 2), ("named", 4), ("sum", 5 + 2 + 7)}
    assert solve(rules, engine=engine)["r"] == expected
    assert ["`count`" in warning for warning in rules.warnings] == [True, False]


@on_every_engine
def test_scopes_of_aggregates(engine):
    text = """
        .decl best(s: symbol, day: number, n: number)
        best(s, day, k) :- shop(s), k = max n : sale(s, day, n).
        .decl top(s: symbol) top(s) :- _k = max t : { shop(x), s = x, t = sum n : sale(x, _, n) }.
        .decl hidden(n: number, k: number)
        hidden(n, k) :- sale("b", _, n), k = min n : sale(_, _, n).
        .decl rank(n: number, k: number)
        rank(n, k) :- sale(_, _, n), k = count : { sale(_, _, m), m > n }.
        .decl scaled, repeated(k: number)
        scaled(k) :- sale("b", _, w), k = sum n * w : sale("a", _, n).
        repeated(k) :- sale("b", _, w), k = sum w : sale("a", _, _).
        .decl spread(k: number) spread(max n : sale(_, _, n) - min n : sale(_, _, n)).
        .decl as_day(s: symbol) as_day(s) :- shop(s), sale(_, count : sale(s, _, _), 2).
    """
    answers = solve(SALES + text, engine=engine)
    assert answers["best"] == {("a", 1, 5), ("a", 2, 5), ("b", 1, 7)}
    assert answers["top"] == {("a",)}
    assert answers["hidden"] == {(7, 2)}
    assert answers["rank"] == {(7, 0), (5, 1), (2, 3)}
    assert (answers["scaled"], answers["repeated"]) == ({(12 * 7,)}, {(3 * 7,)})
    assert answers["spread"] == {(5,)}
    assert answers["as_day"] == {("a",)}


def test_a_float_sum_depends_on_neither_the_order_of_facts_nor_the_engine():
    rules = load(".decl v(x: float) .input v .decl s(x: float) s(t) :- t = sum x : v(x).")
    generator = random.Random(1)
    rows = [(generator.uniform(-1, 1) * 10 ** generator.randint(-9, 9),) for _ in range(5000)]
    totals = solve(rules, {"v": rows})["s"] | solve(rules, {"v": rows[::-1]})["s"]
    ((total,),) = totals | solve(rules, {"v": rows}, engine="prolog")["s"]
    assert math.isclose(total, math.fsum(x for (x,) in rows), rel_tol=1e-9)


@on_every_engine
def test_recursion(engine):
    text = """
        .decl edge, left, right, both(a: number, b: number) .input edge
        left(a, b), right(a, b), both(a, b) :- edge(a, b).
        left(a, c) :- left(a, b), edge(b, c).
        right(a, c) :- edge(a, b), right(b, c).
        both(a, c) :- both(a, b), both(b, c).
        .decl even(n: number) .decl odd(name: symbol, half: float, n: number) .decl ended()
        even(0).
        odd(to_string(n + 1), to_float(n + 1) / 2, n + 1) :- even(n), n < 4.
        even(n + 1) :- odd(_, _, n).
        ended() :- even(4).
        even(100) :- ended().
        .decl never(n: number) never(n) :- never(n).
    """
    answers = solve(text, {"edge": [(n, n + 1) for n in range(40)]}, engine=engine)
    closure = set(itertools.combinations(range(41), 2))
    assert answers["left"] == answers["right"] == answers["both"] == closure
    assert answers["even"] == {(0,), (2,), (4,), (100,)}
    assert answers["odd"] == {("1", 0.5, 1), ("3", 1.5, 3)}
    assert answers["never"] == set()


@on_every_engine
def test_an_equivalence_relation_closes_facts_and_rules(engine):
    text = """
        .decl same(a: number, b: number) eqrel .input same
        same(3, 2). same(7, 7).
        same(x + 10, 20) :- same(x, 1), x > 2.
    """
    rules = load(text)
    classes = [(1, 2, 3), (7,), (13, 20)]
    expected = {pair for members in classes for pair in itertools.product(members, repeat=2)}
    assert solve(rules, {"same": [(1, 2)]}, engine=engine) == {"same": expected}
    assert rules.inputs_for(["same"]) == {"same"}


def test_components():
    text = """
        .decl seed(x: number) seed(1).
        .comp Graph<Node> {
            .type Vertex = Node
            .decl edge, path(a: Vertex, b: Vertex) overridable
            path(a, b) :- edge(a, b).
        }
        .comp Transitive<N> : Graph<N> { path(a, c) :- path(a, b), edge(b, c). }
        .comp Backward : Transitive<number> { .override path  path(b, a) :- edge(a, b). }
        .comp Holder<Inner> {
            .decl seed(x: number) seed(5).
            .comp Reader { .decl seen(x: number) seen(x) :- seed(x). }
            .init reader = Reader
            .init inner = Inner
            inner.edge(x, 6) :- seed(x).
        }
        .init words = Transitive<symbol>
        .init holder = Holder<Backward>
        words.edge("a", "b"). words.edge("b", "c").
        holder.inner.edge(6, 7).
    """
    rules = load(text)
    answers = solve(rules)
    assert answers["words.path"] == {("a", "b"), ("b", "c"), ("a", "c")}
    assert answers["holder.inner.path"] == {(6, 5), (7, 6)}
    assert answers["holder.reader.seen"] == {(5,)}
    assert rules.relations["words.edge"].columns[0].type == "words.Vertex"


def test_subtypes_unions_and_casts():
    text = """
        .type Cat <: symbol  .type Dog <: symbol  .type Puppy <: Dog
        .type Pet = Cat | Dog  .type Hound = Dog
        .decl cats(x: Cat) cats("tom").
        .decl puppy(x: Puppy) puppy("rex").
        .decl pet(x: Pet) pet(x) :- cats(x); puppy(x).
        .decl hound(x: Hound) hound(x) :- pet(x), puppy(x).
        hound(as(x, Dog)) :- cats(x), !puppy(x).
    """
    answers = solve(text)
    assert answers["pet"] == answers["hound"] == {("tom",), ("rex",)}


@on_every_engine
def test_a_body_of_nothing_but_existence_tests(engine):
    text = """
        .decl yes, no(x: number) yes(1).
        .decl r(x: number)
        r(1) :- yes(_), !no(_), yes(1).
        r(2) :- yes(_), no(_).
        r(3) :- !yes(_).
    """
    assert solve(text, engine=engine)["r"] == {(1,)}


def test_hints_are_accepted():
    text = """
        .decl e(a: number, b: number) brie magic  e(1, 2). e(2, 3).
        .decl p(a: number, b: number) btree no_inline no_magic
        .decl q(a: number) inline
        p(a, b) :- e(a, b).
        p(a, c) :- p(a, b), e(b, c). .plan 0: (2, 1), 1: (1, 2)
        q(?b) :- p(1, ?b).
    """
    assert solve(text)["q"] == {(2,), (3,)}


@on_every_engine
def test_names_and_symbols_stay_text(engine):
    text = r"""
        .decl select(from: symbol, From: symbol) .input select
        .decl Select, halt(order: symbol)
        Select(x) :- select(x, X), x = X.
        halt("it's \"50%\"; -- \\ ). :- ü").
        halt(x) :- select(x, "a'b").
    """
    odd = ["", "'", "\\", "\n", "\0", "end_of_file", "[]", "1", "X", "ÿ", "😀", "-", "dynamic"]
    rows = [(value, value) for value in odd] + [("left", "a'b")]
    answers = solve(text, {"select": rows}, engine=engine)
    assert answers["Select"] == {(value,) for value in odd}
    assert answers["halt"] == {('it\'s "50%"; -- \\ ). :- ü',), ("left",)}
