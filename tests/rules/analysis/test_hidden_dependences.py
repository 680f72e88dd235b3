"""Loops whose dependence hides behind a second name, a type, a library or a last value."""

import pytest

import featlog

C = """
    #include <math.h>
    int A[1000];
    extern int B[1000] __attribute__((alias("A")));
    typedef float __attribute__((may_alias)) any_float;
    void aliased(int n) { for (int i = 0; i < n; i++) B[i + 1] = A[i] + 1; }
    void punned(int *p, any_float *f, int n) { for (int i = 0; i < n; i++) f[i] = p[i]; }
    void signs(double *restrict t, int n) {
        for (int i = 0; i < n; i++) { t[i] = lgamma(t[i]); A[i] = signgam; }
    }
    int some_last(int n) { int t = 0; for (int i = 0; i < n; i++) if (A[i]) t = i; return t; }
    int every_last(int n) { int t = 0; for (int i = 0; i < n; i++) t = A[i]; return t; }
    """
CPP = """
    #include <string>
    extern "C" void appends(std::string &s, int n) { for (int i = 0; i < n; i++) s += 'a'; }
    """


@pytest.mark.parametrize(("cc", "stage"), [("gcc", "source"), ("gcc", "early"), ("clang", "early")])
def test_only_the_loop_that_always_sets_its_last_value_is_parallel(write, cc, stage):
    paths = [write("a.c", C), write("b.cc", CPP)]
    table = featlog.extract(paths, sets="parallelism", level="natural_loop", cc=cc, stage=stage)
    found = {
        r["function"].partition("(")[0]: r["is_parallel"] for r in table.to_arrow().to_pylist()
    }
    serial = ["aliased", "punned", "signs", "some_last", "appends"]
    assert found == dict.fromkeys(serial, 0) | {"every_last": 1}
