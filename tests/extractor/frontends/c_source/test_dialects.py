"""Whatever C a GCC compiles is read, has the rows that GIMPLE has, and can be written back."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import toolchains
from c_generator import with_bodies

import featlog
from featlog.extractor import Extractor, Options
from featlog.extractor.features.feature_catalog import load_catalog, load_library
from featlog.extractor.frontends import layout_for
from featlog.extractor.frontends.c_source.definition_reader import Reader
from featlog.extractor.frontends.c_source.preprocessing import preprocess
from featlog.extractor.frontends.c_source.target_types import Target
from featlog.extractor.frontends.c_source.token_stream import NESTING_LIMIT, deep_recursion
from featlog.extractor.project import Unit
from featlog.extractor.toolchain.gcc import Gcc

PROGRAMS = Path(__file__).parent / "programs"
LOOPS = layout_for(load_library(), ["source_loop"])
OLD_C = ["-std=gnu11", "-Wno-implicit-int", "-Wno-incompatible-pointer-types", "-Wno-return-type"]


def index(path, layout, **options):
    sources = Extractor([path], Options(jobs=1, **options))
    list(sources.compile(layout))
    assert sources.problems == []
    return sources.programs[0]


def loop_counts(path, **options):
    extractor, catalog = Extractor([path], Options(jobs=1, **options)), load_catalog(level="loop")
    loops = Counter(key[1] for key in extractor.table(catalog, catalog.level("loop")).keys)
    assert extractor.problems == []
    return {key.function: loops[key.function] for key in extractor.programs[0].functions}


@pytest.mark.parametrize("name", [*toolchains.NATIVE, *toolchains.CROSS])
def test_gnu_c_has_the_same_rows_in_both_front_ends(name):
    options = {"cc": toolchains.compiler(name), "flags": OLD_C}
    source = index(PROGRAMS / "gnu.c", LOOPS, **options)
    assert source.functions == index(PROGRAMS / "gnu.c", {}, **options).functions
    assert set(loop_counts(PROGRAMS / "gnu.c", **options).values()) == {1}
    assert {"twice", "größe", "second_made", "moved"} < {key.function for key in source.functions}


@pytest.mark.parametrize("name", [*toolchains.NATIVE, *toolchains.CROSS])
def test_real_headers_are_read_and_give_no_rows(name):
    expected = ["generic_math", "atomics", "library", *(["intrinsics"] if name != "mipsel" else [])]
    counts = loop_counts(PROGRAMS / "headers.c", cc=toolchains.compiler(name))
    assert counts == dict.fromkeys(expected, 1)


@pytest.mark.parametrize("name", ["newest"])
def test_c23(name):
    cc = toolchains.compiler(name)
    table = featlog.extract(PROGRAMS / "c23.c", sets="loops", level="loop", cc=cc, strict=True)
    assert table.to_arrow()["trip_count"].to_pylist() == [3, 3, 3]


@pytest.mark.parametrize(
    ("program", "name"), [("gnu.c", "gcc-12"), ("headers.c", "gcc-12"), ("c23.c", "newest")]
)
def test_regenerated_bodies_compile_to_the_same_assembly(program, name):
    compiler = Gcc.find(toolchains.compiler(name))

    def assembly(text):
        command = [compiler.path, "-w", "-O1", "-S", "-o", "-", "-x", "cpp-output", "-"]
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return re.sub(r"(?m)^\s*(#|\.file).*\n", "", done.stdout)

    text = preprocess(compiler, Unit(PROGRAMS / program, PROGRAMS, ()), [])
    target = Target(compiler.environment((), PROGRAMS).macros)
    with deep_recursion():
        reader = Reader(text, target, lambda name: None)
        definitions = list(reader.read(lambda found: not found.file.startswith("/usr/")))
        again = with_bodies(text, definitions)
    assert [found.name for found in definitions if found.error] == []
    assert again != text
    assert assembly(again) == assembly(text)


def test_the_standard_decides_which_words_are_keywords(write):
    code = """
        typedef int bool;
        int f(bool restrict, int inline, int asm, int typeof, int true)
        { while (restrict < inline) asm += typeof * true; return asm; }
    """
    assert loop_counts(write("old.c", code), flags=["-std=c89"]) == {"f": 1}


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbfint f(int n) {\r\n while (n--);\r\n return 0; }\r\n",
        b"int f(int n) { /* \xe9 */\r while (n--);\r return '\xe9' + sizeof \"\xff{\"; }",
        b"int f(int n) {\f\\\n while (n--); return 0; } // no newline",
    ],
)
def test_text_is_read_as_it_is_saved(text, write):
    path = write('dé jà/"q"\\.c', text)
    program = index(path, LOOPS)
    assert program.functions == index(path, {}).functions
    assert [key[::2] for key in featlog.extract(path, level="loop").keys] == [(str(path), 2, 1)]


@pytest.mark.parametrize(("opening", "closing"), [("(", ")"), ("!", ""), ("({ ", "; })")])
def test_nesting_is_refused_only_past_the_limit(opening, closing, write):
    def function(name, depth):
        return f"int {name}(int x) {{ return {opening * depth}x{closing * depth}; }}\n"

    code = function("deep", NESTING_LIMIT // 2 - 5) + function("deeper", NESTING_LIMIT + 1)
    sources = Extractor([write("deep.c", code)])
    list(sources.compile(LOOPS))
    (problem,) = sources.problems
    assert problem.path == "deep.c:2"
    assert f"`deeper` are empty: it nests more than {NESTING_LIMIT} levels" in problem.message


@pytest.mark.parametrize("parameter", ["void (*g)()", "int (g)()", "int [3], int g()"])
def test_an_implicit_int_before_a_parameter_in_brackets(parameter, ask):
    assert ask(f"f({parameter}) {{ for (;;) g(); }}", "source_loop(_, f)") == [("f",)]
