"""Which languages are read, and that each command takes them."""

import json
from pathlib import Path

import pytest

import featlog
from featlog.search.stored_model import load_model

MODULE = """\
    module sums
    contains
      integer function total(n) bind(c)
        integer, value :: n
        total = sum([(i * i, i = 1, n)])
      end function
    end module
    """
SHOW = """\
    subroutine show(n) bind(c)
      use sums
      integer, value :: n
      print *, total(n)
    end
    """
MAIN = """\
    #include <string>
    extern "C" { void show(int); int seven(); }
    struct Counter {
        int n;
        Counter(int start) : n{start} {
            for (char c : std::to_string(start)) n += c;
        }
    };
    int main() { show(Counter(seven()).n); }
    """
C, CXX, FORTRAN = ["seven"], ["Counter::Counter(int)", "main"], ["show", "sums::total"]


@pytest.fixture(autouse=True)
def mixed(write):
    write("p/a.c", "int seven(void) { return 7; }")
    write("p/b/main.cpp", MAIN)
    write("p/b/show.f90", SHOW)
    write("p/b/sums.f90", MODULE)


def functions(result):
    assert result.status == 0, result.err
    return [row["function"] for row in result.rows]


def test_a_path_gives_every_language_unless_some_are_named(cli):
    assert cli("extract", "p") == cli("extract", "p", "--language", "all")
    result = cli("extract", "p", "--language", "c")
    assert functions(result) == C
    assert "skipped 2 Fortran files, 1 C++ file" in result.err
    assert "`--language all`" in result.err


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["p/b"], CXX + FORTRAN),
        (["p/a.c", "p/b/main.cpp"], C + CXX),
        (["p", "--language", "all"], C + CXX + FORTRAN),
        (["p", "--language", "Fortran"], FORTRAN),
        (["p", "--language", "c, cpp"], C + CXX),
        (["p", "--language", "c++", "--language", "fortran"], CXX + FORTRAN),
        (["p/b/main.cpp", "--cc", "g++"], CXX),
    ],
)
def test_choices(cli, words, expected):
    assert functions(cli("extract", *words)) == expected


def test_wrong_choices(cli):
    result = cli("extract", "p", "--language", "fortan")
    assert (result.status, "did you mean `fortran`" in result.err) == (2, True)
    result = cli("extract", "p/a.c", "p/b/main.cpp", "--language", "c")
    assert (result.status, "is C++, which --language leaves out" in result.err) == (1, True)


def test_a_header_is_read_as_the_language_that_is_named(cli, write):
    header = write("x.h", "struct S { void f() {} };")
    assert functions(cli("extract", header, "--language", "c++")) == ["S::f()"]
    assert functions(cli("extract", write("x.hpp", header.read_text()))) == ["S::f()"]


def test_a_database_gives_each_file_its_language_and_flags(cli, write):
    write("p/c.c", "int overloaded(NUMBER) { return 0; }")
    write("p/fixed.txt", "      SUBROUTINE NAME\nC     comment\n      END\n")
    commands = {
        "a.c": "cc -c a.c",
        "c.c": "/usr/bin/c++ -DNUMBER=long -c c.c",
        "b/show.f90": "gfortran -J mod -c b/show.f90",
        "b/sums.f90": "/usr/bin/f95 -Jmod -O2 -c b/sums.f90",
        "fixed.txt": "gfortran -x f77-cpp-input -DNAME=OLD -c fixed.txt",
    }
    entries = [{"directory": ".", "file": f, "command": c} for f, c in commands.items()]
    database = write("p/db.json", json.dumps(entries))
    assert functions(cli("extract", database, "--language", "c")) == C
    result = cli("extract", database)
    assert (functions(result), result.err) == ([*C, *FORTRAN, "overloaded(long)", "old"], "")


def test_a_set_that_needs_the_c_parser_says_so_once_and_leaves_cells_empty(cli):
    result = cli("extract", "p", "--language", "all", "--set", "milepost", "--set", "loops")
    assert [row["is_for.sum"] for row in result.rows] == ["0", "", "", "", ""]
    assert all(row["ft1_basic_blocks"] for row in result.rows)
    assert result.err.count("\n") == 1
    assert "for C++ or Fortran; the cells that need the C parser are empty" in result.err


def test_calls_are_followed_across_languages(cli):
    rows = cli("query", "p", "program_call_edge(f, g)", "--language", "all").rows
    edges = {(row["f"], row["g"]) for row in rows}
    assert edges >= {("main", "seven"), ("main", "show"), ("show", "sums::total")}


def test_explain_graph_and_report(cli):
    result = cli("explain", "p/b", "ft19_direct_calls", "--function", "total")
    assert result.status == 0
    assert "sums::total" in result.out
    assert len(featlog.graph("p/b", function="Counter::Counter").functions) == 1
    assert cli("report", "p/b", "-o", "report.html").status == 0
    page = Path("report.html").read_text()
    assert "n += c;" in page
    assert "total = sum(" in page


@pytest.mark.parametrize(
    "command", [["mine", "--max-edges", "2"], ["generate", "--max-features", "30"]]
)
def test_written_rules_work_on_the_code(cli, command):
    assert cli(*command, "p/b", "-o", "made.dl").status == 0
    assert functions(cli("extract", "p/b", "--rules", "made.dl")) == CXX + FORTRAN


def test_flags_are_tuned_and_learnt_from_with_the_program_run(cli):
    before = sorted(Path("p").rglob("*"))
    options = ["--language", "all", "--objective", "size", "--run", "{binary}"]
    result = cli("tune", "p", *options, "--budget", 2, "--log", "log.jsonl")
    assert result.status == 0, result.err
    trials = [json.loads(line) for line in Path("log.jsonl").read_text().splitlines()]
    assert {(trial["language"], "value" in trial) for trial in trials} == {("C,C++,Fortran", True)}
    assert sorted(Path("p").rglob("*")) == before

    assert cli("train", "log.jsonl", "--set", "milepost", "-o", "model.npz").status == 0
    whole = featlog.extract("p", level="program", language="all").to_numpy()
    assert load_model(Path("model.npz")).features[0, 0] == whole[0, 0]


def test_only_c_is_transformed(cli):
    result = cli("transform", "p/b/main.cpp", "--sequence", "4")
    assert (result.status, "only C can be transformed" in result.err) == (2, True)
    result = cli("tune", "p/b", "--space", "source", "--objective", "instructions")
    assert (result.status, "only flags can be tuned for C++ or Fortran" in result.err) == (2, True)
