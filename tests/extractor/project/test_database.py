import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from featlog.extractor.errors import FeatlogError
from featlog.extractor.project import discover, stage_flags
from featlog.extractor.project.shell_words import split_command


def entry(command, file="a.c", directory="."):
    key = "command" if isinstance(command, str) else "arguments"
    return {"directory": directory, "file": file, key: command}


def honoured(unit):
    return stage_flags(unit.flags, keep_optimisation=True)


@pytest.fixture
def load(write):
    """Discovers a database with these entries; a.c and b.c exist beside it."""
    write("a.c", "b.c")

    def load_entries(*entries, flags=()):
        write("db.json", text=list(entries))
        return discover(["db.json"], flags)

    return load_entries


@pytest.mark.parametrize(
    "command",
    [
        "gcc -DA -c a.c",
        ["gcc", "-DA", "-c", "a.c"],
        "ccache gcc -DA -c a.c",
        "/usr/bin/sccache /opt/arm-none-eabi-gcc-12.2 -DA -c a.c",
        "distcc -DA -c a.c",
        "A=b env -i -u CC B='c d' ccache icecc cc -DA -c a.c",
        "/bin/bash ../libtool --silent --tag=CC --mode=compile gcc -prefer-pic -Wc,-DA -c a.c",
        "cmake -E env A=b ccache gcc -DA -c a.c",
        "cmake -E __run_co_compile --tidy=clang-tidy --source=a.c -- cc -DA -c a.c",
        "nice -n 5 our-wrapper gcc -DA -c a.c",
        "our-compiler -DA -c a.c",
        "sh -c 'gcc -DA -c a.c'",
        "echo CC a.c; rm -f a.o && gcc -DA -c a.c 2>&1 | tee -a log && mv -f a.Tpo a.Po",
        "gcc -DB -c b.c && gcc -DA -c a.c",
        "gcc -DA b.c a.c lib.a -o program -lm",
        "gcc -DA \\\n  -c a.c",
    ],
)
def test_only_the_compilers_flags_are_taken(load, here, command):
    project = load(entry(command))
    (unit,) = project.programs[0].units
    assert (unit.source, unit.directory, honoured(unit)) == (here / "a.c", here, ["-DA"])
    assert "a.c" not in unit.flags
    assert project.problems == project.notes == ()


@pytest.mark.parametrize(
    "prefix", ["cd sub &&", "cd sub;", "env -C sub", "env --chdir=sub", "cmake -E chdir sub"]
)
@pytest.mark.parametrize("file", ["sub/s.c", "s.c"])
def test_a_command_may_change_folder(load, write, here, prefix, file):
    write("sub/s.c")
    (unit,) = load(entry(f"{prefix} gcc -Iinc -c s.c", file)).programs[0].units
    assert (unit.source, unit.directory) == (here / "sub/s.c", here / "sub")
    assert honoured(unit) == ["-Iinc"]


def test_commands_are_split_as_the_shell_splits_them():
    generator = random.Random(1)
    pieces = ["a", "-D", "=", " ", "\t", r"\ ", r"\"", r"\\", "''", "'a \\ \"b'", r'"c \" \n \$ d"']
    commands = ["x " + "".join(generator.choices(pieces, k=8)) for _ in range(200)]
    script = "".join(f"printf '%s\\0' {command}; echo\n" for command in commands)
    printed = subprocess.run(["sh"], input=script, capture_output=True, text=True, check=True)
    expected = [line.split("\0")[:-1] for line in printed.stdout.splitlines()]
    assert [split_command(command) for command in commands] == expected


def test_relative_paths_start_at_the_database(write, here):
    write("p/src/a.c")
    write("p/build/db.JSON", text=[entry("gcc -c ../../src/a.c", "../../src/a.c", "sub")])
    os.mkdir("p/build/sub")
    project = discover(["p/build/db.JSON"])
    (unit,) = project.programs[0].units
    assert (unit.source, unit.directory) == (here / "p/src/a.c", here / "p/build/sub")
    assert project.programs[0].root == here / "p"
    assert project.names.display(unit.source) == "p/src/a.c"


