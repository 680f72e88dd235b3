"""The cache saves GCC's runs, and never changes a value."""

import errno
import os
import signal
import subprocess
from pathlib import Path

import pytest
import toolchains
from watched_gcc import CALLS, WatchedGcc, calling, calls_of, editing_gcc

import featlog
from featlog.cli import dispatch as app
from featlog.extractor.project.header_names import header_names
from featlog.extractor.running import definition_memory, fact_cache as fact_cache
from featlog.extractor.running.fact_memory import forget_runs

USES_HEADER = '#include "n.h"\nvoid g(void);\nvoid a(void) { CALLS }\n'


@pytest.fixture
def gcc(write):
    write("calls.dl", CALLS)
    write("p/a.c", USES_HEADER)
    write("p/b.c", calling("b", 2))
    write("second/n.h", "#define CALLS g();\n")
    return WatchedGcc("bin")


@pytest.fixture
def extract(cli, gcc):
    def run(*options, flags=()):
        own = ("--rules", "calls.dl", "--cc", gcc.path, *options)
        return cli("extract", "p", *own, "--", "-Ifirst", "-Isecond", *flags)

    return run


@pytest.fixture
def warm(extract, gcc):
    assert calls_of(extract()) == {"a": 1, "b": 2}
    assert gcc.dumped() == ["a.c", "b.c"]


def test_other_rules_need_no_gcc(cli, write, gcc, warm):
    body = "statement_text(_s, text), statement_location(_s, file, line, _)"
    options = ("--cc", gcc.path, "--", "-Ifirst", "-Isecond")
    assert len(cli("query", "p", body, *options).rows) == 4  # a call and a return in each file
    assert gcc.dumped() == []


def test_cached_facts_are_all_the_facts(cli, write, cache_folder):
    code = write("a.c", "double f(double x) { while (x < 1e9) x *= 2; return x + 5000000000; }")
    for folder in ("cold", "warm"):
        assert cli("facts", code, "-o", folder).status == 0
    cold, warm = ({f.name: f.read_bytes() for f in Path(n).glob("*.*")} for n in ("cold", "warm"))
    assert cold == warm and cold["node_kind.facts"] and cold["edge_probability.facts"]
    assert len(list(cache_folder.iterdir())) == 1


@pytest.mark.parametrize(
    ("name", "text", "expected", "dumped"),
    [
        ("p/b.c", calling("b", 3), {"a": 1, "b": 3}, ["b.c"]),
        ("second/n.h", "#define CALLS g(); g();\n", {"a": 2, "b": 2}, ["a.c"]),
        ("first/n.h", "#define CALLS\n", {"a": 0, "b": 2}, ["a.c"]),
        ("p/n.h", "#define CALLS\n", {"a": 0, "b": 2}, ["a.c"]),
        ("p/b.c", calling("b", 2), {"a": 1, "b": 2}, []),
        ("p/other.h", "", {"a": 1, "b": 2}, []),
    ],
)
def test_a_change_runs_gcc_only_where_it_matters(
    write, extract, gcc, warm, name, text, expected, dumped
):
    write(name, text)
    assert (calls_of(extract()), gcc.dumped()) == (expected, dumped)


def test_a_change_that_keeps_size_and_time_is_seen(write, extract, warm):
    before = os.stat("second/n.h")
    os.utime(write("second/n.h", "#define CALLS     \n"), ns=(0, before.st_mtime_ns))
    assert calls_of(extract())["a"] == 0


def test_a_header_that_is_only_tested_for_counts(write, extract):
    write("second/n.h", "#if !__has_include(<extra/x.h>)\n#define g()\n#endif\n")
    write("p/a.c", 'void g(void);\n#include "n.h"\nvoid a(void) { g(); }\n')
    assert calls_of(extract())["a"] == 0
    write("first/extra/x.h", "")
    assert calls_of(extract())["a"] == 1


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("#define EXTRA <extra/x.h>\n#if __has_include(EXTRA)", []),
        ("#define HAVE(name) __has_include(name)\n#if HAVE(<extra/x.h>)", []),
        ("#if HAVE(<extra/x.h>)", ["-DHAVE(name)=__has_include(name)"]),
    ],
)
def test_a_header_that_a_macro_tests_for_counts(write, extract, gcc, text, flags):
    write("second/n.h", f"{text}\n#define CALLS g();\n#else\n#define CALLS\n#endif\n")
    assert calls_of(extract(flags=flags))["a"] == 0
    gcc.dumped()
    assert (calls_of(extract(flags=flags))["a"], gcc.dumped()) == (0, [])
    write("first/extra/x.h", "")
    assert calls_of(extract(flags=flags))["a"] == 1


