import shlex

import pytest

from featlog.extractor.project import compile_problem, discover, stage_flags


@pytest.fixture
def problem_of(write, gcc):
    """Compiles p/src/a.c with the real GCC; gives its problem, or None."""

    def compile_text(text, *flags, stderr=None):
        write("p/src/a.c", text=text)
        project = discover(["p"], flags)
        (program,) = project.programs
        (unit,) = program.units
        if stderr is None:
            kept = stage_flags(unit.flags, keep_optimisation=True)
            result = gcc(*kept, "-fno-diagnostics-show-caret", "-fsyntax-only", unit.source)
            if result.returncode == 0:
                return None
            stderr = result.stderr
        return compile_problem(unit, stderr, project.names, program.root)

    return compile_text


def test_the_first_error_is_shown_under_the_tables_name_for_its_file(problem_of, write):
    write("p/inc/x.h", text="#warning a: error: not this\nint a = first;\nint b = second;\n")
    problem = problem_of('#include "../inc/x.h"\n')
    assert problem.path == "p/src/a.c"
    assert problem.message.startswith("does not compile: p/inc/x.h:2:9: error: 'first' undeclared")
    assert "second" not in problem.message


@pytest.mark.parametrize("folder", ["p/include", "p/my $(headers)", "p"])
def test_the_suggested_include_flag_works_when_pasted(problem_of, write, folder):
    write(f"{folder}/lib/api.h")
    text = "#include <lib/api.h>\n"
    suggestion = shlex.split(problem_of(text).hint.split("`")[1])
    assert suggestion == ["--", f"-I{folder}"]
    assert problem_of(text, suggestion[1]) is None


def test_the_nearest_header_is_suggested_first(problem_of, write):
    write("p/a/api.h", "p/src/private/api.h", "p/.git/api.h")
    hint = problem_of("#include <api.h>\n").hint
    assert hint.startswith("add `-- -Ip/src/private` (it is also under p/a)")


def test_a_generated_header_asks_for_configuration(problem_of, write):
    write("p/config.h.in")
    assert "from p/config.h.in: configure" in problem_of('#include "config.h"\n').hint


@pytest.mark.parametrize(
    ("text", "flags", "hint"),
    [
        ('#include "absent.h"', [], "-IFOLDER"),
        ("int x;", ["-include", "absent.h"], "compilation database"),
        ("int x;", ["-bogus"], "does not take that flag"),
        ("int x;", ["-std=c77"], "does not take that flag"),
        ("#include <iostream>", [], "C++"),
        ("class A { int x; };", [], "C++"),
        ("using namespace std;", [], "C++"),
        ('extern "C" int f(void);', [], "C++"),
        ("template <typename T> T f(T);", [], "C++"),
        ("#error pick a platform", [], "-DNAME"),
        ("word x;", [], "#included"),
        ("int x = LIMIT;", [], "-D or -std"),
        ("int x = 1 @;", [], "UTF-8"),
        ("int x = ;", [], "check that the file compiles"),
    ],
)
def test_hints(problem_of, text, flags, hint):
    assert hint in problem_of(text + "\n", *flags).hint


@pytest.mark.parametrize(
    ("stderr", "shown", "hint"),
    [
        ("during pass: fre\na.c:3:1: internal compiler error: in f, at x.cc:9\n", "in f", "crash"),
        ("gcc: fatal error: Killed signal terminated program cc1\n", "Killed", "memory"),
        ("", "without a message", "crash"),
        ("something else\n", "something else", "check that the file compiles"),
        ("a.c:1:1: error: unknown type name \u2018class\u2019\n", "a.c:1:1", "C++"),
        ("a.c:1:9: error: implicit declaration of function 'f'\n", "a.c:1:9", "-fpermissive"),
    ],
)
def test_failures_that_this_gcc_does_not_give_on_demand(problem_of, stderr, shown, hint):
    problem = problem_of("int x;\n", stderr=stderr)
    assert shown in problem.message
    assert hint in problem.hint
