"""Runs the `// expect:` comments of the sources here, and holds the engines to each other."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import toolchains

import featlog
from featlog.extractor import Extractor, Options
from featlog.extractor.features.catalog import (
    load_catalog,
    load_everything,
    set_names,
)

HERE = Path(__file__).parent
FOLDERS = ("milepost", "semantic", "loops", "classes")
# The GCC plugin in tests/oracle checks every feature of these.
SETS_WITH_AN_ORACLE = {"milepost", "ctuning"}
# These have test_vectors.py.
SETS_OF_VECTORS = {"opcodes", "structure"}


def test_expectations_hold_and_give_each_feature_an_example_and_a_counter_example():
    catalog = load_everything()
    sources = Extractor([HERE / name for name in FOLDERS], Options(jobs=1))
    outcome = sources.check(catalog)
    assert (outcome.failures, sources.problems) == ([], [])

    seen = defaultdict(set)
    for expectation, value in outcome.passed:
        seen[expectation.column].add(value)
    features = load_catalog(
        sorted(set(set_names()) - SETS_WITH_AN_ORACLE - SETS_OF_VECTORS)
    ).features
    assert [feature.name for feature in features if len(seen[feature.name]) < 2] == []


def test_the_shipped_rules_load_without_warnings_and_are_documented():
    rules = load_everything().rules
    assert rules.warnings == ()
    assert [key for key, found in rules.relations.items() if "." not in key and not found.doc] == []


@pytest.mark.parametrize("name", set_names())
def test_the_engines_agree(name, write):
    real = write("real.c", '#define STB_RECT_PACK_IMPLEMENTATION\n#include "stb_rect_pack.h"\n')
    paths = [
        real,
        toolchains.ROOT / "examples",
        HERE / (name if name in ("loops", "classes") else "semantic"),
    ]
    duckdb, prolog = (
        featlog.extract(paths, sets=name, engine=engine, flags="-I/usr/include/stb", jobs=1)
        for engine in ("duckdb", "prolog")
    )
    assert duckdb.keys == prolog.keys
    assert any(function == "stbrp_pack_rects" for _, function, _ in duckdb.keys)
    np.testing.assert_allclose(prolog.to_numpy(), duckdb.to_numpy(), rtol=1e-9)
