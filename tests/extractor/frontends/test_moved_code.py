"""What GCC moves into a clone, an OpenMP body or an actor has a row, and is in the call graph."""

import pytest
import toolchains

MOVED = """\
    void leaf(int *), deep(int), rare(int);
    __attribute__((noinline)) static int mid(int unused, int k) {
        int a[64]; a[0] = k; leaf(a); return a[1];
    }
    int top(int x) { return mid(x, x) + mid(1, x + 1); }
    static void region(int n) {
    #pragma omp parallel for
        for (int i = 0; i < n; i++) {
    #pragma omp task
            deep(i);
        }
    }
    void inlines(void) { region(9); }
    static void unused(int n) {
    #pragma omp parallel
        rare(n);
    }
    """
COROUTINE = """\
    #include <coroutine>
    struct Task {
        struct promise_type {
            Task get_return_object() { return {}; }
            std::suspend_always initial_suspend() { return {}; }
            std::suspend_never final_suspend() noexcept { return {}; }
            void return_void() {}
            void unhandled_exception() {}
        };
    };
    extern "C" void work(int);
    Task steps(int n) { for (int i = 0; i < n; i++) { work(i); co_await std::suspend_always{}; } }
    """
REACHED = "call_path(_f, _g), function_name(_f, from), function_name(_g, to), !function(_g)"
EXPECTED = {("top", "leaf"), ("inlines", "deep"), ("region", "deep"), ("unused", "rare")}


def reached(ask, *options, name="asked.c"):
    pairs = ask(MOVED, REACHED, *options, "--", "-O2", "-fopenmp", name=name)
    return {tuple(each.partition("(")[0] for each in pair) for pair in pairs}


@pytest.mark.parametrize("cc", toolchains.NATIVE)
def test_calls_are_followed_through_moved_code(ask, cc, both_ways):
    assert reached(ask, "--stage", "optimized", "--cc", toolchains.compiler(cc)) >= EXPECTED


@pytest.mark.parametrize("stage", ["source", "milepost", "cfg", "ompexp", "ssa", "optimized"])
def test_that_holds_at_every_stage_and_in_cxx(ask, stage):
    assert reached(ask, "--stage", stage, name="asked.cc") >= EXPECTED


def test_moved_code_has_a_row_at_its_origin_and_no_source_of_its_own(cli, ask, write):
    options = "--stage", "optimized", "--", "-O2", "-fopenmp"
    assert ask(MOVED, "function_origin(f, g), function(g)", *options) == [
        ("mid.constprop.0", "mid"),
        ("region._omp_fn.0", "region"),
        ("region._omp_fn.1", "region"),
        ("unused._omp_fn.0", "unused"),
    ]
    result = cli("extract", "asked.c", "--set", "milepost", "--set", "loops", *options)
    loops = {(row["function"], row["line"]): row["is_for.sum"] for row in result.rows}
    assert (loops["region", "6"], loops["region._omp_fn.0", "6"], result.err) == ("1", "0", "")


@pytest.mark.parametrize("cc", toolchains.NATIVE)
@pytest.mark.parametrize("stage", ["source", "early", "optimized"])
def test_a_coroutine_reaches_what_its_body_calls(ask, cc, stage):
    options = "--cc", toolchains.compiler(cc), "--stage", stage, "--", "-std=c++20", "-O2"
    assert ("steps(int)", "work") in ask(COROUTINE, REACHED, *options, name="asked.cc")