@pytest.mark.parametrize(
    ("text", "flags", "is_preprocessed"),
    [
        ("#include <limits.h>\n/* Its\n   #include's are plain. */", [], False),
        ("#ifdef OWN\n#include OWN\n#endif", [], False),
        ("#ifdef OWN\n#include OWN\n#endif", ["-DOWN=<limits.h>"], True),
        ("#define/**/OWN <limits.h>\n/* Here: */ #include \\\nOWN", [], True),
    ],
)
def test_only_a_name_that_a_macro_makes_needs_the_preprocessor(
    write, extract, gcc, text, flags, is_preprocessed
):
    write("second/n.h", f"{text}\n#define CALLS\n")
    write("bin/gcc", gcc.path.read_text().replace("| -c)", "| -E)"))
    extract(flags=flags)
    gcc.dumped()
    assert extract(flags=flags).status == 0
    assert ("a.c" in gcc.dumped()) == is_preprocessed


@pytest.mark.parametrize(
    ("link", "targets", "folder", "name"),
    [
        ("current_release", "{}", "current_release", "<n.h>"),
        ("system/current_release", "../{}", "system", "<current_release/n.h>"),
        ("system/current_release.h", "../{}/n.h", "system", "<current_release.h>"),
        ("system/current_release", "../{}", "system", "HEADER"),
    ],
)
def test_a_link_on_a_system_path_is_followed(write, extract, link, targets, folder, name):
    """GCC lists such a header by its real path, where that is shorter."""
    include = f"#define HEADER <current_release/n.h>\n#include {name}"
    write("p/a.c", USES_HEADER.replace('#include "n.h"', include))
    os.rename("second", "v1")
    write("v2/n.h", "#define CALLS g(); g(); g();\n")
    os.mkdir("system")
    for version, expected in (("v1", 1), ("v2", 3)):
        Path(link).unlink(missing_ok=True)
        Path(link).symlink_to(targets.format(version))
        assert calls_of(extract(flags=["-isystem", Path(folder).absolute()]))["a"] == expected


def test_a_precompiled_header_hides_neither_an_edit_nor_a_function(write, extract):
    for times in (1, 2):
        write("second/n.h", f"#define CALLS {'g();' * times}\nstatic inline void idle() {{}}\n")
        subprocess.run(["gcc", "-O2", "-g", "second/n.h"], check=True)
        assert calls_of(extract()) == {"a": times, "b": 2, "idle": 0}


def test_a_header_that_exists_only_precompiled_is_used_and_never_kept(write, extract):
    os.remove("second/n.h")
    for times in (1, 2):
        write("made.h", f"#define CALLS {'g();' * times}\n")
        subprocess.run(["gcc", "-O2", "-g", "made.h", "-o", "second/n.h.gch"], check=True)
        assert calls_of(extract())["a"] == times


def test_the_clock_changes_no_fact_and_a_files_time_is_followed(cli, write):
    write("a.c", "const char *f(int k) { return k ? __DATE__ : __TIMESTAMP__; }\n")
    for year, seconds in ((2001, 10**9), (2033, 2 * 10**9)):
        os.utime("a.c", (0, seconds))
        texts = sorted(row["s"] for row in cli("query", "a.c", "string_value(_, s)").rows)
        assert {int(text[-4:]) for text in texts} == {1970, year}


def test_a_changed_specs_file_counts(write, extract):
    write("second/n.h", "")
    for times in (1, 2):
        write("my.specs", f"*cc1_options:\n+ -DCALLS={'g();' * times}\n\n")
        assert calls_of(extract(flags=["-specs=my.specs"]))["a"] == times


