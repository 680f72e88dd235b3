"""A cluster gives the bytes of a local run, from copies of the files."""

import os
import socket
import sys
import tempfile
from pathlib import Path

import pytest
import toolchains
from dask_cluster import LoopbackCluster
from watched_gcc import CALLS, WatchedGcc, calling

from featlog.datalog import evaluate
from featlog.extractor import Extractor, Options
from featlog.extractor.facts.result_packing import pack
from featlog.extractor.features.feature_catalog import load_library
from featlog.extractor.frontends import front_ends_for, layout_for
from featlog.extractor.frontends.front_end import Job
from featlog.extractor.frontends.unit_reading import extract_unit
from featlog.extractor.running import sources
from featlog.extractor.running.cluster import (
    cluster_client as connection,
    cluster_worker as remote,
    shipped_jobs as parcels,
)
from featlog.extractor.toolchain.file_snapshot import Snapshot
from featlog.extractor.toolchain.gcc import Gcc
from featlog.search.lab import Lab
from featlog.search.remote_trials import measure_shipped, shipment_of
from featlog.search.suite import load_suite
from featlog.search.workload import Run

COUNTS_BYTES = """\
    #include <stdio.h>
    int main(int count, char **words) {
        FILE *file = fopen(words[1], "r");
        int bytes = 0;
        while (getc(file) != EOF) bytes++;
        return !printf("%s: %d", __FILE__, bytes);
    }
    """


def write_awkward_project(write):
    """Links, `..`, system headers, a header that is only tested for, and `__FILE__`."""
    write(
        "real/deep/once.h", '#pragma once\n#include "../side.h"\nint once(void) { return SIDE; }\n'
    )
    write("real/side.h", "#define SIDE 1\ninline int discarded(void) { return 0; }\n")
    write("extra/forced.h", "#define FORCED 2\n")
    write("extra/tested.h", "")
    Path("link").symlink_to("real/deep")
    write(
        "p/a.c",
        """\
        #include <ctype.h>
        #include <once.h>
        #include "../real/deep/once.h"
        static inline __attribute__((always_inline)) int unused(int x) { return x; }
        const char *name(void) { return __FILE__; }
        #if __has_include(<tested.h>) && __STDC_ISO_10646__
        int lower(char *s) { while (*s) s[FORCED] = tolower(*s); return 0; }
        #endif
        #line 7 "grammar.y"
        int generated(void) { return 0; }
        """,
    )
    extra = Path("extra").absolute()
    return ["-Ilink", f"-Wp,-I{extra}", "-include", f"{extra}/forced.h"]


def parcel_of(path, flags, list_files=parcels.files_listed):
    code = Extractor([path], Options(flags=flags))
    project, [program] = code.project, code.project.programs
    place = (program.units[0], code.compiler, code.stage, program.root, project.names)
    layout = layout_for(load_library(), ["block", "source_loop"])
    front_ends, _ = front_ends_for(program.units[0].language, layout, code.compiler)
    job = Job(*place, layout, front_ends, states_all=True, traces_inputs=True)
    return parcels.Packer(Snapshot()).parcel(job, list_files)


def test_a_parcel_gives_every_fact_without_the_original_files(
    both_ways, write, tmp_path, monkeypatch
):
    (tmp_path / "home").mkdir()
    monkeypatch.chdir("home")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    parcel = parcel_of("p", write_awkward_project(write))
    expected = extract_unit(parcel.job)
    names = {"once", "name", "lower", "generated"}
    assert {key.function for key in expected.functions} == names
    (tmp_path / "home").rename(tmp_path / "gone")
    assert pack(parcels.unwrap(parcel, parcel.job.compiler)) == pack(expected)


