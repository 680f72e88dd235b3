import json
import subprocess
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from made_up_models import made_up_model

from featlog.extractor import Extractor
from featlog.extractor.errors import FeatlogError
from featlog.extractor.features.feature_catalog import load_catalog
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search import stored_model as models
from featlog.search.measuring.timing import Comparison
from featlog.search.program_vectors import Extraction
from featlog.search.stored_model import load_model, model_for, shipped_path
from featlog.search.suite import load_suite

PROGRAMS = Path(__file__).parents[2] / "benchmarks" / "programs"
MODEL = made_up_model([[1, np.nan], [2, 0.5]], [[0.25, -np.inf], [np.nan, -0.5]], "aé")


def test_a_model_comes_back_whole(tmp_path):
    MODEL.save(tmp_path / "m.npz")
    np.testing.assert_equal(asdict(load_model(tmp_path / "m.npz")), asdict(MODEL))


def test_a_model_cut_short_is_refused(tmp_path):
    MODEL.save(path := tmp_path / "m.npz")
    whole = path.read_bytes()
    for size in range(0, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(FeatlogError, match="damaged"):
            load_model(path)


def test_a_later_format_is_refused_by_its_version(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(models, "FORMAT_VERSION", 99)
        MODEL.save(tmp_path / "m.npz")
    with pytest.raises(FeatlogError, match="format version is 99"):
        load_model(tmp_path / "m.npz")


@pytest.mark.parametrize(
    ("objective", "target", "least"),
    [("size", "", 500), ("size", "arm", 100), ("size", "riscv", 100), ("instructions", "", 30)],
)
def test_a_shipped_model_was_made_by_todays_rules(objective, target, least):
    model = model_for(objective, None, target=target)
    catalog = load_catalog(model.recipe.sets)
    today = Extractor([PROGRAMS / "dsp" / "fir.c"]).signature(catalog, catalog.level("program"))
    assert (model.recipe.digest, model.recipe.revisions) == (
        today.fingerprint.rules,
        today.revisions,
    ), "run python -m benchmarks.training.flag_models --vectors-only"
    assert len(model.programs) >= least
    assert len(set(model.families)) >= 20
    assert shipped_path(objective).stat().st_size < 2**21


@pytest.mark.parametrize("space", ["flags", "functions"])
@pytest.mark.parametrize(
    ("target", "measured"),
    [
        ("arm-none-eabi", "arm-none-eabi"),
        ("arm-linux-gnueabihf", "arm-none-eabi"),
        ("riscv32-esp-elf", "riscv64-unknown-elf"),
        ("aarch64-linux-gnu", "x86_64-linux-gnu"),
    ],
)
def test_the_target_chooses_the_model_for_size(target, measured, space):
    assert model_for("size", None, space, target).target == measured
    assert model_for("time", None, target=target).target == "x86_64-linux-gnu"


@pytest.mark.parametrize(
    ("flags", "is_stated"),
    [
        ("-mcpu=cortex-m4 -mthumb", True),
        ("-mcpu=cortex-m3", True),
        ("-mcpu=cortex-m0 -mthumb", False),
        ("-mcpu=cortex-r5 -marm", False),
        ("-mcpu=cortex-a7 -mthumb", False),
    ],
)
def test_a_gain_is_stated_for_thumb_2_alone(flags, is_stated, cli, write):
    source = write("f.c", "int f(int *a, int n) { int s = 0; while (n--) s += a[n]; return s; }")
    options = "--objective size --cc arm-none-eabi-gcc --json --"
    result = cli("predict", source, *options.split(), *flags.split())
    record = json.loads(result.out)
    assert (record["expected_ratio"] is not None) == is_stated
    assert ("(arm-none-eabi -mcpu=cortex-m4 -mthumb)" in result.err) != is_stated
    known = model_for("size", None, target="arm").configurations
    assert tuple(record["flags"]) in known


def test_a_model_without_features_gives_its_best_list_and_says_so(cli, tmp_path):
    model = load_model(shipped_path("size"))
    replace(model, uses_features=False).save(path := tmp_path / "fixed.npz")
    best = model.configurations[model.gains.mean(axis=0).argmax()]
    start = "predict", PROGRAMS / "dsp" / "fir.c", "--objective", "size", "--model", path
    result = cli(*start, "--json")
    record = json.loads(result.out)
    assert (tuple(record["flags"]), record["neighbours"]) == (best, [])
    assert record["expected_ratio"] == pytest.approx(np.exp(-model.gains.mean(axis=0).max()))
    assert "one fixed list" in result.err


def test_shipped_vectors_are_what_the_extractor_gives():
    model = load_model(shipped_path("instructions"))
    workloads = load_suite([str(PROGRAMS / "dsp.toml")]).workloads[:2]
    fresh = Extraction(Gcc.find("gcc-12")).like(workloads, model.recipe)
    stored = model.features[[model.programs.index(each.name) for each in workloads]]
    np.testing.assert_allclose(fresh, stored, rtol=1e-5, atol=1e-9)


def test_size_works_out_of_the_box(cli, tmp_path):
    source, sizes = PROGRAMS / "general" / "lz.c", []
    for flags in (["-Os"], cli("predict", source, "--objective", "size").out.split()):
        subprocess.run(["gcc", *flags, "-c", source, "-o", tmp_path / "lz.o"], check=True)
        sizes.append(int(subprocess.check_output(["size", "-G", tmp_path / "lz.o"]).split()[5]))
    assert sizes[1] < sizes[0]


@pytest.mark.parametrize(("high", "is_better"), [(0.99, True), (1.01, False)])
def test_a_winner_by_time_counts_if_its_whole_interval_does(
    cli, monkeypatch, high, is_better, tmp_path
):
    monkeypatch.chdir(tmp_path)  # A winner's profile is written here.
    timed = Comparison(1.0, 0.9, 0.8, high)
    monkeypatch.setattr("featlog.search.measuring.bench.compare", lambda *_: timed)
    result = cli("tune", PROGRAMS / "dsp" / "fir.c", "--objective", "time", "--budget", 1, "--json")
    report = json.loads(result.out)
    assert (report["evaluations"], report["failures"], report["interval"]) == (1, 0, [0.8, high])
    assert (report["improved"], report["flags"] != ["-O3"]) == (is_better, is_better)


@pytest.mark.parametrize("objective", ["size", "instructions", "time"])
def test_no_shipped_configuration_threads_jumps_so_far_that_gcc_hangs(objective):
    """At 60 statements it hangs on libgsm's short_term.c; compile_times.py found that."""
    words = {word for each in model_for(objective, None).configurations for word in each}
    limits = [int(x.split("=")[-1]) for x in words if "max-jump-thread-duplication-stmts" in x]
    assert max(limits, default=0) < 60
