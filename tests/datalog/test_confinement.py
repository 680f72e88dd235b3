"""`featlog datalog` stays inside the folders of -F and -D."""

from pathlib import Path

import pytest


@pytest.fixture
def run(cli, write):
    write("private.txt", "private\n")
    write("facts/sub/r.facts", "given\n")
    Path("out").mkdir()
    for folder in ("facts", "out"):
        Path(folder, "up").symlink_to("..")
        Path(folder, "link").symlink_to("../private.txt")

    def run_program(source, target, *flags):
        rules = f'.decl r(x: symbol) .input r(filename="{source}") .output r(filename="{target}")'
        return cli("datalog", write("p.dl", rules), "-F", "facts", "-D", "out", *flags)

    return run_program


OUTSIDE = ["../private.txt", "{here}/private.txt", "up/private.txt", "link"]


@pytest.mark.parametrize("name", OUTSIDE)
def test_reading_outside_takes_the_flag(run, name):
    name = name.format(here=Path.cwd())
    assert "leads outside facts" in run(name, "r.csv").err
    assert not Path("out/r.csv").exists()
    assert run(name, "r.csv", "--allow-outside").status == 0
    assert Path("out/r.csv").read_text() == "private\n"


@pytest.mark.parametrize("name", OUTSIDE)
def test_writing_outside_takes_the_flag(run, name):
    name = name.format(here=Path.cwd())
    assert "leads outside out" in run("sub/r.facts", name).err
    assert Path("private.txt").read_text() == "private\n"
    assert run("sub/r.facts", name, "--allow-outside").status == 0
    assert Path("private.txt").read_text() == "given\n"


def test_no_folder_is_made_outside(run):
    assert run("sub/r.facts", "../new/../out/r.csv").status == 2
    assert not Path("new").exists()


def test_any_path_that_stays_inside_works(run):
    assert run(Path("facts/sub/r.facts").absolute(), "deep/er/r.csv").status == 0
    assert Path("out/deep/er/r.csv").read_text() == "given\n"
