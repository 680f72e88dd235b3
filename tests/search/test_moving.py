"""Logs and models work after their folder has moved, those of the first release too."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from featlog.search.stored_model import load_model

RULES = """\
    .include "parts/blocks.dl"
    @[feature(rollup = [sum])] .decl counters(f: Function, n: number)
    counters(f, n) :- function(f), n = count : { block(h, f), induction_phi(_p, h) }.
    """
BLOCKS = """\
    @[feature(rollup = [sum])] .decl blocks(f: Function, n: number)
    blocks(f, n) :- function(f), n = count : { block(_, f) }.
    """
SUITE = "".join(f'[[program]]\nname = "{n}"\nsources = "src/{n}.c"\nflags = "-g"\n' for n in "ab")
COLLECT = ("--objective", "size", "--count", 2, "-o", "out/trials.jsonl")
PREDICT = ("predict", "src/a.c", "--objective", "size", "--model")


@pytest.fixture
def home(write, tmp_path, monkeypatch):
    write("home/rules/own.dl", RULES)
    write("home/rules/parts/blocks.dl", BLOCKS)
    write("home/suite.toml", SUITE)
    write("home/src/a.c", "#include <assert.h>\nint a(int x) { assert(x); return 9 / x; }\n")
    write("home/src/b.c", "int b(int *p) { int i = 0; while (p[i]) i++; return i; }\n")
    Path("home/out").mkdir()
    monkeypatch.chdir("home")

    def move():
        (tmp_path / "far").mkdir()
        monkeypatch.chdir(shutil.move(tmp_path / "home", tmp_path / "far" / "away"))

    return move


def train(cli, *more, output="out/model.npz"):
    result = cli("train", "out/trials.jsonl", *more, "-o", output)
    assert result.status == 0, result.err
    return result


def make_version_1(path):
    model, stored = load_model(path), dict(np.load(path))
    record = json.loads(stored["featlog_model"].tobytes()) | {"format_version": 1}
    record["recipe"]["rule_files"] = model.recipe.rule_files
    del record["recipe"]["rule_texts"], record["recipe"]["revisions"]
    stored["featlog_model"] = np.frombuffer(json.dumps(record).encode(), np.uint8)
    np.savez(path, **stored)


def test_a_log_and_a_model_work_after_the_folder_moves(cli, home, tmp_path):
    cli("collect", "suite.toml", *COLLECT)
    train(cli, "--rules", "rules/own.dl")
    expected = cli(*PREDICT, "out/model.npz")
    record = np.load("out/model.npz")["featlog_model"].tobytes().decode()
    assert str(tmp_path) not in record + Path("out/trials.jsonl").read_text()
    home()
    assert cli(*PREDICT, "out/model.npz") == expected
    assert "added 0 trials" in cli("collect", "suite.toml", *COLLECT).err
    assert "2 programs" in train(cli, "out/model.npz", output="out/more.npz").err


def test_a_model_works_without_its_rule_files_but_not_with_changed_ones(cli, home, write):
    cli("collect", "suite.toml", *COLLECT)
    train(cli, "--rules", "rules/own.dl")
    expected = cli(*PREDICT, "out/model.npz")
    write("rules/own.dl", RULES + "// edited")
    assert "has changed since the model was trained" in cli(*PREDICT, "out/model.npz").err
    shutil.rmtree("rules")
    assert cli(*PREDICT, "out/model.npz") == expected


def test_a_model_of_version_1_finds_its_moved_rules_and_names_what_was_corrected(cli, home):
    cli("collect", "suite.toml", *COLLECT)
    train(cli, "--rules", "rules/own.dl")
    expected = cli(*PREDICT, "out/model.npz").out
    shutil.copy("out/model.npz", "out/old.npz")
    make_version_1(Path("out/old.npz"))
    home()
    result = cli(*PREDICT, "out/old.npz")
    assert (result.status, result.out) == (0, expected)
    assert "from before a correction of featlog's, which may change counters.sum, any" in result.err
    result = cli("train", "out/old.npz", "out/model.npz", "-o", "out/both.npz")
    assert result.status == 0 and "may change counters.sum" in result.err


@pytest.mark.parametrize("programs", [["suite.toml"], ["src/a.c", "src/b.c"]])
def test_a_log_with_absolute_paths_finds_its_moved_programs(cli, home, programs):
    cli("collect", *(Path(each).absolute() for each in programs), *COLLECT)
    log = Path("out/trials.jsonl")
    log.write_text(log.read_text().replace("../suite.toml", str(Path("suite.toml").absolute())))
    home()
    result = train(cli, "--set", "milepost")
    assert "2 programs" in result.err and "which is not there; using" in result.err