@pytest.mark.parametrize("kib", [1, 5, 20])
def test_a_disk_that_takes_no_more_loses_nothing(cli, write, kib):
    script = f'#!/bin/bash\ntrap "" XFSZ; ulimit -f {kib}; exec gcc "$@"\n'
    write("full-gcc", script).chmod(0o755)
    write("a.c", "#include <stdio.h>\n" + "".join(calling(f"f{k}", k) for k in range(30)))
    result = cli("extract", "a.c", "--rules", write("calls.dl", CALLS), "--cc", "./full-gcc")
    assert (result.status, calls_of(result)) == (0, {f"f{k}": k for k in range(30)})


@pytest.mark.parametrize(
    ("edit", "cause"),
    [("head -n 14", "dump was cut short"), ("sed s/gimple_call/novelty/", "not understood")],
)
def test_an_incomplete_result_names_its_cause_and_is_not_kept(
    dumps, cli, write, cache_folder, edit, cause
):
    write("odd-gcc", editing_gcc(edit)).chmod(0o755)
    result = cli("extract", write("a.c", calling("a", 9)), "--cc", "./odd-gcc")
    assert result.status == 1 and cause in result.err
    assert not cache_folder.exists()


def test_a_probe_that_is_killed_is_no_answer(dumps, cli, write, cache_folder):
    script = '#!/bin/sh\ncase "$*" in *appendix*) kill -9 $$;; esac\nexec gcc "$@"\n'
    write("weak-gcc", script).chmod(0o755)
    result = cli("extract", write("a.c", "void f() { __builtin_trap(); }"), "--cc", "./weak-gcc")
    assert result.status == 1 and "status -9" in result.err
    assert not cache_folder.exists()


def test_a_removed_header_is_an_error_again(extract, warm):
    os.remove("second/n.h")
    result = extract()
    assert (result.status, calls_of(result)) == (1, {"b": 2})


def test_flags_stage_compiler_environment_and_schema_each_count(extract, gcc, warm, monkeypatch):
    def runs_gcc(*options, flags=()):
        assert extract(*options, flags=flags).status == 0
        return bool(gcc.dumped())

    assert not runs_gcc(flags=["-Wall", "-g"])
    assert runs_gcc(flags=["-DX"])
    assert runs_gcc("--stage", "source")
    monkeypatch.setenv("C_INCLUDE_PATH", "elsewhere")
    assert runs_gcc()
    monkeypatch.setattr(fact_cache, "code_digest", lambda _: "another featlog")
    assert runs_gcc()
    WatchedGcc("bin", gcc=toolchains.compiler("gcc-11"))
    assert runs_gcc()


def test_names_follow_the_folder_of_the_run(cli, write, gcc, monkeypatch):
    write("q/a.c", '#include "h $#.h"\nconst char *f(void) { return "q/a.c"; }\n')
    write("q/h $#.h", "static inline int h(void) { return 0; }\n")
    body = "function_location(_, file, _, _), string_value(_, text)"

    def answers(path):
        return sorted(
            tuple(row.values()) for row in cli("query", path, body, "--cc", gcc.path).rows
        )

    database = f'[{{"directory": "{Path.cwd()}", "file": "q/a.c", "command": "gcc -c q/a.c"}}]'
    path = write("compile_commands.json", database)
    assert answers(path) == [("q/a.c", "q/a.c"), ("q/h $#.h", "q/a.c")]
    gcc.dumped()
    monkeypatch.chdir("q")
    assert answers(".." / path) == [("../q/a.c", "q/a.c"), ("../q/h $#.h", "q/a.c")]
    assert gcc.dumped() == []


def test_a_file_that_changes_during_the_run_is_not_kept(write, extract, gcc):
    edit = '[ -e done ] || { touch done; echo "#define CALLS" > second/n.h; }'
    WatchedGcc("bin", after_dump=edit)
    assert calls_of(extract())["a"] == 1
    assert calls_of(extract())["a"] == 0


