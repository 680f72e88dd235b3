"""Counts from a training run."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest
import toolchains

import featlog

HEADER = "static inline int odd(int x) { if (x % 2) return 1; return 0; }\n"
MAIN = """\
    #include <stdlib.h>
    #include "odd.h"
    int work(int *a, int n);
    int never(int x) { while (x % 7) x += 3; return x; }
    int data[40];
    int main(int count, char **words) {
        for (int i = 0; i < 40; i++)
            data[i] = i * count + odd(i + count - 1);
        for (int k = 0; k < 5; k++)
            work(data, 8 * count);
        exit(0);
    }
    """
WORK = """\
    #include "odd.h"
    int seen;
    int work(int *a, int n) {
        for (int i = 0; i < n; i++)
            if (odd(i) && a[i] > 2)
                seen += a[i];
        return seen;
    }
    """


def train(write, flags, cc="gcc", command="{cc} {flags} main.c work.c -o prog && ./prog"):
    for name, text in (("odd.h", HEADER), ("main.c", MAIN), ("work.c", WORK)):
        write(f"p/{name}", text)
    subprocess.run(command.format(cc=cc, flags=flags), shell=True, check=True, cwd="p")


def counts(level="function", **options):
    options = {"flags": "-O2", "stage": "source", "profile": "p"} | options
    return featlog.extract("p", sets="profile", level=level, strict=True, **options).to_pandas()


@pytest.mark.parametrize(
    ("flags", "cc"),
    [
        ("-O0 --coverage", "gcc-12"),
        ("-O2 -fprofile-arcs", "gcc-11"),
        ("-O1 -fprofile-generate", "gcc-12"),
        ("-O2 --coverage", "newest"),
    ],
)
def test_counts_are_what_the_program_did(write, flags, cc):
    train(write, flags, cc := toolchains.compiler(cc))
    options = {"flags": flags.split()[0], "cc": cc}
    rows = counts(**options).set_index("function")
    assert rows.executions.to_dict() == {"never": 0, "main": 1, "odd": 40 + 5 * 8, "work": 5}
    assert rows.executed_calls.to_dict() == {"never": 0, "main": 40 + 5 + 1, "odd": 0, "work": 40}
    # `a` holds 0, 2, 2, 4, 4, 6, 6, 8, so three of the odd places pass.
    assert rows.executed_stores["work"] == 5 * 3
    assert counts("natural_loop", **options).measured_trip_count.tolist()[1:] == [40, 5, 8]


def test_every_level_both_engines_and_the_dumps(write, both_ways):
    train(write, "-O2 --coverage")
    whole = counts(stage="early")
    for level in ("block", "instruction"):
        parts = counts(level, stage="early")
        assert parts.executed_instructions.sum() == whole.executed_instructions.sum()
    assert counts("call").executions.tolist() == [40, 5, 1, 40]
    assert counts("loop").executions.tolist() == [0, 41, 6, 45]
    assert counts("program")["executed_calls.sum"].tolist() == [86]
    branches = counts("instruction").dropna(subset="measured_branch_bias")
    assert branches[branches.function == "work"].measured_branch_bias.tolist() == pytest.approx(
        [40 / 45, 0.5, 0.75]
    )
    assert counts(engine="prolog", stage="early").equals(whole)


def test_entry_and_line_counts_equal_gcovs(write):
    train(write, "-O2 --coverage")
    subprocess.run(
        "gcov --json-format *.gcda", shell=True, check=True, cwd="p", capture_output=True
    )
    lines, entries = {}, {}
    for report in Path("p").glob("*.json.gz"):
        for file in json.loads(gzip.decompress(report.read_bytes()))["files"]:
            entries |= {each["name"]: each["execution_count"] for each in file["functions"]}
            for line in file["lines"]:
                place = f"p/{file['file']}", line["line_number"]
                lines[place] = lines.get(place, 0) + line["count"]
    names = "measured_line_count", "measured_entry_count", "function_name"
    tables = featlog.relations("p", names, flags="-O2", profile="p")
    own_lines, own_entries, functions = (
        [tuple(x.values()) for x in tables[n].to_pylist()] for n in names
    )
    assert {(file, line): n for file, line, n in own_lines} == lines
    assert {dict(functions)[f]: n for f, n in own_entries} == {"odd": 0} | entries


@pytest.mark.parametrize(
    "command",
    [
        "mkdir b && cd b && for x in main work; do gcc {flags} -c ../$x.c -o lib_la-$x.o; done"
        " && gcc {flags} *.o && ./a.out",
        "for x in main work; do gcc {flags} -c $PWD/$x.c -o $x.c.o; done"
        " && gcc {flags} *.o && ./a.out",
        "gcc {flags} -fprofile-dir=counts -c main.c work.c && gcc {flags} *.o && ./a.out",
    ],
)
def test_the_builds_spelling_and_names_do_not_matter(write, command):
    train(write, "-O0 --coverage", command=command)
    assert counts(flags="-O0").executions.tolist() == [0, 1, 80, 5]


def test_another_run_is_not_taken_from_the_cache_and_keeps_the_fingerprint(write):
    train(write, "-O2 --coverage")
    first = featlog.extract("p", sets="profile", profile="p", flags="-O2")
    subprocess.run("./prog", cwd="p", check=True)
    second = featlog.extract("p", sets="profile", profile="p", flags="-O2")
    first.check_compatible(second)
    assert list(second.to_pandas().executions) == list(2 * first.to_pandas().executions)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "sed -i 's/return seen/if (n > 99) seen = rand(); &/' work.c",
            "`work` had other branches",
        ),
        (
            "echo 'int more(void) { return 1; }' >> work.c",
            "it counts 1 functions, and this build has 2",
        ),
        ("sed -i s/work/toil/ work.c", "no counts for `toil`"),
        ("rm prog-work.gc*", "the profile has no work.gcda"),
        ("truncate -s 41 prog-work.gcda", "damaged or cut short"),
        (
            "gcc-11 -O2 --coverage -c work.c -o prog-work.o && rm prog-work.gcda"
            " && gcc-11 -O2 main.c prog-work.o -lgcov && ./a.out",
            "it is from GCC 11",
        ),
    ],
)
def test_a_profile_that_does_not_match_says_why_and_gives_no_counts(cli, write, change, message):
    train(write, "-O2 --coverage")
    subprocess.run(change, shell=True, check=True, cwd="p", capture_output=True)
    words = "p", "--set", "profile", "--set", "opcodes", "--profile", "p", "--", "-O2"
    result = cli("extract", *words)
    assert result.status == 1
    assert message in result.err
    work = next(row for row in result.rows if row["file"] == "p/work.c")
    assert (work["executions"], work["op_return"]) == ("", "1")


def test_a_file_that_was_built_and_never_linked_did_not_run(write):
    write("p/spare.c", "int spare(int x) { return x; }\n")
    command = "gcc {flags} -c *.c && gcc {flags} main.o work.o && ./a.out"
    train(write, "-O2 --coverage", command=command)
    assert counts().set_index("function").executed_instructions["spare"] == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [("", "give --profile"), ("--profile none", "does not exist"), ("--profile .", "no .gcda")],
)
def test_a_missing_profile_is_a_wrong_call(cli, write, words, message):
    result = cli("extract", write("a.c", "void f(void) {}"), "--set", "profile", *words.split())
    assert result.status == 2
    assert message in result.err


def test_a_pipeline_can_use_a_profile(write):
    train(write, "-O0 --coverage")
    features = featlog.FeatureExtractor(sets="profile", profile="p", stage="source")
    row = dict(
        zip(features.fit(["p"]).get_feature_names_out(), *features.transform(["p"]), strict=True)
    )
    assert row["executed_calls.sum"] == 86
