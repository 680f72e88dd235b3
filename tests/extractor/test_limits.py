"""A file that hangs or kills its worker costs only its rows, and memory holds little of a run."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from watched_gcc import CALLS, WatchedGcc, calling, calls_of

from featlog.extractor.features import (
    batch_evaluation as batches,
    spill,
    table_assembly as assembly,
)
from featlog.extractor.frontends.gimple_dump import GimpleDump
from featlog.extractor.running import workers
from featlog.extractor.running.deadline import Overdue

HANG = "case $source in *bad.c) sleep 600 & echo $! > sleeper; wait;; esac"


@pytest.fixture
def project(write):
    write("calls.dl", CALLS)
    for name, times in (("a", 1), ("bad", 2), ("c", 3)):
        write(f"p/{name}.c", calling(name, times))
    return "p", "--rules", "calls.dl"


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.1)
    raise AssertionError("it never happened")


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_file_that_hangs_gcc_is_stopped_and_named(cli, project, jobs):
    gcc = WatchedGcc("bin", before_dump=HANG)
    result = cli("extract", *project, "--cc", gcc.path, "-j", jobs, "--file-time-limit", 3)
    assert (result.status, calls_of(result)) == (1, {"a": 1, "c": 3})
    assert "p/bad.c: was stopped at the limit of 3 s" in result.err
    wait_until(lambda: has_ended(Path("sleeper").read_text()))


def test_the_limit_also_stops_featlogs_own_reading(dumps, cli, project, monkeypatch):
    monkeypatch.setattr(GimpleDump, "read", lambda *_: time.sleep(600))
    result = cli("extract", "p/bad.c", *project[1:], "--file-time-limit", 0.1)
    assert "p/bad.c: was stopped at the limit of 0.1 s" in result.err
    assert cli("extract", *project, "--file-time-limit", 0).status == 2


def test_a_worker_that_no_signal_reaches_is_killed(monkeypatch):
    def deaf(seconds):
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        time.sleep(seconds)

    monkeypatch.setattr(workers, "_GRACE_SECONDS", 0.5)
    with workers.Workers() as pool:
        pid = pool.call(lambda _: os.getpid(), None)
        with pytest.raises(Overdue):
            pool.call(deaf, 600, seconds=0.5)
        assert has_ended(pid)


def test_a_file_that_kills_its_worker_is_named_after_a_second_try(cli, project):
    kill = """case $source in
        *bad.c) kill -9 $PPID; exit 1;;
        *c.c) [ -e once ] || { touch once; kill -9 $PPID; exit 1; };;
    esac"""
    gcc = WatchedGcc("bin", before_dump=kill)
    result = cli("extract", *project, "--cc", gcc.path, "-j", 2)
    assert (result.status, calls_of(result)) == (1, {"a": 1, "c": 3})
    assert "p/bad.c: killed its worker" in result.err
    assert gcc.dumped() == ["a.c", "bad.c", "bad.c", "c.c", "c.c"]


def test_a_killed_run_leaves_no_process_and_resumes(cli, project, cache_folder):
    gcc = WatchedGcc("bin", before_dump=f"[ -e sleeper ] || {HANG}")
    arguments = ["extract", *project, "--cc", str(gcc.path)]
    command = [sys.executable, "-m", "featlog", *arguments, "-j2"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        try:
            wait_until(lambda: len(list(cache_folder.glob("*.facts"))) == 2)
            wait_until(Path("sleeper").exists)
            family = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()
    wait_until(lambda: all(has_ended(process.pid) for process in family))
    gcc.dumped()
    assert (calls_of(cli(*arguments)), gcc.dumped()) == ({"a": 1, "bad": 2, "c": 3}, ["bad.c"])


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_terminated_run_ends_quietly_and_leaves_nothing(project, jobs, send):
    gcc = WatchedGcc("bin", before_dump=HANG)
    os.mkdir("scratch")
    command = [sys.executable, "-m", "featlog", "extract", *project, "--cc", gcc.path, f"-j{jobs}"]
    variables = os.environ | {"TMPDIR": os.path.abspath("scratch")}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, process_group=0) as run:
        wait_until(lambda: Path("sleeper").exists() and Path("sleeper").read_text())
        send(run.pid, signal.SIGTERM)
        assert (run.communicate()[1], run.returncode) == (b"", 143)
    wait_until(lambda: has_ended(Path("sleeper").read_text()))
    assert os.listdir("scratch") == []


@pytest.mark.parametrize("setting", ["trap '' CHLD; exec", "exec >&- 2>&- <&-; exec"])
@pytest.mark.parametrize("is_command", [True, False])
def test_workers_run_in_odd_surroundings_and_leave_nothing(project, setting, is_command):
    os.mkdir(scratch := Path("a=b%3D").absolute())
    script = "import featlog; featlog.extract('p', rules='calls.dl', jobs=2).save('x.csv')"
    words = ["-m", "featlog", "extract", *project, "-j2", "-o", "x.csv"]
    command = [sys.executable, *(words if is_command else ["-c", script])]
    variables = os.environ | {"TMPDIR": str(scratch)}
    run = subprocess.run(
        ["bash", "-c", f'{setting} "$@"', "-", *command], env=variables, capture_output=True
    )
    assert (run.returncode, b"Traceback" in run.stderr, os.listdir(scratch)) == (0, False, [])
    assert [line[-1] for line in Path("x.csv").read_text().splitlines()[1:]] == ["1", "2", "3"]


def test_only_so_many_results_wait_for_their_turn():
    started = []
    results = workers.in_order(lambda n: started.append(n) or n, range(1000), 2, first=[999])
    assert next(results) == 0
    assert len(started) <= 33
    assert list(results) == list(range(1, 1000))
    assert sorted(started) == list(range(1000)) and started.index(999) < started.index(998)


@pytest.mark.parametrize(
    ("level", "expected"),
    [("function", [["1", "3"], ["2", "3"], ["3", "3"]]), ("program", [["6", "9"]])],
)
def test_values_that_went_to_disk_come_back(cli, write, project, monkeypatch, level, expected):
    peers = """\
        .include "featlog.dl"
        @[feature(rollup = [sum])]
        .decl peers(f: Function, n: number)
        peers(f, n) :- function(f), n = count : { function(_) }.
        """
    monkeypatch.setattr(spill, "BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(batches, "FACTS_PER_BATCH", 1)
    monkeypatch.setattr(assembly, "VALUES_PER_ROLL_UP", 1)
    result = cli("extract", *project, "--rules", write("peers.dl", peers), "--level", level)
    assert [list(row.values())[-2:] for row in result.rows] == expected


def test_loops_that_nest_past_the_limit_cost_only_their_row(cli, write):
    # The loops of the 2,001 labels end in one block, so they hold 2,001 * 2,002 / 2 in all.
    labels = range(2001)
    body = "".join(f"s{k}: use();\n" for k in labels)
    cases = "".join(f"case {k}: goto s{k};\n" for k in labels)
    loop = "void flat() { while (use()); }"
    write("a.c", f"int use();\nvoid deep() {{\n{body}switch (use()) {{\n{cases}}}}}\n{loop}")
    rule = "n(f, k) :- function(f), k = count : { block(h, f), natural_loop(h) }."
    write("n.dl", f'.include "featlog.dl"\n@[feature] .decl n(f: Function, k: number)\n{rule}')
    result = cli("extract", "a.c", "--rules", "n.dl", "--stage", "source")
    assert (result.status, [row["n"] for row in result.rows]) == (1, ["", "1"])
    assert "a.c:2: no values for `deep`, whose loops nest so deeply" in result.err


def test_files_that_need_too_much_memory_together_are_evaluated_apart(cli, write):
    def nest(name, count):
        body = "".join(f"a[i][j + {k}] = a[i + 1][j + {k + 1}] * 2;" for k in range(count))
        loops = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++)"
        write(f"p/{name}.c", f"void {name}(int n, int a[][999]) {{ {loops} {{ {body} }} }}")

    for number in range(6):
        nest(f"fits{number}", 50)
    nest("huge", 200)
    options = "--set", "natural_loops", "--level", "natural_loop"
    roomy = cli("extract", "p", *options, "--exclude", "huge.c")
    tight = cli("extract", "p", *options, "--memory-limit", 20)
    assert (tight.status, tight.rows, len(tight.rows)) == (1, roomy.rows, 12)
    assert "p/huge.c: no values: computing" in tight.err
