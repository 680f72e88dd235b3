"""Labels from the user's own build."""

import json

import pytest
import toolchains

import featlog
from featlog.extractor.features.feature_catalog import load_catalog, set_names

CODE = """\
    #include <string.h>
    int ext(int);
    static int square(int x) { return x * x; }
    __attribute__((noinline)) int kept(int x) { return x + 1; }
    int calls(int x) {
        if (0) return square(1);
        return square(x) + kept(x) + ext(x);
    }
    void shorts(short *restrict a, int n) { for (int i = 0; i < n; i++) a[i] += 3; }
    void chain(int *a, int n) { for (int i = 1; i < n; i++) a[i] = ext(a[i - 1]); }
    void three(void) { for (int i = 0; i < 3; i++) ext(i); }
    void asked(int n) {
        #pragma GCC unroll 4
        for (int i = 0; i < n; i++) ext(i);
    }
    """


def labels(cli, *words, columns):
    result = cli("extract", *words)
    assert result.status == 0, result.err
    return [tuple(row[column] for column in columns.split()) for row in result.rows]


def test_calls(cli, write, both_ways):
    words = write("a.c", CODE), "--set", "decisions", "--level", "call", "--stage", "source"
    found = labels(cli, *words, "--", "-O2", columns="function callee was_inlined")
    assert {row[1:] for row in found if row[0] == "calls"} == {
        ("square", "1"),
        ("kept", "0"),
        ("ext", "0"),
    }
    assert "ignores" not in cli("extract", *words, "--", "-O2").err
    assert ("square", "1") not in labels(
        cli, *words, "--", "-O2", "-fno-inline", columns="callee was_inlined"
    )
    assert "add `-- -O2`" in cli("extract", *words).err


@pytest.mark.parametrize("cc", ["gcc-11", "gcc-12", "newest"])
def test_loops(cli, write, cc):
    words = write("a.c", CODE), "--set", "decisions", "--level", "natural_loop"
    words += "--cc", toolchains.compiler(cc), "--", "-O3"
    columns = "function was_vectorised vector_factor was_unrolled unroll_factor"
    shorts, chain, three, asked = labels(cli, *words, columns=columns)
    assert shorts[:3] == ("shorts", "1", "8")  # 16 bytes hold 8
    assert chain == ("chain", "0", "1", "0", "1")
    assert three[3:] == ("1", "3")
    assert asked == ("asked", "0", "1", "1", "4")


def test_reasons_and_both_engines(cli, write):
    write("a.c", CODE)
    reasons = cli("query", "a.c", "inlining_reason(_, why)", "--", "-O2").rows
    assert {row["why"] for row in reasons} == {
        "function not inlinable",
        "function body not available",
    }
    assert "function calls" in cli("query", "a.c", "vectorising_reason(_, why)", "--", "-O3").out
    one, other = (
        featlog.extract("a.c", sets="decisions", flags="-O3", engine=engine).to_arrow()
        for engine in ("auto", "prolog")
    )
    assert one == other
    assert one["was_vectorised.sum"].to_pylist()[:4] == [None, None, None, 1]


def test_instantiations_and_fortran_have_their_own_labels(cli, write):
    code = """\
        template <class T> T sum(T *a, int n) {
            T s = 0; for (int i = 0; i < n; i++) s ^= a[i]; return s;
        }
        template int sum(int *, int);
        template __int128 sum(__int128 *, int);
        """
    write(
        "f.f90",
        "subroutine twice(a, n)\n real :: a(n)\n do i = 1, n\n a(i) = 2 * a(i)\n end do\nend\n",
    )
    words = write("a.cc", code), "f.f90", "--set", "decisions", "--level", "natural_loop"
    found = dict(labels(cli, *words, "--", "-O3", columns="function was_vectorised"))
    assert found == {
        "int sum<int>(int*, int)": "1",
        "__int128 sum<__int128>(__int128*, int)": "0",
        "twice": "1",
    }


def test_a_call_to_a_specialised_copy_joins_in_cxx(cli, write):
    code = """\
        void ext(int);
        namespace space { static void g(int x, int unused) { STEPS } }
        void f(int x) { space::g(x, x + 1); }
        """
    write("a.cc", code.replace("STEPS", "ext(x);" * 12))
    words = "a.cc", "--set", "decisions", "--level", "call", "--stage", "source", "--", "-O2"
    assert labels(cli, *words, columns="callee was_inlined")[-1] == ("space::g(int, int)", "1")


def test_a_headers_function_has_the_records_of_all_units(cli, write):
    write(
        "p/h.h",
        "static int one(int x) { return x + 1; }\n"
        "static inline int two(int x) { return one(x); }\n",
    )
    write("p/a.c", '#include "h.h"\n')
    write("p/b.c", '#include "h.h"\nint f(int x) { return two(x); }\n')
    words = "p", "--set", "decisions", "--level", "call", "--stage", "source", "--", "-O2"
    assert labels(cli, *words, columns="callee was_inlined") == [("two", "1"), ("one", "1")]


@pytest.mark.parametrize("name", ["t.parquet", "t.npz", "t.jsonl"])
def test_the_table_records_the_flags_of_the_database(write, name):
    source = write("a.c", CODE)
    entry = {"directory": ".", "file": str(source), "command": "gcc -O3 -Wall -DX -fwrapv -c a.c"}
    write("compile_commands.json", json.dumps([entry]))
    table = featlog.extract("compile_commands.json", sets="decisions", level="natural_loop")
    table.save(name)
    opened = featlog.FeatureTable.load(name)
    assert opened.build_flags == table.build_flags == ("-O3 -fwrapv",)
    assert opened.to_pandas().was_vectorised[0] == 1
    assert featlog.extract("compile_commands.json").build_flags == ()


