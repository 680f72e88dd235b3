import csv
import errno
import io
import json
import math
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from featlog.extractor.errors import FeatlogError
from featlog.extractor.features.table import FeatureTable, Fingerprint
from featlog.extractor.features.table_writers import TABLE_SUFFIXES, write_csv
from featlog.extractor.output_files import check_output

FIELDS = {"rules": "abc", "gcc_version": "12.2.0", "target": "x86_64-linux-gnu", "stage": "early"}
RECORD = {"format_version": 1, "level": "function", "fingerprint": FIELDS}
COLUMNS = {
    "file": ["a.c", 'é, "b".c'],
    "function": ["f", "g"],
    "line": [1, 7],
    "blocks": [3, None],
    "ratio": [0.1 + 0.2, 2.0],
}
DATA = pa.table(COLUMNS)
EXTENSIONS = ["csv", "parquet", "npz", "jsonl"]


def table_of(data, level="function"):
    return FeatureTable(data, level, Fingerprint(**FIELDS))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_csv_is_a_header_and_rows():
    expected = (
        'file,function,line,blocks,ratio\na.c,f,1,3,0.30000000000000004\n"é, ""b"".c",g,7,,2.0\n'
    )
    stream = io.StringIO()
    write_csv([DATA], stream)
    table_of(DATA).save("t.CSV")
    assert stream.getvalue() == Path("t.CSV").read_bytes().decode() == expected


def test_csv_text_cannot_become_a_formula_and_can_be_restored():
    risky = ["=1+1", "+a.c", "-a.c", "@a.c", "\t=1", "\r=1", " =1", "'a.c"]
    plain = ["a=b.c", "a\r=b.c", "a\n=b.c", "a;=b.c"]
    table_of(pa.table({"file": risky + plain, "n": [-1] * 12}), "file").save("t.csv")
    with open("t.csv", newline="") as stream:
        rows = list(csv.reader(stream))[1:]
    assert rows == [[f"'{name}", "-1"] for name in risky] + [[name, "-1"] for name in plain]
    assert '"a;=b.c"' in Path("t.csv").read_text()


def test_parquet():
    table_of(DATA).save("t.parquet")
    read = pq.read_table("t.parquet")
    assert read.equals(DATA)
    assert json.loads(read.schema.metadata[b"featlog"]) == RECORD


def test_npz():
    table_of(DATA).save("t.npz")
    with np.load("t.npz", allow_pickle=False) as read:
        assert set(read) == {"featlog", "features", "columns", "is_integer", *list(COLUMNS)[:3]}
        np.testing.assert_array_equal(read["features"], [[3, 0.1 + 0.2], [np.nan, 2]], strict=True)
        assert read["columns"].tolist() == ["blocks", "ratio"]
        for key in ["file", "function", "line"]:
            assert read[key].tolist() == COLUMNS[key]
        assert json.loads(read["featlog"].item()) == RECORD
    with zipfile.ZipFile("t.npz") as archive:
        assert {member.date_time for member in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}


@pytest.mark.parametrize("name", ["t.jsonl", "t.NDJSON"])
def test_json_lines(name):
    table_of(DATA).save(name)
    rows = [json.loads(line) for line in Path(name).read_text().splitlines()]
    assert rows == [
        {**row, "featlog": {**RECORD, "row": number, "rows": len(DATA)}}
        for number, row in enumerate(DATA.to_pylist(), 1)
    ]
    frame = pd.read_json(name, lines=True)
    assert list(frame.columns) == [*COLUMNS, "featlog"]
    assert frame["file"].tolist() == COLUMNS["file"]


def test_json_has_null_for_what_is_not_finite():
    table_of(pa.table({"file": ["a"], "x": [math.inf], "y": [math.nan]}), "file").save("t.jsonl")
    assert '"x":null,"y":null' in Path("t.jsonl").read_text()


