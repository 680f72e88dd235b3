import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import toolchains

from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.lab import Lab
from featlog.search.measuring import launchers
from featlog.search.measuring.bench import UnusableProgramError
from featlog.search.measuring.program_builder import fill_in
from featlog.search.measuring.timing import compare
from featlog.search.suite import load_suite
from featlog.search.workload import Run, run_words

MOODY = """
    int puts(const char *), pause(void);
    int main(void) {
    #ifdef BROKEN
        no such thing;
    #elif defined CRASH
        __builtin_trap();
    #elif defined HANG
        pause();
    #elif defined STATUS
        return 3;
    #elif defined WRONG
        puts("41");
    #else
        puts("42");
    #endif
    }
"""
# Two instructions a round, or three with the delay slot.
SPIN = r"""
    #ifndef ROUNDS
    #define ROUNDS 1000
    #endif
    volatile int rounds = ROUNDS;
    int main(void) {
        int left = rounds;
    #ifdef __mips__
        __asm__ volatile(".set noreorder\n1: addiu %0, %0, -1\nbnez %0, 1b\nnop\n.set reorder"
                         : "+r"(left));
    #else
        __asm__ volatile("1: dec %0\njnz 1b" : "+r"(left));
    #endif
    }
"""
LEAVES_A_CHILD = r"""
    #include <stdio.h>
    #include <unistd.h>
    int main(int count, char **words) {
        int child = fork();
        if (child == 0) { setsid(); pause(); }
        FILE *ids = fopen(words[1], "a");
        fprintf(ids, "%d\n", child);
        fclose(ids);
        if (count > 2) pause();
    }
"""


@pytest.fixture
def bench(write):
    with ExitStack() as labs:

        def make(code, objective, run="{binary}", cc="gcc-12", path=None, **options):
            lab = labs.enter_context(Lab(Gcc.find(toolchains.compiler(cc)), objective, **options))
            way = run and Run(run_words(run), Path.cwd())
            (workload,) = load_suite([path or str(write("p.c", code))], run=way).workloads
            return lab.space.bench(workload)

        make.close = labs.close
        yield make