@pytest.mark.parametrize(
    "damage",
    [
        lambda own, other: own[: len(own) // 2],
        lambda own, other: own[:-1] + bytes([own[-1] ^ 1]),
        lambda own, other: own.replace(b"facts 1\n", b"facts 2\n"),
        lambda own, other: other,
    ],
)
def test_a_damaged_entry_is_made_again(extract, gcc, warm, cache_folder, damage):
    first, second = cache_folder.iterdir()
    first.write_bytes(damage(first.read_bytes(), second.read_bytes()))
    result = extract()
    assert (calls_of(result), result.err, len(gcc.dumped())) == ({"a": 1, "b": 2}, "", 1)
    extract()
    assert gcc.dumped() == []


def test_a_full_disk_costs_only_a_note(extract, cache_folder, monkeypatch):
    def write_some(path, data, write_all=Path.write_bytes):
        if not path.is_relative_to(cache_folder):
            return write_all(path, data)
        path.write_text("the start")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", write_some)
    result = extract()
    assert (result.status, calls_of(result)) == (0, {"a": 1, "b": 2})
    assert result.err.count("can't write the cache") == 1 and "No space left" in result.err
    assert list(cache_folder.iterdir()) == []


@pytest.fixture
def interruptible():
    """A background job starts with SIGINT ignored."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


def test_an_interrupted_run_resumes(extract, gcc, interruptible):
    stop = f"case $source in *b.c) [ -e done ] || {{ touch done; kill -INT {os.getpid()}; }};; esac"
    WatchedGcc("bin", before_dump=stop)
    assert extract().status == 130
    gcc.dumped()
    assert (calls_of(extract()), gcc.dumped()) == ({"a": 1, "b": 2}, ["b.c"])


def test_no_cache_neither_reads_nor_writes(extract, gcc, cache_folder):
    extract("--no-cache")
    featlog.extract("p/b.c", rules="calls.dl", cache=False)
    assert not cache_folder.exists()
    extract()
    gcc.dumped()
    extract("--no-cache")
    assert gcc.dumped() == ["a.c", "b.c"]


def test_every_command_that_runs_gcc_takes_no_cache(cli):
    helps = {name: cli(name, "--help").out for name in app._COMMANDS}
    assert {name for name, text in helps.items() if "--no-cache" in text} == {
        name for name, text in helps.items() if "--cc" in text
    } - {"list"}  # It asks GCC for its flags, and reads no code.


@pytest.mark.parametrize(
    "command",
    [
        "query p/b.c function(f)",
        "explain p/b.c calls --rules calls.dl",
        "facts p/b.c -o facts",
        "predict p/b.c --objective size",
    ],
)
def test_no_cache_reaches_the_extractor(cli, gcc, cache_folder, command):
    assert cli(*command.split(), "--no-cache").status == 0
    assert not cache_folder.exists()


def test_the_command_shows_and_clears_only_its_own_files(cli, warm, cache_folder):
    (cache_folder / "notes.facts").write_text("mine")
    assert f"folder   {cache_folder}\nentries  2\n" in cli("cache").out
    assert "removed 2 files" in cli("cache", "--clear").err
    assert [path.name for path in cache_folder.iterdir()] == ["notes.facts"]


def test_the_functions_in_an_unchanged_text_are_not_sought_again(write, monkeypatch):
    def omitted():
        monkeypatch.setattr(definition_memory, "_scanned", {})
        with pytest.warns(featlog.FeatlogWarning):
            return [x.function for own in featlog.extract("a.c").omitted.values() for x in own]

    code = "/*" + " " * 100_000 + "*/\nint f(void) { return 0; }\n#if 0\nint off(void) {}\n#endif\n"
    write("a.c", code)
    assert omitted() == ["off"]
    forget_runs()
    with monkeypatch.context() as patched:
        patched.setattr(definition_memory, "definitions_in_c", None)
        assert omitted() == ["off"]
    write("a.c", code.replace("off", "new"))
    assert omitted() == ["new"]


@pytest.mark.parametrize(
    "test", ['#if __has_include /* c */ ("x.h")', '#define HAS __has_include\n#if HAS("x.h")']
)
def test_a_header_is_noticed_however_it_is_asked_for(cli, write, test):
    write("a.c", f"int always(void) {{ return 0; }}\n{test}\nint f(void) {{ return 0; }}\n#endif\n")
    assert len(cli("extract", "a.c").rows) == 1
    write("x.h", "")
    assert len(cli("extract", "a.c").rows) == 2


@pytest.mark.parametrize(
    "line",
    ["#ifdef __has_include", "#if defined(__has_include)", "#define MY_HAS_INCLUDE __has_include"],
)
def test_the_usual_mentions_of_the_operator_need_no_preprocessor(line):
    assert header_names(f"{line}\n#if MY_HAS_INCLUDE(<x.h>)\n".encode()) == (("x.h",), set())
