"""All of the user's code has a row, or is counted in `omitted`."""

import json
import warnings
from pathlib import Path

import pytest

import featlog
from featlog.extractor import omissions
from featlog.extractor.project.definition_scan import definitions_in_c, definitions_in_fortran


def extracted(*paths, **options):
    """The functions with rows, the omitted ones by cause, and the warnings."""
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        table = featlog.extract(paths, **options)
    omitted = {
        cause: [each.function or each.file for each in own] for cause, own in table.omitted.items()
    }
    return [key[1] for key in table.keys], omitted, [str(each.message) for each in said]


def write_database(write, name, *commands):
    entries = [{"directory": ".", "file": each.split()[-1], "command": each} for each in commands]
    return write(name, json.dumps(entries))


def test_each_cause_is_counted_and_told_once(write):
    write(
        "p/a.cc",
        """\
        #include "used.h"
        #include <vendor.h>
        template <class T> T unused(T x) { return x; }
        template <class T> struct Box { T get() { return 1; } T never() { return 2; } };
        #ifdef _WIN32
        int windows() { return 0; }
        #endif
        consteval int early() { return 1; }
        int run() { return Box<int>().get() + helper(); }
        """,
    )
    write("p/used.h", "#ifndef U\n#define U\ninline int helper() { return 1; }\n#endif\n")
    write("p/lonely.h", "static int lonely(void) { return 1; }\n")
    write("p/types.h", "struct only_types { int x; };\n")
    write("p/third/vendor.h", "inline int vendored() { return 1; }\n")
    write("p/k.cu", "__global__ void kernel(int *p) { *p = 1; }\n")
    write("p/start.S", "nop\n")
    rows, omitted, said = extracted("p", flags="-std=c++20 -isystem p/third", strict=True)
    assert rows == ["Box<int>::get()", "run()", "helper()"]
    assert omitted == {
        omissions.UNINSTANTIATED: ["unused", "never"],
        omissions.SWITCHED_OFF: ["windows"],
        omissions.NO_CODE: ["early"],
        omissions.NOT_INCLUDED: ["lonely"],
        omissions.SYSTEM_HEADER: ["vendored"],
        "CUDA file": ["kernel"],
        "assembly file": ["p/start.S"],
    }
    assert len(said) == 1
    assert "instantiates: 2 functions (unused at p/a.cc:3, never at p/a.cc:4)" in said[0]


def test_the_command_lists_them_and_still_succeeds(cli, write):
    write("a.c", "#if 0\nint off(void) { return 0; }\n#endif\nint on(void) { return 1; }\n")
    for _ in ("cold", "cached"):
        result = cli("extract", "a.c", "--omitted", "o.csv")
        assert (result.status, result.err.count("some code has no row")) == (0, 1)
        assert Path("o.csv").read_text().splitlines()[1:] == [f"a.c,off,2,{omissions.SWITCHED_OFF}"]


def test_the_functions_of_a_file_that_fails_are_counted(write):
    write("p/bad.c", "#include <gone.h>\nint lost(void) { return 0; }\n")
    write("p/good.c", "int kept(void) { return 0; }\n")
    assert extracted("p")[:2] == (["kept"], {omissions.NOT_COMPILED: ["lost"]})


def test_macros_and_line_directives_cause_no_false_omission(write):
    write(
        "a.c",
        """\
        #define TEST(a, b) void a##_##b(void)
        #define old new
        TEST(one,
             two) {}
        int old(void) { return 0; }
        #ifdef WIDE
        long pick(long x)
        #else
        int pick(int x)
        #endif
        { return x; }
        #line 70 "grammar.y"
        int parse(void) { return 0; }
        """,
    )
    assert extracted("a.c") == (["one_two", "new", "pick", "parse"], {}, [])


def test_a_macro_or_a_line_directive_nearby_hides_no_omission(write):
    write(
        "p/a.c",
        """\
        #define GETTER(name) int name(void) { return 1; }
        GETTER(width)
        #ifdef OTHER
        int size(void) { return 1; }
        #include "other.inc"
        #endif
        #line 70 "grammar.y"
        int size(void) { return 2; }
        """,
    )
    write("p/other.inc", "int other(void) { return 0; }\n")
    assert extracted("p")[1] == {
        omissions.SWITCHED_OFF: ["size"],
        omissions.NOT_INCLUDED: ["other"],
    }


