import re
import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from featlog.extractor.errors import FeatlogError
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.lab import Lab
from featlog.search.measuring.bench import UnusableProgramError
from featlog.search.spaces.sequences.alphabets import SOURCE
from featlog.search.spaces.source_space import enumerated
from featlog.search.suite import load_suite
from featlog.search.workload import BINARY, OwnBuild, Run

PROGRAM = """
    #include "size.h"
    int printf(const char *, ...);
    int main(int count, char **words) {
        float sum = 0;
        for (int i = 0; i < SIZE * count; i++)
            sum = sum * 0.75f + 1;
        printf("%s %f\\n", __FILE__, sum);
        return 0;
    }
"""
SWITCH = """
    void a(void), b(void), c(int);
    int total(int *p, int n) {
        int sum = 0;
        while (n--)
            switch (p[n]) { case 1: a(); break; case 7: b(); break; case 90: c(n); sum++; }
        return sum;
    }
"""


@pytest.fixture
def workload(write):
    write("src/size.h", "#define SIZE 30000\n")
    return load_suite([str(write("src/p.c", PROGRAM))], run=Run((BINARY,), Path.cwd())).workloads[0]


def lab_for(objective, space, compiler="gcc"):
    return Lab(Gcc.find(compiler), objective, jobs=1, space=space)


def tools_run(lab, monkeypatch):
    names, run = [], lab.sandbox.run

    def watched(words, *arguments):
        names.append(Path(words[0]).name)
        return run(words, *arguments)

    monkeypatch.setattr(lab.sandbox, "run", watched)
    return names


def test_enumeration_gives_what_each_sequence_gives(workload):
    with lab_for("size", "source") as lab:
        bench = lab.space.bench(replace(workload, run=None))
        found = enumerated(bench, replace(SOURCE, length=3))
        with bench.builder.versions() as originals:
            (original,) = originals.values()

    def applied(sequence):
        return applied(sequence[:-1]).apply(sequence[-1]) if sequence else original

    versions = list(map(applied, found.sequences))
    assert 14 < len(set(versions)) == len(versions) < 14**3 / 4
    for genes in product(range(14), repeat=3):
        number = 0
        for gene in genes:
            number = found.successors[number, gene]
        assert versions[number] == applied(SOURCE.decode(genes))


def test_a_transformed_file_keeps_its_headers_and_name_and_is_built_once(workload, monkeypatch):
    with lab_for("instructions", "source") as lab:
        bench = lab.space.bench(workload)
        unrolled = bench.measure(("4",))
        assert (unrolled.space, unrolled.failure) == ("source", None)
        # Three of four increments and loop tests are gone.
        assert unrolled.value < unrolled.baseline - 30000
        ran = tools_run(lab, monkeypatch)
        assert bench.measure(("4", "f")).value == unrolled.value
        assert ran == []


@pytest.mark.parametrize("compiler", ["gcc", "mipsel-linux-gnu-gcc"])
def test_passes_are_measured_and_known_ir_is_not_built(workload, monkeypatch, compiler):
    with lab_for("instructions", "passes", compiler) as lab:
        assert len(lab.space.words.words) == 82
        bench = lab.space.bench(workload)
        ran = tools_run(lab, monkeypatch)
        assert bench.measure(("globaldce",)).gain == 0
        assert ran == ["opt"]
        spilled = bench.measure(("reg2mem",))
        assert spilled.gain < 0
        assert spilled.compiler.startswith("clang ")
        with pytest.raises(FeatlogError, match="not one of the passes"):
            bench.measure(("-load=x.so",))


def test_ir_size_is_what_the_bitcode_holds(write):
    workload = load_suite([str(write("s.c", SWITCH))]).workloads[0]
    subprocess.run(["clang", "-Oz", "-emit-llvm", "-c", "s.c"], check=True)
    records = subprocess.check_output(["llvm-bcanalyzer", "-dump", "s.bc"], text=True)
    assert "<INST_SWITCH" in records
    with lab_for("ir-size", "passes") as lab:
        assert lab.space.bench(workload).baseline == len(re.findall("<INST_", records))


def test_ir_size_checks_the_output_when_there_is_a_run(write):
    # The program prints the length of its own code, so any change is a wrong output.
    code = """
        int printf(const char *, ...);
        extern char etext;
        int main(int n, char **w) {
            while (*++w) n *= **w;
            return printf("%td", &etext - (char *)main + n) < 0;
        }
    """
    workload = load_suite([str(write("p.c", code))], run=Run((BINARY,), Path.cwd())).workloads[0]
    with lab_for("ir-size", "passes") as lab:
        assert "wrong output" in lab.space.bench(workload).measure(("reg2mem",)).failure


def test_a_projects_own_build_is_refused(workload):
    own = replace(workload, build=OwnBuild("make {flags}", Path.cwd(), (Path("p"),)))
    with lab_for("size", "source") as lab, pytest.raises(UnusableProgramError, match="`build`"):
        lab.space.bench(own)
