"""Facts stay in memory between calls, and no change of the code leaves an answer stale."""

import json
import os
import subprocess
import warnings
from pathlib import Path

import pytest

import featlog
from featlog.extractor.running import fact_memory
from featlog.extractor.running.fact_cache import FactCache

pytestmark = pytest.mark.filterwarnings("error")

ONE = featlog.Rules("@[feature] .decl one(f: Function, n: number) one(f, 1) :- function(f).")


@pytest.fixture(autouse=True)
def project(write):
    write("src/a.c", '#include "name.h"\nvoid NAME(int *p) {\n*p = 1;\n}\n')
    write("include/name.h", "#define NAME first\n")


@pytest.fixture
def loads(monkeypatch):
    """Lists the units that were looked for in the cache on disk."""
    found, find = [], FactCache.find
    monkeypatch.setattr(FactCache, "find", lambda *both: found.append(both[1]) or find(*both))
    return found


def names(path="src", flags="-Iinclude", **options):
    return sorted(name for (name,) in featlog.query(path, "function(f)", flags=flags, **options))


def test_later_calls_load_no_facts(loads, write):
    assert names() == ["first"]
    write("notes.ipynb", "A notebook saves itself beside the code.")
    assert len(featlog.query("src", "bb_edge(a, b)", flags="-Iinclude")) == 2
    assert featlog.extract("src", rules=ONE, flags="-Iinclude").to_numpy().tolist() == [[1]]
    assert "src/a.c:3" in featlog.explain("src", "store", flags="-Iinclude")
    assert len(loads) == 1


def test_facts_past_the_limit_are_not_kept(loads, monkeypatch):
    monkeypatch.setattr(fact_memory, "MOST_TUPLES", 5)
    assert names() == names() == ["first"]
    assert len(loads) == 2


def test_edits_new_files_and_flags_are_seen(write):
    assert names() == ["first"]
    before = os.stat("include/name.h")
    write("include/name.h", "#define NAME other\n")  # Its size and its date stay the same.
    os.utime("include/name.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert names() == ["other"]
    write("src/name.h", "#define NAME nearer\n")
    assert names() == ["nearer"]
    write("src/b.c", "#ifndef N\n#define N added\n#endif\nvoid N(void) {}")
    assert names() == ["added", "nearer"]
    assert names(flags="-DN=flagged") == ["flagged", "nearer"]
    Path("src/b.c").unlink()
    Path("src/name.h").unlink()
    assert names() == ["other"]


@pytest.mark.parametrize(
    "test",
    ['#if __has_include("sub/new.h")', '#define NEW "sub/new.h"\n#if __has_include(NEW)'],
)
def test_a_header_that_was_only_looked_for(write, test):
    write("src/a.c", f"{test}\nvoid has(void) {{}}\n#else\nvoid lacks(void) {{}}\n#endif\n")
    write("include/sub/old.h", "")
    with pytest.warns(featlog.FeatlogWarning, match="no row"):
        assert names() == ["lacks"]
        write("include/sub/new.h", "")
        assert names() == ["has"]


def test_a_folder_that_became_a_link(write):
    write("src/a.c", "#include <lib/f.h>\nint main(void) { return f(); }")
    write("include/lib/f.h", "int f(void) { return 0; }")
    asked = "src", 'function_name(_f, "f"), function_location(_f, file, _, _)'
    assert list(featlog.query(*asked, flags="-Iinclude")) == [("include/lib/f.h",)]
    os.rename("include/lib", "include/v1")
    os.symlink("v1", "include/lib")
    assert list(featlog.query(*asked, flags="-Iinclude")) == [("include/v1/f.h",)]


def test_the_environment_and_the_database(write, monkeypatch):
    write("other/name.h", "#define NAME second\n")
    for folder, name in (("include", "first"), ("other", "second")):
        monkeypatch.setenv("CPATH", folder)
        assert names(flags="") == [name]
    monkeypatch.delenv("CPATH")
    for folder, name in (("include", "first"), ("other", "second")):
        entry = {"directory": os.getcwd(), "file": "src/a.c", "command": f"gcc -I{folder} src/a.c"}
        assert names(write("compile_commands.json", json.dumps([entry])), flags="") == [name]


def test_a_file_that_failed_is_tried_again(write):
    def omitted():
        with warnings.catch_warnings(action="ignore"):
            table = featlog.extract("src", rules=ONE, flags="-Iinclude")
        assert len(table.problems) == 1
        return [each.function for listed in table.omitted.values() for each in listed]

    write("src/b.c", '#include "late.h"\nvoid early(void) {}')
    assert omitted() == omitted() == ["early"]
    write("src/b.c", '#include "late.h"\nvoid LATE(void) {}')
    assert omitted() == ["LATE"]
    write("include/late.h", "#define LATE late\n")
    assert names() == ["first", "late"]


def test_rules_and_the_users_facts_are_read_again(write):
    for k in (1, 2):
        write("my.dl", f".decl n(k: number) .input n  .decl m(k: number) m(k + {k}) :- n(k).")
        write("n.csv", f"k\n{10 * k}\n")
        given = {"rules": "my.dl", "facts": "n.csv", "flags": "-Iinclude"}
        assert list(featlog.query("src", "m(k)", **given)) == [(11 * k,)]


def test_another_training_run_and_another_profiled_file(write):
    def train(name):
        subprocess.run(["gcc", "--coverage", f"run/{name}.c", "-o", f"run/{name}"], check=True)
        subprocess.run([f"run/{name}"], check=True)

    def counts():
        with warnings.catch_warnings(action="ignore"):
            table = featlog.extract(files, sets="profile", rules=ONE, profile="run")
        return table.to_arrow()["executions"].to_pylist()

    files = [write(f"run/{name}.c", "int main(void) { return 0; }") for name in "ab"]
    train("a")
    assert counts()[0] == 1
    subprocess.run(["run/a"], check=True)
    assert counts()[0] == 2
    train("b")
    assert counts() == [2, 1]