def test_an_instance_that_clang_discards_is_not_called_uninstantiated(write):
    write("a.cc", "template <class T> T twice(T x) { return x + x; }\nint f() { return twice(2); }")
    found = extracted("a.cc", cc="clang", stage="given", flags="-O2")
    assert found[1] == {omissions.NO_CODE: ["twice"]}


def test_a_header_function_that_units_build_differently_is_counted(write):
    write("p/h.h", "void g(void);\nstatic void shared(void) { BODY; }\nstatic void same(void) {}\n")
    write("p/a.c", '#define BODY g()\n#include "h.h"\nvoid *a[] = {shared, same};\n')
    write("p/b.c", '#define BODY g(), g()\n#include "h.h"\nvoid *b[] = {shared, same};\n')
    assert extracted("p")[1] == {omissions.OTHER_BUILD: ["shared"]}


def test_joined_tables_keep_their_omissions(write):
    for name in "ab":
        write(f"{name}.c", f"#if 0\nvoid {name}(void) {{}}\n#endif\n")
    with pytest.warns(featlog.FeatlogWarning):
        joined = featlog.FeatureTable.concat([featlog.extract("a.c"), featlog.extract("b.c")])
    assert joined.omitted == {omissions.SWITCHED_OFF: (("a.c", "a", 2), ("b.c", "b", 2))}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("int f(a, b)\n int a; char *b;\n{ return a; }", ["f"]),
        ("API int (f)(int x) { if (x) { return '{'; } }", ["f"]),
        ("void (*f(int x))(int) { }", ["f"]),
        ("static void __printf(1, 2) f(char *s, ...) __acquires(x) { }", ["f"]),
        ("struct s *f(void) { } struct __attribute__((packed)) t { int x; } y = {1};", ["f"]),
        ('class API A : B<void(int)> { A() : x{1}, y(2) { } ~A() { R"(})"; } };', ["A", "~A"]),
        ("bool operator<(A) const { } int operator()(int) { }", ["operator<", "operator()"]),
        ("namespace a::b { extern \"C\" { auto f(T x = {}) -> decltype(g(x)) { } } }", ["f"]),
        ("auto l = [](int) { return 1; }; enum class E : int { X }; void f() = delete;", []),
        ("void f() { struct Local { void g() { } }; }", ["f", "g"]),
        ("#if A\nf() { if (a) {\n#else\ng() { if (b) {\n#endif\n} }\nint h() {}", ["f", "g", "h"]),
        ("#define M(x) x() { }\n// no() { }\n#if 0\nisn't { code\n#endif\nint f() {}", ["f"]),
    ],
)  # fmt: skip
def test_definitions_are_found_in_the_text(text, names):
    assert [each.name for each in definitions_in_c(text)] == names


def test_an_interface_defines_no_procedure():
    text = """\
        interface
          subroutine declared(x)
          end subroutine declared
        end interface
        ! subroutine comment
        pure real(kind=8) function Twice(x)
        end function
        recursive subroutine &
          walk
        end subroutine walk
    """
    assert [(x.name, x.line) for x in definitions_in_fortran(text)] == [("twice", 6), ("walk", 8)]


@pytest.mark.parametrize(
    "glob", ["tests", "tests/", "./p/tests", "tests/*", "*/tests/*", "**/t_*", "t_*.[ch]"]
)
def test_what_is_excluded_has_no_row_and_is_not_counted(cli, write, glob):
    write("p/a.c", '#include "tests/t_h.h"\nint a(void) { return mock(); }\n')
    write("p/tests/t_h.h", "static int mock(void) { return 1; }\nstatic void idle(void) {}\n")
    write("p/tests/t_a.c", "broken")
    assert extracted("p", exclude=glob) == (["a"], {}, [])
    asked = cli("query", "p", "block(_, f)", "--exclude", glob, "--stage", "source")
    assert (asked.out, asked.err) == ("f\na\n", "")


