import errno
import os
import pickle
from dataclasses import replace
from pathlib import Path

import pytest

from featlog.extractor.errors import FeatlogError
from featlog.extractor.project import Program, Unit, discover


def files(project):
    return [project.names.display(u.source) for each in project.programs for u in each.units]


@pytest.mark.parametrize("name", ["a.c", "a.h", "a.i"])
def test_a_named_file_is_a_program(write, here, name):
    write(f"src/{name}")
    project = discover([f"src/{name}"], ["-Iinc"])
    flags = ("-fpreprocessed", "-Iinc") if name == "a.i" else ("-Iinc",)
    unit = Unit(here / "src" / name, here, flags, f"src/{name}")
    spares = (replace(unit, language="C++"),) if name == "a.h" else ()
    assert project.programs == (Program(f"src/{name}", here / "src", (unit,), spares),)
    assert project.problems == project.notes == ()


def test_a_folder_gives_its_c_files_in_order_and_guesses_no_flag(write):
    write("p/z.c", "p/lib/b.c", "p/a.c", "p/include/a.h", "p/a.i", "p/odd.c/in.c", "p/README")
    write("p/.git/x.c", "p/build/CMakeFiles/id.c", "p/env/pyvenv.cfg", "p/env/lib/x.c")
    write("p/conda/conda-meta/history", "p/conda/x.c", "p/._a.c")
    os.symlink("user@host.1", "p/.#a.c")
    project = discover(["p"])
    assert files(project) == ["p/a.c", "p/lib/b.c", "p/odd.c/in.c", "p/z.c"]
    assert {unit.flags for unit in project.programs[0].units} == {()}
    assert project.problems == project.notes == ()


def test_a_hidden_folder_is_read_when_named(write):
    write(".cache/a.c")
    assert files(discover([".cache"])) == [".cache/a.c"]


def test_each_path_is_one_program_however_often_it_is_named(write, here):
    write("q/a.c", "p/a.c")
    assert [p.name for p in discover(["q/", Path("p"), here / "q"]).programs] == ["q", "p"]


def test_link_loops_end_and_a_file_is_taken_once_under_its_own_name(write, here):
    write("p/src/z.c", "sibling/other.c")
    for target, link in [("..", "p/src/up"), (".", "p/self"), ("..", "p/parent")]:
        os.symlink(target, link)
    os.symlink("src", "p/alias")
    os.symlink("src/z.c", "p/a.c")
    project = discover(["p"])
    assert [unit.source for unit in project.programs[0].units] == [here / "p/src/z.c"]
    assert project.problems == ()


def test_links_out_of_the_folder_are_followed_and_named_through_the_link(write, here):
    write("vendor/v.c", "loose.c", "p/a.c")
    os.symlink("../vendor", "p/third")
    os.symlink("../loose.c", "p/l.c")
    project = discover(["p"])
    assert files(project) == ["p/a.c", "p/l.c", "p/third/v.c"]
    assert project.programs[0].units[1].source == here / "p/l.c"


def test_unusable_files_are_reported(write):
    write("p/a.c")
    os.symlink("nowhere", "p/gone.c")
    os.symlink("loop.c", "p/loop.c")
    os.symlink("nowhere", "p/lib")
    os.mkfifo("p/pipe.c")
    project = discover(["p"])
    assert files(project) == ["p/a.c"]
    assert sorted(map(str, project.problems)) == [
        "p/gone.c: is a link that leads to no file",
        "p/loop.c: is a link that leads to no file",
        "p/pipe.c: is not a regular file",
    ]
    assert project.notes == ("skipped 1 link to nothing: p/lib",)


