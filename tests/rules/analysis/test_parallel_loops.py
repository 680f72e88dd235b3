"""Ranges, bounded dependences and parallel loops, against runs and against worked examples."""

import pytest
import recorded_loops

import featlog

WAYS = [{"stage": "source"}, {"stage": "early"}, {"cc": "clang"}]


pytestmark = pytest.mark.filterwarnings("ignore:some code has no row")


def answers(source, rules, **options):
    rules_file = source.with_suffix(".dl")
    rules_file.write_text(f'.include "featlog.dl"\n{rules}')
    table = featlog.relations(source, ["answer"], rules=rules_file, **options)["answer"]
    return {tuple(row.values()) for row in table.to_pylist()}


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_no_loop_with_a_dependence_that_happened_is_parallel(way, write):
    source = write("loops.c", recorded_loops.loop_program(seed=1, count=40)).resolve()
    faults, counts = recorded_loops.check_loops(
        source, recorded_loops.recorded_dependences(source), **way
    )
    assert faults == []
    assert counts["parallel loops, independent in the run"] >= 5
    assert counts["serial loops, dependent in the run"] >= 20


@pytest.mark.parametrize("way", WAYS, ids=str)
def test_no_value_that_happened_is_outside_its_range(way, write):
    source = write("values.c", recorded_loops.value_program(seed=1, count=12)).resolve()
    faults, counts = recorded_loops.check_values(
        source, recorded_loops.recorded_values(source), **way
    )
    assert faults == []
    assert counts["exact ranges"] >= 20


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_guards_narrow_ranges(cc, write):
    code = """void see(int, int);
        void f(int x, unsigned char c) {
            if (x > 3 && x < 10) see(1, 2 * x);
            for (int i = 5; i < 100; i++) see(2, i);
            see(3, c + 1);
            if (x >= 0) see(4, x % 8);
        }"""
    rules = """.decl answer(probe: number, low: number, high: number)
        answer(probe, low, high) :- call_argument(i, 1, n), integer_value(n, probe),
            call_argument(i, 2, o), instruction(i, b), range_at(b, o, low, high)."""
    found = answers(write("a.c", code), rules, cc=cc, stage="source")
    assert found == {(1, 8, 18), (2, 5, 99), (3, 1, 256), (4, 0, 7)}


def test_a_distance_that_the_bounds_rule_out_is_left_out(write):
    code = """int a[99];
        void far(void) { for (int i = 0; i < 8; i++) a[i + 8] = a[i]; }
        void near(void) { for (int i = 0; i < 8; i++) a[i + 7] = a[i]; }"""
    rules = """.decl answer(kind: symbol, distance: number, f: symbol)
        answer(kind, d, name) :- bounded_distance(h, _, _, kind, d), block(h, f),
            function_name(f, name)."""
    assert answers(write("a.c", code), rules) == {("flow", 7, "near")}


FORTRAN = """subroutine smooth(n, m, a, s)
  integer :: n, m, i, j
  real :: a(n, m), s
  do j = 1, m
    do i = 2, n
      a(i, j) = a(i, j) + a(i - 1, j)
    end do
  end do
  do i = 1, n
    s = s + a(i, 1)
  end do
end subroutine
"""
CXX = """#include <vector>
void twice(std::vector<double> &v) {
    for (double &x : v) x *= 2;
    for (std::size_t i = 0; i < v.size(); i++) v[i] += 1;
    for (std::size_t i = 1; i < v.size(); i++) v[i] += v[i - 1];
    for (int i = 0; i < 9; i++) v.push_back(i);
}
"""


@pytest.mark.parametrize(
    ("name", "code", "expected"), [("a.f90", FORTRAN, [1, 0, 1]), ("a.cpp", CXX, [1, 1, 0, 0])]
)
def test_other_languages(name, code, expected, write):
    table = featlog.extract(write(name, code), sets="parallelism", level="natural_loop")
    assert table.to_pandas()["is_parallel"].tolist() == expected
