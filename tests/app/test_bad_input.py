"""Bad input gets a message that names the cause, and costs no more than it must."""

import shutil
from pathlib import Path

import pytest
from watched_gcc import editing_gcc

import featlog

ONE = "int one(void) { return 1; }\n"


def test_a_file_that_does_not_compile_costs_only_its_rows(cli, write):
    write("p/good.c", ONE)
    write("p/broken.c", "int f(void) {\n  return }\n")
    write("p/needs.c", '#include "absent.h"\n')
    result = cli("extract", "p", "-o", "x.csv")
    assert result.status == 1
    assert Path("x.csv").read_text().splitlines()[1].startswith("p/good.c,one,1,")
    assert "p/broken.c:2:10: error: expected expression" in result.err
    assert "absent.h: No such file" in result.err
    assert "-I" in result.err and "compile_commands.json" in result.err


def test_with_no_good_file_the_table_is_empty(cli, write):
    for level in ("function", "file", "program"):
        result = cli("extract", write("a.c", "syntax error"), "--level", level)
        assert (result.status, result.rows) == (1, [])
        assert "ft1_basic_blocks" in result.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.c"], "absent.c"),
        (["empty"], "the folder is empty"),
        (["a.m"], "Objective-C"),
        (["a.cpp", "--language", "c"], "C++"),
        (["a.c", "--cc", "no-such-gcc"], "no GCC"),
        (["a.c", "--cc", "true"], "not GCC"),
        (["a.c", "--cc", "false"], "not a working GCC"),
        (["a.c", "-o", "absent/x.csv"], "absent"),
        (["a.c", "-o", "x.xlsx"], ".parquet"),
        (["a.c", "--set", "milepst"], "did you mean `milepost`"),
        (["a.c", "--stage", "erly"], "early"),
        (["a.c", "--stage", "fre"], "fre1 or fre2"),
        (["a.c", "--stage", "gimple"], "before GCC has made basic blocks"),
        (["a.c", "--level", "statement"], "unknown level"),
        (["a.c", "--engine", "sqlite"], "unknown engine"),
        (["a.c", "--rules", "absent.dl"], "absent.dl"),
        (["a.c", "-j", "0"], "at least 1"),
    ],
)
def test_a_wrong_call(cli, write, arguments, cause):
    for name in ("a.c", "a.cpp", "a.m"):
        write(name, ONE)
    Path("empty").mkdir()
    result = cli("extract", *arguments)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


def test_clang_posing_as_gcc_and_no_gcc_at_all(cli, write, monkeypatch):
    write("a.c", ONE)
    clang = shutil.which("clang")
    monkeypatch.setenv("PATH", str(Path("bin").resolve()))
    assert "`gcc` is not on the PATH" in cli("extract", "a.c").err
    Path("bin").mkdir()
    Path("bin/gcc").symlink_to(clang)
    assert featlog.extract("a.c").fingerprint.compiler == "clang"


def test_a_pass_that_does_not_run_leaves_empty_cells(cli, write):
    result = cli("extract", write("a.c", ONE), "--stage", "vrp1")
    assert result.status == 1
    assert [(row["function"], row["ft1_basic_blocks"]) for row in result.rows] == [("one", "")]
    assert "did not run on `one`" in result.err and "-O2" in result.err


@pytest.mark.parametrize(
    "edit",
    [
        "s/gimple_assign <mult_expr/gimple_novelty <mult_expr/",
        "s/<mult_expr, /&novelty(1), /",
        "/<mult_expr/i\\  # novelty = 1",
        "/<mult_expr/i;; novelty",
    ],
)
def test_a_dump_line_that_is_not_understood_is_reported(dumps, cli, write, edit):
    write("odd-gcc", editing_gcc(f"sed '{edit}'")).chmod(0o755)
    write("a.c", ONE + "int square(int x) { return x * x; }\n")
    result = cli("extract", "a.c", "--cc", "./odd-gcc")
    assert result.status == 1
    assert [row["ft25_instructions"] for row in result.rows] == ["1", ""]
    assert "a.c:2" in result.err and "`square`" in result.err and "novelty" in result.err
