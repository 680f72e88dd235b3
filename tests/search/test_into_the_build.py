"""What `tune` hands over gives the reported result in real Make and CMake builds."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from toolchains import compiler

from featlog.cli.dispatch import run
from featlog.search import tuner as tuning
from featlog.search.build_fragments import Settings, write_fragments

WORK = """
int table[64];
static int weigh(int a, int b) { return a > b ? a * 3 - b : (b - a) / 5 + table[a & 63]; }
int total(const int *p, int n) {
    int s = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++) s += weigh(p[i], p[j]) + weigh(j, n);
    return s;
}
int pick(int k, int a, int b) {
    switch (k) { case 0: return a + b; case 1: return a - b; case 2: return a * b;
                 case 3: return b ? a / b : 0; case 5: return weigh(a, b); default: return -1; }
}
void fill(int *p, int n, int step) {
    for (int i = 0; i < n; i++) p[i] = step > 2 && i % 3 ? i * step : table[i & 63] + step * 7;
}
int unused(int *p, int n) { fill(p, n, 9); return total(p, n) * pick(n, *p, 4); }
"""
MAIN = """
int printf(const char *, ...), total(const int *, int), pick(int, int, int);
void fill(int *, int, int);
int main(int count, char **words) {
    int p[40];
    fill(p, 40, count + 2);
    for (int k = 0; k < 7; k++) printf("%d %d\\n", total(p, 5 * k), pick(k, p[k], 3));
}
"""
MAKEFILE = "CFLAGS = -O2\nprog: main.o work.o\n\t$(CC) $(LDFLAGS) -o $@ $^\n"
SUITE = 'format_version = 1\n[[program]]\nname = "p"\nsources = ["src/*.c"]\n'
CMAKE = "cmake_minimum_required(VERSION 3.19)\nproject(p C)\nadd_executable(prog main.c work.c)\n"


@pytest.fixture
def project(write):
    for name, text in {"work.c": WORK, "main.c": MAIN, "Makefile": MAKEFILE}.items():
        write(f"src/{name}", text)
    write("src/CMakeLists.txt", CMAKE)


def tuned(capsys, *words):
    status = run(["tune", *words, "--json"])
    out, err = capsys.readouterr()
    assert status == 0, err
    return json.loads(out), err


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def built(tool):
    """The folder with `prog`, and what the build said. The fragments have been moved."""
    folder = Path(shutil.move("out", "moved" if tool == "make" else "moved out")).absolute()
    if tool == "make":
        return "src", shell(f"make -C src -f Makefile -f {folder}/featlog.mk")
    options = f"-DCMAKE_BUILD_TYPE=Release '-DCMAKE_PROJECT_INCLUDE={folder}/featlog.cmake'"
    return "b", shell(f"cmake -S src -B b {options} && cmake --build b")


def size_of(*files):
    lines = map(str.split, shell("size -A " + " ".join(map(str, files))).splitlines())
    kinds = (".text", ".rodata", ".data")
    return sum(int(words[1]) for words in lines if words and words[0].startswith(kinds))


def plain_output():
    return shell("gcc src/main.c src/work.c -o plain && ./plain")


@pytest.mark.parametrize("tool", ["make", "cmake"])
@pytest.mark.parametrize("how", ["--each-file --budget 2", "--budget 6"])
def test_a_build_has_the_reported_size(how, tool, project, capsys):
    record, _ = tuned(capsys, "src", "--objective", "size", "-o", "out", *how.split())
    assert record["space"] == ("flags" if "--each-file" in how else "functions")
    folder, said = built(tool)
    assert record["value"] < record["baseline"]
    assert size_of(*Path(folder).rglob("[mw]*.o")) == record["value"]
    assert "featlog:" not in said
    assert shell(f"{folder}/prog") == plain_output()


def test_a_stale_plan_builds_a_right_program_and_says_what_it_skipped(project, write, capsys):
    tuned(
        capsys, "src", "--objective", "size", "--space", "functions", "--budget", "4", "-o", "out"
    )
    plan = Path("out/plan.txt")
    names = [x.split()[1] for x in plan.read_text().splitlines() if x.startswith("  function")]
    changed = next(name for name in ("total", "pick", "fill", "unused") if name in names)
    start = WORK.index("{", WORK.index(f" {changed}(")) + 1
    write("src/work.c", f"{WORK[:start]} table[1] += 2; {WORK[start:]}")
    plan.write_text(plan.read_text() + "file work.c\nnonsense\n")
    folder, said = built("make")
    assert f"skipped {changed}, since it has changed" in said
    assert "skipped the line `nonsense`" in said
    assert shell(f"{folder}/prog") == plain_output()


@pytest.mark.parametrize("name", ["gcc-11", "newest"])
def test_a_plan_works_with_other_versions_of_gcc(name, project, capsys):
    words = "src --objective size --space functions --budget 4 -o out --cc"
    record, _ = tuned(capsys, *words.split(), compiler(name))
    shell(f"make -C src CC={compiler(name)} -f Makefile -f ../out/featlog.mk")
    assert (size_of("src/main.o", "src/work.o"), record["failures"]) == (record["value"], 0)
    assert shell("src/prog") == plain_output()


def test_without_the_plugin_headers_it_says_what_to_install(project, write, capsys):
    hiding = 'case "$*" in *-print-file-name=plugin*) echo plugin; exit;; esac\nexec gcc "$@"'
    Path(write("gcc-bare", f"#!/bin/sh\n{hiding}\n")).chmod(0o755)
    words = "src --objective size --space functions --cc ./gcc-bare"
    assert run(["tune", *words.split()]) != 0
    assert "plugin-dev" in capsys.readouterr().err
    record, err = tuned(
        capsys, *["src", "--objective", "size", "--budget", "1", "-o", "out", "--cc", "./gcc-bare"]
    )
    assert record["space"] == "flags" and "plugin-dev" in err


@pytest.mark.parametrize(
    ("words", "said"),
    [("", "give -o"), ("-o out --log t.jsonl", "with --log"), ("-o out -- -flto", "with -flto")],
)
def test_size_falls_back_on_flags_and_says_why(words, said, project, cli):
    result = cli("tune", "src/main.c", *f"--objective size --budget 1 --json {words}".split())
    assert json.loads(result.out)["space"] == "flags"
    assert said in next(line for line in result.err.splitlines() if "for each function" in line)


@pytest.mark.parametrize("tool", ["make", "cmake"])
def test_a_linked_program_loses_what_nothing_calls(tool, project, capsys):
    record, _ = tuned(capsys, "src", "--objective", "linked-size", "--budget", "2", "-o", "out")
    assert record["ratio"] <= record["plain_ratio"] < 1
    folder, _ = built(tool)
    assert "unused" not in shell(f"nm {folder}/prog")
    direct = shell(f"gcc {' '.join(record['flags'])} src/main.c src/work.c -o direct") or "direct"
    assert size_of(f"{folder}/prog") == size_of(direct)


def test_a_profile_is_handed_over_with_its_flags(project, write, capsys, monkeypatch):
    def first_wins(bench, candidates, notes):
        return tuning.Verdict(("-O3", "-fprofile-use"), 1, 0.5)

    monkeypatch.setattr(tuning, "verdict", first_wins)
    write("suite.toml", SUITE + 'run = "{binary}"\nforbidden_flags = ["-flto"]\n')
    record, _ = tuned(capsys, "suite.toml", "--budget", "1", "-o", "out")
    assert record["flags"][:2] == ["-O3", "-fprofile-use"]
    folder, _ = built("make")
    # Only a profile tells GCC that this function never runs.
    assert "unlikely" in shell(f"objdump -t {folder}/work.o | grep unused")


def test_flags_are_added_fixed_and_forbidden_and_a_failing_one_is_blamed(project, write, capsys):
    write("src/work.c", "#ifdef __FAST_MATH__\n#error no\n#endif\n" + WORK)
    wishes = 'added_flags = ["-ffast-math"]\nfixed_flags = ["-fno-inline"]\n'
    write("suite.toml", SUITE + wishes + 'forbidden_flags = ["-Oz"]\n')
    _, err = tuned(capsys, "suite.toml", "--objective", "size", "--budget", "4", "--log", "t.jsonl")
    tries = [json.loads(line)["configuration"] for line in Path("t.jsonl").read_text().splitlines()]
    assert all("-fno-inline" in each and "-Oz" not in each for each in tries)
    assert sum("-ffast-math" in each for each in tries) == 1
    assert "work.c" in next(x for x in err.splitlines() if "-ffast-math is not tried again" in x)


def test_one_target_of_several_is_picked(project, write, capsys):
    write("src/other.c", "int main(void) { return 0; }")
    words = ["src", "--objective", "linked-size", "--budget", "1"]
    assert run(["tune", *words]) != 0
    assert "pick one with --target: main, other" in capsys.readouterr().err
    small, large = (tuned(capsys, *words, "--target", x)[0]["baseline"] for x in ("other", "main"))
    assert small < large


@pytest.mark.parametrize("tool", ["make", "cmake"])
def test_a_built_tree_follows_a_new_plan_and_is_then_up_to_date(tool, project, capsys):
    record, _ = tuned(capsys, *["src", "--space", "functions", "--budget", "4", "-o", "out"])
    out = Path("out").absolute()
    if tool == "make":
        folder, plain = "src", "make -C src"
        command = f"{plain} -f Makefile -f {out}/featlog.mk"
    else:
        folder, plain = "b", "cmake -S src -B b && cmake --build b"
        command = f"cmake -B b -S src -DCMAKE_PROJECT_INCLUDE={out}/featlog.cmake; cmake --build b"
    shell(f"{plain} && {command}")
    assert size_of(*Path(folder).rglob("[mw]*.o")) == record["value"]
    assert "work" not in shell(command)
    (out / "plan.txt").write_text((out / "plan.txt").read_text().partition("\nfile")[0])
    shell(command)
    assert size_of(*Path(folder).rglob("[mw]*.o")) > record["value"]


def test_make_builds_programs_again_but_no_other_target(write):
    write("a.c", "int main(void) { return 0; }")
    write("Makefile", "all: b/p\nb/p: a.c | b\n\t$(CC) $(CFLAGS) $^ -o $@\nb:\n\tmkdir b\n")
    write_fragments(Settings(["-Os"]), Path("out"), [])
    shell("make && touch -d yesterday a.c b/p b")
    assert shell("make --no-print-directory -f Makefile -f out/featlog.mk").split()[-4:] == [
        "-Os",
        "a.c",
        "-o",
        "b/p",
    ]
    assert "a.c" not in shell("make -f Makefile -f out/featlog.mk")
