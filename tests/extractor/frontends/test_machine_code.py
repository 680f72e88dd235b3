"""The machine code that featlog states is that of a plain build, and counts for the right rows."""

import json
import os
import re
import warnings

import machine_oracle
import pytest
import toolchains

import featlog

pytestmark = pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")

TRICKY_C = """
    extern int ext(int), table[64];
    extern void fail(void) __attribute__((cold, noreturn));
    static inline int square(int x) { return x * x; }
    static __attribute__((noinline)) int scaled(int x, int k, int unused) { return ext(x) * k; }
    int cloned(int x) { return scaled(x, 3, x) + scaled(x + 1, 3, x); }
    int named(int x) { return ext(x) + square(x); }
    int other_name(int) __attribute__((alias("named")));
    int checked(int x) { if (ext(x)) fail(); return x; }
    __attribute__((weak)) int hook(int x) { return x; }
    __attribute__((section(".data"))) int in_ram(int x) { return x ^ 0x12345678; }
    long long divided(long long a, long long b) { return a / b; }
    int varying(int n) { volatile char a[n]; a[0] = 1; return a[n - 1]; }
    int pointed(int (*f)(int)) { return f(1) + 1; }
    void paused(void) { __asm__ volatile("nop\\n\\tnop"); }
    int chosen(int x) {
        switch (x) {
        case 0: return ext(4); case 1: return table[1]; case 2: return ext(9) + 1;
        case 3: return 77; case 4: return table[x + 8]; case 5: return ext(x) * 3;
        }
        return 0;
    }
    void summed(float *restrict a, float *b, int n) { for (int i = 0; i < n; i++) a[i] += b[i]; }
"""
SHAPES = """
    int ext(int);
    struct Base { virtual ~Base(); virtual int size(int); int n; };
    struct Side { virtual int area() { return 1; } };
    struct Both : Base, Side { Both(); ~Both(); int area() override { return n * ext(n); } };
    template <class T> __attribute__((noinline)) T twice(T x) { return x + ext(int(x)); }
"""
FIRST_CXX = """
    #include "shapes.h"
    Base::~Base() { ext(0); }
    int Base::size(int k) { auto add = [&](int x) { return ext(x) + n; }; return add(k) * add(2); }
    Both::Both() { n = twice(1); }
    Both::~Both() { ext(n); }
    int start = ext(5);
"""
SECOND_CXX = """
    #include "shapes.h"
    int size(int x) { try { return twice(x); } catch (int e) { return e; } }
    double size(double x) { return twice(x); }
"""


def rows(path, *flags, **options):
    table = featlog.extract(path, sets="machine", flags=flags, **options)
    found = table.to_arrow().to_pylist()
    return {row["function"]: row for row in found} if table.level == "function" else found


def plain(source, *flags, cc="gcc"):
    return machine_oracle.plain_build(cc, flags, source, ".")


def mismatches(folder, cc, flags):
    facts, problems = machine_oracle.stated(folder, cc, flags, cache=False)
    assert not problems
    builds = {os.path.realpath(x): plain(x, *flags, cc=cc) for _, x in facts["machine_unit"]}
    counts, wrong = machine_oracle.compare(facts, builds)
    assert counts["rows"] > 5
    return wrong


@pytest.mark.parametrize(
    ("cc", "flags"),
    [
        ("gcc-11", "-O0 -g"),
        ("gcc-12", "-O3 -fPIC -ffunction-sections"),
        ("newest", "-O2"),
        ("aarch64", "-O2"),
        ("cortex-m", "-Os -mcpu=cortex-m0 -mthumb"),
        ("cortex-m", "-O2 -mcpu=cortex-m4 -mthumb"),
        ("risc-v", "-Os"),
        ("clang", "-O2"),
    ],
)
def test_c_agrees_with_a_plain_build(write, dumps, cc, flags):
    source = write("a.c", TRICKY_C)
    assert mismatches(source, toolchains.compiler(cc), flags.split()) == []