def test_an_unreadable_folder_is_reported(write, monkeypatch):
    write("p/a.c", "p/private/b.c")
    scandir = os.scandir

    def refusing(path):
        if Path(path).name == "private":
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    project = discover(["p"])
    assert files(project) == ["p/a.c"]
    assert str(*project.problems) == "p/private: the folder can't be read: Permission denied"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("x.m", "is Objective-C; featlog reads C, C++ and Fortran"),
        ("x.S", "is assembly; featlog reads C, C++ and Fortran"),
        ("Makefile", "is not a C, C++ or Fortran file"),
    ],
)
def test_a_named_file_in_another_language_is_a_problem(write, name, message):
    write("a.c", name)
    project = discover(["a.c", name])
    assert files(project) == ["a.c"]
    assert [(p.path, p.message) for p in project.problems] == [(name, message)]


def test_languages_that_were_not_asked_for_get_one_note(write):
    write("p/a.c", "p/b.cc", "p/c.cpp", "p/d.cxx", "p/e.f90", "p/f.h")
    project = discover(["p"], language="c")
    assert project.problems == ()
    assert project.notes == (
        "p: skipped 3 C++ files, 1 Fortran file (p/b.cc, p/c.cpp, p/d.cxx and 1 more); "
        "`--language all` reads every language",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ([], "the folder is empty"),
        (["p/a.i"], r"only 1 preprocessed C file \(p/a.i\)"),
        (["p/a.cu"], r"only 1 CUDA file \(p/a.cu\); featlog reads C, "),
        (["p/.git/a.c"], "excluded, hidden"),
    ],
)
def test_a_folder_without_c_names_the_cause(write, content, cause):
    os.mkdir("p")
    write("a.c", *content)
    with pytest.raises(FeatlogError, match=f"^p: .*{cause}") as raised:
        discover(["p"])
    project = discover(["p", "a.c"])
    assert [program.name for program in project.programs] == ["a.c"]
    assert str(*project.problems) == str(raised.value)


@pytest.mark.parametrize(
    ("paths", "flags", "message"),
    [
        (["a.c", "b.c"], [], "b.c: does not exist"),
        ([], [], "no input"),
        ([""], [], "a path is empty"),
        (["a\0.c"], [], "no command or path can hold"),
        (["a.c"], ["-I"], "-I needs a value"),
        (["a.c"], ["-O2", "b.c"], "'b.c' is not a compiler flag"),
        (["a.c"], ["@flags.txt"], "response file flags.txt does not exist"),
    ],
)
def test_wrong_calls(write, paths, flags, message):
    write("a.c")
    with pytest.raises(FeatlogError, match=message):
        discover(paths, flags)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("p", "p/src/a.c"),
        ("./p/", "p/src/a.c"),
        (".", "p/src/a.c"),
        ("link", "link/src/a.c"),
        ("../here/p", "../here/p/src/a.c"),
        ("link/src/a.c", "link/src/a.c"),
    ],
)
def test_files_are_spelled_as_their_path_was_typed(write, typed, name):
    write("p/src/a.c")
    os.symlink("p", "link")
    assert files(discover([typed])) == [name]


def test_an_absolute_path_gives_absolute_names(write, here):
    write("p/a.c")
    assert files(discover([here / "p"])) == [f"{here}/p/a.c"]


def test_one_real_file_has_one_name_in_any_process(write, here, monkeypatch):
    write("p/src/a.c", "p/inc/x.h", "pp/y.h")
    os.symlink("p/inc", "headers")
    names = pickle.loads(pickle.dumps(discover(["p"]).names))
    monkeypatch.chdir("/")
    for spelling in ["p/inc/x.h", "p/src/../inc/x.h", "headers/x.h", "headers/../inc/x.h"]:
        assert names.display(here / spelling) == "p/inc/x.h"
    assert names.display(here / "pp/y.h") == "pp/y.h"
    assert names.display(here / "../z.h") == f"{here.parent}/z.h"


def test_undecodable_names_are_escaped(write):
    write(os.fsdecode(b"caf\xe9/\xff.c"), os.fsdecode(b"caf\xe9/") + "é.c")
    project = discover([os.fsdecode(b"caf\xe9")])
    assert project.programs[0].name == r"caf\xe9"
    assert files(project) == [r"caf\xe9/é.c", r"caf\xe9/\xff.c"]
