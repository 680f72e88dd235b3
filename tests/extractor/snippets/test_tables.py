"""Tables of snippets as their users save them, and the tables that come out."""

import csv
import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import featlog
from featlog.extractor.errors import FeatlogError
from featlog.extractor.project.snippet_tables import read_snippets

CODE = ['int f(int a, int b) {\n  puts("a;b"); return a * b; }', "", "int g(int a) { return -a; }"]
FRAME = pd.DataFrame({"id": [7, 8, 9], "code": CODE, "label": ["=x", "007", "é"]})
OTHERS = {"id": [7, 8, 9], "label": ["=x", "007", "é"]}


def as_csv(**options):
    return FRAME.to_csv(index=False, **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", as_csv().encode()),
        ("T.CSV", as_csv(sep=";").encode()),
        ("t.csv", f"```csv\n{as_csv()}```\n".encode()),
        ("t.csv.gz", gzip.compress(as_csv().encode())),
        ("t.json", FRAME.to_json(orient="records", indent=2).encode()),
        ("t.json.gz", gzip.compress(FRAME.to_json(orient="records", lines=True).encode())),
        ("t.tsv", as_csv(sep="\t").encode("utf-16")),
        ("t.csv", as_csv(lineterminator="\r\n").encode("utf-8-sig")),
        ("t.csv", f"My snippets\n\n{as_csv()}\n,,\n".encode()),
        ("t.csv", as_csv().replace("code", " Code ", 1).encode()),
        ("t.jsonl", FRAME.to_json(orient="records", lines=True).encode()),
        (
            "t.jsonl",
            FRAME.to_json(orient="records", lines=True).replace("}\n", "}\r\n\r\n").encode(),
        ),
        ("t.parquet", FRAME.to_parquet()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_way_to_save_a_table_gives_the_same_rows(write, name, content):
    snippets, others, _ = read_snippets([write(name, content)], "code")
    assert (snippets, others.to_pydict()) == (CODE, OTHERS)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", b"id,cod\n1,x\n", "there is no column `code`; did you mean `cod`"),
        ("t.csv", b"code,code\nx,y\n", "2 columns are called `code`"),
        ("t.csv", b"id,code\n1,f(a,b);\n", "2: this row has 3 cells, and the header 2"),
        ("t.csv", b'id,code\n1,"f();\n', "2: this row can't be read"),
        ("t.csv", b"", "it has no columns"),
        ("t.csv", b"PK\x03\x04", "this is a workbook"),
        ("t.jsonl", b'{"code": "x"}\n{"code": \n', "2: this is not JSON"),
        ("t.jsonl", b'["x"]\n', "1: a row must be an object"),
        ("t.json", FRAME.to_json().encode(), "one object holds the whole table"),
        ("t.csv", "id,code\nщи,x\n".encode("cp1251"), "2: the encoding of this line is not UTF-8"),
        ("t.csv", b"1,a\n2,b\n3,c\nid,code\n4,d\n", "4: the header has rows above it"),
        ("t.parquet", b"id,code\n", "it is damaged, or is not Parquet"),
        ("t.xlsx", b"", "a table of snippets is a file that ends in"),
    ],
)
def test_a_table_that_cannot_be_read_is_named_with_the_cause(write, name, content, cause):
    with pytest.raises(FeatlogError, match=f"^{name}:.*{cause}"):
        read_snippets([write(name, content)], "code")


def test_tables_are_joined_even_if_they_hold_only_code():
    tables = [pa.table({"code": ["a"]}), pd.DataFrame({"code": ["b"], "id": [1]})]
    snippets, others, _ = read_snippets(tables, "code")
    assert (snippets, others.to_pydict()) == (["a", "b"], {"id": [None, 1]})


def test_an_empty_line_is_a_row_only_in_a_table_of_one_column(write):
    assert read_snippets([write("a.csv", "code\na\n\nb\n\n")], "code").snippets == ["a", "", "b"]
    snippets, _, warnings = read_snippets([write("b.csv", "id,code\n1,a\n,\n\n3,\n")], "code")
    assert (snippets, warnings) == (["a", ""], ["b.csv: passed over 1 blank row, on line 3"])


def test_numbers_in_one_file_join_text_in_another(write):
    files = write("a.csv", "id,code\n12,a\n"), write("b.csv", 'id, code\n007, "b, c"\n')
    snippets, others, _ = read_snippets(files, "code")
    assert (snippets, others.to_pydict()) == (["a", "b, c"], {"id": ["12", "007"]})


def passed_through(path):
    with pytest.warns(featlog.FeatlogWarning):
        return featlog.extract(path, code_column="code", sets="opcodes", language="c")


@pytest.mark.parametrize("suffix", [".jsonl", ".npz", ".parquet"])
def test_json_values_come_back_unchanged(write, suffix):
    columns = {
        "id": [2**63 - 1, None, -(2**53) - 1],
        "huge": [10**30, 1, None],
        "mixed": [1, "1", True],
        "number": [1, 2.5, None],
        "flag": [True, None, False],
        "text": ["007", "=1\0", ""],
        "broken": ["\ud800", "é", None],
        "nested": [{}, {"a": [1, None]}, {"b": {"c": 1.0}}],
        "deep": [json.loads("[" * 99 + "]" * 99), None, None],
        "regular": [[1], [], [2, 3]],
    }
    rows = [{"code": "", **{name: x[k] for name, x in columns.items()}} for k in range(3)]
    passed_through(write("in.json", json.dumps(rows))).save(f"saved{suffix}")
    featlog.FeatureTable.load(f"saved{suffix}").save("out.jsonl")
    with open("out.jsonl") as lines:
        rows = list(map(json.loads, lines))
    assert repr({name: [row[name] for row in rows] for name in columns}) == repr(columns)


