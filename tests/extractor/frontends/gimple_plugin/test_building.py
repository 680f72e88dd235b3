"""Building the plugin, and doing without it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import featlog


@pytest.fixture
def gcc(write):
    """A GCC with a `case` of its own for its words."""

    def make(cases):
        script = f'#!/bin/sh\ncase "$*" in\n{cases}\nesac\nexec {shutil.which("gcc")} "$@"\n'
        (path := write("tools/gcc", script).absolute()).chmod(0o755)
        return path

    write("p/a.c", "int a(int x) { return x + 1; }")
    write("p/b.cc", "int b(int x) { return x + 2; }")
    write("p/c.f90", "subroutine c\nend\n")
    return make


def functions(result):
    return [row["function"] for row in result.rows]


def test_without_headers_c_gives_the_same_table_and_one_note(cli, gcc, write):
    bare = gcc("-print-file-name=plugin) echo plugin; exit;;")
    write("q/d.c", "void d(void) {}")
    result = cli("extract", "p/a.c", "q", "--cc", bare)
    assert (result.status, result.out) == (0, cli("extract", "p/a.c", "q").out)
    assert result.err.count("\n") == 1
    assert "apt install gcc-12-plugin-dev" in result.err


@pytest.mark.filterwarnings("error")
def test_tables_of_both_ways_can_be_joined(gcc):
    bare = gcc("-print-file-name=plugin) echo plugin; exit;;")
    tables = [featlog.extract("p/a.c", cc=bare), featlog.extract("p/b.cc")]
    assert len(featlog.FeatureTable.concat(tables)) == 2


def test_without_headers_other_languages_name_the_package(cli, gcc):
    bare = gcc("-print-file-name=plugin) echo plugin; exit;;")
    result = cli("extract", "p", "--language", "all", "--cc", bare)
    assert (result.status, functions(result)) == (1, ["a"])
    for file, language in (("b.cc", "C++"), ("c.f90", "Fortran")):
        message = f"p/{file}: {language} can't be read: {bare} has no plugin headers\n  hint: "
        assert f"{message}on Debian or Ubuntu: apt install gcc-12-plugin-dev" in result.err


def test_a_missing_compiler_names_its_package(cli, gcc):
    result = cli("extract", "p/c.f90", "--cc", gcc("-print-prog-name=f951) echo no-f951; exit;;"))
    assert result.status == 1
    assert "has no Fortran compiler" in result.err
    assert "apt install gfortran-12" in result.err


def test_headers_of_another_gcc_cost_only_what_needs_them(cli, gcc):
    mixed = gcc('-print-file-name=plugin) exec gcc-11 "$@";;')
    result = cli("extract", "p", "--language", "c,c++", "--cc", mixed)
    assert (result.status, functions(result)) == (1, ["a"])
    assert "/11/plugin/include are not those of GCC 12" in result.err


def test_a_crash_in_the_plugin_costs_only_that_file(cli, gcc):
    crash = "echo 'cc1plus: internal compiler error: Segmentation fault' >&2; exit 4"
    result = cli("extract", "p", "--language", "all", "--cc", gcc(f"*b.cc*-fplugin=*) {crash};;"))
    assert (result.status, functions(result)) == (1, ["a", "c"])
    assert "p/b.cc: GCC compiles it, but crashes with featlog's plugin: " in result.err


def test_output_that_is_cut_short_is_reported_and_not_kept(cli, gcc):
    result = cli("extract", "p/b.cc", "--cc", gcc("*-fplugin-arg*) exit 0;;"))
    assert (result.status, functions(result)) == (1, [])
    assert "cut short" in result.err


def test_runs_that_overlap_build_it_once_and_replace_a_damaged_one(gcc, write, monkeypatch):
    featlog.extract("p/b.cc", cache=False)
    shelf = Path("shelf").absolute()
    shutil.copytree(os.environ["FEATLOG_PLUGIN_DIR"], shelf)
    for plugin in shelf.glob("*/featlog.so"):
        plugin.write_bytes(b"damaged")
    counting = write(
        "bin/g++", f'#!/bin/sh\necho >> {shelf}/builds\nexec {shutil.which("g++")} "$@"'
    )
    counting.chmod(0o755)
    monkeypatch.setenv("PATH", str(counting.parent.absolute()), prepend=":")
    monkeypatch.setenv("FEATLOG_PLUGIN_DIR", str(shelf))
    command = [sys.executable, "-m", "featlog", "extract", "p/b.cc"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert all("b(int)" in run.communicate()[0] for run in runs)
    assert (shelf / "builds").read_text() == "\n"


def test_a_cache_that_cannot_be_written_costs_only_time(cli, gcc, monkeypatch):
    monkeypatch.delenv("FEATLOG_PLUGIN_DIR")
    monkeypatch.setenv("FEATLOG_CACHE_DIR", "p/a.c/cache")
    result = cli("extract", "p/b.cc")
    assert (result.status, functions(result)) == (0, ["b(int)"])
