"""The tables that go in and come out, the limits, and the isolation of evaluations."""

import math
import tracemalloc

import pyarrow as pa
import pytest
from datalog_harness import database, load, on_every_engine, pointed_at, solve

from featlog.datalog import EvaluationError, Limits, evaluate
from featlog.datalog.arrow_tables import rows_of

COPY = ".decl a, r(n: number, u: unsigned, x: float, s: symbol) .input a "
COPY += "r(n, u, x, s) :- a(n, u, x, s)."
GOOD = [
    pa.array([-1], pa.int8()),
    pa.array([2]),
    pa.array([3]),
    pa.array(["s"]).dictionary_encode(),
]


def table(columns):
    return pa.table(columns, names=["same"] * len(columns))


@on_every_engine
def test_columns_go_by_position_and_widen(engine):
    result = evaluate(load(COPY), {"a": table(GOOD)}, ["r"], engine=engine)["r"]
    assert result.to_pylist() == [{"n": -1, "u": 2, "x": 3.0, "s": "s"}]
    assert result.schema.types == [pa.int64(), pa.uint64(), pa.float64(), pa.string()]


@on_every_engine
def test_missing_facts_are_empty_and_nothing_is_left_from_before(engine):
    rules = load(COPY)
    before = evaluate(rules, {"a": table(GOOD)}, ["r"], engine=engine)["r"]
    after = evaluate(rules, {}, ["r"], engine=engine)["r"]
    assert (before.num_rows, after.num_rows) == (1, 0)
    assert after.schema == before.schema


@pytest.mark.parametrize(
    ("position", "values", "words"),
    [
        (0, pa.array(["1"]), "string values in the number column `n`"),
        (0, pa.array([1.5]), "double values"),
        (0, pa.array([None], pa.int64()), "missing value in the column `n`"),
        (0, pa.array([2**63], pa.uint64()), "out of range"),
        (1, pa.array([-1]), "out of range in the column `u`"),
        (2, pa.array([math.nan]), "missing value in the column `x`"),
        (4, pa.array([1]), "5 columns, not 4"),
    ],
)
def test_wrong_facts(position, values, words):
    columns = [*GOOD[:position], values, *GOOD[position + 1 :]]
    with pytest.raises(EvaluationError, match=f"the facts of `a` have.* {words}"):
        evaluate(load(COPY), {"a": table(columns)}, ["r"])


@on_every_engine
def test_only_what_the_outputs_need_is_computed(engine):
    text = ".decl good, bad(x: number) good(1). bad(x / 0) :- good(x)."
    assert solve(text, outputs=["good"], engine=engine) == {"good": {(1,)}}


@on_every_engine
def test_the_time_limit_names_the_endless_rule(engine):
    text = ".decl n, r(x: number)\nn(0).\nn(x + 1) :- n(x).\nr(x) :- n(x), x < 5."
    with pytest.raises(EvaluationError, match=r":3:1: .*`n` went over the time limit of 1.5 s"):
        solve(text, outputs=["r"], engine=engine, limits=Limits(seconds=1.5))


@on_every_engine
@pytest.mark.parametrize(
    "rule",
    [
        "r(to_string(a), b, c) :- n(a), n(b), n(c).",
        "r(cat(s, s), 0, 0) :- r(s, _, _).",
        'r("", x, x) :- x = range(0, 1000000000000).',
    ],
)
def test_the_memory_limit_names_the_exploding_rule(rule, engine):
    text = ".decl n(x: number) n(range(0, 3000)). .decl r(s: symbol, b: number, c: number)"
    text += '\nr("a", 0, 0).\n'
    with pytest.raises(EvaluationError, match="`r` went over the memory limit of 30 MB") as caught:
        solve(text + rule, engine=engine, limits=Limits(memory_mb=30))
    assert pointed_at(str(caught.value)) == rule


def test_a_relation_that_no_later_rule_reads_gives_its_memory_back():
    # Each of the 30 takes over 3 MB.
    text = ".decl r0(x: number, y: number)\nr0(x, x) :- x = range(0, 200000).\n"
    for n in range(1, 30):
        text += f".decl r{n}(x: number, y: number)\nr{n}(y, x) :- r{n - 1}(x, y).\n"
    text += ".decl r(n: number)\nr(n) :- n = count : { r29(_, _) }."
    assert solve(text, outputs=["r"], limits=Limits(memory_mb=60)) == {"r": {(200000,)}}


@pytest.mark.parametrize("engine", ["numpy", "duckdb"])
def test_an_aggregate_makes_only_the_groups_that_the_rule_asks_about(engine):
    """Its body alone pairs each of 20,000 numbers with every other."""
    text = """
        .decl a(x: number, area: number)  a(x, 0) :- x = range(0, 20000).
        .decl b(y: number, area: number, k: number)  b(y, 0, 2) :- y = range(0, 20000).
        .decl asked(x: number, y: number)  asked(x, x) :- a(x, _).
        .decl r(n: number)  r(n) :- asked(x, y), n = sum k : { a(x, area), b(y, area, k) }.
    """
    assert solve(text, outputs=["r"], engine=engine, limits=Limits(memory_mb=100)) == {"r": {(2,)}}


def test_the_memory_limit_covers_results():
    text = ".decl r(x: number) r(x) :- x = range(0, 1000000000000)."
    with pytest.raises(EvaluationError, match="`r` went over the memory limit"):
        solve(text, limits=Limits(memory_mb=30))


def test_wrong_settings():
    with pytest.raises(EvaluationError, match="unknown engine `sqlite`"):
        solve(COPY, engine="sqlite")
    with pytest.raises(EvaluationError, match="above zero"):
        Limits(seconds=0)


@pytest.mark.parametrize(
    ("failure", "advice"),
    [("ModuleNotFoundError", "pip install pyswip"), ("ImportError", "swi-prolog-nox")],
)
def test_a_missing_prolog_says_what_to_install(tmp_path, monkeypatch, failure, advice):
    (tmp_path / "pyswip.py").write_text(f"raise {failure}")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(EvaluationError, match=advice):
        solve(COPY, engine="prolog")


def test_indexes_that_are_kept_for_later_rules_stay_within_the_memory_limit():
    """Each of 100 rules has an index of its own on one relation, which takes about 3 MB."""
    size, steps = 20_000, range(1, 101)
    rules = load(
        ".decl big(a: number, b: number) .input big .decl r0(a: number) r0(0)."
        + "".join(
            f".decl r{k}(a: number) r{k}(a) :- r{k - 1}(x), big(a, _), a * 15 = x * 15 + 15.\n"
            for k in steps
        )
    )
    facts = database(rules, {"big": [(k, -k) for k in range(size)]})
    tracemalloc.start()
    try:
        found = evaluate(rules, facts, ["r100"], engine="numpy", limits=Limits(memory_mb=12))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert rows_of(found["r100"]) == [(100,)]
    assert peak < 12 * 2**20
