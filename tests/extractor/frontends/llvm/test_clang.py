"""Source code through clang, with the rules that were written for GCC."""

import json
import subprocess

import numpy as np
import pytest
import toolchains

import featlog

PROGRAMS = toolchains.ROOT / "tests" / "oracle" / "programs"
CODE = """\
    int ext(int);
    static int square(int x) { return x * x; }
    __attribute__((noinline)) int kept(int x) { return x + 1; }
    int calls(int x) { return square(x) + kept(x) + ext(x); }
    void shorts(short *restrict a, int n) { for (int i = 0; i < n; i++) a[i] += 3; }
    void chain(int *a, int n) { for (int i = 1; i < n; i++) a[i] = ext(a[i - 1]); }
    static void unused(void) {}
    """


def test_both_compilers_give_the_same_rows_but_not_the_same_fingerprint(write):
    source = write("a.c", CODE)
    by_gcc, by_clang = (featlog.extract(source, cc=cc, stage="source") for cc in ("gcc", "clang"))
    assert by_clang.keys == by_gcc.keys
    for table in (by_gcc, by_clang):
        assert table.to_pandas()["ft19_direct_calls"].tolist() == [0, 0, 3, 0, 1, 0]
    assert by_clang.fingerprint.compiler == "clang"
    with pytest.raises(featlog.FeatlogError, match="clang"):
        featlog.FeatureTable.concat([by_gcc, by_clang])


def test_attributes_and_labels_change_no_row(write):
    code = """\
        static inline __attribute__((artificial, always_inline)) int wrapper(int x) { return x; }
        int renamed(void) __asm__("other");
        int renamed(void) { return 1; }
        """
    keys = featlog.extract(write("a.c", code), cc="clang").keys
    assert [tuple(key[1:]) for key in keys] == [("wrapper", 1), ("renamed", 3)]


def test_invariants_hold(cli):
    invariants = toolchains.ROOT / "tests" / "extractor" / "frontends" / "invariants.dl"
    names = "control.c", "calls.c", "types.c", "../languages/shapes.cc"
    words = "broken(what, f)", "--rules", invariants, "--cc", "clang"
    result = cli("query", *(PROGRAMS / name for name in names), *words)
    assert (result.status, result.out) == (0, "what,f\n"), result.err


def test_a_column_without_a_meaning_is_empty(write):
    with pytest.warns(featlog.FeatlogWarning, match="empty"):
        table = featlog.extract(write("a.c", CODE), sets="loops", cc="clang")
    assert np.isnan(table.to_numpy()).all()


def test_cxx_and_opencl(cli, write):
    write("a.cc", "namespace n { struct S { ~S(); int get(int) const; }; }\n"
          "int n::S::get(int x) const { S s; return get(x - 1); }\n")  # fmt: skip
    write("k.cl", "kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }\n")
    result = cli("extract", "a.cc", "k.cl", "--cc", "clang", "--set", "autophase")
    assert result.status == 0, result.err
    assert [(row["function"], row["NumStoreInst"]) for row in result.rows] == [
        ("n::S::get(int) const", "0"),
        ("twice", "1"),
    ]


def test_a_databases_own_flags_are_kept(cli, write, tmp_path):
    write("a.c", "#if defined __aarch64__ && __has_extension(blocks)\nvoid arm(void) {}\n#endif\n")
    command = "clang --target=aarch64-linux-gnu -Xclang -fblocks -c a.c"
    entry = {"directory": str(tmp_path), "file": "a.c", "command": command}
    database = write("compile_commands.json", json.dumps([entry]))
    result = cli("extract", database, "--cc", "clang", "--level", "block")
    assert {row["function"] for row in result.rows} == {"arm"}, result.err


def test_decisions_come_from_remarks(cli, write):
    words = "extract", write("a.c", CODE), "--set", "decisions", "--cc", "clang", "--level"
    calls = cli(*words, "call", "--stage", "source", "--", "-O2").rows
    assert [(x["callee"], x["was_inlined"]) for x in calls if x["function"] == "calls"] == [
        ("square", "1"),
        ("kept", "0"),
        ("ext", "0"),
    ]
    loops = cli(*words, "natural_loop", "--", "-O2").rows
    assert [(x["function"], x["was_vectorised"], x["vector_factor"]) for x in loops] == [
        ("shorts", "1", "8"),  # 16 bytes hold 8
        ("chain", "0", "1"),
    ]