def test_the_users_flags_come_last_and_still_find_their_files(load, write, gcc):
    write("build/keep")
    write("inc/one.h", text="#define ONE 1\n")
    write("two.h", text="#define TWO 2\n")
    write("sys/three.h", text="#define THREE 3\n")
    write("a.c", text='#include "one.h"\nONE TWO THREE LEVEL\n')
    write("mine.rsp", text="-isystem sys -ULEVEL -DLEVEL=user")
    flags = ["-Wp,-Iinc", "--include=two.h", "@mine.rsp", "-include", "three.h"]
    project = load(entry("gcc -DLEVEL=project -c ../a.c", "../a.c", "build"), flags=flags)
    (unit,) = project.programs[0].units
    result = gcc(*honoured(unit), "-E", "-P", unit.source, cwd=unit.directory)
    assert result.stdout.split() == ["1", "2", "3", "user"]


def test_response_files_are_read_as_gcc_reads_them(load, write, gcc):
    write("rsp/outer", text="-DT_A='\"x y\"'\r\n@rsp/inner\t-DT_B=a\\ b -D 'T_C=1 + 2'")
    write("rsp/inner", text='"-DT_D=\\"q\\"" -DT_E="it\'s\'" -DT_F=#;')
    (unit,) = load(entry("gcc @rsp/outer -c a.c")).programs[0].units

    def macros(*flags):
        return sorted(re.findall("#define T_.*", gcc(*flags, "-E", "-dM", "a.c").stdout))

    assert not any(flag.startswith("@") for flag in unit.flags)
    assert len(macros("@rsp/outer")) == 6
    assert macros(*honoured(unit)) == macros("@rsp/outer")


def test_a_file_has_a_unit_for_each_way_that_it_is_built_in(load):
    project = load(
        entry("gcc -DA -c a.c"),
        entry("gcc -DB -c a.c", "./a.c"),
        entry("gcc -c b.c -o one.o -MF one.d", "b.c"),
        entry("gcc -c b.c -o two.o -MF two.d", "b.c"),
    )
    assert [honoured(unit) for unit in project.programs[0].units] == [["-DA"], ["-DB"], []]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(write, encoding):
    write("é.c")
    text = json.dumps([entry("gcc @flags -c é.c", "é.c")], ensure_ascii=False)
    Path("db.json").write_text(text, encoding=encoding)
    Path("flags").write_text("-DA", encoding=encoding)
    (unit,) = discover(["db.json"]).programs[0].units
    assert (unit.source.name, honoured(unit)) == ("é.c", ["-DA"])


@pytest.mark.parametrize(
    ("file", "command", "is_c"),
    [
        ("x.inc", "gcc -x c -c x.inc", True),
        ("x.c", "g++ -xc -c x.c", True),
        ("x.c", "gcc -x c++ y.c -x none x.c -x c++ z.c", True),
        ("x.c", "gcc -x c++ -c x.c", False),
        ("x.c", "ccache g++ -c x.c", False),
        ("x.cpp", "gcc -c x.cpp", False),
    ],
)
def test_the_command_decides_the_language(load, write, file, command, is_c):
    write(file)
    project = load(entry("gcc -c a.c"), entry(command, file))
    assert [unit.language for unit in project.programs[0].units] == ["C", "C" if is_c else "C++"]


def test_a_database_written_for_clang_compiles_with_gcc(load, write, gcc):
    write("pch.h", text="typedef int from_pch;\n")
    write("a.c", text="from_pch x = A;\n")
    project = load(
        entry(
            "clang -target arm64-apple-macos -arch arm64 --gcc-toolchain=/x -Qunused-arguments "
            "-fcolor-diagnostics -ferror-limit=0 -mllvm -inline-threshold=9 -Weverything "
            "-Wno-error=unused-command-line-argument -mmacosx-version-min=11 -MJ a.json "
            "-Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang pch.h -fno-addrsig "
            "-fsanitize=fuzzer -fopenmp=libomp -gline-tables-only -flto=thin -DA=1 -c -- a.c"
        )
    )
    (unit,) = project.programs[0].units
    result = gcc(*honoured(unit), "-fsyntax-only", unit.source)
    assert (result.returncode, result.stderr) == (0, "")
    assert "only clang knows: -target arm64-apple-macos, -arch arm64" in project.notes[0]


@pytest.mark.parametrize(
    "flags",
    [
        "-fplugin=./p.so",
        "--plugin=./p.so",
        "-Wp,-fplugin=./p.so",
        "-Xpreprocessor -fplugin=./p.so",
        "-wrapper ./run",
        "-specs=my.specs",
        "--specs my.specs",
        "-B tools",
        "--prefix=tools",
        "@loads",
        "-Wp,@loads",
        "-D@loads",
        "-Wp,-G,-fplugin=./p.so",
    ],
)
def test_a_database_cannot_load_code(load, write, flags):
    write("loads", text="-fplugin=./p.so")
    project = load(entry(f"gcc -DA {flags} a.c"))
    assert project.programs[0].units[0].flags == ("-DA",)
    assert "ignored flags that could load code" in project.notes[0]


