"""Label files, as spreadsheets save them."""

import gzip

import pandas as pd
import pytest

from featlog.extractor.errors import FeatlogError
from featlog.patterns.label_files import RowFinder, match_labels, read_labels

TABLE = [("src/a.c", "f", 1), ("src/a.c", "größe", 9), ("src/b.c", "f", 2)]
PLAIN = "file,function,time\nsrc/a.c,f,1.5\nsrc/a.c,größe,1200\nsrc/b.c,f,-0.25\n"
SEMICOLONS = PLAIN.replace(",", ";").replace("1.5", "1,5").replace("0.25", "0,25")


def matched(write, content, **options):
    labels = read_labels(write("labels.csv", content), **options)
    return match_labels(labels, RowFinder(("file", "function", "line"), TABLE))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        SEMICOLONS,
        SEMICOLONS.replace("1200", "1.200,0"),
        SEMICOLONS.replace("1200", "1\N{NO-BREAK SPACE}200"),
        f"sep=;\n{SEMICOLONS}",
        PLAIN.replace("1.5", '"1,5"').replace("-0.25", '"-0,25"'),
        PLAIN.replace("1200", '"1,200"').replace("-0.25", "-25%"),
        PLAIN.encode("utf-8-sig"),
        gzip.compress(PLAIN.encode()),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode(),
        PLAIN.replace("\n", "\r").encode(),
        f"Times by function,,\nmeasured in May; three runs\n,,\n{PLAIN}",
        PLAIN.replace("\n", "\n\n,,\n"),
        PLAIN.replace("\n", ",,\n").replace(",", " , "),
        PLAIN.replace("file,function,time", "File,FUNCTION,Time").replace("b.c,f", "B.C,F"),
        PLAIN.replace("src/", ".\\src\\"),
        PLAIN + PLAIN,
        "label,line,function\n1.5,1.0,f\n1.2e3,9,größe\n'-.25,2,f",
    ],
    ids=range(19),
)
def test_the_same_labels(write, content):
    assert matched(write, content) == ({0: 1.5, 1: 1200, 2: -0.25}, [])


def test_classes_ignore_case_and_digits_can_be_classes(write):
    assert matched(write, "function,line,kind\nf,1,Hot\nf,2,HOT ")[0] == {0: "hot", 2: "hot"}
    assert matched(write, "function,line,kind\nf,1,1\nf,2,7", classes=True)[0] == {0: "1", 2: "7"}


def test_unmatched_keys_and_blank_labels_are_listed(write):
    content = PLAIN + "src/c.c,g,4\nsrc/d.c,h,N/A\n"
    unmatched = ["labels.csv:5: nothing matches file `src/c.c`, function `g`"]
    assert matched(write, content)[1] == unmatched
    assert read_labels(write("labels.csv", content)).blank_lines == [6]


def test_numbers_in_parquet_and_json_are_never_in_doubt(write):
    frame = pd.DataFrame({"function": "f", "line": [1, 2, 3], "time": [1.125, 7, None]})
    text = frame.to_json(orient="records").replace("7.0", "7")
    for path in (write("a.parquet", frame.to_parquet()), write("a.json", text)):
        read = read_labels(path)
        assert ([label.value for label in read.labels], read.blank_lines) == ([1.125, 7], [3])


def test_a_path_that_leads_to_another_file_matches_nothing(write):
    write("Util.c", "")
    assert RowFinder(["file"], [["util.c"]]).find({"file": "Util.c"}) == []


def test_exact_case_wins():
    finder = RowFinder(["function"], [["run"], ["Run"]])
    assert [finder.find({"function": name}) for name in ("Run", "RUN")] == [[1], [0, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no row is a header"),
        ("name,time\nf,1", "needs a column called function or file or program"),
        (b"PK\x03\x04", "save it as CSV"),
        ("file,function\na.c,f", "no column of labels"),
        ("function,time,size\nf,1,2", "pick one of time, size with --label"),
        ("function,time,Time,label,label\nf,1,2,3,4", "2 columns are called `label`"),
        ("function,time\nf,1", "labels.csv:2: function `f` matches 2 functions; add a `file`"),
        ("function,time\ngröße,1,5", "labels.csv:2: this row has 3 cells, and the header 2"),
        ("function;time\nf;1,200\ng;7", "labels.csv:2: `1,200` may be 1200 or 1.2"),
        ("function;time\nf;1.5\ng;2.5\nh;3,5", "labels.csv:4: `3,5` is not a number"),
        ("function,time\nf,1\ng,#DIV/0!", "labels.csv:3: `#DIV/0!` is not a number"),
        ("function,line,time\nf,one,1", "the line `one` is not a whole number"),
        (PLAIN.encode("cp1252"), "labels.csv:3: the encoding of this line is not UTF-8"),
        ('function,time\n"f,1\ng,2', "labels.csv:2: this row can't be read"),
        (PLAIN + "src/a.c,f,2", "has another label on line 2"),
    ],
    ids=range(15),
)
def test_a_message_names_the_cause(write, content, message):
    with pytest.raises(FeatlogError) as raised:
        matched(write, content)
    assert message in str(raised.value)
