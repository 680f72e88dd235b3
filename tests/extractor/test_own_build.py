"""Values are those of the user's build, and what that discards changes none of them."""

import subprocess
import warnings

import pytest
import toolchains
from watched_gcc import CALLS, WatchedGcc, calls_of

import featlog

STAGES = [("source", []), ("early", []), ("milepost", []), ("optimized", ["-O2"])]
STEP = "".join(f"if (x & {1 << k}) x = note(x + {k});" for k in range(12))
ONCE = f"""\
int note(int);
static int level;
static int step(int x) {{ {STEP} return level ? note(x) : x; }}
int run(int x) {{ return step(x) + 1; }}
static inline int spare(int x) {{ return level ? 0 : step(x) + step(3); }}
"""
MORE_UNUSED = """\
static inline int second(int x) { level = x; return step(3) + step(x) + run(x); }
static inline int twin(int x) { return level ? 0 : step(x) + step(3); }
"""
LANES = """\
#include <immintrin.h>
#define AT(p) ((__m256i *)(p))
static inline int add1(int a, int b) { return a + b; }
__attribute__((target("avx2")))
static inline void own_target(int *d) { _mm256_storeu_si256(AT(d), _mm256_abs_epi32(*AT(d))); }
"""


def rows_of(*arguments, **options):
    table = featlog.extract(*arguments, **options).to_arrow()
    return {row.pop("function"): row for row in table.to_pylist()}


@pytest.mark.parametrize(("stage", "flags"), STAGES[2:])
def test_the_only_call_of_a_static_function_is_inlined(cli, write, stage, flags):
    rules = write("calls.dl", CALLS)
    result = cli("extract", write("a.c", ONCE), "--rules", rules, "--stage", stage, "--", *flags)
    # `level` is never written, so the thirteenth call is gone.
    assert (result.status, calls_of(result)["run"], calls_of(result)["step"]) == (0, 12, 12)


@pytest.mark.parametrize(("stage", "flags"), STAGES)
def test_further_unused_functions_change_no_row(write, stage, flags):
    options = {"sets": ["milepost", "semantic"], "stage": stage, "flags": flags, "strict": True}
    before = rows_of(write("a.c", ONCE), **options)
    after = rows_of(write("a.c", ONCE + MORE_UNUSED), **options)
    assert list(after) == ["step", "run", "spare", "second", "twin"]
    assert {name: after[name] for name in before} == before
    assert after["twin"] | {"line": 5} == after["spare"]


def test_an_unused_function_sees_its_callees_and_their_other_callers(write):
    rows = rows_of(write("a.c", ONCE.replace(" + step(3)", "")), sets="semantic")
    columns = ("incoming_calls", "sole_calls", "external_calls")
    found = {name: tuple(row[column] for column in columns) for name, row in rows.items()}
    assert found == {"step": (1, 0, 13), "run": (0, 1, 0), "spare": (0, 0, 0)}


def test_a_file_with_unused_functions_has_each_global_once(both_ways, ask):
    code = """\
        struct pair { int a, b; } both;
        int note(struct pair *);
        int used(void) { return note(&both); }
        static int unused(void) { return note(&both) + used(); }
        """
    body = 'variable_name(v, "both"), variable_type(v, t), function_name(g, "note")'
    assert len(ask(code, body, "--ids")) == 1
    assert ask(code, 'call_edge(f, _g), function_name(_g, "note")') == [("unused",), ("used",)]
    assert len(ask(code, 'source_variable(v, "both", _), function_name(f, "used")', "--ids")) == 1


@pytest.mark.parametrize("cc", toolchains.NATIVE)
def test_functions_for_another_processor_cost_only_their_rows_and_few_runs(
    both_ways, cli, write, cc
):
    operations = ("add", "sub", "mullo", "min", "max", "sign", "hadd", "hsub", "sllv", "srlv")
    bad = "".join(
        f"static inline void {op}8(int *d) {{ *AT(d) = _mm256_{op}_epi32(*AT(d), *AT(d)); }}\n"
        f"static inline void {op}16(int *d) {{ {op}8(d); {op}8(d + 8); }}\n"
        for op in operations
    )
    write("lanes.h", LANES + bad)
    write("a.c", '#include "lanes.h"\nint total(int t) { return t; }\n')
    gcc = WatchedGcc("bin", gcc=toolchains.compiler(cc))
    result = cli("extract", "a.c", "--rules", write("calls.dl", CALLS), "--cc", gcc.path)
    known = {row["function"] for row in result.rows if row["calls"]}
    assert (len(result.rows), known) == (23, {"total", "add1", "own_target"})
    assert result.status == 1 and "which your build discards" in result.err
    assert "target specific option mismatch" in result.err
    assert len(gcc.dumped()) <= 4  # the build, the failure, the calls in it, and the rest


