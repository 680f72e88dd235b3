"""What holds for the `semantic` set as a whole. The C files beside this one test each feature."""

import math

import large_functions
import pytest
import rules_harness

from featlog.datalog.ruleset import program_of
from featlog.extractor.facts.fact_schema import stays_in_unit
from featlog.extractor.features.feature_catalog import STATISTICS


@pytest.fixture(scope="module")
def catalog():
    return rules_harness.catalog()


def values_of(found):
    names = [feature.name for feature in rules_harness.catalog().features]
    found.compute(*names)
    return {name: found[name] for name in names}


def test_it_loads_without_warnings(catalog):
    assert not catalog.rules.warnings
    assert len(catalog.features) >= 60


def test_every_feature_is_local_to_a_unit(catalog):
    for feature in catalog.features:
        assert stays_in_unit(catalog.rules, feature.relations), feature.name


def test_rollups_suit_the_features(catalog):
    assert {name for feature in catalog.features for name in feature.rollups} == set(STATISTICS)
    for feature in catalog.features:
        assert feature.rollups, feature.name
        if {"share", "mean", "weighted", "bias", "parallelism"} & set(feature.name.split("_")):
            assert "sum" not in feature.rollups, feature.name


def test_public_relations_are_documented(catalog):
    relations = catalog.rules.relations.values()
    assert [r.name for r in relations if "." not in r.name and not r.doc] == []


def test_no_feature_needs_a_quadratic_relation(catalog):
    quadratic = {key for key, r in catalog.rules.relations.items() if "Quadratic" in (r.doc or "")}
    needed = program_of(catalog.rules).needed_by(large_functions.feature_keys(catalog))
    assert "dominates" in quadratic
    assert quadratic.isdisjoint(needed)


@pytest.mark.parametrize(
    ("stage", "flags"),
    [("source", []), ("early", []), ("milepost", []), ("cfg", []), ("optimized", ["-O3"])],
)
def test_each_function_has_one_finite_value(stage, flags):
    found = rules_harness.compiled(rules_harness.PROGRAMS, stage=stage, flags=flags)
    for name, rows in values_of(found).items():
        assert len(dict(rows)) == len(rows), name
        limit = 1 if name.endswith(("_share", "_bias", "_density")) else math.inf
        assert all(math.isfinite(x) and 0 <= x <= limit for _, x in rows), name


def test_without_gccs_counts_a_loop_runs_ten_times(tmp_path):
    (tmp_path / "a.c").write_text("int f(void); void g(void) { while (f()) while (f()) f(); }")
    values = values_of(rules_harness.compiled(tmp_path, stage="source"))
    assert [x for _, x in values["peak_block_frequency"]] == [100.0]
    assert [x for _, x in values["mean_branch_bias"]] == [0.5]


@pytest.mark.parametrize("shape", ["switch", "goto"])
def test_the_relations_grow_about_linearly(shape, catalog):
    small, large = (
        large_functions.count_tuples(
            large_functions.facts_for(large_functions.SHAPES[shape](size), catalog), catalog
        )
        for size in (100, 1000)
    )
    # A random graph gets deeper as it grows: n log n gives 15 here, and n squared 100.
    assert 5 < large / small < 16
