"""Flags and databases as real builds have them."""

import json
import subprocess
from pathlib import Path

import pytest
import toolchains
from watched_gcc import CALLS, calling, calls_of

import featlog


@pytest.fixture
def calls(cli, write):
    write("calls.dl", CALLS)
    return lambda path, *options: cli("extract", path, "--rules", "calls.dl", *options)


def write_database(*commands, folder="."):
    entries = [{"directory": ".", "file": each.split()[-1], "command": each} for each in commands]
    Path(folder, "compile_commands.json").write_text(json.dumps(entries))
    return Path(folder, "compile_commands.json")


@pytest.mark.parametrize("how", [["-E"], ["-E", "-P"], ["-E", "-dD"]])
def test_preprocessed_text_is_not_preprocessed_again(write, how):
    code = """\
        struct stamp { long unix, linux; };
        static inline int idle(struct stamp *s) { while (s->linux--); return 0; }
        long seconds(struct stamp *s) { return s->unix; }
        """
    subprocess.run(["gcc", "-std=c11", *how, write("a.c", code), "-o", "a.i"], check=True)
    options = {"sets": ["milepost", "loops"], "strict": True}
    expected = featlog.extract("a.c", flags="-std=c11", **options).to_numpy().tolist()
    for path in ("a.i", write_database("gcc -c a.i")):
        table = featlog.extract(path, flags="-Dseconds=0", **options)
        assert [key[1] for key in table.keys] == ["idle", "seconds"]
        assert table.to_numpy().tolist() == expected


@pytest.mark.parametrize("stage", ["source", "early", "milepost"])
@pytest.mark.parametrize(
    ("flag", "macro", "pragma"),
    [("-fopenacc", "_OPENACC", "acc parallel loop"), ("-fopenmp", "_OPENMP", "omp parallel for")],
)
def test_a_parallel_region_stays_in_its_function(calls, write, stage, flag, macro, pragma):
    code = f"""\
        #if !({macro} > 200000 && _REENTRANT)
        #error
        #endif
        void g(int);
        void f(int n) {{
        #pragma {pragma}
            for (int i = 0; i < n; i++) {{ g(i); g(n); }}
        }}
        """
    assert calls_of(calls(write("a.c", code), "--stage", stage, "--", flag)) == {"f": 2}


@pytest.mark.parametrize("flag", ["-D_FORTIFY_SOURCE=2", "-Wp,-D_FORTIFY_SOURCE=2", "built in"])
def test_fortifying_counts_only_at_a_named_pass(cli, write, flag):
    write("a.c", "#include <string.h>\nvoid f(char *d, char *s, long n) { memcpy(d, s, n); }\n")
    write("hard-gcc", '#!/bin/sh\nexec gcc -D_FORTIFY_SOURCE=2 "$@"\n').chmod(0o755)
    options = ("--cc", "./hard-gcc", "--") if flag == "built in" else ("--", flag)

    def callees(stage):
        result = cli("query", "a.c", "direct_call(_, g)", "--stage", stage, *options, "-O2")
        return {row["g"] for row in result.rows}, result.err

    assert callees("early")[0] == {"memcpy"}
    assert flag == "built in" or f"ignores {flag}" in callees("early")[1]
    assert "__builtin___memcpy_chk" in callees("release_ssa")[0]


