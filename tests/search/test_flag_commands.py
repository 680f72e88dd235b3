import json
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from featlog.cli.dispatch import run
from featlog.search import tuner as tuning
from featlog.search.measuring.timing import Comparison
from featlog.search.stored_model import load_model
from featlog.search.trials import Trial, append_trials, read_trials

RULE = """
.include "featlog.dl"
@[feature(rollup = [sum])]
.decl stores(f: Function, n: number)
stores(f, n) :- function(f), n = count : { block(b, f), instruction(i, b), store(i) }.
"""
SOURCES = {
    **{f"writes{n}.c": f"void f(int *p) {{ p[0] = 1; p[{n}] = 2; p[9] = 3; }}" for n in (1, 2, 3)},
    **{f"reads{n}.c": f"int f(int *p) {{ return p[{n}] ? 7 : p[0] * 5; }}" for n in (1, 2, 3)},
}
MAIN = """
    int printf(const char *, ...);
    int main(int count, char **words) { printf("%d %d %d\\n", count, 1, 2); return 0; }
"""
FOR_WRITES, FOR_READS = ("-Os", "-fno-gcse"), ("-Oz", "-fno-ivopts")
TRIAL = Trial(
    program="",
    space="flags",
    configuration=(),
    objective="size",
    value=100,
    baseline=100,
    compiler="12.2.0",
    target="x86_64-linux-gnu",
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model in which programs that store want one configuration, and the rest another."""
    folder = tmp_path_factory.mktemp("trained")
    (folder / "stores.dl").write_text(RULE)
    for name, code in SOURCES.items():
        (folder / name).write_text(code)
        best = FOR_WRITES if name.startswith("writes") else FOR_READS
        trials = [
            replace(TRIAL, program=name, configuration=each, value=90 if each == best else 101)
            for each in (("-Oz",), FOR_WRITES, FOR_READS)
        ]
        append_trials(folder / "log.jsonl", trials)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert run(["train", "log.jsonl", "--rules", "stores.dl", "-o", "model.npz"]) == 0
    return folder


@pytest.fixture
def folder(trained, write):
    shutil.copytree(trained, ".", dirs_exist_ok=True)


def text_size(flags, source):
    subprocess.run(["gcc", *flags, "-c", source, "-o", "oracle.o"], check=True)
    lines = subprocess.check_output(["size", "-A", "oracle.o"], text=True).splitlines()
    return sum(int(x.split()[1]) for x in lines if x.startswith((".text", ".rodata", ".data")))


def test_collect_resumes_after_a_kill_and_starts_again_for_a_changed_program(cli, write):
    command = ["collect", write("p.c", MAIN), "--objective", "size", "--count", 3, "-o", "t.jsonl"]
    assert cli(*command).status == 0
    log = Path("t.jsonl")
    whole = read_trials(log).trials
    assert [each.value for each in whole] == [text_size(t.configuration, "p.c") for t in whole]
    assert (len(whole), whole[0].configuration) == (4, ("-Oz",))
    log.write_bytes(log.read_bytes()[:-20])
    assert "added 1 trial " in cli(*command).err
    assert read_trials(log).trials == whole
    write("p.c", MAIN + "int more = 1;")
    assert "added 4 trials" in cli(*command).err


def test_collect_goes_on_past_a_program_that_does_not_build(cli, write):
    paths = write("bad.c", "int f( {"), write("p.c", MAIN)
    result = cli("collect", *paths, "--objective", "size", "--count", 0, "-o", "t.jsonl")
    assert result.status == 1
    assert "bad.c:1" in result.err
    assert [each.program for each in read_trials(Path("t.jsonl")).trials] == ["p.c"]


def test_predict_follows_the_features_and_names_its_neighbours(cli, write, folder):
    write("new/w.c", "void g(int *p) { p[4] = 1; p[5] = 2; p[6] = 3; }")
    write("new/r.c", "int h(int *p) { return *p; }")
    options = "--objective", "size", "--model", "model.npz"
    result = cli("predict", "new/w.c", *options)
    assert (result.status, result.out) == (0, "-Os -fno-gcse\n")
    assert "writes1.c" in result.err
    assert "reads" not in result.err
    rows = cli("predict", "new", "--each-file", *options).rows
    assert {row["file"]: row["flags"] for row in rows} == {
        "new/r.c": "-Oz -fno-ivopts",
        "new/w.c": "-Os -fno-gcse",
    }


def test_predict_on_another_gcc_drops_what_it_lacks_and_says_so(cli, folder):
    options = "--objective", "size", "--model", "model.npz", "--cc", "gcc-11"
    result = cli("predict", "reads1.c", *options)
    assert result.out == "-Os -fno-ivopts\n"
    assert "measured with GCC 12.2.0" in result.err
    assert "does not take: -Oz" in result.err


def test_new_trials_can_be_added_to_a_model_whose_sources_are_gone(cli, write, folder):
    for name in SOURCES:
        Path(name).unlink()
    like = "--like", "model.npz"
    assert cli("collect", write("p.c", MAIN), "--objective", "size", *like, "-o", "p.jsonl")[0] == 0
    assert cli("train", "model.npz", "p.jsonl", "-o", "larger.npz").status == 0
    model = load_model(Path("larger.npz"))
    assert model.programs == (*SOURCES, "p.c")
    assert model.features[:, 0].tolist() == [3, 3, 3, 0, 0, 0, 0]
    assert not np.isnan(model.gains).any()


def test_evaluate_gives_a_table_and_a_plot(cli, folder):
    result = cli("evaluate", "model.npz", "--plot", "shares.svg")
    at_one = {row["method"]: float(row["share"]) for row in result.rows if row["tries"] == "1"}
    # With one held out, the other kind is the majority, so the portfolio is always wrong.
    expected = {"random": 1 / 3, "plain -Oz": 0, "portfolio": 0, "nearest neighbour": 1, "ours": 1}
    assert at_one == pytest.approx(expected, abs=1e-4)
    assert {row["tries"] for row in result.rows} == {"1", "2", "5", "10", "50"}
    assert "nearest neighbour" in Path("shares.svg").read_text()


def test_evaluate_mines_inside_each_fold(cli, folder):
    result = cli("evaluate", "model.npz", "--mine", "cfg", "--max-edges", 2, "--folds", 2)
    assert result.status == 0, result.err
    assert {"ours without mined patterns", "ours without stores.dl"} <= {
        row["method"] for row in result.rows
    }


def test_tune_reports_what_its_flags_really_give(cli, write, folder):
    options = "--model", "model.npz", "--budget", 4, "--log", "t.jsonl", "--json", "--minimize"
    result = cli("tune", write("p.c", MAIN), "--objective", "size", *options)
    report = json.loads(result.out)
    # Only -Oz loads a small constant by push and pop.
    assert report["flags"] == ["-Oz"]
    assert report["value"] == text_size(["-Oz"], "p.c") < text_size(["-Os"], "p.c")
    assert report["evaluations"] == 4
    assert read_trials(Path("t.jsonl")).trials[0].configuration == FOR_READS


def test_tune_can_find_nothing_better(cli, write, folder):
    options = "--objective", "size", "--model", "model.npz", "--budget", 2
    result = cli("tune", write("p.c", "void f(void) {}"), *options)
    assert (result.status, result.out) == (0, "-Os\n")
    assert "no better than -Os" in result.err


def test_the_winner_is_cut_down_to_the_words_that_matter():
    def measure(words):
        value = 100 - 10 * ({"-fb", "-fe"} <= set(words)) - ("-fg" in words)
        return replace(TRIAL, configuration=words, value=value)

    winner = measure(("-O2", *(f"-f{letter}" for letter in "abcdefgh")))
    assert tuning.minimized(winner, measure).configuration == ("-O2", "-fb", "-fe", "-fg")


@pytest.mark.parametrize(("high", "winner"), [(0.99, ("-O2",)), (1.01, None)])
def test_a_timed_winner_counts_only_if_a_fresh_timing_confirms_it(high, winner):
    class Timed:
        def time_afresh(self, configuration):
            return Comparison(2.0, 0.97, 0.95, high)

    lucky = replace(TRIAL, objective="time", configuration=("-O2",), value=50)
    assert tuning.verdict(Timed(), [lucky], []) == tuning.Verdict(winner, 2.0, 0.97, (0.95, high))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("predict reads1.c --objective sise", "did you mean `size`"),
        ("predict reads1.c --objective time --model model.npz", "a model for size, not for time"),
        ("predict reads1.c --objective size --model log.jsonl", "log.jsonl is damaged, or is not"),
        ("predict reads1.c --objective size --model gone.npz", "can't read the model gone.npz"),
        ("collect reads1.c --objective size -o other.c", "use one of .jsonl"),
        ("collect reads1.c --objective size --sampler hlaf -o t.jsonl", "unknown sampler"),
        ("collect reads1.c --objective time --each-file -o t.jsonl", "measures size"),
        ("tune reads1.c --objective instructions", "undefined reference to `main'"),
        ("train stores.dl -o m.npz", "stores.dl:2: this is not a trial"),
        ("evaluate", "pick one with --objective"),
    ],
)
def test_a_wrong_call_names_its_cause(cli, folder, command, cause):
    result = cli(*shlex.split(command))
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


@pytest.mark.parametrize("words", ["--cc arm-none-eabi-gcc", "-- -m32"])
def test_no_gain_is_stated_for_another_target(words, cli, folder):
    start = "predict", "writes1.c", "--objective", "size", "--model", "model.npz"
    result = cli(*start, "--json", *words.split())
    record = json.loads(result.out)
    assert (record["expected_ratio"], record["held_out_ratios"]) == (None, None)
    assert "no gain can be stated" in result.err and "smaller" not in result.err
    assert cli(*start, "--each-file", *words.split()).rows[0]["expected_ratio"] == ""


def test_the_default_build_has_no_range_against_itself(cli, folder):
    model = load_model(Path("model.npz"))
    replace(model, gains=-np.abs(model.gains)).save(Path("losing.npz"))
    result = cli("predict", "writes1.c", "--objective", "size", "--model", "losing.npz")
    assert result.out == "-Os\n"
    assert "nothing is expected to beat -Os" in result.err and "held out" not in result.err
