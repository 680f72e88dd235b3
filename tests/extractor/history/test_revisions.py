import json
import os
import subprocess
from pathlib import Path

import pytest
from watched_gcc import WatchedGcc, calling

import featlog

USES_STEP = '#include "step.h"\nvoid g(void);\nvoid f(void) { STEP }\n'


def step(times):
    return f"#define STEP {'g(); ' * times}\n"


def cells(result):
    return [(x["revision"], x["file"], x["function"], int(x["calls"])) for x in result.rows]


def state_of(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def test_each_commit_has_its_rows_and_the_repository_is_untouched(repo, cli, calls, write):
    first = repo.commit({"a.c": calling("f", 1)})
    second = repo.commit({"a.c": calling("f", 2), "sub/b c.c": calling("h", 3)})
    third = repo.commit({"a.c": None})
    write("repo/sub/b c.c", calling("uncommitted", 9))
    write("repo/untracked.c", calling("untracked", 9))
    before = state_of("repo")
    result = cli("extract", "repo", *calls, "--revision", first, "HEAD~2..")
    assert (result.status, result.err) == (0, "")
    assert cells(result) == [
        (first, "repo/a.c", "f", 1),
        (second, "repo/a.c", "f", 2),
        (second, "repo/sub/b c.c", "h", 3),
        (third, "repo/sub/b c.c", "h", 3),
    ]
    assert state_of("repo") == before


@pytest.mark.parametrize("level", ["function", "call", "file", "program"])
def test_a_commit_has_the_table_of_its_checkout(repo, level, monkeypatch):
    inline = "void g(void);\nstatic inline void twice(void) { g(); g(); }\n"
    files = {"src/a.c": "#include <x.h>\nvoid f(void) { twice(); g(); }", "include/x.h": inline}
    repo.commit(files | {"src/tests/t.c": "broken(", "src/b.c": calling("h", 1)})
    commit = repo.commit({"src/0.c": calling("first", 3), "src/b.c": calling("h", 2)})
    monkeypatch.chdir("repo/src")
    asked = {"level": level, "flags": "-I../include", "exclude": "tests"}
    asked["sets"] = "calls" if level == "call" else "milepost"
    checkout = featlog.extract(".", **asked)
    Path("../include/x.h").write_text("#error The work tree was read.\n")
    table = featlog.extract(".", revision=["HEAD~1", "HEAD"], **asked)
    assert table.keys[-len(checkout) :] == [(commit, *key) for key in checkout.keys] != []
    last = table.to_arrow()[-len(checkout) :]
    assert last.drop_columns(["revision"]).equals(checkout.to_arrow())
    table.save("../../saved.parquet")
    assert featlog.FeatureTable.load("../../saved.parquet").keys == table.keys


def test_only_what_a_commit_changes_is_compiled(repo, cli, calls):
    first = repo.commit({"a.c": USES_STEP, "step.h": step(1), "b.c": calling("h", 1)})
    repo.commit({"README": "No code."})
    repo.commit({"step.h": step(2)})
    repo.commit({"b.c": calling("h", 5)})
    gcc = WatchedGcc("watched")
    result = cli("extract", "repo", *calls, "--cc", gcc.path, "--revision", first, f"{first}..")
    assert [cell[3] for cell in cells(result)] == [1, 1, 1, 1, 2, 1, 2, 5]
    assert gcc.dumped() == ["a.c", "a.c", "b.c", "b.c"]
    assert cli("extract", "repo", *calls, "--cc", gcc.path, "--revision", "HEAD").status == 0
    assert gcc.dumped() == []


def test_rules_are_evaluated_only_for_the_files_that_changed(repo):
    rules = featlog.Rules("""
        .functor length(symbol): number
        @[feature] .decl name_length(f: Function, n: number)
        name_length(f, @length(name)) :- function(f), function_name(f, name).
        """)
    repo.commit({"a.c": "void same(void) {}", "b.c": "void old(void) {}"})
    repo.commit({"b.c": "void newer(void) {}"})
    seen = []
    functors = {"length": lambda name: seen.append(name) or len(name)}
    table = featlog.extract("repo", revision=["HEAD~1", "HEAD"], rules=rules, functors=functors)
    assert table.to_numpy().ravel().tolist() == [4, 3, 4, 5]
    assert sorted(seen) == ["newer", "old", "same"]


def test_what_does_not_compile_costs_only_its_own_rows(repo, cli, calls):
    commits = [
        repo.commit({"README": "No code yet."}),
        repo.commit({"a.c": "int broken("}),
        repo.commit({"b.c": calling("h", 1)}),
        repo.commit({"a.c": calling("f", 2)}),
    ]
    result = cli("extract", "repo", *calls, "--revision", *commits)
    assert result.status == 1
    assert [(commits.index(x[0]), x[2]) for x in cells(result)] == [(2, "h"), (3, "f"), (3, "h")]
    assert f"{commits[1][:10]}:repo/a.c: does not compile: repo/a.c:1" in result.err
    assert "the same in 1 more commit" in result.err
    assert f"no code in 1 commit: {commits[0][:10]}" in result.err
    with pytest.raises(featlog.FeatlogError, match="does not compile"):
        featlog.extract("repo", revision=commits[1:], strict=True)


def test_an_output_stays_if_nothing_compiles(repo, cli, calls, write):
    repo.commit({"a.c": "int broken("})
    output = write("kept.csv", "earlier")
    assert cli("extract", "repo", *calls, "--revision", "HEAD", "-o", output).status == 1
    assert output.read_text() == "earlier"


def test_the_database_of_a_build_folder_serves_every_commit(repo, cli, calls, write):
    source = '#include "config.h"\n' + USES_STEP.replace("STEP }", "STEP MORE }")
    first = repo.commit({"a.c": source, "include/step.h": step(1), ".gitignore": "build"})
    repo.commit({"include/step.h": step(3)})
    root = Path("repo").absolute()
    write("repo/build/config.h", "#define MORE g();\n")
    command = f"cc -I. -I{root}/include -c ../a.c"
    entry = {"directory": f"{root}/build", "file": "../a.c", "command": command}
    database = write("repo/build/compile_commands.json", json.dumps([entry]))
    for path in ("repo", database):
        result = cli("extract", path, *calls, "--revision", first, "HEAD")
        assert [cell[1:] for cell in cells(result)] == [("repo/a.c", "f", 2), ("repo/a.c", "f", 4)]


def test_no_row_comes_from_a_header_of_the_work_tree(repo, cli, calls):
    source = USES_STEP.replace("step.h", str(Path("repo/step.h").absolute()))
    first = repo.commit({"a.c": source, "step.h": step(1)})
    second = repo.commit({"step.h": step(2)})
    result = cli("extract", "repo", *calls, "--revision", first, second)
    assert (result.status, cells(result)) == (1, [(second, "repo/a.c", "f", 2)])
    assert "includes repo/step.h as the work tree has it" in result.err


def test_nothing_that_the_repository_names_is_run(repo, cli, calls, write):
    first = repo.commit({"a.c": calling("f", 1), ".gitattributes": "* filter=own diff=own\n"})
    repo.commit({"a.c": calling("f", 2)})
    marker = Path("ran").absolute()
    script = write("script", f"#!/bin/sh\ntouch {marker}\ncat\n").absolute()
    script.chmod(0o755)
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        Path("repo/.git/hooks", hook).symlink_to(script)
    for name in ("filter.own.smudge", "diff.own.textconv", "core.fsmonitor", "core.pager"):
        repo.git("config", name, str(script))
    assert len(cli("extract", "repo", *calls, "--revision", first, "HEAD").rows) == 2
    assert len(cli("diff", "repo", first, "HEAD", *calls).rows) == 1
    assert not marker.exists()
    repo.git("checkout", "-q", first)
    assert marker.exists()


def test_a_partial_clone_fetches_nothing(repo, cli, calls):
    first = repo.commit({"a.c": calling("f", 1), "b.c": calling("h", 1)})
    repo.commit({"a.c": calling("f", 2)})
    repo.git("config", "uploadpack.allowFilter", "true")
    origin = Path("repo").absolute().as_uri()
    lazily = os.environ | {"GIT_NO_LAZY_FETCH": "0"}
    subprocess.run(["git", "clone", "-q", "--filter=blob:none", origin, "part"], env=lazily)
    before = state_of("part")
    result = cli("extract", "part", *calls, "--revision", first)
    assert (result.status, cells(result)) == (1, [(first, "part/b.c", "h", 1)])
    assert "part/a.c: is not in this partial clone" in result.err
    assert state_of("part") == before


def test_links_stay_inside_a_bare_repository(repo, cli, calls, write):
    Path("repo/step.h").symlink_to("include/real.h")
    Path("repo/out.c").symlink_to(write("outside.c", calling("outside", 1)).absolute())
    commit = repo.commit({"a.c": USES_STEP, "include/real.h": step(2)})
    repo.git("clone", "-q", "--bare", ".", "../bare.git")
    result = cli("extract", "bare.git", *calls, "--revision", "main", "--no-cache")
    assert (result.status, cells(result)) == (1, [(commit, "bare.git/a.c", "f", 2)])
    assert "out.c: is a link that leads out" in result.err


def test_a_path_need_not_exist_today_but_must_in_some_commit(repo, cli, calls):
    first = repo.commit({"old/a.c": calling("f", 1)})
    repo.commit({"old/a.c": None})
    result = cli("extract", "repo/old/a.c", "repo/typo", *calls, "--revision", first, "HEAD")
    assert (result.status, cells(result)) == (1, [(first, "repo/old/a.c", "f", 1)])
    assert "repo/typo: has no code in any of the commits" in result.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("repo --revision v9", "`v9` names no commit"),
        ("repo --revision HEAD v9", "v9"),
        ("repo --revision=--all", "`--all` names no commit"),
        ("repo --revision HEAD..HEAD~1", "the older end is first"),
        ("repo/docs --revision HEAD", "there is no code at repo/docs"),
        ("calls.dl --revision HEAD", "not a git repository"),
        ("repo calls.dl --revision HEAD", "calls.dl is not in the repository"),
        ("repo --revision HEAD --code-column code", "only the files and folders"),
    ],
)
def test_a_wrong_call_names_its_cause(repo, cli, calls, words, cause, monkeypatch):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(Path.cwd().parent))
    repo.commit({"a.c": calling("f", 1)})
    repo.commit({})
    result = cli("extract", *words.split(), *calls)
    assert (result.status, result.out) == (2, "") and cause in result.err


