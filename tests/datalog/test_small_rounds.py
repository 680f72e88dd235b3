"""Rounds of few tuples, which the NumPy engine takes one tuple at a time."""

import pytest
from datalog_harness import solve
from datalog_random import PackedProgram, RandomProgram

from featlog.datalog import EvaluationError, Limits
from featlog.datalog.engines.numpy import small_rounds

LENGTH = 3000


@pytest.fixture
def stretches(monkeypatch):
    """Holds the number of tuples that each stretch of small rounds has added."""
    sizes, run = [], small_rounds.SmallRounds.run

    def counting(self, newest, append):
        def count(key, tuples):
            sizes[-1] += tuples.size
            append(key, tuples)

        sizes.append(0)
        return run(self, newest, count)

    monkeypatch.setattr(small_rounds.SmallRounds, "run", counting)
    return sizes


@pytest.fixture
def at_once(monkeypatch):
    monkeypatch.setattr(small_rounds, "STEPS_PER_FUNCTION", 0)
    monkeypatch.setattr(small_rounds, "ROWS_PER_STEP", 10**9)


@pytest.mark.parametrize("remembered", [2, 30_000])
def test_random_programs_agree_with_the_reference(at_once, stretches, monkeypatch, remembered):
    monkeypatch.setattr(small_rounds, "ROWS_REMEMBERED", remembered)
    for seed in range(100, 124):
        program = (RandomProgram if seed % 4 else PackedProgram)(seed, strata=5)
        expected = program.model()
        assert solve(program.text(), program.facts, expected) == expected, seed
    assert sum(stretches) > 50


def test_a_chain_goes_on_through_a_wide_round(stretches):
    rules = """
        .decl edge(a: number, b: number) .input edge
        .decl closed(a: number) .input closed
        .decl reached(a: number)
        reached(0).
        reached(b) :- reached(a), edge(a, b), !closed(b).
    """
    fan = range(-9000, -1)
    edges = [(k, k + 1) for k in range(LENGTH) if k != 1500]
    edges += [(1500, k) for k in fan] + [(k, 1501) for k in fan] + [(2000, 5)]
    found = solve(rules, {"edge": edges, "closed": [(2900,)]})
    assert found["reached"] == {(k,) for k in (*fan, *range(2900))}
    assert sum(map(bool, stretches)) == 2


def test_a_rule_may_join_the_growing_relation_with_itself(stretches):
    rules = f"""
        .decl term(k: number, value: number)
        .decl before(j: number, k: number) before(j, j + 1) :- j = range(0, {LENGTH}).
        term(0, 0). term(1, 1).
        term(k + 1, (a + b) % 1000) :- term(k, a), before(j, k), term(j, b), k < {LENGTH}.
    """
    values = [0, 1]
    while len(values) <= LENGTH:
        values.append(sum(values[-2:]) % 1000)
    assert solve(rules)["term"] == set(enumerate(values))
    assert sum(stretches) > LENGTH // 2


def test_floats_unsigned_numbers_and_symbols_keep_their_order(stretches):
    rules = """
        .decl step(x: float, u: unsigned, s: symbol)
        step(-200.0, 9223372036854775500, "b").
        step(x + 0.5, u + 1, cat(s, "'")) :- step(x, u, s), x < -0.25, u > 7, s > "a", s < "c".
    """
    expected = {(k / 2 - 200, 9223372036854775500 + k, "b" + "'" * k) for k in range(401)}
    assert solve(rules)["step"] == expected
    assert sum(stretches) > 300


def test_a_guard_protects_a_division_and_an_overflow_is_an_error(stretches):
    guarded = """
        .decl allowed(k: number) allowed(k) :- k = range(-500, 500), k != 0.
        .decl walk(k: number, q: number) walk(-500, 0).
        walk(k + 1, q) :- walk(k, _), q = 1000 / k, allowed(j), j = k + 0.
    """
    assert len(solve(guarded)["walk"]) == 501
    with pytest.raises(EvaluationError, match="overflow"):
        solve(".decl n(k: number) n(9223372036854775000). n(k + 1) :- n(k).")
    assert max(stretches) > 700


def test_the_memory_limit_stops_an_endless_chain(stretches):
    with pytest.raises(EvaluationError, match="memory"):
        solve(".decl n(k: number) n(0). n(k + 1) :- n(k).", limits=Limits(memory_mb=0.1))
    assert stretches