def test_lambdas_that_nothing_calls_have_rows_as_with_gcc(write, ask):
    code = """\
        static int helper(int x) { return x; }
        int scale(int n) {
          auto idle = [n](int y) { return helper(y * n); }; auto used = [] { return 1; };
          return used();
        }
        auto global = [](int y) { return y + 1; };
        template <class T> T kept(T x) { auto inner = [x] { return x; }; return x; }
        static inline int never() { if (0) [] { return 2; }(); return kept(1); }
        """
    table = featlog.extract(write("a.cc", code), cc="clang")
    assert sorted(key[2] for key in table.keys) == [1, 2, 3, 3, 6, 7, 7, 8, 8]
    body = 'call_edge(_f, _g), function(_g), function_name(_g, "helper(int)"), function_name(_f, f)'
    ((caller,),) = ask(code, body, "--cc", "clang", name="a.cc")
    assert caller.endswith("operator()(int) const")


def test_unused_functions_have_rows_beside_intrinsics(cli, write):
    code = (
        "#include <immintrin.h>\n#ifndef __AMXINT8__\nstatic int unused(void) { return 1; }\n#endif"
    )
    result = cli("extract", write("a.c", code), "--cc", "clang")
    assert (result.status, [row["function"] for row in result.rows]) == (0, ["unused"]), result.err


MOVED = {
    "regions.c": (
        """\
        void in_region(void), in_task(void);
        static void whole(void) {
        #pragma omp parallel
          { in_region();
        #pragma omp task
            in_task();
          }
        }
        void caller(void) { whole(); }
        """,
        ["-fopenmp"],
        {"in_region", "in_task"},
    ),
    "versions.c": (
        """\
        void in_version(void);
        __attribute__((target_clones("default", "avx2"))) void whole(void) { in_version(); }
        void caller(void) { whole(); }
        """,
        [],
        {"in_version"},
    ),
    "coroutine.cc": (
        """\
        #include <coroutine>
        extern "C" void in_resumed(), keep(void *);
        struct Task { struct promise_type {
          Task get_return_object() { keep(this); return {}; }
          std::suspend_always initial_suspend() { return {}; }
          std::suspend_never final_suspend() noexcept { return {}; }
          void return_void() {}
          void unhandled_exception() {}
        }; };
        __attribute__((noinline)) Task whole() { in_resumed(); co_return; }
        extern "C" void caller() { whole(); }
        """,
        ["-std=c++20"],
        {"in_resumed"},
    ),
}


@pytest.mark.parametrize("name", MOVED)
def test_moved_code_is_in_a_row_and_in_the_call_graph(ask, cli, name):
    code, flags, callees = MOVED[name]
    body = 'call_path(_f, _g), function_name(_f, "caller"), function_name(_g, g), match("in_.*", g)'
    expected = sorted((callee,) for callee in callees)
    for stage, level in (("early", "-O2"), ("given", "-O0"), ("given", "-O2")):
        options = "--cc", "clang", "--stage", stage, "--", level, *flags
        assert ask(code, body, *options, name=name) == expected
    subprocess.run(["clang", "-O2", *flags, "-emit-llvm", "-c", name, "-o", "m.bc"], check=True)
    assert sorted((row["g"],) for row in cli("query", "m.bc", body).rows) == expected


def test_versions_have_rows_of_their_own_once_passes_have_run(write):
    source = write("a.c", MOVED["versions.c"][0])
    early, given = (featlog.extract(source, cc="clang", stage=x) for x in ("early", "given"))
    assert [key[1] for key in early.keys] == ["whole", "caller"]
    assert [key[1] for key in given.keys] == ["whole", "whole.avx2.0", "caller"]


def test_a_users_name_is_not_taken_for_one_of_the_compilers(ask):
    code = "int omp_get_thread_num(void) { return 0; } int f(void) { return omp_get_thread_num(); }"
    assert ask(code, "function_origin(made, _)", "--cc", "clang") == []
    ir = "define void @List.destroy() { ret void }\ndefine ptr @f() { ret ptr @List.destroy }\n"
    assert ask(ir, "function_origin(made, _)", name="m.ll") == []
