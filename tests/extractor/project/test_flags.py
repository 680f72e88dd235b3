import os
import random
from pathlib import Path

import pytest

from featlog.extractor.project.flag_kinds import ignored_flags, stage_flags, target_flags


def groups(text):
    return [group.split() for group in text.replace("\n", "|").split("|") if group.strip()]


DISTURBING = groups("""
    -o a.o | -oa.o | --output=a.o | --output a.o | -c | -S | -E | --compile | --preprocess | -x c++
    -M | -MM | -MD | -MMD -MP -MF a.d -MT a.o -MQa.o | --write-dependencies | --write-dep
    -Wp,-MD,a.d | -Wp,-MMD,a.d,-MT,a.o | -Xpreprocessor -MD -Xpreprocessor a.d | -Wp,-MD -Wp,a.d
    -save-temps | -save-temps=cwd | --save-temps | -g3 | -g0 | -gsplit-dwarf | -gtoggle | --debug
    -Wall -Werror | --warn-error | -pedantic-errors | --pedantic | -Wa,-adhln=a.lst | -Wl,-Map=m
    -lm | -l m | -L lib | -shared | -static | -Xlinker -z | -T link.ld | -u main | -fuse-ld=gold
    -fdump-tree-all | --dump-rtl-all | -Wp,-fdump-tree-all | -da | -dM | --dump=a | -dumpversion
    -dumpbase b | -dumpdir d/ | -fdump-go-spec=a.go | -fdump-ada-spec | -fdump-final-insns=i
    -flto | -flto=auto | -fno-lto | -ffat-lto-objects | -fsyntax-only | --syntax-only
    --coverage | -pg | -fprofile-arcs -ftest-coverage | -fprofile-generate | -fprofile-use=p
    -fstack-usage | -fcallgraph-info=su | -fopt-info-all=o.txt | -fsave-optimization-record
    -aux-info a.X | -aux-info=a.X | -time | -time=t.txt | -ftime-report | -fanalyzer
    -fdiagnostics-format=json | -fdiagnostics-color=always | -fmessage-length=20
    -ffile-prefix-map=/=/x | -fdebug-prefix-map=/=/x | -femit-struct-debug-baseonly
    -fvar-tracking-assignments | -fno-keep-inline-functions | -fcompare-debug
    -v | --verbose | -H | -Q | -### | --version | --help=target | -print-search-dirs
    -fwhole-program | --output-pch=a.gch
""")
OPTIMISING = groups("""
    -O2 | -Os | -Ofast | -funroll-loops | -fno-inline | -fno-tree-pre | -fsanitize=address
    --param max-unroll-times=2 | --param=max-unroll-times=4 | -finstrument-functions
    -fstack-protector-strong | -fcf-protection=full | -ftrivial-auto-var-init=zero
    -D_FORTIFY_SOURCE=2 | -D _FORTIFY_SOURCE | -Wp,-D_FORTIFY_SOURCE=3
""")
HONOURED = groups("""
    -DA=1 | -D B | -UC | -Iinc | -I -o | -include config.h | -imacros m.h | -iquote q | -isystem s
    -idirafter z | --sysroot=/r | -nostdinc | -undef | -std=gnu99 | -ansi | -m32 | -march=native
    -pthread | -Wp,-D_GNU_SOURCE | --embed-dir=data | -Xpreprocessor -DPAIR=1,2 | -Wno-implicit-int
    -fms-extensions | -funsigned-char | -fwrapv | -fshort-enums | -fno-builtin | -fno-builtin-abs
    -ffreestanding | -fPIC | -fno-strict-aliasing | -ffast-math | -fopenmp | -fgnu89-inline
    -fcommon | -finput-charset=latin1 | -fvisibility=hidden | -fpack-struct=2 | -not-a-known-flag
""")


@pytest.mark.parametrize("keep", [False, True])
def test_each_flag_meets_its_fate_alone_and_among_others(keep):
    fates = [(group, []) for group in DISTURBING] + [(group, group) for group in HONOURED]
    fates += [(group, group if keep else []) for group in OPTIMISING]
    generator = random.Random(1)
    for sample in [[fate] for fate in fates] + [generator.choices(fates, k=12) for _ in range(200)]:
        given = [flag for group, _ in sample for flag in group]
        expected = [flag for _, kept in sample for flag in kept]
        assert stage_flags(given, keep_optimisation=keep) == expected
        assert stage_flags(expected, keep_optimisation=keep) == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-Wp,-DA,-MD,a.d,-UB", "-Wp,-DA -Wp,-UB"),
        ("-Xpreprocessor -include -Xpreprocessor c.h", "-Wp,-include,c.h"),
        ("--define-macro=A --include-directory inc", "-D A -I inc"),
        ("--std c99 --machine-32 --unsigned-char --optimize=3", "-std=c99 -m32 -funsigned-char"),
    ],
)
def test_other_spellings(given, expected):
    assert stage_flags(given.split(), keep_optimisation=False) == expected.split()


def test_a_macro_given_to_the_preprocessor_keeps_its_precedence(write, gcc):
    write("a.c", text="A\n")
    flags = ["-Wp,-DA=1,-MD,a.d", "-UA"]
    filtered = gcc(*stage_flags(flags, keep_optimisation=False), "-E", "-P", "a.c")
    assert filtered.stdout == gcc(*flags, "-E", "-P", "a.c").stdout == "1\n"


@pytest.mark.parametrize("keep", [False, True])
def test_gcc_writes_only_the_dump_and_it_is_undisturbed(write, gcc, tmp_path, keep):
    write("a.c", text="int twice(int x) { return 2 * x; }\n")

    def dump(flags):
        own = ["-O1", "-S", "-o", "-", f"-fdump-tree-ssa-lineno={tmp_path}/dump"]
        result = gcc(*flags, *own, os.path.abspath("a.c"))
        assert (result.returncode, result.stderr) == (0, "")
        text = Path(tmp_path, "dump").read_text()
        Path(tmp_path, "dump").unlink()
        return text

    flags = [flag for group in DISTURBING + ([] if keep else OPTIMISING) for flag in group]
    assert dump(stage_flags(flags, keep_optimisation=keep)) == dump([])
    assert os.listdir() == ["a.c"]


def test_ignored_flags_are_those_that_would_have_changed_the_code():
    flags = "-O2 -g -Wall -c -DA -fPIC -funroll-loops -O2 -ffunction-sections -flto --param a=1"
    fixed = ignored_flags(flags.split(), keep_optimisation=False)
    assert fixed == ["-O2", "-funroll-loops", "-flto", "--param a=1"]
    assert ignored_flags(flags.split(), keep_optimisation=True) == ["-flto"]


def test_target_flags():
    target = "-m32 -fshort-enums -std=c99 --sysroot /r -isystem s -idirafter z -nostdinc -B t"
    others = "-DA -U B -I -m64 -include f.h -iquote q -Wp,-DC -Wno-unused"
    assert target_flags(f"{others} {target} {others}".split()) == target.split()