def test_labels_feed_no_other_set_and_all_columns_have_their_own_names():
    catalog = load_catalog([name for name in set_names() if name != "decisions"])
    inputs = catalog.rules.inputs_for(feature.relation.key for feature in catalog.features)
    assert "decisions.dl" not in {catalog.rules.relations[key].location.path.name for key in inputs}


INSTANCES = """\
    template <class T> STORAGE void twice(T *__restrict o, const T *i, int n) {
        for (int k = 0; k < n; k++) o[k] = i[k] + i[k];
    }
    void both(long double *a, long double *b, char *c, char *d, int n) {
        twice(a, b, n); twice(c, d, n);
    }
    """


@pytest.mark.parametrize(
    ("cc", "storage", "expected"),
    [
        ("gcc-11", "static", ("1", "0")),
        ("gcc-12", "static inline", ("1", "0")),
        ("newest", "inline", ("1", "0")),
        ("clang", "static inline", ("", "")),  # Its remarks don't tell two inlined copies apart.
    ],
)
def test_instances_that_one_function_inlines_keep_their_own_labels(
    cli, write, cc, storage, expected
):
    words = write("a.cc", INSTANCES.replace("STORAGE", storage)), "--set"
    words += "decisions", "--level", "natural_loop", "--cc", toolchains.compiler(cc), "--", "-O3"
    found = dict(labels(cli, *words, columns="function was_vectorised"))
    narrow = found["void twice<char>(char*, char const*, int)"]
    wide = found["void twice<long double>(long double*, long double const*, int)"]
    assert (narrow, wide) == expected  # x86-64 has no vectors of long double.


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_the_loops_of_a_macro_have_a_label_only_if_it_is_that_of_each(cli, write, cc):
    code = """\
        int report(int);
        #define ADD(o) for (int k = 0; k < n; k++) o[k] += 1;
        #define TELL(o) for (int k = 0; k < n; k++) report(o[k]);
        #define CLEAR(o) for (int k = 0; k < n; k++) o[k] = 0;
        #define TWO(first, second) first(a) second(b)
        void mixed(int *restrict a, int *restrict b, int n) { TWO(ADD, TELL) }
        void fast(int *restrict a, int *restrict b, int n) { TWO(ADD, ADD) }
        void slow(int *restrict a, int *restrict b, int n) { TWO(TELL, TELL) }
        void one_is_memset(int *restrict a, int *restrict b, int n) { TWO(ADD, CLEAR) }
        void one_line(int *restrict a, int *restrict b, int n) { ADD(b) TELL(a) }
        """
    words = write("a.c", code), "--set", "decisions", "--level", "natural_loop", "--cc", cc
    found = labels(cli, *words, "--", "-O3", columns="was_vectorised")
    assert [label for (label,) in found] == ["", "", "1", "1", "0", "0", "", "", "1", "0"]


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_overloads_and_instances_at_one_place_have_their_own_calls(cli, write, cc):
    code = """\
        static int step(int x) { return x + 1; }
        __attribute__((noinline)) int step(long x) { return x + 2; }
        template <class T> static int through(T x) { return step(x); }
        #define BOTH(x) (step(x) + step(long(x)))
        int f(int x) { return through(x) + through(long(x)); }
        int g(int x) { return BOTH(x); }
        """
    words = write("a.cc", code), "--set", "decisions", "--level", "call", "--stage", "source"
    found = labels(cli, *words, "--cc", cc, "--", "-O2", columns="callee was_inlined")
    steps = sorted(row for row in found if row[0].startswith("step"))
    assert steps == [("step(int)", "1")] * 2 + [("step(long)", "0")] * 2


@pytest.mark.parametrize(("cc", "flags"), [("gcc", ["-fno-partial-inlining"]), ("clang", [])])
def test_a_macros_calls_of_one_callee_do_not_share_one_success(cli, write, cc, flags):
    code = """\
        void ext(int);
        void no(int x, int is_long) { if (is_long) { STEPS } else ext(x); }
        static int small(int x) { return x + 1; }
        #define DIFFERENT(x) no(x, 0); no(x, x);
        #define ALIKE(x) small(x) * small(x + 2)
        int f(int x) { DIFFERENT(x) return ALIKE(x); }
        """
    write("a.c", code.replace("STEPS", "ext(x);" * 100))
    words = "a.c", "--set", "decisions", "--level", "call", "--stage", "source", "--cc", cc
    found = labels(cli, *words, "--", "-O2", *flags, columns="callee was_inlined")
    assert found[-4:] == [("no", ""), ("no", ""), ("small", "1"), ("small", "1")]


@pytest.mark.parametrize("cc", ["gcc-12", "newest", "clang"])
def test_a_vector_loop_that_is_unrolled_completely_is_not_said_to_be_kept(cli, write, cc):
    code = """
        void fixed(int *a) { for (int j = 0; j < 64; j++) a[j]++; }
        void open(int *a, int n) { for (int j = 0; j < n; j++) a[j]++; }
        """
    words = write("a.c", code), "--set", "decisions", "--level", "natural_loop"
    words += "--cc", cc if cc == "clang" else toolchains.compiler(cc), "--", "-O3"
    fixed, open_ended = labels(cli, *words, columns="was_vectorised was_unrolled")
    assert fixed == ("1", "")
    assert open_ended == ("1", "0") or cc == "clang"  # Clang may unroll it in part.
