"""The set `cost`, where `// expect:` comments can't say it: empty cells, levels and languages."""

from pathlib import Path

import cost_programs
import pytest

import featlog

HERE = Path(__file__).parent
WORK = """
volatile double real;
__attribute__((noinline)) %s void work(int n) { for (int i = 0; i < n; i++) real = real * 3; }
"""


def column(path, name, key="function", **options):
    rows = featlog.extract(path, sets="cost", jobs=1, **options).to_arrow().to_pylist()
    return {row[key]: row[name] for row in rows}


@pytest.mark.parametrize("cc", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("file", "name"), [("degrees.c", "cost_degree"), ("counts.c", "exact_flops")]
)
def test_what_is_not_known_is_empty(file, name, cc):
    values = column(HERE / file, name, cc=cc)
    unknown = {function for function in values if function.startswith("unknown_")}
    assert len(unknown) == 7
    assert {values[function] for function in unknown} == {None}


@pytest.mark.parametrize(
    ("linkage", "rest", "flops"),
    [
        ("static", "void a(void) { work(7); } void b(void) { work(7); }", 7),
        ("static", "void a(void) { work(7); } void b(void) { work(8); }", None),
        ("", "void a(void) { work(7); }", None),
        ("", "int main(void) { work(7); }", 7),
        ("static", "void (*table[])(int) = {work}; void a(void) { work(7); }", None),
        ("static", "void (*p)(int); void a(void) { work(7); p = work; }", None),
    ],
)
def test_a_function_takes_the_arguments_on_which_all_its_callers_agree(write, linkage, rest, flops):
    assert column(write("a.c", WORK % linkage + rest), "exact_flops")["work"] == flops


def test_counts_pass_through_files_and_up_to_the_program(write):
    write("src/work.c", WORK % "")
    main = "void work(int);\nint main(void) {\nfor (int i = 0; i < 1000; i++) work(i); }"
    folder = write("src/main.c", main).parent
    assert list(column(folder, "exact_flops", "program", level="program").values()) == [499500]
    loops = column(folder, "exact_flops", "function", level="natural_loop")
    assert loops == {"main": 499500, "work": None}


def test_a_program_without_main_costs_what_its_one_uncalled_function_does(write):
    twice = "static double twice(double x) { return x + x; }\n"
    one = write("one.c", twice + "double four(double x) { return twice(twice(x)); }")
    two = write("two.c", twice + "double a(double x) { return twice(x); } void b(void) {}")
    table = featlog.extract([one, two], sets="cost", level="program", stage="source", jobs=1)
    assert table.to_arrow()["exact_flops"].to_pylist() == [2, None]


def test_fortran_passes_its_sizes_by_reference(write):
    code = """
subroutine square(n, a)
  real(8) a(n, n)
  do i = 1, n
    do j = i, n, 2
      a(j, i) = a(j, i) * 3
    end do
  end do
end
subroutine small(a)
  real(8) a(81)
  call square(9, a)
end
subroutine triangle(a)
  real(8) a(500, 500)
  do i = 1, 500
    do j = 1, i
      a(j, i) = a(j, i) * 3 + 1
    end do
  end do
end
"""
    path = write("a.f90", code)
    assert column(path, "cost_degree") == {"square": 2, "small": 0, "triangle": 0}
    assert column(path, "exact_flops")["triangle"] == 500 * 501


def test_a_callee_that_may_throw_leaves_the_count_open(write):
    code = """
volatile double real;
__attribute__((noinline)) void risky() { if (real > 0) throw 1; }
__attribute__((noinline)) void safe() { real = 1; }
void caught() { try { risky(); real = real * 3; } catch (int) {} }
void calm() { for (int i = 0; i < 6; i++) { safe(); real = real * 3; } }
"""
    flops = column(write("a.cc", code), "exact_flops")
    assert (flops["caught()"], flops["calm()"]) == (None, 6)


def test_a_trip_count_is_a_formula_of_parameters_and_outer_iterations(ask):
    code = """void f(int n, volatile int *p) {
        for (int i = 0; i < n; i++) for (int j = 3 * i + 1; j <= 2 * n; j += 2) *p = 0; }"""
    body = """trip_formula(i, _, constant, step), trip_stride(i, _, stride),
        trip_term(i, o, factor), operand_variable(o, v), variable_name(v, "n")"""
    ((_, constant, step, stride, _, factor, _),) = ask(code, body, "--ids")
    assert (constant, step, stride, factor) == ("0", "2", "-3", "2")


def test_deep_nests_that_test_at_the_bottom_stay_cheap(write):
    opening = "".join(f"int i{k} = 0; do {{" for k in range(40))
    closing = "".join(f"}} while (++i{k} < 2);" for k in reversed(range(40)))
    path = write("a.c", f"volatile double x; void f(void) {{ {opening} x = x * 3; {closing} }}")
    assert column(path, "exact_flops", stage="source")["f"] in (None, 2**40)


@pytest.mark.parametrize(("seed", "cc", "stage"), [(1, "gcc", "source"), (2, "clang", "early")])
def test_no_exact_count_differs_from_a_run(write, seed, cc, stage):
    source = write("a.c", cost_programs.Generator(seed).program(12))
    outcome = cost_programs.compare(Path(source).resolve(), cc=cc, stage=stage)
    assert outcome.wrong == []
    assert outcome.tally["exact"] >= 15
