"""Runs the `// expect:` comments of the sources here, and holds the engines to each other."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import toolchains

import featlog
from featlog.extractor import Extractor, Options
from featlog.extractor.features.feature_catalog import (
    features_by_column,
    load_catalog,
    load_everything,
    set_names,
)

HERE = Path(__file__).parent
FOLDERS = {
    "early": ("milepost", "effects", "cost", "semantic", "loops", "classes", "parallelism"),
    "source": ("calls", "metrics"),
}
# The GCC plugin in tests/oracle checks every feature of these.
SETS_WITH_AN_ORACLE = {"milepost", "ctuning"}
OTHER_BUILDS = {"decisions", "machine", "profile", "autophase"}
SETS_WITH_OWN_TESTS = {"opcodes", "structure", "natural_loops", *OTHER_BUILDS}


def test_expectations_hold_and_give_each_feature_an_example_and_a_counter_example():
    catalog = load_everything()
    seen, by_column = defaultdict(set), features_by_column(catalog)
    for stage, folders in FOLDERS.items():
        sources = Extractor([HERE / name for name in folders], Options(stage=stage, jobs=1))
        outcome = sources.check(catalog)
        assert (outcome.failures, sources.problems) == ([], [])
        for expectation, value in outcome.passed:
            seen[by_column[expectation.column].name].add(value)
    features = load_catalog(
        sorted(set(set_names()) - SETS_WITH_AN_ORACLE - SETS_WITH_OWN_TESTS)
    ).features
    assert [feature.name for feature in features if len(seen[feature.name]) < 2] == []


def test_the_shipped_rules_load_without_warnings_and_are_documented():
    rules = load_everything().rules
    assert rules.warnings == ()
    assert [key for key, found in rules.relations.items() if "." not in key and not found.doc] == []


@pytest.mark.parametrize("name", sorted(set(set_names()) - OTHER_BUILDS))
def test_the_engines_agree(name, write):
    real = write("real.c", '#define STB_RECT_PACK_IMPLEMENTATION\n#include "stb_rect_pack.h"\n')
    paths = [
        real,
        toolchains.ROOT / "examples",
        HERE / (name if name in ("loops", "classes") else "semantic"),
    ]
    ours, *others = (
        featlog.extract(paths, sets=name, engine=engine, flags="-I/usr/include/stb", jobs=1)
        for engine in ("numpy", "duckdb", "prolog")
    )
    assert any(function == "stbrp_pack_rects" for _, function, _ in ours.keys)
    for other in others:
        assert other.keys == ours.keys
        np.testing.assert_allclose(other.to_numpy(), ours.to_numpy(), rtol=1e-9)