@pytest.mark.parametrize(("cc", "level"), [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O1")])
def test_cxx_agrees_with_a_plain_build(write, cc, level):
    for name, text in ("shapes.h", SHAPES), ("a.cc", FIRST_CXX), ("b.cc", SECOND_CXX):
        write(f"src/{name}", text)
    assert mismatches("src", cc, [level]) == []


def test_clones_and_cold_parts_count_for_their_origin(write):
    sizes, found = plain(source := write("a.c", TRICKY_C), "-O2").sizes, rows(source, "-O2")
    (clone,) = (name for name in sizes if name.startswith("scaled."))
    assert found["scaled"]["code_bytes"] == sizes[clone]
    assert found["checked"]["code_bytes"] == sizes["checked"] + sizes["checked.cold"]
    square = found["square"]
    assert (square["code_bytes"], square["was_inlined_everywhere"]) == (None, 1)
    assert square["contributed_bytes"] > 0
    total = sum(sizes.values()) - sizes["other_name"]
    for column in "code_bytes", "contributed_bytes":
        assert sum(row[column] or 0 for row in found.values()) == total
    assert rows(source, "-O2", level="program")[0]["code_bytes"] == total
    assert found["paused"]["machine_assembly_bytes"] == 2
    assert [name for name, row in found.items() if row["has_variable_frame"]] == ["varying"]


def test_a_function_with_an_asm_label_has_its_bytes(write, both_ways):
    source = write("a.c", 'int f(int) __asm__("renamed");\nint f(int x) { return x + 7; }')
    assert rows(source, "-O2")["f"]["code_bytes"] == plain(source, "-O2").sizes["renamed"]


def test_an_outlined_region_counts_for_its_function(write):
    code = "void fill(int *a) {\n#pragma omp parallel for\nfor (int i = 0; i < 99; i++) a[i] = i; }"
    sizes = plain(source := write("a.c", code), "-O2", "-fopenmp").sizes
    assert len(sizes) == 2
    assert rows(source, "-O2", "-fopenmp")["fill"]["code_bytes"] == sum(sizes.values())


def test_folded_and_unused_functions_have_no_bytes_and_say_why(write, ask):
    code = """
        int ext(int);
        static __attribute__((noinline)) int one(int x) { return ext(x) * ext(x + 1); }
        static __attribute__((noinline)) int two(int x) { return ext(x) * ext(x + 1); }
        static int unused(int x) { return x; }
        int both(int x) { return one(x) + two(x + 5); }
    """
    found, sizes = rows(write("a.c", code), "-O2"), plain("a.c", "-O2").sizes
    assert {found[x]["code_bytes"] for x in ("one", "two")} == {sizes["one"], None}
    assert found["unused"]["code_bytes"] is found["unused"]["was_inlined_everywhere"] is None
    assert ask(code, "codeless_function(_f, why)", "--", "-O2") == [("absent",), ("alias",)]


def test_functions_of_one_name_stay_apart(write):
    header = """
        #ifdef WIDE
        static int pick(int x) { volatile int a[90]; return a[x]; }
        #else
        static int pick(int x) { return x; }
        #endif
        static int shared(int x) { return x + 1; }
    """
    write("src/h.h", header)
    write("src/a.c", '#define WIDE\n#include "h.h"\nint a(int x) { return pick(shared(x)); }')
    write("src/b.c", '#include "h.h"\nint b(int x) { return pick(shared(x)); }')
    a, b = (plain(f"src/{name}.c").sizes for name in "ab")
    table = featlog.extract("src", sets="machine").to_pandas().query("file == 'src/h.h'")
    assert list(table.code_bytes) == [a["pick"], b["pick"], a["shared"] + b["shared"]]


def test_programs_that_share_a_header_stay_apart(write):
    write("h.h", "static int shared(int x) { return x + 1; }")
    for name in "ab":
        write(f"{name}.c", '#include "h.h"\nint main(int n) { return shared(n); }')
    sizes = plain("a.c").sizes
    found = rows(["a.c", "b.c"], level="program")
    assert [row["code_bytes"] for row in found] == [sum(sizes.values())] * 2


def test_the_largest_copy_of_an_inline_function_counts(write):
    write("h.h", "int ext(int);\n[[gnu::noinline]] inline int f(int x) { return ext(x) + x; }")
    commands = []
    for name, level in ("a", "-Os"), ("b", "-O0"):
        write(f"{name}.cc", f'#include "h.h"\nint {name}(int x) {{ return f(x) + 1; }}')
        words = ["g++", level, "-c", f"{name}.cc"]
        commands.append({"directory": os.getcwd(), "file": f"{name}.cc", "arguments": words})
    table = featlog.extract(write("compile_commands.json", json.dumps(commands)), sets="machine")
    larger = plain("b.cc").sizes["_Z1fi"]
    assert larger > plain("a.cc", "-Os").sizes["_Z1fi"]
    assert table.to_pandas().set_index("function").code_bytes["f(int)"] == larger
    omitted = {"further copy of machine code that the linker keeps once": (("a.cc", "_Z1fi", 0),)}
    assert table.omitted == omitted


def test_a_file_that_is_built_twice_has_the_values_of_its_first_build(write):
    write("a.c", "static int g(int x) { return x + 1; }\nint NAME(int x) { return g(x); }")
    builds = [["-O2", "-DNAME=f"], ["-O0", "-DNAME=f"], ["-O1", "-DNAME=other"]]
    entry = {"directory": os.getcwd(), "file": "a.c"}
    commands = [entry | {"arguments": ["gcc", *flags, "-c", "a.c"]} for flags in builds]
    found = rows(write("compile_commands.json", json.dumps(commands)))
    first = plain("a.c", *builds[0])
    assert found["f"]["code_bytes"] == first.sizes["f"]
    assert found["f"]["machine_frame_bytes"] == found["f"]["worst_stack_bytes"] == 8
    assert (found["g"]["code_bytes"], found["g"]["was_inlined_everywhere"]) == (None, 1)
    assert found["other"]["code_bytes"] == plain("a.c", *builds[2]).sizes["other"]


def test_code_without_a_row_is_listed_as_omitted(write):
    table = featlog.extract(write("a.cc", "int f(); int x = f();"), sets="machine", level="file")
    sizes = plain("a.cc").sizes
    assert {each.function for own in table.omitted.values() for each in own} == set(sizes)
    assert list(table.to_pandas().code_bytes) == [sum(sizes.values())]


@pytest.mark.parametrize("flag", ["-flto=auto", "-fprofile-use", "--coverage"])
def test_a_build_that_cannot_be_repeated_gives_no_value(write, cli, flag):
    write("a.c", "int f(int x) { return x + 1; }")
    for level in "function", "program":
        result = cli("extract", "a.c", "--set", "machine", "--level", level, "--", "-O2", flag)
        assert set(list(result.rows[0].values())[3:]) == {""}
        assert result.rows[0]["code_bytes"] == ""
        assert f"can't repeat a build with {flag.partition('=')[0]};" in result.err


def test_a_flag_that_is_taken_back_does_not_count_even_in_the_cache(write):
    source = write("a.c", "int f(int x) { return x + 1; }")
    assert rows(source, "-O2", "-flto")["f"]["code_bytes"] is None
    size = plain(source, "-O2").sizes["f"]
    assert rows(source, "-O2", "-flto", "-fno-lto")["f"]["code_bytes"] == size


def test_a_file_that_does_not_assemble_has_an_error_and_no_value(write, cli):
    write("src/a.c", 'void f(void) { __asm__("nonsense"); }')
    write("src/b.c", "void f(void); int g(void) { f(); return 1; }")
    result = cli("extract", "src", "--set", "machine", "--", "-O2")
    assert result.status == 1
    assert "src/a.c" in result.err and "nonsense" in result.err
    assert [bool(row["code_bytes"]) for row in result.rows] == [False, True]
    whole = cli("extract", "src", "--set", "machine", "--level", "program", "--", "-O2")
    assert whole.rows[0]["code_bytes"] == whole.rows[0]["worst_stack_bytes"] == ""


def test_the_mix_of_instructions(write, dumps):
    code = """
        int ext(int);
        typedef float four __attribute__((vector_size(16)));
        void added(float *p, float x) { *p += x; }
        four doubled(four x) { return x + x; }
        int passed(int x) { return ext(x + 1); }
    """
    found = rows(write("a.c", code), "-O2", cc=toolchains.compiler("aarch64"))

    def mix(name):
        counts = {x.removeprefix("machine_"): n for x, n in found[name].items() if "machine_" in x}
        return {column: n for column, n in counts.items() if n}

    # ldr, fadd, str, ret; then fadd, ret; then add, b
    loaded = {"instructions": 4, "loads": 1, "stores": 1, "moves": 2, "float_instructions": 1}
    assert mix("added") == loaded
    assert mix("doubled") == {"instructions": 2, "vector_instructions": 1, "vector_bits": 128}
    assert mix("passed") == {"instructions": 2, "integer_instructions": 1, "tail_calls": 1}


ARM_CLASSES = {
    "branch": "b(eq|ne|cs|cc|mi|pl|hi|ls|ge|lt|gt|le)|cbn?z",
    "jump": "b|tb[bh]",
    "integer": "cmp|tst|adds?|adcs?|subs?|sbcs?|lsls?",
    "move": "(ld|st)(r|m|mia)|push",
    "other": "it[te]*",
}


@pytest.mark.parametrize("flags", ["-O1 -mcpu=cortex-m0", "-O2 -mcpu=cortex-m4"])
def test_each_line_of_a_compound_instruction_has_its_own_class(write, cli, dumps, flags):
    more = """
        struct Three { int a[3]; };
        void copied(struct Three *a, struct Three *b) { *a = *b; }
        long long wide(long long a, long long b) { return a + b; }
        int less(int a, int b) { return a < b; }
    """
    options = "--cc", toolchains.compiler("cortex-m"), "--", "-mthumb", *flags.split()
    write("a.c", TRICKY_C + more)

    def stated(relation):
        found = cli("query", "a.c", f"machine_text(_i, text), {relation}", *options).rows
        return {(row["text"], row["x"]) for row in found}

    classes, accesses = stated("machine_class(_i, x)"), stated("machine_access(_i, x, _)")
    for expected, mnemonics in ARM_CLASSES.items():
        own = {x for text, x in classes if re.fullmatch(mnemonics, text.split()[0])}
        assert own - {"tail_call", "return"} <= {expected}
    assert {"cmp", "pop"} <= {text.split()[0] for text, _ in classes}
    for kind, starts in ("load", ("ld", "pop", "tb")), ("store", ("st", "push")):
        expected = {text for text, _ in classes if text.startswith(starts)}
        assert {text for text, x in accesses if x == kind} == expected


def test_avx_code_has_no_false_call_and_converts_scalars(write):
    code = """
        void added(int *restrict a, int *b) { for (int i = 0; i < 64; i++) a[i] += b[i]; }
        double converted(int x) { return x; }
    """
    found = rows(write("a.c", code), "-O2", "-mavx2")
    added = found["added"]
    assert (added["machine_vector_bits"], added["machine_calls"]) == (256, 0)
    assert added["worst_stack_bytes"] == 8  # The return address
    assert found["converted"]["machine_float_instructions"] == 1


def test_a_function_that_a_system_header_declares_has_a_row(write, both_ways):
    code = """\
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        int close(int file) { return file + atoi("1"); }
        void *memset(void *p, int c, size_t n) { return p; }
        void
        abort(void) { for (;;); }
    """
    sizes, found = plain(source := write("a.c", code), "-O2").sizes, rows(source, "-O2")
    assert {name: row["code_bytes"] for name, row in found.items()} == sizes
    assert [row["line"] for row in found.values()] == [4, 5, 7]


def test_no_note_needs_facts_that_its_values_do_not():
    """With those missing, an inlined function would seem to have left no trace."""
    from featlog.extractor.features.feature_catalog import load_catalog

    rules = load_catalog(["machine"], [], None).rules
    keys = {each.name: key for key, each in rules.relations.items()}
    marked = (x for x in rules.relations.values() if x.location.path.parent.name == "machine")
    gaps = {x.key: keys[x.annotations["gap"]["of"]] for x in marked if "gap" in x.annotations}
    assert gaps
    for gap, values in gaps.items():
        assert set(rules.inputs_for([gap])) <= set(rules.inputs_for([values])), gap


SPILLED = """
    #define CLOBBER __asm__ volatile("" ::: "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", \\
        "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15")
    extern volatile int more, seen;
    void kept(int x) {
        do {
            seen = 0;
            do {
                CLOBBER;
                seen = x;
            } while (more);
        } while (more);
    }
"""


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_spills_are_weighted_by_loop_depth(write, cc):
    """`x` is stored once before the loops, and is read back in the inner one."""
    row = rows(write("a.c", SPILLED), "-O1", "-mno-sse", cc=cc)["kept"]
    assert (row["machine_spills"], row["machine_weighted_spills"]) == (1, 1)
    assert (row["machine_reloads"], row["machine_weighted_reloads"]) == (1, 100)
    assert (row["machine_loads"] is None) == (row["machine_calls"] is None) == (cc == "clang")


@pytest.mark.parametrize("level", ["loop", "natural_loop"])
def test_a_loop_has_the_bytes_of_all_its_copies(write, level):
    code = """
        extern volatile int more;
        static inline __attribute__((always_inline)) void spin(void) {
            do {
                __asm__ volatile("nop; nop; nop");
            } while (more);
        }
        void a(void) { more = 1; spin(); }
        void b(void) { more = 2; spin(); }
    """
    found = rows(write("a.c", code), "-O1", level=level)
    (own,) = (row for row in found if row["function"] == "spin")
    # Each copy has three bytes of nop, a load of six, a test of two and a branch of two.
    assert (own["code_bytes"], own["machine_assembly_bytes"], own["machine_branches"]) == (26, 6, 2)
    assert {row["code_bytes"] for row in found if row is not own} <= {None}


def test_loops_on_one_line_have_no_bytes(write, cli):
    write("a.c", "extern volatile int x;\nvoid f(void) {\n while (x) x--; while (!x) x++;\n}")
    for level in "loop", "natural_loop":
        result = cli("extract", "a.c", "--set", "machine", "--level", level, "--", "-O1")
        assert [row["code_bytes"] for row in result.rows] == ["", ""]
        assert "a.c:3: a loop's machine code is not known" in result.err


def test_one_compilation_serves_machine_and_decisions(write, monkeypatch):
    from featlog.extractor.toolchain import rebuilding

    calls, rebuild = [], rebuilding.rebuild
    monkeypatch.setattr(rebuilding, "rebuild", lambda *x: calls.append(x) or rebuild(*x))
    code = "void f(int *restrict a, int *b) {\nfor (int i = 0; i < 999; i++)\na[i] += b[i];\n}"
    options = {"sets": ["machine", "decisions"], "level": "natural_loop", "flags": "-O3"}
    (row,) = featlog.extract(write("a.c", code), **options).to_arrow().to_pylist()
    assert (row["was_vectorised"], row["machine_vector_bits"], len(calls)) == (1, 128, 1)


def test_joining_labels_of_other_flags_warns(write):
    source = write("a.c", "int f(int x) { return x + 1; }")
    small, fast = (featlog.extract(source, sets="machine", flags=x) for x in ("-Os", "-O3"))
    assert small.build_flags == ("-Os",)
    with pytest.warns(featlog.FeatlogWarning, match="different builds: `-Os` against `-O3`"):
        assert featlog.FeatureTable.concat([small, fast]).build_flags == ("-O3", "-Os")
    with pytest.warns(featlog.FeatlogWarning, match="different builds"):
        small.check_compatible(fast)
    with warnings.catch_warnings(action="error"):
        featlog.FeatureTable.concat([small, small])


def test_select_takes_a_machine_label_and_offers_no_other_as_a_feature(write, cli):
    bodies = (" ".join(f"x = ext(x + {j});" for j in range(k)) for k in range(1, 41))
    lines = (f"int f{k}(int x) {{ {body} return x; }}" for k, body in enumerate(bodies))
    write("a.c", "\n".join(["int ext(int);", *lines]))
    words = ["--label", "code_bytes", "--keep", "1", "-o", "chosen.dl", "--", "-O2"]
    result = cli("select", "a.c", *words)
    assert result.status == 0, result.err
    (column,) = featlog.extract("a.c", rules="chosen.dl").columns
    assert column.startswith("ft")


def test_the_engines_agree(write):
    source = write("a.c", TRICKY_C + SPILLED)
    found = [rows(source, "-O2", engine=engine) for engine in ("numpy", "duckdb", "prolog")]
    assert found[0] == found[1] == found[2]


def test_no_other_set_reads_machine_code():
    from featlog.extractor.features.feature_catalog import load_catalog, set_names

    catalog = load_catalog([name for name in set_names() if name != "machine"], [], None)
    read = catalog.rules.inputs_for([feature.relation.key for feature in catalog.features])
    assert "machine" not in {catalog.rules.relations[x].location.path.parent.name for x in read}
