"""The examples do what their comments say."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import nbformat
from nbclient import NotebookClient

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


def test_the_notebook_goes_from_a_project_to_a_tested_feature_and_a_plot():
    notebook = nbformat.read(EXAMPLES / "first_feature.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": EXAMPLES}}).execute()
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", ())]
    assert [each.text for each in outputs if each.output_type == "stream"] == []
    assert "2 passed, 0 failed" in [each.data["text/plain"] for each in outputs]
    # These are three tables, an explanation and a graph.
    assert sum("text/html" in each.data for each in outputs) == 5
    assert "image/png" in outputs[-1].data
