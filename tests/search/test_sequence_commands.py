import json
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.program_vectors import Extraction
from featlog.search.spaces.sequences.alphabets import LLVM, SOURCE
from featlog.search.stored_model import load_model, shipped_path
from featlog.search.suite import load_suite
from featlog.search.trials import read_trials

PROGRAMS = Path(__file__).parents[2] / "benchmarks" / "programs"
KERNEL = """
    float total(int n) {
        float sum = 0;
        for (int i = 0; i < n; i++)
            sum = sum * 0.75f + 1;
        return sum;
    }
"""
MAIN = """
    int printf(const char *, ...);
    float total(int);
    int main(int count, char **words) { return printf("%f\\n", total(30000 * count)) < 0; }
"""


def output_of(*inputs):
    subprocess.run(["gcc", "-O3", *inputs, "-o", "program"], check=True)
    return subprocess.check_output(["./program"])


@pytest.mark.parametrize(
    ("objective", "space"), [("time", SOURCE), ("time", LLVM), ("ir-size", LLVM)]
)
def test_a_shipped_model_was_made_by_todays_rules(objective, space):
    model = load_model(shipped_path(objective, space.name))
    extraction = Extraction(Gcc.find("gcc-12"))
    workloads = load_suite([str(PROGRAMS / "dsp.toml")]).workloads[:1]
    fresh = extraction.like(workloads, model.recipe)
    assert space.usable(model.configurations, extraction.notes) == list(model.configurations)
    assert extraction.notes == [], "run python -m benchmarks.training.sequence_trials vectors"
    if objective == "time":
        np.testing.assert_allclose(fresh, model.features[:1], rtol=1e-5, atol=1e-9)


def test_source_works_out_of_the_box_and_overwrites_nothing(cli, write):
    before = write("p.c", KERNEL + MAIN).read_bytes()
    earlier = write("p.tuned.c", "mine")
    result = cli("tune", "p.c", "--space", "source", "--objective", "instructions", "--budget", 1)
    assert "fewer instructions than -O3" in result.err
    assert (Path("p.c").read_bytes(), earlier.read_text()) == (before, "mine")
    assert output_of("p.tuned2.c") == output_of("p.c")
    assert (
        cli("transform", "p.c", "--sequence", result.out.strip()).out
        == Path("p.tuned2.c").read_text()
    )


def test_a_tuned_folder_is_not_taken_for_sources(cli, write):
    write("main.c", MAIN), write("lib/kernel.c", KERNEL)
    options = "--space source --objective instructions --strategy random-markov --budget 3 --json"
    result = cli("tune", ".", *options.split())
    written = json.loads(result.out)["output"]
    assert sorted(Path(each).name for each in written) == ["kernel.c", "main.c"]
    assert output_of(*written) == output_of("main.c", "lib/kernel.c")
    assert len(load_suite(["."]).workloads[0].units) == 2


def test_passes_work_out_of_the_box_and_leave_ir_that_runs(cli, write):
    source = PROGRAMS / "general" / "lz.c"
    options = "--space passes --objective ir-size --budget 3 -o lz.ll --json"
    result = cli("tune", source, *options.split())
    report = json.loads(result.out)
    assert report["value"] < report["baseline"]
    assert "was not run" in result.err
    llc = shlex.split(result.err.split("compile it with `")[1].split("`")[0])
    subprocess.run([*llc, "lz.ll"], check=True)
    assert output_of("lz.o") == output_of(source)


def test_a_models_words_never_reach_opt_unchecked(cli, write):
    model = load_model(shipped_path("ir-size", "passes"))
    forged = tuple(("-load=x.so", *each[1:]) for each in model.configurations)
    replace(model, configurations=forged).save(Path(write("m.npz", "")))
    options = "--space passes --objective ir-size --budget 1 --model m.npz --log t.jsonl"
    result = cli("tune", write("k.c", KERNEL), *options.split())
    assert "dropped what is not in the space `passes`: -load=x.so" in result.err
    (trial,) = read_trials(Path("t.jsonl")).trials
    assert trial.failure is None


def test_collect_train_and_evaluate_take_a_space(cli, write):
    write("a.c", KERNEL), write("b.c", KERNEL.replace("float", "int"))
    common = ["a.c", "b.c", "--objective", "size", "-o", "t.jsonl", "--space"]
    assert cli("collect", *common, "source", "--sampler", "all", "--length", 1).status == 0
    assert (
        "added 0 trials" in cli("collect", *common, "source", "--like", "t.jsonl", "--count", 2).err
    )
    assert "added 4 trials" in cli("collect", *common, "passes", "--count", 2).err
    trials = read_trials(Path("t.jsonl")).trials
    labels = {"".join(each.configuration) for each in trials if each.space == "source"}
    assert {"", "1", "2", "3", "4"} <= labels <= {"", *SOURCE.words} - {"f"}
    assert "one space" in cli("train", "t.jsonl", "-o", "m.npz").err
    assert cli("train", "t.jsonl", "--space", "source", "-o", "m.npz").status == 0
    model = load_model(Path("m.npz"))
    assert (model.space, model.recipe.sets) == ("source", ("loops",))
    methods = {row["method"] for row in cli("evaluate", "m.npz").rows}
    assert methods == {"random", "portfolio", "nearest neighbour", "ours"}


def test_the_genetic_algorithm_searches_flags(cli, write):
    options = "--objective size --strategy genetic --budget 2 --log t.jsonl"
    assert cli("tune", write("k.c", KERNEL), *options.split()).status == 0
    first, second = read_trials(Path("t.jsonl")).trials
    assert first.configuration != second.configuration
    assert first.configuration[0].startswith("-O") and first.value and second.value


def test_missing_llvm_is_explained(cli, write, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **k: name != "clang" and which(name, **k))
    result = cli("tune", write("k.c", KERNEL), "--space", "passes", "--strategy", "random")
    assert result.status == 2
    assert "apt install clang llvm" in result.err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("tune k.c --space sorce", "source"),
        ("tune k.c --objective ir-size", "needs --space passes"),
        ("tune k.c --strategy genetc", "genetic"),
        ("tune k.c --strategy random-markov", "no order"),
        ("tune k.c --strategy random --model m.npz", "uses no model"),
        ("tune k.c --objective size -o k.c", "it is an input"),
        ("tune k.c --objective size -o bad.c", "must be a writable folder"),
        ("tune k.c --space source --objective size -o k.c", "it is an input"),
        ("tune bad.c --space source --objective size", "error: expected"),
        (f"tune k.c --model {shipped_path('time', 'source')}", "for the space `source`"),
        ("collect k.c --objective size -o t.jsonl --space passes --sampler all", "unknown sampler"),
        ("collect k.c --objective size -o t.jsonl --space source --length 6", "from 1 to 5"),
    ],
)
def test_a_wrong_call_names_its_cause(cli, write, command, cause):
    before = write("k.c", KERNEL).read_text()
    write("bad.c", "int f( {")
    result = cli(*shlex.split(command))
    assert (result.status, result.out, Path("k.c").read_text()) == (2, "", before)
    assert cause in result.err
