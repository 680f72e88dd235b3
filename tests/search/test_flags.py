import subprocess

import numpy as np
import pytest
import toolchains

from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.spaces.flags.gcc_settings import flag_space, setting_name, usable_configurations
from featlog.search.spaces.flags.guided_flags import GuidedSearch
from featlog.search.spaces.flags.samplers import sample

UNSAFE = {"-fwrapv", "-fshort-enums", "-fpack-struct", "-ffinite-math-only", "-ffinite-loops"}


def gcc(name="gcc-12"):
    return Gcc.find(toolchains.compiler(name))


@pytest.mark.parametrize("name", ["gcc-11", "newest", "mipsel"])
def test_every_sample_compiles(name, write):
    compiler, source = gcc(name), write("f.c", "int f(int n) { return n ? n * f(n - 1) : 1; }")
    space = flag_space(compiler)
    assert not UNSAFE & {each.name for each in space}
    for sampler in ("half", "sparse"):
        for flags in sample(sampler, compiler, space, "-O3", 3, seed=1):
            assert len(set(map(setting_name, flags))) == len(flags)
            subprocess.run([compiler.path, *flags, "-c", source], check=True)


def test_list_flags_shows_unsafe_ones_only_if_asked(cli):
    safe = {row["flag"]: row for row in cli("list", "flags").rows}
    assert safe["-funroll-loops"]["choices"] == "-funroll-loops -fno-unroll-loops"
    assert {"-O", "--param=max-unroll-times"} <= safe.keys()
    assert not (UNSAFE | {"-fstack-protector", "-fprofile-values"}) & safe.keys()
    assert {row["flag"] for row in cli("list", "flags", "--unsafe").rows} >= UNSAFE


def test_the_papers_sampler_turns_half_on_and_can_grow():
    space = flag_space(gcc())
    drawn = sample("half", gcc(), space, "-O3", 500, seed=0)
    assert len(set(drawn)) == 500
    assert sum("-fgcse" in each for each in drawn) == pytest.approx(250, abs=45)
    assert sample("half", gcc(), space, "-O3", 20, seed=0) == drawn[:20]


def test_flags_that_a_compiler_lacks_are_dropped_and_named():
    notes = []
    stored = [("-Oz", "-fno-move-loop-stores", "-fno-gcse")]
    assert usable_configurations(stored, "-Os", gcc("gcc-11"), notes) == [("-Os", "-fno-gcse")]
    assert "-Oz" in notes[0]
    assert "-fno-move-loop-stores" in notes[0]


def test_a_stored_word_that_is_no_optimisation_never_reaches_gcc(write):
    stored = [("-O2", "-fdump-tree-original=written", "-fsyntax-only", "-DX")]
    assert usable_configurations(stored, "-Os", gcc(), []) == [("-O2",)]


def searched(truth, budget, seed=0):
    """Each training program likes or dislikes each of six words, and tried them one at a time."""
    words = [f"-f{letter}" for letter in "abcdef"]
    effects = np.random.default_rng(0).choice([-0.02, 0.02], (60, len(words)))
    pool = [("-O3",), *(("-O3", word) for word in words)]
    gains = np.insert(effects, 0, 0, axis=1)
    strategy = GuidedSearch(["-O3", *words], pool, gains, np.full(60, 1 / 60), seed=seed)
    tried = {}
    while len(tried) < budget and (flags := strategy.ask()):
        assert flags not in tried
        tried[flags] = truth(flags)
        strategy.tell(flags, tried[flags])
    return tried


def test_the_search_joins_words_that_no_training_program_tried_together():
    tried = searched(lambda flags: sum(0.02 if w[-1] in "ace" else -0.02 for w in flags[1:]), 10)
    assert max(tried, key=tried.get) == ("-O3", "-fa", "-fc", "-fe")


def test_the_search_survives_failures_repeats_with_its_seed_and_ends():
    tried = searched(lambda flags: -np.inf, 100)
    assert 6 < len(tried) < 2**6
    assert list(searched(lambda flags: -np.inf, 5)) == list(tried)[:5]
