"""Fortran's rows, and its modules."""

import subprocess
from pathlib import Path

import pytest
from watched_gcc import WatchedGcc

from featlog.extractor.project import discover

USER = "subroutine user(x)\n  use sizes\n  do i = 1, n\n    call other(x)\n  end do\nend\n"


def sizes(n):
    return f"module sizes\n  integer, parameter :: n = {n}\nend module\n"


def calls_in_user(cli, *arguments):
    result = cli("extract", *arguments)
    assert result.status == 0, result.err
    (row,) = (row for row in result.rows if row["function"] == "user")
    return int(row["ft19_direct_calls"])


def tree():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_modules_are_made_in_order_and_outside_the_tree(cli, write, jobs):
    write(
        "p/a.f90", "program top\n  use middle\n  call run\ncontains\n  subroutine idle\n  end\nend"
    )
    write(
        "p/b.F90",
        """\
        module middle
        #ifdef WITH_MPI
          use mpi
          use broken
        #endif
          use bottom
          interface
            module subroutine run
            end subroutine
          end interface
        end module
        """,
    )
    write("p/c.f90", "submodule (middle) part\ncontains\n  module procedure run\n  end\nend\n")
    write(
        "p/d.f",
        b"      MODULE BOTTOM\n      CONTAINS\n      SUBROUTINE LOW\n      END\n      END\n",
    )
    write("q/e.f90", "module broken\n  nonsense\nend module\n")
    before = tree()
    result = cli("extract", "p", "q", "-j", jobs, "--", "-Jp")
    assert [row["function"] for row in result.rows] == [
        "top", "top::idle", "middle::run", "bottom::low",
    ]  # fmt: skip
    assert result.status == 1
    assert "q/e.f90: does not compile: q/e.f90:2:" in result.err
    assert tree() == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.f90", "USE Sizes, only: n"),
        ("a.f90", "use :: sizes ! comment"),
        ("a.f90", "use, non_intrinsic :: sizes"),
        ("a.f90", "subroutine s; use sizes; end"),
        ("a.f90", "use &\n  ! between\n  sizes"),
        ("a.f90", "use si&\r\n  &zes\r\n"),
        ("a.f90", "\ufeffuse sizes"),
        ("a.f90", "!$ use sizes"),
        ("a.f90", "include 'uses.inc'"),
        ("a.F90", '#include "uses.inc"'),
        ("a.f", "      USE\nC     between\n     1 SIZES"),
        ("a.f", "\tUSE SIZES"),
        ("a.f", f"{'      USE SIZES':72}00000100"),
    ],
)
def test_a_use_is_found_however_it_is_written(write, name, text):
    write("uses.inc", "use sizes\n")
    paths = [write(name, text.encode()), write("m.f90", sizes(1))]
    (provider,) = discover(paths).programs[0].units[0].prerequisites.providers
    assert provider.source.name == "m.f90"


@pytest.mark.parametrize(
    "text", ["! use sizes", "print *, '; use sizes'", "use, intrinsic :: sizes"]
)
def test_what_is_no_use(write, text):
    paths = [write("a.f90", text), write("m.f90", sizes(1))]
    assert discover(paths).programs[0].units[0].prerequisites.providers == ()


def test_a_stale_module_in_the_tree_is_not_read(cli, write):
    write("user.f90", USER)
    subprocess.run(["gfortran", "-fsyntax-only", write("sizes.f90", sizes(0))], check=True)
    write("sizes.f90", sizes(9))
    assert calls_in_user(cli, ".") == 1


def test_the_nearest_of_two_modules_of_one_name_is_taken(cli, write):
    write("p/a/sizes.f90", sizes(0))
    write("p/b/sizes.f90", sizes(9))
    write("p/b/user.f90", USER)
    assert calls_in_user(cli, "p") == 1


def test_the_cache_follows_modules_and_what_they_include(cli, write):
    gcc = WatchedGcc("tools")
    write("p/user.f90", USER)
    write("p/sizes.f90", "module sizes\n  include 'n.inc'\nend module\n")
    write("p/alone.f90", "subroutine alone\nend\n")

    def run(n):
        write("p/n.inc", f"integer, parameter :: n = {n}\n")
        return calls_in_user(cli, "p", "--cc", gcc.path), gcc.dumped()

    assert run(0) == (0, ["alone.f90", "sizes.f90", "user.f90"])
    assert run(0) == (0, [])
    assert run(9) == (1, ["sizes.f90", "user.f90"])


def test_a_compiled_module_is_used_and_followed(cli, write):
    write("p/user.f90", USER)
    result = cli("extract", "p")
    assert result.status == 1
    assert "p/user.f90:2:" in result.err
    assert "name the module's source" in result.err
    for n in (0, 9):
        subprocess.run(
            ["gfortran", "-fsyntax-only", "-Jlib", write("lib/s.f90", sizes(n))], check=True
        )
        assert calls_in_user(cli, "p", "--", "-Ilib") == bool(n)


def test_array_descriptors_references_and_flags(cli, write):
    source = write("a.f90", "subroutine s(a, k)\n  real :: a(:, :)\n  a(k, 1) = 0\nend\n")
    body = """parameter(_, _, v), variable_type(v, _t), reference_type(_t), type_element(_t, _e),
        (array_descriptor(_e, n); type_width(_e, n), integer_type(_e)), restrict_variable(v)"""
    rows = cli("query", source, body, "--", "-fdefault-integer-8").rows
    assert sorted((row["v"], row["n"]) for row in rows) == [("a", "2"), ("k", "64")]


def test_an_openmp_loop_stays_in_its_procedure(cli, write):
    code = "subroutine s(a)\n real a(99)\n!$omp parallel do\n do i = 1, 99\n a(i) = i\n end do\nend"
    (row,) = cli("extract", write("a.f90", code), "--set", "semantic", "--", "-fopenmp").rows
    assert row["natural_loops"] == "1"


def test_expectations(cli, write):
    write("p/a.f90", "subroutine s\n  ! expect: ft19_direct_calls=1\n  call t\nend\n")
    write("p/b.f", "      SUBROUTINE T\nC expect: ft19_direct_calls=5\n      END\n")
    result = cli("test", "p")
    assert result.status == 1
    assert "t: expected ft19_direct_calls=5, but it is 0" in result.out + result.err
    assert "a.f90" not in result.out + result.err
