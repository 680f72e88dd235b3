"""An author can see which rule is slow."""

import re

import pytest

SLOW = """\
.decl seed(n: number)
seed(n) :- n = range(0, 700).
.decl pair(a: number, b: number)
pair(a, b) :- seed(a), seed(b).
.decl step(n: number)
step(0).
step(n + 1) :- step(n), n < 9.
.printsize pair, step
"""


def timings(text):
    rows = re.findall(r"^ +([\d.]+) +([\d,]*) +(\w+) at (\S+)$", text, re.MULTILINE)
    assert [float(row[0]) for row in rows] == sorted((float(row[0]) for row in rows), reverse=True)
    return {place: (name, tuples) for _, tuples, name, place in rows}


def test_timings_count_the_tuples_of_each_rule(cli, write):
    assert timings(cli("datalog", write("s.dl", SLOW), "--timings").err) == {
        "s.dl:2": ("seed", "700"),
        "s.dl:4": ("pair", "490,000"),
        "s.dl:6": ("step", "1"),
        "s.dl:7": ("step", "9"),
    }


@pytest.mark.parametrize(("engine", "tuples"), [("auto", "2"), ("duckdb", "")])
def test_timings_of_a_feature(cli, write, engine, tuples):
    write("a.c", "void f(void) {}\nvoid g(void) {}")
    write("my.dl", "@[feature] .decl one(f: Function, n: number)\none(f, 1) :- function(f).")
    result = cli("extract", "a.c", "--rules", "my.dl", "--timings", "--engine", engine)
    assert [row["one"] for row in result.rows] == ["1", "1"]
    assert timings(result.err)["my.dl:2"] == ("one", tuples)


@pytest.mark.parametrize("options", [[], ["--timings"]])
def test_a_rule_that_is_stopped_shows_the_timings(cli, write, options):
    limits = "--memory-limit", "1", "--engine", "numpy"
    result = cli("datalog", write("s.dl", SLOW), *limits, *options)
    assert (result.status, result.err.count("seed at s.dl:2")) == (2, 1)
    assert "went over the memory limit" in result.err
    assert timings(result.err)["s.dl:4"][0] == "pair"