def test_exclusion_applies_to_databases_and_named_files_and_tells_of_a_typo(write):
    for name in "ab":
        write(f"{name}.c", f"void {name}(void) {{}}\n")
    database = write_database(write, "db.json", "gcc -c a.c", "gcc -c b.c")
    assert extracted(database, exclude="b.c") == extracted("a.c", "b.c", exclude="b.*")
    assert extracted(database, exclude="c.c")[::2] == (
        ["a", "b"],
        ["--exclude c.c matches no file"],
    )


def test_the_probes_of_build_systems_are_passed_over(write):
    probes = ["b/meson-private/sanity.c", "conftest.c", "b/CMakeFiles/3.25.1/CompilerIdC/id.c"]
    for name in probes:
        write(name, "int main(void) { return 0; }\n")
    write("a.c", "void a(void) {}\n")
    database = write_database(write, "db.json", *(f"gcc -c {each}" for each in ("a.c", *probes)))
    assert extracted(".") == extracted(database) == (["a"], {}, [])


def test_a_folder_of_headers_is_a_library_in_the_language_of_each(write):
    write("include/lib/all.h", "#pragma once\ntypedef int num;\n#include <lib/detail/part.h>\n")
    write("include/lib/detail/part.h", "namespace lib { inline num part() { return 1; } }\n")
    write("include/lib/plain.h", "static inline int plain(void) { int new = 1; return new; }\n")
    write("include/lib/quiet.h", "struct Q { int get() const { return 1; } };\n")
    write("include/lib/ops.hpp", '#include "ops.inl"\n')
    write("include/lib/ops.inl", "inline int twice(int x) { return 2 * x; }\n")
    for path in ("include", "include/lib"):
        assert extracted(path) == (["lib::part()", "twice(int)", "plain", "Q::get() const"], {}, [])


def test_a_header_that_fails_in_both_languages_is_a_problem(write):
    write("lib/bad.h", "int bad(void) { return missing; }\n")
    write("lib/good.h", "int good(void) { return 1; }\n")
    rows, omitted, said = extracted("lib")
    assert (rows, omitted) == (["good"], {omissions.NOT_COMPILED: ["bad"]})
    assert [each.startswith("lib/bad.h: does not compile") for each in said] == [True, False]


def test_a_named_file_of_any_suffix_is_read_in_the_named_language(write):
    write("ops.def", "inline int twice(int x) { return 2 * x; }\n")
    assert extracted("ops.def", language="c++")[0] == ["twice(int)"]


def test_included_fortran_has_the_name_of_its_own_file(write):
    for name in ("heat", "wave"):
        write(f"{name}/main.f90", f"program {name}\nend\ninclude 'setup.inc'\n")
        write(f"{name}/setup.inc", "subroutine setup\nend\n")
    files = [file for file, name, _ in featlog.extract(".").keys if name == "setup"]
    assert files == ["heat/setup.inc", "wave/setup.inc"]


def test_nvcc_gives_its_host_flags(write):
    write("a.cpp", "int f() { return ONE + TWO + THREE; }\n")
    write("k.cpp", "__global__ void k() {}\n")
    flags = "-ccbin g++ -DONE=1,TWO=2 -Xcompiler=-fPIC,-DTHREE=3 -gencode arch=a,code=b -std c++17"
    database = write_database(write, "db.json", f"nvcc {flags} -c a.cpp", "nvcc -x cu -c k.cpp")
    assert extracted(database)[:2] == (["f()"], {"CUDA file": ["k"]})


def test_clang_is_spared_the_flags_that_only_gcc_knows(cli, write):
    write("a.c", "int f(void) { return 0; }\n")
    flags = "-fno-canonical-system-headers -mindirect-branch=thunk -fwrapv"
    database = write_database(write, "db.json", f"gcc {flags} -c a.c")
    result = cli("extract", database, "--cc", "clang")
    assert (result.status, len(result.rows)) == (0, 1)
    assert "know: -fno-canonical-system-headers, -mindirect-branch=thunk\n" in result.err
    assert cli("extract", database, "--cc", "clang", "--", "-mindirect-branch=thunk").status == 1