def is_alive(process_id):
    try:
        return Path(f"/proc/{process_id}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_size_is_code_and_initialised_data(bench):
    code = "const char a[100] = {1}; char b[20] = {1}; char zeros[5000]; void f(void) {}"
    measured = bench(code, "size", run=None)
    assert measured.baseline == 100 + 20 + 1
    assert measured.measure(("-Os", "-fno-asynchronous-unwind-tables")).value == 121


@pytest.mark.parametrize("objective", ["size", "instructions"])
def test_a_candidate_that_misbehaves_is_a_failure_with_its_cause(bench, objective):
    measured = bench(MOODY, objective)
    causes = {
        "BROKEN": "build failed",
        "CRASH": "crashed",
        "STATUS": "exit status 3",
        "WRONG": "wrong output",
    }
    for macro, cause in causes.items():
        trial = measured.measure(("-O2", f"-D{macro}"))
        assert trial.value is None
        assert trial.failure.startswith(cause)
    assert measured.measure(("-O1",)).failure is None


def test_a_candidate_that_hangs_is_stopped(bench):
    assert bench(MOODY, "size").measure(("-Os", "-DHANG")).failure.startswith("its run timed out")


def test_files_that_a_program_writes_are_checked_too(bench):
    code = """
        #include <stdio.h>
        int main(void) { fprintf(fopen("result", "w"), "%d", __OPTIMIZE_SIZE__); }
    """
    trial = bench(code, "size").measure(("-O2", "-D__OPTIMIZE_SIZE__=2"))
    assert "result differs" in trial.failure
    assert os.listdir() == ["p.c"]


@pytest.mark.parametrize("source", ["getpid()", "(int)time(0)"])
def test_a_program_whose_own_output_varies_is_noticed_first(bench, source):
    code = f"""
        int printf(const char *, ...), getpid(void); long time(long *);
        int main(void) {{ printf("%d", {source}); }}
    """
    with pytest.raises(UnusableProgramError, match="varies from run to run"):
        bench(code, "size")


def test_identical_binaries_are_run_once(bench):
    runs = Path("runs").absolute()
    code = f'#include <stdio.h>\nint main(void) {{ fputc(1, fopen("{runs}", "a")); }}'
    measured = bench(code, "size")
    before = runs.stat().st_size
    for configuration in [("-O0",), ("-O0", "-DUNUSED"), ("-Os", "-DUNUSED")]:
        assert measured.measure(configuration).failure is None
    assert runs.stat().st_size == before + 1


@pytest.mark.parametrize(
    ("cc", "counter", "a_round"),
    [("gcc-12", "qemu", 2), ("mipsel", "qemu", 3), ("gcc-12", "valgrind", 2)],
)
def test_instructions_are_counted_exactly(bench, monkeypatch, cc, counter, a_round):
    if counter == "valgrind":
        monkeypatch.setattr(launchers, "_qemu", lambda compiler: [])
    measured = bench(SPIN, "instructions", cc=cc)
    assert measured.measure(("-O3", "-DROUNDS=6000")).value - measured.baseline == 5000 * a_round


def test_a_projects_own_build_runs_in_a_copy(bench, write):
    write("my project/p.c", MOODY)
    write("my project/Makefile", "p: p.c\n\t$(CC) $(CFLAGS) p.c -o p\n")
    suite = """
        [[program]]
        name = "p"
        build = "make CC={cc} CFLAGS={flags}"
        binary = "p"
        run = "{binary}"
    """
    measured = bench(None, "size", path=str(write("my project/suite.toml", suite)))
    assert measured.measure(("-Os", "-fpatchable-function-entry=99")).value > measured.baseline + 98
    assert measured.measure(("-O2", "-DWRONG")).failure.startswith("wrong output")
    assert sorted(os.listdir("my project")) == ["Makefile", "p.c", "suite.toml"]


def test_a_build_that_ignores_the_flags_is_refused(bench, write):
    write("p.c", MOODY)
    suite = '[[program]]\nname = "p"\nbuild = "gcc {flags} -O2 p.c -o p"\nbinary = "p"'
    with pytest.raises(UnusableProgramError, match="don't reach the compiler"):
        bench(None, "size", path=str(write("suite.toml", suite)))


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("{flags}", ["-O2", "$(echo x); 'y'"]),
        ("F={flags}", ["F=-O2 $(echo x); 'y'"]),
        ('"-g {flags}"', ["-g -O2 $(echo x); 'y'"]),
        ("'-g {flags}'", ["-g -O2 $(echo x); 'y'"]),
    ],
)
def test_flags_stay_text_in_a_shell_command(place, words):
    command = fill_in(rf"printf '%s\n' {place}", {"flags": ["-O2", "$(echo x); 'y'"]})
    assert subprocess.check_output(command, shell=True, text=True).splitlines() == words


def test_no_child_outlives_the_run(bench):
    ids = Path("ids").absolute()
    bench(LEAVES_A_CHILD, "size", run=f"{{binary}} {ids}")
    bench.close()
    children = ids.read_text().split()
    assert children
    wait_until(lambda: not any(map(is_alive, children)))


def test_nothing_outlives_a_kill(write, tmp_path):
    ids, scratch = write("ids", "").absolute(), tmp_path / "scratch"
    scratch.mkdir()
    command = ["collect", write("p.c", LEAVES_A_CHILD), "--objective", "size", "-o", "log.jsonl"]
    command += ["--count", "0", "--sampler", "single", "--run", f"{{binary}} {ids} wait"]
    with subprocess.Popen(
        [sys.executable, "-m", "featlog", *command], env=os.environ | {"TMPDIR": str(scratch)}
    ) as featlog:
        try:
            wait_until(lambda: ids.read_text().endswith("\n"))
        finally:
            featlog.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(int(ids.read_text())) and not any(scratch.iterdir()))


def test_pairs_cancel_drift():
    clock = iter(range(100, 1000))
    result = compare(lambda: next(clock), lambda: 0.8 * next(clock), 30)
    assert result.low < 0.8 < result.high
    assert result.ratio == pytest.approx(0.8, abs=0.001)


def test_the_interval_is_the_sign_tests():
    # Tables give the 10th and the 21st of 30 values as the median's 95% interval.
    times = iter(range(1, 31))
    assert compare(lambda: 1, lambda: next(times), 30) == (1, 15.5, 10, 21)
