"""The examples do what their comments say."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

EXAMPLES = Path(__file__).parent.parent / "examples"


def test_the_classifier_beats_guessing(capsys):
    runpy.run_path(str(EXAMPLES / "classifier.py"), run_name="__main__")
    guessing, forest = map(int, re.findall(r"(\d+)% right", capsys.readouterr().out))
    assert forest >= guessing + 10


def test_the_custom_rule(cli, write):
    code = "void f(int *a, int n) { a[0] = a[1] = 1; if (n) a[2] = 2; }"
    result = cli("extract", write("a.c", code), "--rules", EXAMPLES / "peak_stores.dl")
    assert [row["peak_stores"] for row in result.rows] == ["2"]


def test_a_cmake_project_is_read_with_its_definitions(cli, tmp_path):
    project = EXAMPLES / "cmake_project"
    configure = ["cmake", "-S", project, "-B", tmp_path, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    subprocess.run(configure, check=True, capture_output=True)

    def loaders(path):
        found = cli("query", path, "load(_i), instruction_function(_i, name)")
        return {row["name"] for row in found.rows}

    assert loaders(project) == {"ring_pop", "ring_push"}
    assert "ring_dropped" in loaders(tmp_path / "compile_commands.json")


def test_a_make_project_is_read_with_the_flags_that_bear_records(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "make_project", tmp_path / "mix"))
    subprocess.run(["bear", "--", "make", "--always-make"], check=True, capture_output=True)
    result = cli("extract", ".", "--set", "loops", "--level", "loop")
    assert [(row["file"], row["trip_count"]) for row in result.rows] == [("mix.c", "12")]