@pytest.mark.parametrize("source", ["configure.ac", "m4/checks.m4", "src/step.hin"])
def test_a_configured_header_serves_the_commits_that_would_make_it(repo, cli, calls, write, source):
    files = {"src/a.c": USES_STEP, "b.c": calling("h", 1), ".gitignore": "config.status\n"}
    own = repo.commit(files | {"src/step.h": step(5), source: "old"})
    unsuited = repo.commit({"src/step.h": None, ".gitignore": "config.status\nstep.h\n"})
    suited = repo.commit({source: "new"})
    last = repo.commit({"src/a.c": USES_STEP.replace("STEP }", "STEP STEP }")})
    write("repo/src/step.h", step(2))
    write(
        "repo/config.status", 'config_files=" Makefile"\nconfig_headers=" src/step.h:src/step.hin"'
    )
    before = state_of("repo")
    result = cli("extract", "repo", *calls, "--revision", last, unsuited, suited, own)
    assert [(x[0], x[3]) for x in cells(result) if x[2] == "f"] == [
        (last, 4),
        (suited, 2),
        (own, 5),
    ]
    assert (result.status, len(result.rows), state_of("repo")) == (1, 7, before)
    assert f"src/step.h was configured from another {source}" in result.err


def test_no_other_untracked_header_hides_that_of_a_commit(repo, cli, calls, write):
    repo.commit({"a.c": USES_STEP, "include/step.h": step(1)})
    write("repo/step.h", step(2))
    write("repo/config.status", f'config_headers=" ../out.h {write("out.h", "").absolute()}"')
    result = cli("extract", "repo", *calls, "--revision", "HEAD", "--", "-Irepo/include")
    assert [cell[3] for cell in cells(result)] == [1]