@pytest.mark.parametrize("suffix", [".jsonl", ".npz", ".parquet"])
def test_cells_of_text_come_back_unchanged(write, suffix):
    lines = [
        "id,zeros,real,odd,huge,spaced,code",
        '1234567890123456789,007,-0.50,nan,123456789012345678901234567890, a ,""',
        ',1,+2,inf,1,"b\r\nc",""',
    ]
    passed_through(write("in.csv", "\n".join(lines).encode())).save(f"saved{suffix}")
    featlog.FeatureTable.load(f"saved{suffix}").save("out.csv")
    with open("in.csv", newline="") as given, open("out.csv", newline="") as written:
        assert [x[:6] for x in csv.reader(written)] == [x[:6] for x in csv.reader(given)]


def test_the_command_keeps_the_other_columns_and_counts_the_causes(cli, write):
    table = write("t.parquet", FRAME.assign(quality=1).to_parquet())
    result = cli("extract", table, "--code-column", "code", "--set", "opcodes", "--language", "c")
    assert result.status == 1
    assert list(result.rows[0])[:5] == ["id", "label", "input_quality", "quality", "problem"]
    cells = [(row["id"], row["quality"], row["op_multiply.sum"]) for row in result.rows]
    assert cells == [("7", "exact", "1"), ("8", "failed", ""), ("9", "exact", "0")]
    assert result.rows[0]["label"] == "'=x"
    assert "3 snippets: 2 exact, 1 failed\n  1 failed: is empty\n" in result.err


@pytest.mark.filterwarnings("ignore::featlog.FeatlogWarning")
def test_a_saved_table_opens_whole_in_each_format(write):
    frame = FRAME.assign(weight=[0.5, None, 2], flag=[True, False, True], note=["a", None, ""])
    options = {"code_column": "code", "sets": ["opcodes", "structure"], "language": "c"}
    table = featlog.extract(frame, **options)
    assert table.key_columns == ("id", "label", "weight", "flag", "note", "quality", "problem")
    for name in ("t.parquet", "t.npz", "t.jsonl"):
        table.save(name)
        opened = featlog.FeatureTable.load(name)
        assert (opened.level, opened.keys, opened.columns) == ("snippet", table.keys, table.columns)
        np.testing.assert_array_equal(opened.to_numpy(), table.to_numpy())
    with open("t.jsonl") as lines:
        assert [json.loads(line).get("id") for line in lines][-3:] == [7, 8, 9]
    assert len(featlog.extract(frame[:0], **options)) == 0


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name its column of code with --code-column"),
        (["--code-column", "code", "--row", "99"], "there is no row 99"),
        (["--code-column", "code", "--language", "fortran"], "a snippet is in"),
        (["--code-column", "code", "-o", "t.csv"], "t.csv"),
    ],
)
def test_a_wrong_call_is_refused(cli, write, words, message):
    result = cli("extract", table := write("t.csv", as_csv().encode()), *words)
    assert (result.status, message in result.err) == (2, True)
    assert table.read_text() == as_csv()


def test_the_transformer_feeds_a_pipeline():
    def samples(operator):
        return [f"int f(state *s) {{ return s->{name} {operator} limit; }}" for name in "ab"]

    extractor = featlog.FeatureExtractor(
        input="snippet", sets="structure", sparse_output=True, language="c"
    )
    model = make_pipeline(extractor, LogisticRegression()).fit(
        samples("*") + samples("/"), [0, 0, 1, 1]
    )
    assert list(
        model.predict(["int g(T *t) { return t->x / n; }", "int g(T *t) { return t->x * n; }"])
    ) == [1, 0]
    with pytest.warns(featlog.FeatlogWarning, match="1 failed: is missing"):
        matrix = extractor.set_params(sparse_output=False).transform([None, CODE[2]])
    assert (
        np.isnan(matrix).all(axis=1).tolist()
        == np.isnan(matrix).any(axis=1).tolist()
        == [True, False]
    )


def test_long_numbers_and_fine_times_keep_their_digits(write, cli):
    numbers = '"b":1e400,"d":0.1234567890123456789012,"e":[1e-400],"f":0.5'
    write("t.jsonl", "{" + numbers + ',"code":"int f(){return 1;}"}')
    for output in ("o.jsonl", "o.csv", "o.npz", "o.parquet"):
        assert cli("extract", "t.jsonl", "--code-column", "code", "-o", output).status == 0
    assert Path("o.jsonl").read_text().startswith("{" + numbers)
    assert "\n1e400,0.1234567890123456789012,[1e-400],0.5," in Path("o.csv").read_text()
    for output in ("o.jsonl", "o.npz", "o.parquet"):
        assert repr(featlog.FeatureTable.load(output).keys[0][1]) == "0.1234567890123456789012"
    fine, text = pa.time64("ns"), "00:00:01.000000001"
    times = {"t": pa.array([10**9 + 1], fine), "u": pa.array([[10**9 + 1]], pa.list_(fine))}
    table = featlog.extract(pa.table(times | {"code": ["int f(){return 1;}"]}), code_column="code")
    assert table.keys[0][:2] == (text, [text])
    for output in ("o.jsonl", "o.csv", "o.npz"):
        table.save(output)
    assert Path("o.jsonl").read_text().count(text) == Path("o.csv").read_text().count(text) == 2
