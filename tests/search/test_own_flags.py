"""`tune` builds what the user's own command builds."""

import json
import os
import subprocess
from pathlib import Path

import pytest

PROGRAM = """\
#include <stdio.h>
__asm__(".pushsection .rodata\\n.ifdef PAD\\n.zero 1000\\n.endif\\n.popsection");
static int odd(int n) { return n % 3 ? puts(__FILE__) : n; }
int main(void) { int s = 0; for (int i = 0; i < 50; i++) s += odd(i) > 99; return s; }
"""
EMBEDS = """\
#include <stdio.h>
__asm__(".pushsection .rodata\\nblob: .incbin \\"blob.txt\\"\\n.byte 0\\n.popsection");
extern const char blob[];
int main(void) { return puts(blob) < 0; }
"""


def size_by_hand(source, flags):
    subprocess.run(["gcc", "-Os", *flags, "-c", source, "-o", "a.o"], check=True)
    listing = subprocess.run(["size", "-A", "a.o"], capture_output=True, text=True).stdout
    os.remove("a.o")
    counted = (".text", ".rodata", ".data", ".init_array", ".fini_array")
    return sum(int(row.split()[1]) for row in listing.splitlines() if row.startswith(counted))


@pytest.fixture
def tune(cli):
    def run(*arguments, flags=()):
        options = ("--strategy", "random", "--budget", 1, "--json")
        result = cli("tune", *arguments, "--objective", "size", *options, "--", *flags)
        assert result.status == 0, result.err
        return json.loads(result.out)

    return run


@pytest.mark.parametrize(
    "flags",
    [
        "-g3 -gsplit-dwarf",
        "-Wa,--defsym,PAD=1,-al=listing",
        "-Xassembler --defsym -Xassembler PAD=1",
        "-pg",
        "--coverage",
        "-fprofile-generate",
        "-flto",
        "-fmacro-prefix-map=src=a/much/longer/name",
    ],
)
def test_the_default_build_has_the_size_of_the_users_own(tune, write, flags):
    write("src/a.c", PROGRAM)
    found = tune("src/a.c", "--run", "{binary}", flags=flags.split())
    assert sorted(map(str, Path().rglob("*"))) == ["src", "src/a.c"]
    assert found["baseline"] == size_by_hand("src/a.c", [*flags.split(), "-ffat-lto-objects"])


def test_the_users_profile_is_read(cli, tune, write):
    write("a.c", PROGRAM)
    subprocess.run("gcc -Os -fprofile-generate -c a.c; gcc a.o -lgcov; ./a.out", shell=True)
    assert tune("a.c", flags=["-fprofile-use"])["baseline"] == size_by_hand(
        "a.c", ["-fprofile-use"]
    )
    write("a.c", PROGRAM.replace("return s;", "while (s > 9) s = odd(s); return s;"))
    result = cli("tune", "a.c", "--objective", "size", "--", "-fprofile-use")
    assert result.status == 2 and "coverage-mismatch" in result.err


@pytest.mark.parametrize("space", ["flags", "source", "passes"])
def test_the_assembler_finds_its_files_in_every_space(tune, write, space):
    write("res/blob.txt", "x" * 500)
    options = ("--space", space, "--run", "{binary}")
    assert tune(write("a.c", EMBEDS), *options, flags=["-Wa,-Ires"])["baseline"] > 500


@pytest.mark.parametrize("second", ["-DNAME=two", "-DNAME=one -fPIC"])
def test_every_build_of_a_file_is_measured_and_linked(tune, write, second):
    write("lib.c", "char NAME[1000] = {1};\n")
    name = second.split()[0].partition("=")[2]
    write("main.c", f"extern char one[], {name}[];\nint main() {{ return *one - *{name}; }}\n")
    commands = ("gcc -c main.c", "gcc -DNAME=one -c lib.c", f"gcc {second} -c lib.c")
    entries = [{"directory": ".", "file": each.split()[-1], "command": each} for each in commands]
    database = write("compile_commands.json", json.dumps(entries))
    assert 2000 < tune(database, "--run", "{binary}")["baseline"] < 2100
