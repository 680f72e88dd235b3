import json
import subprocess
from dataclasses import asdict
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


@pytest.mark.parametrize(("objective", "least"), [("size", 500), ("instructions", 30)])
def test_a_shipped_model_was_made_by_todays_rules(objective, least):
    model = load_model(shipped_path(objective))
    catalog = load_catalog(model.recipe.sets)
    today = Extractor([PROGRAMS / "dsp" / "fir.c"]).signature(catalog, catalog.level("program"))
    assert (model.recipe.digest, model.recipe.revisions) == (
        today.fingerprint.rules,
        today.revisions,
    ), "run python -m benchmarks.training.flag_models --vectors-only"
    assert len(model.programs) >= least
    assert len(set(model.families)) >= 20
    assert shipped_path(objective).stat().st_size < 2**21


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