@pytest.mark.parametrize("first", ["a.cc", "a.F90"])
def test_so_does_one_of_another_language(first, write, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.chdir("home")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    code = {
        "a.cc": "#include <string>\nstd::string f() { return __FILE__; }\n",
        "a.F90": "subroutine f\n use m\n use omp_lib\n print *, n\nend\n",
    }
    write(f"p/{first}", code[first])
    write("p/m.f90", "module m\n include 'n.inc'\nend\n")
    write("include/n.inc", "integer, parameter :: n = 1\n")
    parcel = parcel_of("p", ["-Iinclude"])
    expected = extract_unit(parcel.job)
    assert len(expected.functions) == 1
    (tmp_path / "home").rename(tmp_path / "gone")
    assert pack(parcels.unwrap(parcel, parcel.job.compiler)) == pack(expected)


@pytest.mark.parametrize("flags", [[], ["-ffreestanding"], ["-nostdinc"]])
def test_headers_are_found_in_the_text_without_running_the_preprocessor(
    flags, write, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write("one/x.h", '#pragma once\n#include "../one/x.h"\n#include_next <x.h>\n')
    write("two/x.h", "#ifdef __STDC_ISO_10646__\nint hosted(void) { return 1; }\n#endif\n")
    write("a.c", "#include <x.h>\nint f(void) { return 0; }\n")
    parcel = parcel_of("a.c", ["-Ione", "-Itwo", *flags], list_files=None)
    result = parcels.unwrap(parcel, parcel.job.compiler)
    assert {key.function for key in result.functions} == ({"f"} if flags else {"f", "hosted"})


def test_a_header_that_a_macro_names_is_shipped(write, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    write("x.h", "int chosen(void) { return 1; }\n")
    parcel = parcel_of(write("a.c", '#define NAME "x.h"\n#include NAME\n'), [])
    result = parcels.unwrap(parcel, parcel.job.compiler)
    assert [key.function for key in result.functions] == ["chosen"]


def test_no_parcel_is_made_if_a_macro_hides_which_header_is_asked_for(write):
    write("x.h", "")
    code = '#define HAS(name) __has_include(name)\n#if HAS("x.h")\nint x;\n#endif\n'
    assert parcel_of(write("a.c", code), []) is None


def test_a_parcel_that_reads_outside_its_copies_gives_nothing(write, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    parcel = parcel_of(write("a.c", f'#include "{write("b.h", "").absolute()}"\n'), [])
    assert parcels.unwrap(parcel, parcel.job.compiler) is None


def test_a_worker_with_other_code_is_refused():
    required = remote.Requirements(
        Gcc, "gcc", "12.2.0", "x86_64-linux-gnu", ("featlog.extractor",), "other code", ""
    )
    assert "another version of featlog" in str(remote.check(required).error)


def test_no_scheduler_and_no_dask(cli, write, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        result = cli("extract", write("a.c", ""), "--scheduler", address)
        assert result.status == 2 and f"can't reach a Dask scheduler at {address}" in result.err
        monkeypatch.setitem(sys.modules, "distributed", None)
        assert ".[dask]" in cli("extract", "a.c", "--scheduler", address).err


def test_on_a_real_cluster(cli, write, tmp_path, monkeypatch):
    """One test, since each process of a cluster takes seconds to start."""

    def path_with(gcc):
        return f"{gcc.path.parent}{os.pathsep}{os.environ['PATH']}"

    flags = write_awkward_project(write)
    for number in range(5):
        write(f"p/f{number}.c", calling(f"f{number}", number))
    write("p/absolute.c", f'#include "{tmp_path}/real/side.h"\n' + calling("absolute", 1))
    write("p/broken.c", "int f(void) { return }\n")
    extract = ("extract", "p", "--rules", write("calls.dl", CALLS), "--no-cache")
    mine = ("mine", "p/a.c", "--max-edges", 2, "--min-support", 1, "-o", "mined.dl", "--no-cache")
    local = cli(*extract, "--", *flags)
    assert (local.status, len(local.rows)) == (1, 12)
    cli(*mine, "--", *flags)
    mined = Path("mined.dl").read_bytes()
    os.remove("mined.dl")

    write("q/data.txt", "some words")
    write("q/count.c", COUNTS_BYTES)
    collect = ("collect", "q/count.c", "--run", "{binary} q/data.txt", "--count", 1, "--objective")
    assert cli(*collect, "size", "-o", "here.jsonl").status == 0

    # The first worker to meet f3.c is killed, with all its processes.
    dying = WatchedGcc("dying", "case $source in *f3.c) mkdir $DIED && kill -9 0;; esac")
    old = WatchedGcc("old", gcc=toolchains.compiler("gcc-11"))
    variables = {"PATH": path_with(dying), "DIED": str(tmp_path / "died")}
    (tmp_path / "cluster").mkdir()
    with LoopbackCluster(tmp_path / "cluster") as cluster:
        on_cluster = ("--scheduler", cluster.address, "--", *flags)
        with monkeypatch.context() as patch:
            patch.setattr(connection, "CONNECT_SECONDS", 3)
            assert "has no worker" in cli(*extract, *on_cluster).err

        cluster.add_worker(**variables)
        cluster.add_worker("--no-nanny", **variables)
        result = cli(*collect, "time", "-o", "time.jsonl", "--scheduler", cluster.address)
        assert result.status == 2 and "would disturb each other" in result.err

        evaluated = []
        with monkeypatch.context() as patch:
            patch.setattr(sources, "evaluate", lambda *a, **k: evaluated.append(a) or evaluate(*a))
            result = cli(*extract, *on_cluster)
        assert (result.status, result.out) == (1, local.out)
        # Those are absolute.c, and the six of a.c when it is compiled again for its unused ones.
        assert [facts["function"].num_rows for _, facts, _ in evaluated] == [1, 6]
        assert Path("died").exists() and result.err.endswith(local.err)
        assert "could not give the same result: p/absolute.c\n" in result.err
        copies = dying.dumped_paths()
        assert len(copies) >= 9 and all(
            path.is_relative_to(tmp_path / "cluster") for path in copies
        )

        assert cli(*mine, *on_cluster).status == 0
        # It is compiled again for the unused inline functions.
        assert (Path("mined.dl").read_bytes(), dying.dumped()) == (mined, ["a.c"] * 2)

        result = cli(*collect, "size", "-o", "there.jsonl", "--scheduler", cluster.address)
        assert result.status == 0 and "note" not in result.err
        assert Path("there.jsonl").read_bytes() == Path("here.jsonl").read_bytes()
        assert set(dying.dumped()) == {"count.c"}

        write("s.csv", 'code\n"int f(node *n) { return n->size; }"\n"int g() { return SIDE; }"\n')
        snippets = ("extract", "s.csv", "--code-column", "code", "--language", "c", "--no-cache")
        assert cli(*snippets, "--scheduler", cluster.address) == cli(*snippets)
        assert dying.dumped()

        cluster.add_worker("--no-nanny", PATH=path_with(old))
        result = cli(*extract, *on_cluster)
        assert (result.status, result.out) == (2, "")
        assert "the worker tcp://127.0.0.1:" in result.err and "has GCC 11." in result.err


def test_a_program_whose_copy_behaves_differently_is_not_measured(write, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    data = write("data.txt", "some words").absolute()
    run = Run(("{binary}", str(data)), tmp_path)
    [workload] = load_suite([str(write("count.c", COUNTS_BYTES))], [], run).workloads
    with Lab(Gcc.find("gcc"), "size") as lab:
        shipment = shipment_of(lab.space.bench(workload), lab, Snapshot())
    assert len(measure_shipped(shipment, [("-O1",)], lab.compiler)) == 1
    data.write_text("the worker's own file")  # An absolute path in a run is not sent.
    assert measure_shipped(shipment, [("-O1",)], lab.compiler) is None
