import csv
import gc
import os
import tempfile
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest
import toolchains

from featlog.cli.dispatch import run
from featlog.extractor.running.fact_memory import forget_runs

# pytest's own workers fill the cores. A test that wants featlog's workers passes -j.
os.environ |= {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
# No test touches the user's cache, not even in a fixture that outlives it.
SESSION_CACHE = tempfile.TemporaryDirectory(prefix="featlog-cache-")
os.environ["FEATLOG_CACHE_DIR"] = SESSION_CACHE.name
# Building GCC's plugin for each test would take seconds.
os.environ["FEATLOG_PLUGIN_DIR"] = str(Path(__file__).parents[1] / "build" / "plugins")


def pytest_unconfigure():
    SESSION_CACHE.cleanup()


@pytest.fixture(autouse=True)
def cache_folder(monkeypatch):
    """Each test starts with an empty cache."""
    folder = Path(SESSION_CACHE.name, os.urandom(8).hex())
    monkeypatch.setenv("FEATLOG_CACHE_DIR", str(folder))
    forget_runs()
    return folder


@pytest.fixture
def dumps(monkeypatch):
    """C is read as on a machine without GCC's plugin headers."""
    monkeypatch.setenv("FEATLOG_NO_PLUGIN", "1")


@pytest.fixture(params=["plugin", "dumps"])
def both_ways(request):
    if request.param == "dumps":
        request.getfixturevalue("dumps")
    return request.param


def needs_newest_gcc(test):
    """A test asks for the newest GCC by having "newest" as a parameter."""
    values = test.callspec.params.values() if hasattr(test, "callspec") else ()
    return "newest" in (value for value in values if isinstance(value, str))


def pytest_collection_modifyitems(config, items):
    if toolchains.leaves_out_newest():
        config.hook.pytest_deselected(items=[*filter(needs_newest_gcc, items)])
        items[:] = [test for test in items if not needs_newest_gcc(test)]


def pytest_terminal_summary(terminalreporter):
    if toolchains.leaves_out_newest():
        terminalreporter.write_line(
            "Left out the newest GCC. With micromamba, mamba or conda, `make test` installs it."
        )


def pytest_collection_finish():
    """Keeps the collector from walking all the modules and tests again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(self.out.splitlines()))


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file under a fresh current folder."""
    monkeypatch.chdir(tmp_path)

    def write_file(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    return write_file


@pytest.fixture
def cli(capsys):
    """Runs the featlog command in this process."""

    def run_command(*arguments):
        status = run([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return run_command


@pytest.fixture
def ask(cli, write):
    """The answers to a query about some code, as sorted tuples of text."""

    def answers(code, body, *options, name="asked.c"):
        result = cli("query", write(name, code), body, *options)
        assert result.status == 0, result.err
        return sorted(tuple(row.values()) for row in result.rows)

    return answers
