"""Source code through clang, with the rules that were written for GCC."""

import json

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
