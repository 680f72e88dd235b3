"""No command replaces an input, or an old result with one of nothing."""

from pathlib import Path

import pytest

RULES = """\
    .include "featlog.dl"
    .decl samples(file: File, n: number)
    .input samples
    /// Samples in the function's file.
    @[feature(default = 0)]
    .decl sampled(f: Function, n: number)
    sampled(f, n) :- function_file(f, x), samples(x, n).
    """


@pytest.mark.parametrize(
    "command",
    [
        "extract p --rules r.dl --facts data/samples.csv -o data/samples.csv",
        "extract p --rules r.dl --facts data -o link.csv",
        "extract p --rules r.dl --facts data --omitted data/samples.csv",
        "query p samples(x,n) --rules r.dl --facts data -o data/samples.csv",
        "embed fit p -o p/a.c",
    ],
)
def test_an_input_is_not_replaced(cli, write, command):
    files = {"p/a.c": "void a(void) {}\n", "data/samples.csv": "file,n\np/a.c,5\n"}
    for name, text in (files | {"r.dl": RULES}).items():
        write(name, text)
    Path("link.csv").symlink_to("data/samples.csv")
    result = cli(*command.split())
    assert (result.status, "it is an input" in result.err) == (2, True)
    assert {name: Path(name).read_text() for name in files} == files


@pytest.mark.parametrize(
    "command",
    [
        "extract -o t.csv",
        "graph -o t.dot",
        "query call(i) -o t.csv",
        "mine -o t.dl",
        "report -o t.html",
    ],
)
def test_the_old_result_stays_if_nothing_compiles(cli, write, command):
    name, *words = command.split()
    old = write(words[-1], "old")
    result = cli(name, write("a.c", '#include "gone.h"\n'), *words)
    assert (result.status, old.read_text()) == (1, "old")
    assert "gone.h" in result.err
    assert f"{old} is left as it was" in result.err