@pytest.mark.parametrize(("stage", "flags"), STAGES)
def test_a_file_that_gcc_compiles_is_not_refused_for_an_unused_function(
    both_ways, write, stage, flags
):
    code = """\
        static inline __attribute__((always_inline, target("avx2"))) int wide(int x) { return x; }
        static int mismatched(int x) { return wide(x); }
        static int (*const table[])(int) = {mismatched};
        static inline int through_table(int k) { return table[k](k); }
        static inline void port(int p) { __asm__ volatile("# %0" : : "i"(p)); }
        static inline int poisoned(void) { return 0; }
        static inline int fine(int x) { return x + 1; }
        void open_port(void) { port(3); }
        #pragma GCC poison poisoned
        """
    subprocess.run(["gcc", "-O2", "-c", write("a.c", code)], check=True)
    with warnings.catch_warnings(record=True, action="always") as warned:
        rows = rows_of("a.c", stage=stage, flags=flags, strict=True)
    lost = {name for name, row in rows.items() if row["ft1_basic_blocks"] is None}
    assert any("which your build discards" in str(each.message) for each in warned) == bool(lost)
    expected = set() if stage == "source" else {"mismatched", "through_table"}
    expected |= {"poisoned"} if both_ways == "dumps" else set()  # The plugin need not name it.
    assert (len(rows), lost) == (
        7,
        expected | ({"port"} if stage in ("milepost", "optimized") else set()),
    )


def test_a_source_that_its_own_unit_discards_still_has_its_values(cli, write):
    write("a.c", '#define EXTRA g();\n#include "b.c"\nvoid (*use)(void) = f;\n')
    write("b.c", "#ifndef EXTRA\n#define EXTRA\n#endif\nvoid g(void);\nstatic void f() { EXTRA }\n")
    assert calls_of(cli("extract", ".", "--rules", write("calls.dl", CALLS))) == {"f": 0}


def test_a_gcc_without_link_time_optimisation_is_used_without_it(dumps, cli, write):
    script = """\
        #!/bin/sh
        case "$*" in *-fno-lto*) ;; *-flto*)
            echo "cc1: error: LTO support has not been enabled in this configuration" >&2; exit 1;;
        esac
        exec gcc "$@"
        """
    write("plain-gcc", script).chmod(0o755)
    write("a.c", ONCE)
    assert cli("extract", "a.c", "--cc", "./plain-gcc") == cli("extract", "a.c")


@pytest.mark.parametrize("cc", toolchains.NATIVE)
@pytest.mark.parametrize(
    ("name", "stage"), [("a.c", "early"), ("a.cc", "early"), ("a.c", "source")]
)
def test_a_file_of_its_own_is_parsed_once_for_the_same_values(write, cc, name, stage):
    gcc = WatchedGcc("bin", gcc=toolchains.compiler(cc))
    options = {"sets": ["milepost", "semantic"], "stage": stage, "cc": gcc.path, "strict": True}
    once = rows_of(write(name, ONCE + MORE_UNUSED), **options)
    assert (len(once), gcc.dumped().count(name)) == (5, 1)
    assert rows_of(name, **options, cache=False) == once
    assert gcc.dumped().count(name) == 2


def test_each_unit_of_a_program_is_parsed_once_whatever_its_headers_leave_unused(write):
    write("p/h.h", "inline int first(int x) { return x + 1; }\ninline int never() { return 7; }\n")
    write("p/a.cc", '#include "h.h"\nint a() { return 0; }\n')
    write("p/b.cc", '#include "h.h"\nint b(int x) { return first(x); }\n')
    write("p/c.cc", '#include "h.h"\nstatic int own() { return 2; }\n')
    gcc = WatchedGcc("bin")
    once = rows_of("p", cc=gcc.path, jobs=1, strict=True)
    assert (len(once), gcc.dumped()) == (5, ["a.cc", "b.cc", "c.cc"])
    assert rows_of("p", cc=gcc.path, jobs=1, cache=False) == once


@pytest.mark.parametrize(("body", "users"), [("ext(x)", 1), ("ext(x) + one(x)", 2)])
def test_an_unused_function_that_another_unit_gives_is_no_caller_here(write, body, users):
    write("p/h.h", "int ext(int);\nstatic inline int one(int x) { return ext(x); }\n")
    write("p/a.c", '#include "h.h"\n')
    write("p/b.c", f'#include "h.h"\nstatic int two(int x) {{ return {body}; }}\n')
    table = featlog.extract("p", sets="calls", level="call", stage="source", jobs=1).to_pandas()
    assert table.query("function == 'two' and callee == 'ext'").callee_users.tolist() == [users]