READERS = {
    "csv": lambda path: [float(row["x"]) for row in csv.DictReader(Path(path).read_text().split())],
    "parquet": lambda path: pq.read_table(path)["x"].to_pylist(),
    "npz": lambda path: np.load(path)["features"][:, 0].tolist(),
    "jsonl": lambda path: [json.loads(line)["x"] for line in Path(path).read_text().splitlines()],
}


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("rows", [0, 5000])
def test_floats_come_back_exactly_and_bytes_do_not_depend_on_chunks(extension, rows):
    generator = random.Random(1)
    values = [generator.uniform(-1, 1) * 10.0 ** generator.randint(-300, 300) for _ in range(rows)]
    schema = pa.schema([("file", pa.string()), ("x", pa.float64())])
    data = pa.table({"file": [f"{n}.c" for n in range(rows)], "x": values}, schema)
    table_of(data, "file").save(f"whole.{extension}")
    table_of(pa.Table.from_batches(data.to_batches(77), schema), "file").save(f"split.{extension}")
    assert READERS[extension](f"whole.{extension}") == values
    assert Path(f"whole.{extension}").read_bytes() == Path(f"split.{extension}").read_bytes()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("t.xlsx", "unknown extension '.xlsx'; use one of .csv, .parquet"),
        ("table", "it has no extension"),
        ("absent/t.csv", "the folder absent does not exist"),
        ("folder.csv", "it is a folder"),
        ("new.csv/", "it is a folder"),
        ("pipe.csv", "it is not a regular file"),
        ("pipe.csv/t.csv", "Not a directory"),
        ("loop.csv", "Too many levels of symbolic links"),
        pytest.param("x" * 300 + ".csv", "File name too long", id="long"),
    ],
)
def test_outputs_that_cannot_be_written(path, cause):
    os.mkdir("folder.csv")
    os.mkfifo("pipe.csv")
    os.symlink("loop.csv", "loop.csv")
    for attempt in (lambda name: check_output(name, TABLE_SUFFIXES), table_of(DATA).save):
        with pytest.raises(FeatlogError, match=f"^can't write {path}: {cause}"):
            attempt(path)


def test_check_output_finds_an_unwritable_folder(monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    with pytest.raises(FeatlogError, match=r"t\.csv: Permission denied"):
        check_output("t.csv", TABLE_SUFFIXES)


def test_check_output_leaves_nothing():
    check_output("t.csv", TABLE_SUFFIXES)
    assert os.listdir() == []


def test_a_link_is_written_through_with_ordinary_permissions():
    os.mkdir("store")
    os.symlink("store/real", "t.csv")
    previous = os.umask(0o027)
    try:
        table_of(DATA).save("t.csv")
    finally:
        os.umask(previous)
    assert os.path.islink("t.csv")
    assert os.listdir("store") == ["real"]
    assert os.stat("store/real").st_mode & 0o777 == 0o640


def run_with_table(code):
    """Runs `code` in a new process, where `table` is loaded without pandas."""
    with pa.ipc.new_file("data.arrow", DATA.schema) as writer:
        writer.write(DATA)
    prelude = (
        "import sys, pyarrow as pa\n"
        "from featlog.extractor.features.table import *\n"
        "data = pa.ipc.open_file('data.arrow').read_all()\n"
        "table = FeatureTable(data, 'function', Fingerprint('a', 'b', 'c', 'd'))\n"
    )
    result = subprocess.run([sys.executable, "-c", prelude + code], capture_output=True, text=True)
    assert result.stderr == ""
    return result.stdout.splitlines()


def test_a_write_that_runs_out_of_room_leaves_the_old_file_whole():
    names = [f"t.{extension}" for extension in EXTENSIONS]
    for name in names:
        Path(name).write_text("old")
    printed = run_with_table(
        "import resource, pyarrow.parquet\n"
        "sys.dont_write_bytecode = True\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))\n"
        f"for name in {names}:\n"
        "    try: table.save(name)\n"
        "    except FeatlogError as error: print(error)\n"
    )
    assert printed == [f"can't write {name}: File too large" for name in names]
    assert sorted(os.listdir()) == sorted(["data.arrow", *names])
    assert {Path(name).read_text() for name in names} == {"old"}


def test_saving_imports_no_more_than_it_needs():
    printed = run_with_table(
        "table.keys, table.to_numpy(), repr(table)\n"
        "for name in ['t.csv', 't.npz', 't.jsonl', 't.parquet']:\n"
        "    table.save(name)\n"
        "    print(name, *sorted({'pandas', 'pyarrow.parquet'} & set(sys.modules)))\n"
    )
    assert printed == ["t.csv", "t.npz", "t.jsonl", "t.parquet pyarrow.parquet"]
