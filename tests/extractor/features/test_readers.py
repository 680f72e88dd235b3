"""Saved tables load again, and tables that don't match are not mixed."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from featlog import FeatlogError, FeatlogWarning, FeatureTable
from featlog.extractor.features.fingerprint import Fingerprint

FINGERPRINT = Fingerprint("abc", "12.2.0", "x86_64-linux-gnu", "early")
KEYS = {"file": ["=é.c", "b.c"], "function": ["f", "g"], "line": [1, 7]}
VALUES = {"blocks": [3, None], "ratio": [0.1 + 0.2, 2.0]}
EXTENSIONS = ["parquet", "npz", "jsonl"]


def table_of(values=VALUES, **fingerprint):
    return FeatureTable(pa.table(KEYS | values), "function", replace(FINGERPRINT, **fingerprint))


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_table_loads_as_it_was_saved(extension):
    loops = pa.table(KEYS | {"depth": [1, 2], "loop": [1, 1]} | VALUES)
    for table in (table_of(), FeatureTable(loops, "loop", FINGERPRINT)):
        table.save(f"t.{extension}")
        loaded = FeatureTable.load(f"t.{extension}")
        assert loaded.to_arrow().equals(table.to_arrow())
        assert (loaded.level, loaded.fingerprint) == (table.level, FINGERPRINT)


@pytest.mark.parametrize("extension", ["parquet", "npz"])
def test_a_table_without_rows_loads(extension):
    empty = FeatureTable(table_of().to_arrow().slice(0, 0), "function", FINGERPRINT)
    empty.save(f"t.{extension}")
    assert FeatureTable.load(f"t.{extension}").to_arrow().equals(empty.to_arrow())


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_missing_or_truncated_file_is_named(extension):
    path = Path(f"t.{extension}")
    with pytest.raises(FeatlogError, match=f"can't load {path}: No such file"):
        FeatureTable.load(path)
    table_of().save(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(FeatlogError, match=f"can't load {path}: (it is damaged|line 2 is not)"):
        FeatureTable.load(path)


def test_files_without_a_known_fingerprint_are_refused():
    table_of().save("t.csv")
    pq.write_table(pa.table(KEYS), "other.parquet")
    np.savez("other.npz", features=np.zeros(1))
    Path("other.jsonl").write_text('{"file": "a.c"}\n')
    Path("newer.jsonl").write_text(json.dumps({"featlog": {"format_version": 2}}))
    for name, cause in {
        "t.csv": "CSV has no place for a fingerprint",
        "other.parquet": "no fingerprint",
        "other.npz": "no fingerprint",
        "other.jsonl": "no fingerprint",
        "newer.jsonl": "format version is 2, and this featlog reads 1",
        "t.txt": "must end in .parquet",
    }.items():
        with pytest.raises(FeatlogError, match=cause):
            FeatureTable.load(name)


def test_json_lines_that_were_joined_must_match():
    table_of().save("a.jsonl")
    table_of(stage="source").save("b.jsonl")
    Path("same.jsonl").write_text(Path("a.jsonl").read_text() * 2)
    Path("mixed.jsonl").write_text(Path("a.jsonl").read_text() + Path("b.jsonl").read_text())
    assert len(FeatureTable.load("same.jsonl")) == 4
    with pytest.raises(FeatlogError, match="line 3 don't match:\n  stage: early against source"):
        FeatureTable.load("mixed.jsonl")


def test_concat_keeps_rows_in_order():
    joined = FeatureTable.concat([table_of(), table_of({"blocks": [5, 6], "ratio": [0.0, 1.0]})])
    assert joined.to_arrow()["blocks"].to_pylist() == [3, None, 5, 6]
    assert joined.fingerprint == FINGERPRINT


@pytest.mark.parametrize(
    ("other", "difference"),
    [
        (table_of(gcc_version="11.3.0"), "GCC version: 12.2.0 against 11.3.0"),
        (table_of(target="aarch64"), "target: x86_64-linux-gnu against aarch64"),
        (
            table_of(rules="def"),
            "rules: the same columns are defined differently (abc against def)",
        ),
        (table_of({"blocks": [1, 2]}, rules="def"), "columns only in table 1: ratio"),
        (table_of(dict(reversed(VALUES.items()))), "columns: the same ones, in another order"),
        (
            FeatureTable(pa.table({"file": ["a", "b"]} | VALUES), "file", FINGERPRINT),
            "level: function against file",
        ),
    ],
)
def test_a_mismatch_says_what_differs(other, difference):
    with pytest.raises(FeatlogError) as raised:
        FeatureTable.concat([table_of(), table_of(), other])
    assert str(raised.value) == f"table 1 and table 3 don't match:\n  {difference}"
    with pytest.raises(FeatlogError, match="this table and the other don't match"):
        table_of().check_compatible(other)


def lines_of(count, **fingerprint):
    data = pa.table({"file": [f"{k}.c" for k in range(count)], "x": range(count)})
    FeatureTable(data, "file", replace(FINGERPRINT, **fingerprint)).save("t.jsonl")
    return Path("t.jsonl").read_text().splitlines(keepends=True)


def loaded(lines):
    Path("t.jsonl").write_text("".join(lines))
    return FeatureTable.load("t.jsonl")


@pytest.mark.filterwarnings("error")
def test_json_lines_cut_at_a_line_end_are_refused_wherever_they_are_joined():
    four, three = lines_of(4), lines_of(3)
    for cut in (four[:3], four[:1], four[:3] + three, three + four[:2], four + four[:1] + four):
        with pytest.raises(FeatlogError, match=r"t\.jsonl: it was cut short, and lacks [123] of"):
            loaded(cut)
    assert len(loaded(four[::-1] + three + four)) == 11


def test_json_lines_that_were_filtered_load_with_a_warning():
    with pytest.warns(FeatlogWarning, match="lacks 2 of the 4 rows"):
        assert loaded(lines_of(4)[1::2]).keys == [("1.c",), ("3.c",)]


@pytest.mark.filterwarnings("error")
def test_json_lines_without_row_numbers_load_as_they_are():
    record = {"format_version": 1, "level": "file", "fingerprint": asdict(FINGERPRINT)}
    first_release = json.dumps({"file": "old.c", "x": 7, "featlog": record}) + "\n"
    assert loaded([first_release, *lines_of(2)]).to_numpy().tolist() == [[7], [0], [1]]
