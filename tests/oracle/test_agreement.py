"""These tests hold featlog to the oracle. `make agreement` does so on the whole corpus."""

from pathlib import Path

import corpus
import oracle_compare
import pytest
import toolchains

PROGRAMS = Path(__file__).with_name("programs")
STAGE_FLAGS = {"source": [], "early": [], "milepost": [], "optimized": ["-O2"]}
# Each GCC at the default stage and with its back end; each stage on the newest and an older one.
RUNS = [
    *((cc, "early") for cc in toolchains.NATIVE),
    *(("gcc-11", "optimized"), ("gcc-12", "source"), ("gcc-12", "milepost")),
    *(("newest", stage) for stage in ("source", "milepost", "optimized")),
]
QUICK_SHARE = {
    "brotli": ["dec/*.c"],
    "lz4": ["lz4frame.c", "xxhash.c"],
    "lua": ["lvm.c", "lstrlib.c", "ldo.c"],
    "stb": ["stb_ds.c", "stb_perlin.c", "stb_sprintf.c", "stb_truetype.c"],
}


def assert_agreement(path, **options):
    comparison = oracle_compare.compare(path, **options)
    assert comparison.agrees, comparison.report()
    return comparison


def test_the_programs_give_every_feature_an_example_and_a_counter_example():
    values, _ = oracle_compare.expected_values(PROGRAMS)
    varied = {n for n in range(1, 66) if len({row[n] for row in values.values()}) > 1}
    assert varied == set(range(1, 66))


@pytest.mark.parametrize(("cc", "stage"), RUNS)
def test_programs(cc, stage, both_ways):
    comparison = assert_agreement(PROGRAMS, cc=cc, stage=stage, flags=STAGE_FLAGS[stage])
    if stage == "early":
        assert comparison.in_neither == []


@pytest.mark.parametrize("cc", toolchains.CROSS)
def test_programs_for_other_targets(cc, both_ways):
    assert_agreement(PROGRAMS, cc=cc)


def test_programs_vectorised(both_ways):
    assert_agreement(PROGRAMS, stage="optimized", flags=["-O3", "-ffast-math", "-mavx2"])


@pytest.mark.parametrize("package", QUICK_SHARE)
def test_real_code(package, tmp_path):
    share = [u for u in corpus.units(package) if any(map(u.file.match, QUICK_SHARE[package]))]
    database = tmp_path / "compile_commands.json"
    corpus.write_database(share, database)
    assert_agreement(database)


def test_random_programs(tmp_path):
    oracle_compare.write_csmith_programs(tmp_path, 2)
    assert_agreement(tmp_path, flags=oracle_compare.CSMITH_FLAGS)