def test_a_folder_is_never_taken_for_a_response_file(load):
    assert load(entry("gcc -I@scope a.c")).programs[0].units[0].flags == ("-I./@scope",)


def test_the_users_own_toolchain_flags_are_kept(load):
    flags = ["-Btools/", "-specs=nano.specs"]
    (unit,) = load(entry("gcc -c a.c"), flags=flags).programs[0].units
    assert stage_flags(unit.flags, keep_optimisation=False) == flags


def test_nothing_in_a_command_is_run(load):
    project = load(entry("touch one && gcc $(touch two) `touch three` -DA -c a.c"))
    assert sorted(os.listdir()) == ["a.c", "b.c", "db.json"]
    assert honoured(project.programs[0].units[0]) == ["-DA"]
    assert "only a shell could expand: $(touch two), `touch three`" in project.notes[0]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ("gcc -c b.c", "entry 1: it is not an object"),
        ({"directory": ".", "command": "gcc"}, 'entry 1: it has no "file"'),
        ({"file": "b.c", "command": "gcc"}, 'entry 1: it has no "directory"'),
        ({"file": "b.c", "directory": "."}, 'entry 1 (b.c): it has neither "command"'),
        (entry("gcc", 3), 'entry 1: its "file" is not a string'),
        (entry(["gcc", 3], "b.c"), 'entry 1 (b.c): its "arguments" is not a list of strings'),
        (entry("", "b.c"), "entry 1 (b.c): the command compiles nothing"),
        (entry("gcc\xa0-c\xa0b.c", "b.c"), "entry 1 (b.c): the command compiles nothing"),
        (entry("gcc '-DA b.c", "b.c"), "the ' at character 5 of the command is never closed"),
        (entry("gcc b.c -I", "b.c"), "entry 1 (b.c): the flag -I needs a value"),
        (entry("gcc @gone b.c", "b.c"), "the response file gone does not exist"),
        (entry("gcc @loop b.c", "b.c"), "the response file loop includes itself"),
        (entry(["gcc", "-D\0"], "b.c"), "no command or path can hold"),
        (entry("gcc", "\ud800.c"), "no command or path can hold"),
        (entry("cl.exe /DA /c b.c", "b.c"), "the command is for cl"),
        (entry("gcc -c gone.c", "gone.c"), "entry 1: gone.c does not exist"),
        (entry("cd old && gcc -c ../b.c", "b.c"), "the folder old, which does not exist"),
    ],
)
def test_a_bad_entry_costs_only_itself(load, write, bad, message):
    write("loop", text="@loop")
    project = load(bad, entry("gcc -c a.c"))
    assert [unit.source.name for unit in project.programs[0].units] == ["a.c"]
    (problem,) = project.problems
    assert problem.path == "db.json"
    assert message in problem.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n {"file" "a.c"}]', "not valid JSON at line 2, column 10"),
        ("", "not valid JSON at line 1, column 1: the file is empty"),
        ('{"name": "package"}', "not a compilation database"),
        pytest.param("[" * 100_000, "not a compilation database", id="deep"),
        ("[]", "the compilation database is empty"),
    ],
)
def test_a_file_that_is_no_database(write, text, message):
    write("db.json", text=text)
    with pytest.raises(FeatlogError, match=f"^db.json: {message}"):
        discover(["db.json"])


@pytest.mark.parametrize("place", ["p", "p/build", "p/out/debug"])
def test_a_folder_uses_its_database(write, here, place):
    write("p/out/debug/CMakeCache.txt")
    write("p/listed.c", "p/unlisted.c", "p/broken.c", "outside.c")
    commands = {"listed.c": "gcc -DA", "broken.c": "gcc @gone", "../outside.c": "gcc"}
    entries = [entry(f"{c} -c {f}", f, str(here / "p")) for f, c in commands.items()]
    write(f"{place}/compile_commands.json", text=entries)
    project = discover(["p"], ["-DU"])
    assert [(u.source.name, u.directory, honoured(u)) for u in project.programs[0].units] == [
        ("listed.c", here / "p", ["-DA", "-DU"]),
        ("unlisted.c", here, ["-DU"]),
    ]
    assert "entry 2 (broken.c)" in str(*project.problems)
    assert project.notes == (
        f"using the flags in {place}/compile_commands.json for 2 of 3 C files",
        "no database lists p/unlisted.c, so only your flags are used there",
    )
