"""A snippet that a resident GCC compiles gets the row that it gets alone."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import toolchains

import featlog

pytestmark = pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")

IN_C = [
    "#define N 3\nint shared = 1; int a(int x) { return x * N; }",
    "int b(int x) { return x + N + shared; }",
    "static int unused(int x) { return -x; }",
    "int broken(int x) {\n return x +; }",
    "int c(int x) { return __INCLUDE_LEVEL__ ? puts(__BASE_FILE__) : x; }",
]
IN_CXX = [
    "int d(string s) { vector<string> v{s + s}; return stoi(v[0]); }",
    "int e(int x) {\n cout << x <<; }",
]


def table_of(texts, cc, **options):
    frame, sets = pd.DataFrame({"code": texts}), ["opcodes", "milepost", "effects"]
    return featlog.extract(frame, code_column="code", sets=sets, cc=cc, jobs=1, **options)


def counting_gcc(write, cc, run='exec {gcc} "$@"'):
    log = Path("compiled").absolute()
    script = f'#!/bin/sh\ncase "$*" in *-fplugin-arg*) echo >> {log};; esac\n{run}\n'
    (path := write("bin/gcc", script.format(gcc=shutil.which(cc)))).chmod(0o755)
    return path.absolute(), log


@pytest.mark.parametrize("cc", toolchains.NATIVE)
@pytest.mark.parametrize(("language", "texts"), [("c", IN_C), ("c++", IN_CXX)])
def test_no_snippet_depends_on_those_before_it(cc, language, texts):
    options = {"cc": toolchains.compiler(cc), "language": language, "cache": False}
    together = table_of(["int first(void) { return 0; }"] * 2 + texts, **options)
    for row, text in enumerate(texts, 2):
        alone = table_of([text], **options)
        assert together.keys[row] == alone.keys[0]
        np.testing.assert_array_equal(together.to_numpy()[row], alone.to_numpy()[0])


def test_gcc_starts_once_for_all_snippets_after_the_headers_are_precompiled(write):
    gcc, log = counting_gcc(write, "gcc")
    table = table_of([f"int f(int x) {{ return x + {k}; }}" for k in range(1, 9)], gcc)
    assert table.to_pandas()["op_add.sum"].tolist() == [1] * 8
    assert log.read_text() == "\n" * 3


def test_a_wrapper_that_gives_gcc_no_input_costs_only_time(write):
    gcc, _ = counting_gcc(write, "gcc", '{gcc} "$@" < /dev/null')
    table = table_of([f"int f(int x) {{ return x + {k}; }}" for k in range(1, 5)], gcc)
    assert table.to_pandas()["op_add.sum"].tolist() == [1] * 4
