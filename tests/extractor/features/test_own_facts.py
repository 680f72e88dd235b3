"""`.input` relations, and `--facts`."""

import gzip
from pathlib import Path

import pandas as pd
import pytest

import featlog

RULES = """\
    .include "featlog.dl"
    .decl samples(file: File, line: number, n: float)
    .input samples
    @[feature(default = empty, rollup = [sum, mean])]
    .decl weight(f: Function, n: float)
    weight(f, n) :- function(f), function_location(f, file, line, _), samples(file, line, n).
    """


@pytest.fixture(autouse=True)
def project(write):
    write("p/src/a.c", "int f(void) { return 1; }\nint g(void) { return 2; }\n")
    write("p/lib/b.c", "int h(void) { return 3; }\n")
    write("r.dl", RULES)


def weights(cli, *words):
    result = cli("extract", "p", "--rules", "r.dl", *words)
    assert result.status == 0, result.err
    return {row["function"]: row["weight"] for row in result.rows if row["weight"]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("samples.tsv", "p/src/a.c\t2\t1.5\n"),
        ("samples.facts", "p/src/a.c\t2\t1.5\n"),
        ("Samples.CSV", "Run 4\n\nN;Note;FILE;Line\r\n1,5;x;p/src/a.c;2\r\n;;;\r\n"),
        ("samples.json", '[{"file": "p/src/a.c", "line": 2, "n": 1.5}]'),
        ("samples.facts.gz", gzip.compress(b"p/src/a.c\t2\t1.5\n", mtime=0)),
        ("samples.csv.gz", gzip.compress(b'p/src/a.c, 2, "1,5" \n', mtime=0)),
        ("other.csv", "file,line,n\np/src/a.c,2.0,1.5\np/src/a.c,2,1.5\n"),
    ],
)
def test_forms_of_text(cli, write, name, text):
    assert weights(cli, "--facts", write(name, text)) == {"g": "1.5"}


@pytest.mark.parametrize(
    "path",
    [
        "./p/src/a.c",
        "{here}/p/lib/../src/a.c",
        "src/a.c",
        "a.c",
        "p\\src\\a.c",
        "/ci/work/src/a.c",
        "../src/a.c",
    ],
)
def test_a_path_matches_however_it_is_spelt(cli, path):
    Path("facts").mkdir()
    row = {"n": [4], "line": [1], "file": [path.format(here=Path.cwd())]}
    pd.DataFrame(row).to_parquet("facts/samples.parquet")
    assert weights(cli, "--facts", "facts") == {"f": "4.0"}


@pytest.mark.parametrize(
    "stray",
    ["p/tests/a.c", "tests/a.c", "gone/a.c", "/ci/tests/a.c", "/ci/gone/a.c", "/ci/vendor/src/a.c"],
)
def test_facts_about_another_file_of_the_name_join_nothing(cli, write, stray):
    write("p/tests/a.c", "int t(void) { return 1; }\n")
    write("p/vendor/src/a.c", "int v(void) { return 1; }\n")
    result = cli("extract", "p/src", "--rules", "r.dl", "--facts", write("s.csv", f"{stray},1,9"))
    assert [row["weight"] for row in result.rows] == ["", ""]
    assert f"no fact joins the code, which has none of {stray}" in result.err


def test_two_files_of_a_copy_never_land_on_one(cli, write):
    facts = write("s.csv", "/ci/p/src/a.c,1,5\n/ci/p/old/src/a.c,2,900\n")
    assert weights(cli, "--facts", facts) == {"f": "5.0"}


def test_a_header_alone_gives_no_facts(cli, write):
    result = cli("extract", "p", "--rules", "r.dl", "--facts", write("s.csv", "file,line,n\n"))
    assert (result.status, "s.csv has no facts" in result.err) == (0, True)


def test_facts_that_join_nothing_give_a_warning(write):
    write("samples.csv", "other/a.c,1,1\n")
    with pytest.warns(featlog.FeatlogWarning, match="no fact joins the code.*other/a.c"):
        featlog.extract("p", rules="r.dl", facts="samples.csv")


def test_the_declaration_is_in_the_fingerprint_and_the_content_is_not(write):
    def table(rules, text):
        return featlog.extract("p", rules=write("r.dl", rules), facts=write("s.csv", text))

    first = table(RULES, "a.c,1,1\n")
    first.check_compatible(table(RULES, "a.c,2,7\n"))
    with pytest.raises(featlog.FeatlogError, match="defined differently"):
        first.check_compatible(table(RULES.replace("line: number", "row: number"), "a.c,1,1\n"))


def test_roll_ups_leave_out_empty_cells(cli, write):
    write("samples.csv", "a.c,2,3\n")
    rows = cli("extract", "p", "--rules", "r.dl", "--facts", ".", "--level", "file").rows
    assert [list(row.values()) for row in rows] == [
        ["p/lib/b.c", "", ""],
        ["p/src/a.c", "3.0", "3.0"],
    ]


def test_the_authors_tools_see_them(cli, write):
    words = "--rules", "r.dl", "--facts", write("samples.csv", "a.c,2,3\n")
    assert cli("query", "p", "samples(file, _, _)", *words).rows == [{"file": "p/src/a.c"}]
    explained = cli("explain", "p", "weight", *words).out
    assert "weight = 3.0 for g" in explained
    assert "weight is empty for f" in explained
    assert cli("facts", "p", "-o", "out", *words).status == 0
    assert Path("out/samples.facts").read_text() == "p/src/a.c\t2\t3\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.c,1\n", "samples.csv:1: this row has 2 cells"),
        ("file,line,n\na.c,one,1\n", "samples.csv:2: `one` is not a number"),
        ("file,line,n\na.c,1.5,1\n", "samples.csv:2: `1.5` does not fit the number `line`"),
        ("a.c,1,\n", "samples.csv:1: `n` is empty"),
        ("path,line,n\na.c,1,1\n", "a header must name all columns"),
        ('a.c,1,1\n"a.c,2,1\na.c,3,1\n', "samples.csv:2: this row can't be read"),
        ("b.c,1,1\n", "`b.c` may be p/lib/b.c, p/src/b.c"),
    ],
)
def test_wrong_facts_are_refused_at_their_place(cli, write, text, message):
    write("p/src/b.c", "int k(void) { return 4; }\n")
    result = cli("extract", "p", "--rules", "r.dl", "--facts", write("samples.csv", text))
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("words", "message"),
    [("", "pass --facts"), ("--facts none", "No such file"), ("--facts r.dl", "ends in .tsv")],
)
def test_missing_facts_are_a_wrong_call(cli, words, message):
    result = cli("extract", "p", "--rules", "r.dl", *words.split())
    assert result.status == 2
    assert message in result.err


def test_what_no_rule_reads_is_pointed_out(cli, write):
    result = cli("extract", "p", "--facts", write("s.csv", "1\n"), "--profile", write("a.gcda", ""))
    assert "no rule file has an `.input` for" in result.err
    assert "no rule reads the profile" in result.err
