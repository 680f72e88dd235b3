"""`featlog extract` on projects, as a user runs it."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest
import toolchains

import featlog
from featlog.extractor.features import batch_evaluation as batches

EXAMPLES = sorted((toolchains.ROOT / "examples").glob("*.c"))


def keys(result):
    return [(row["file"], row["function"], int(row["line"])) for row in result.rows]


def test_one_row_for_each_function_that_the_user_wrote(cli, write):
    write(
        "p/util.h",
        """\
        #include <stdlib.h>
        static inline int used(int x) { return abs(x); }
        static inline int unused(int x) { return x; }
        static inline __attribute__((always_inline)) int forced(int x) { return x; }
        inline int c99(int x) { return x; }
        """,
    )
    write("p/a.c", '#include "util.h"\nstatic int idle(void) { return 0; }\n')
    write("p/b.c", '#include "util.h"\nint b(int x) { return used(x); }\n')
    result = cli("extract", "p")
    assert result.status == 0
    assert keys(result) == [
        ("p/a.c", "idle", 2),
        ("p/b.c", "b", 2),
        ("p/util.h", "used", 2),
        ("p/util.h", "unused", 3),
        ("p/util.h", "forced", 4),
        ("p/util.h", "c99", 5),
    ]
    assert len(result.rows[0]) == 3 + 56


def test_a_function_that_only_the_main_file_has_survives_an_unused_inline_one(cli, write):
    code = """\
        inline int c99(int x) { return x; }
        #if __INCLUDE_LEVEL__ == 0
        int main(void) { return 0; }
        #endif
        """
    assert [row["function"] for row in cli("extract", write("a.c", code)).rows] == ["c99", "main"]


def test_an_unused_inline_function_leaves_the_base_file_its_name(cli, write):
    code = "inline int c99(void) { return 0; }\nconst char *f(void) { return __BASE_FILE__; }\n"
    [row] = cli("query", write("a.c", code), "string_value(_o, text)").rows
    assert Path(row["text"]).name == "a.c"


@pytest.mark.parametrize("cc", ["newest"])
def test_unused_inline_functions_are_found_where_aux_info_crashes(cli, write, cc):
    code = """\
        int grid(int n, int rows[n][n]) { return rows[0][0]; }
        static inline __attribute__((always_inline)) int forced(int x) { return x; }
        inline int old(x) int x; { return x; }
        """
    result = cli("extract", write("a.c", code), "--cc", toolchains.compiler(cc))
    assert (result.status, result.err) == (0, "")
    assert [row["function"] for row in result.rows] == ["grid", "forced", "old"]


def test_a_source_that_another_includes_has_the_values_of_its_own_unit(cli, write):
    write("a.c", '#define EXTRA g();\n#include "b.c"\n')
    write("b.c", "#ifndef EXTRA\n#define EXTRA\n#endif\nvoid g(void);\nvoid f(void) { EXTRA }\n")
    [row] = cli("extract", ".").rows
    assert (row["file"], row["ft19_direct_calls"]) == ("b.c", "0")


def test_a_header_library_under_the_system_folder_counts_only_when_named(cli, write):
    write("named.c", '#define STB_PERLIN_IMPLEMENTATION\n#include "stb_perlin.h"\n')
    write("system.c", "#define STB_PERLIN_IMPLEMENTATION\n#include <stb/stb_perlin.h>\n")
    write("inline.c", '#include "csmith.h"\n')
    named = cli("extract", "named.c", "--", "-I/usr/include/stb")
    assert "stb_perlin_noise3" in [row["function"] for row in named.rows]
    assert cli("extract", "system.c").rows == []
    assert cli("extract", "inline.c", "--", "-I/usr/include/csmith").rows == []


def test_a_database_is_honoured_and_nothing_is_written_beside_it(cli, write):
    write("p/include/n.h", "#define CALLS(x) x(); x();\n")
    write("p/src/a.c", '#include "n.h"\nvoid g(void);\nvoid NAME(void) { CALLS(g) }\n')
    write("p/build/flags.rsp", "-I../include -DNAME=chosen")
    command = "ccache gcc @flags.rsp -O3 -Werror -Wall -MD -MF a.d -save-temps -c ../src/a.c -o a.o"
    entry = {"directory": str(Path("p/build").resolve()), "file": "../src/a.c", "command": command}
    write("p/build/compile_commands.json", json.dumps([entry, entry]))
    before = sorted(Path().rglob("*"))
    [row] = cli("extract", "p/build/compile_commands.json").rows
    assert (row["function"], row["ft19_direct_calls"]) == ("chosen", "2")
    assert sorted(Path().rglob("*")) == before


def test_parallel_regions_stay_in_their_function(cli, write):
    code = """\
        #ifndef _OPENMP
        #error
        #endif
        void g(int);
        void f(int n) {
        #pragma omp parallel for
            for (int i = 0; i < n; i++) g(i);
        }
        """
    [row] = cli("extract", write("a.c", code), "--", "-fopenmp").rows
    assert row["ft20_conditional_branches"] == "1"


@pytest.mark.parametrize(
    "name",
    ["my file.c", "[id]/a,b.c", 'q"uote.c', "naïve.c", "a:1:2] b.c", "a\nb.c", "d\n\ne/a\rb\\n.c"],
)
def test_odd_file_names(write, name):
    header = Path(name).with_name("h.h")
    write(header, "static inline void idle(int n) { while (n--); }\n")
    write(name, '#include "h.h"\nint t[4]; int f(int *p, int i) { return t[i] + p[1]; }\n')
    table = featlog.extract(".", sets=["milepost", "loops"], strict=True).to_arrow()
    columns = ("file", "function", "line", "ft37_indirect_references", "is_while.sum")
    rows = {tuple(row.values()) for row in table.select(columns).to_pylist()}
    assert rows == {(name, "f", 2, 1, 0), (str(header), "idle", 1, 0, 1)}


def test_the_bytes_do_not_depend_on_jobs_or_batches(cli, write, monkeypatch):
    sets = ("--set", "milepost", "--set", "ctuning")
    cli("extract", *EXAMPLES, *sets, "-j", 1, "-o", "one.parquet")
    cli("extract", *EXAMPLES, *sets, "-j", 3, "-o", "three.parquet")
    monkeypatch.setattr(batches, "FACTS_PER_BATCH", 1)
    cli("extract", *EXAMPLES, *sets, "-j", 1, "-o", "apart.parquet")
    assert pyarrow.parquet.read_table("one.parquet").shape == (9, 3 + 56 + 65)
    assert len({path.read_bytes() for path in Path().glob("*.parquet")}) == 1


def test_stages_show_inlining_and_the_users_flags(cli, write):
    code = """\
        static inline int twice(int x) { return 2 * x; }
        int f(int *a) { int s = 0; for (int i = 0; i < 4; i++) s += twice(a[i]); return s; }
        """
    write("a.c", code)
    # Planning the other 54 features seven times would take most of the test's time.
    rules = """\
        .include "features/milepost.dl"
        @[feature] .decl calls(f: Function, n: number)
        calls(f, n) :- ft19_direct_calls(f, n).
        @[feature] .decl branches(f: Function, n: number)
        branches(f, n) :- ft20_conditional_branches(f, n).
        """

    def calls_and_branches(*options):
        row = cli("extract", "a.c", "--rules", write("two.dl", rules), *options).rows[1]
        return int(row["calls"]), int(row["branches"])

    assert calls_and_branches("--stage", "source") == (1, 1)
    assert calls_and_branches("--stage", "cfg") == (1, 1)
    assert calls_and_branches() == (0, 1)
    assert calls_and_branches("--", "-O0") == (0, 1)
    # Before `fre3`, GCC unrolls an outermost loop only if that makes it smaller.
    assert calls_and_branches("--stage", "milepost") == (0, 1)
    assert calls_and_branches("--stage", "optimized", "--", "-O0") == (1, 1)
    assert calls_and_branches("--stage", "optimized", "--", "-O3") == (0, 0)


def test_a_cross_compiler_sets_the_widths_and_the_fingerprint(cli, write):
    write("a.c", "long f(long x) { return x + 5; }\n")
    cli("extract", "a.c", "--cc", toolchains.compiler("mipsel"), "-o", "mips.jsonl")
    row = json.loads(Path("mips.jsonl").read_text())
    assert (row["ft48_constants_32_bit"], row["ft50_constants_64_bit"]) == (1, 0)
    assert row["featlog"]["fingerprint"]["target"] == "mipsel-linux-gnu"
    assert row["featlog"]["fingerprint"]["stage"] == "early"


def test_a_terminal_gets_a_progress_bar_and_a_readable_table():
    reader, terminal = pty.openpty()
    command = [sys.executable, "-m", "featlog", "extract", *(path.name for path in EXAMPLES)]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    subprocess.run(
        command, cwd=EXAMPLES[0].parent, env=environment, stdout=terminal, stderr=terminal
    )
    os.close(terminal)
    screen = b""
    with pytest.raises(OSError):  # how a closed terminal ends
        while True:
            screen += os.read(reader, 65536)
    os.close(reader)
    assert b"Compiling" in screen
    assert b"\nsearch.c      find  " in screen
    assert b"more columns" in screen


def test_list(cli):
    assert {row["set"]: row["features"] for row in cli("list").rows}.items() >= {
        ("milepost", "56"),
        ("ctuning", "65"),
    }
    features = cli("list", "features", "--set", "ctuning").rows
    assert [row["feature"] for row in features] == [f"ft{n}" for n in range(1, 66)]
    assert "bb_edge(from: Block, to: Block)" in cli("list", "relations").out
    assert cli("list", "feature").status == 2
