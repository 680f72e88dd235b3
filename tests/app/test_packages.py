"""An installed Python package can offer a set of features."""

import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import featlog

EXAMPLE = Path(__file__).parents[2] / "examples" / "memory_set"
TESTS = EXAMPLE / "tests"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installing")
    copy = shutil.copytree(EXAMPLE, folder / "source")
    install = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    subprocess.run([*install, "--target", folder / "site", copy], check=True, capture_output=True)
    return folder / "site"


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)


def test_the_example_is_listed_tested_and_extracted(cli):
    assert [row["features"] for row in cli("list").rows if row["set"] == "memory"] == ["2"]
    assert cli("test", TESTS, "--set", "memory") == (0, "6 passed, 0 failed\n", "")
    table = featlog.extract(TESTS, sets="memory")
    assert table.to_numpy().tolist() == [[0, 0], [0, 1], [2, math.log2(21)]]
    assert table.fingerprint == featlog.extract(TESTS, rules=EXAMPLE / "featlog_memory").fingerprint


def test_a_users_names_do_not_reach_into_a_package():
    own = featlog.Rules("""
        .decl access(f: Function)  access(f) :- function(f).
        .decl load(f: Function)    load(f) :- access(f).
        @[feature] .decl one(f: Function, n: number)  one(f, 1) :- load(f).
    """)
    with pytest.warns(featlog.FeatlogWarning, match="hides the library's"):
        table = featlog.extract(TESTS, sets="memory", rules=own)
    assert table.to_numpy().tolist() == [[0, 0, 1], [0, 1, 1], [2, math.log2(21), 1]]


def test_rules_build_on_an_installed_set():
    own = featlog.Rules("""
        .include "features/memory.dl"
        @[feature] .decl more(f: Function, n: number)  more(f, n + 1) :- looped_accesses(f, n).
    """)
    assert featlog.extract(TESTS, rules=own).to_numpy().tolist() == [[1], [1], [3]]


def test_a_broken_package_costs_only_its_own_set(cli, write, monkeypatch):
    write("site/bad-1.dist-info/METADATA", "Name: bad\nVersion: 1\n")
    write("site/bad-1.dist-info/entry_points.txt", "[featlog.sets]\nbroken = no_such_module\n")
    monkeypatch.syspath_prepend("site")
    listed = cli("list", "--set", "broken", "--set", "memory")
    assert (listed.status, [row["set"] for row in listed.rows]) == (0, ["memory"])
    assert "`broken` is broken" in listed.err
    assert "can't load the set `broken` of bad" in cli("extract", TESTS, "--set", "broken").err