def test_a_unity_build_gives_its_flags_to_the_files_in_it(calls, write):
    write("p/a.c", "void g(void);\n#ifdef CHECKS\nvoid checked(void) { g(); }\n#endif\n")
    write("p/b.c", "void b(void) { g(); g(); }\n")
    lists = """\
        cmake_minimum_required(VERSION 3.16)
        project(u C)
        add_library(u a.c b.c)
        target_compile_definitions(u PRIVATE CHECKS)
        """
    write("p/CMakeLists.txt", lists)
    unity = ("-DCMAKE_UNITY_BUILD=ON", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    subprocess.run(["cmake", "-Bbuild", *unity], cwd="p", check=True, capture_output=True)
    result = calls("p")
    assert (result.status, calls_of(result)) == (0, {"checked": 1, "b": 2})


def test_an_included_file_is_compiled_alone_only_if_the_build_leaves_it_out(calls, write):
    write("all.c", '#include "parts.c"\n#ifdef _WIN32\n#include "windows.c"\n#endif\n')
    write("parts.c", "typedef void none;\nnone g(none);\n#include <part.c>\n")
    write("lib/part.c", "none part(none) { BODY; }\n")
    write("windows.c", calling("windows", 3))
    write_database("gcc -Ilib -DBODY=g() -c all.c")
    result = calls(".")
    assert (result.status, calls_of(result)) == (0, {"part": 1, "windows": 3})


def test_each_build_of_a_file_gives_its_functions(calls, write):
    write("a.c", "void g(void);\nvoid NAME(void) { BODY; }\nvoid common(void) { BODY; }\n")
    database = write_database(
        "gcc -DNAME=one -DBODY=g() -c a.c", "gcc -DNAME=two -DBODY=g(),g() -c a.c"
    )
    for path in (database, "."):
        result = calls(path)
        assert calls_of(result) == {"one": 1, "two": 2, "common": 1}
        assert (
            "other build of a function that has a row: 1 function (common at a.c:3)" in result.err
        )
    total = calls(".", "--level", "program").rows[0]["calls.sum"]
    assert total == "4"


@pytest.mark.parametrize(
    ("compiler", "advice"),
    [
        ("/usr/bin/aarch64-linux-gnu-gcc", "--cc /usr/bin/aarch64-linux-gnu-gcc"),
        ("ccache aarch64-linux-gnu-gcc", "--cc aarch64-linux-gnu-gcc"),
        ("/opt/absent/arm-none-eabi-gcc", "--cc arm-none-eabi-gcc"),
        ("clang --target=aarch64-linux-gnu", "--cc aarch64-linux-gnu-gcc"),
        ("gcc-11", "--cc gcc-11"),
        ("./marker", "--cc "),
    ],
)
def test_an_entry_for_another_compiler_is_named_and_not_run(calls, write, compiler, advice):
    write("a.c", calling("a", 1))
    write("marker", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    database = write_database(f"{compiler} -c a.c")
    result = calls(database)
    assert (
        advice in result.err and compiler.split()[-1].rpartition("=")[2].lstrip(".") in result.err
    )
    with pytest.warns(featlog.FeatlogWarning, match="--cc"):
        featlog.extract(database, rules="calls.dl")
    assert not Path("ran").exists()


def test_an_entry_for_featlogs_own_compiler_gets_no_note(calls, write):
    write("a.c", calling("a", 1))
    assert calls(write_database("/usr/bin/cc -c a.c", "gcc-12 -c a.c")).err.count("--cc") == 0
    cross = write_database("/opt/absent/aarch64-linux-gnu-gcc -c a.c")
    assert calls(cross, "--cc", toolchains.compiler("aarch64")).err == ""


@pytest.mark.parametrize(
    ("condition", "flags", "options", "cause"),
    [
        ("defined __OPTIMIZE__", ["-O0"], [], "adds `-O1` at stage `early`"),
        ("defined __OPTIMIZE__", [], ["--set", "loops"], "adds `-O1`"),
        ("!defined __OPTIMIZE__", ["-O2"], ["--stage", "source"], "adds `-O0`"),
        ("!__SANITIZE_ADDRESS__", ["-O1", "-fsanitize=address"], [], "out `-fsanitize=address`"),
        ("!__SSP_STRONG__", ["-g", "-fstack-protector-strong"], [], "`-fstack-protector-strong`"),
        ("!_FORTIFY_SOURCE", ["-O2", "-D_FORTIFY_SOURCE=2"], [], "_FORTIFY_SOURCE`"),
    ],
)
def test_a_failure_by_featlogs_own_flags_says_so(cli, write, condition, flags, options, cause):
    write("a.c", f"#if {condition}\n#error wrong flags\n#endif\n")
    result = cli("extract", "a.c", *options, "--", *flags)
    assert result.status == 1 and "GCC compiles the file with your flags" in result.err
    assert cause in result.err


def test_a_failure_of_the_users_own_is_not_blamed_on_flags(cli, write):
    result = cli("extract", write("a.c", "int x = ;"), "--", "-O2", "-fstack-protector")
    assert result.status == 1 and "because featlog" not in result.err


def test_a_failure_names_the_flags_of_an_entry_that_were_withheld(calls, write):
    write("a.c", "#ifndef FROM_SPECS\n#error\n#endif\n")
    result = calls(write_database("gcc -specs=board.specs -c a.c"))
    assert "that featlog leaves out: -specs=board.specs" in result.err


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("name", ["a.c", "h.h"])
def test_the_hint_for_a_wide_encoding_works(calls, write, encoding, name):
    write("a.c", '#include "h.h"\n#include <stdio.h>\n')
    write("h.h", calling("h", 1))
    write(name, Path(name).read_text().encode(encoding))
    command = calls("a.c").err.split("`")[1]
    write(name, subprocess.run(command, shell=True, check=True, capture_output=True).stdout)
    assert calls_of(calls("a.c")) == {"h": 1}
