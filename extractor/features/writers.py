"""Writes a feature table to a file: atomically, and as the same bytes every time."""

import io
import json
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa

from ..options import PathLike
from ..output import writing

if TYPE_CHECKING:
    from .table import FeatureTable

RECORD_KEY = "featlog"
"""The name under which every format keeps the format version, level and fingerprint."""

_ROWS_AT_ONCE = 4096
_ZIP_EPOCH = (1980, 1, 1, 0, 0, 0)
# A leading apostrophe gets another one too, so that removing one always gives the text back.
_FORMULA_START = re.compile(r"['\t\r\n]|\s*[-=+@]")
# Spreadsheets in many locales split at semicolons or tabs.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def save_table(table: "FeatureTable", path: PathLike) -> None:
    """In the format that the extension names."""
    with writing(path, SUFFIXES) as stream:
        if write := _ROW_WRITERS.get(Path(path).suffix.lower()):
            write(table.to_arrow(), stream)
        else:
            _write_npz(table, stream)


def save_rows(data: pa.Table, path: PathLike) -> None:
    """Any table of numbers and text, without a record."""
    with writing(path, ROW_SUFFIXES) as stream:
        _ROW_WRITERS[Path(path).suffix.lower()](data, stream)


def write_csv(data: pa.Table, text_stream: TextIO) -> None:
    """Writes a header and the rows. A null is an empty cell."""
    write_csv_rows(chain([data.column_names], _rows(data)), text_stream)


class Flags(str):
    """Flags that GCC itself lists. They start like a formula, but a shell needs them unmarked."""


def write_csv_rows(rows: Iterable[Iterable[object]], text_stream: TextIO) -> None:
    for row in rows:
        text_stream.write(",".join(map(_csv_cell, row)) + "\n")


def _csv_cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else repr(value)
    text = f"'{value}" if _FORMULA_START.match(value) and not isinstance(value, Flags) else value
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _rows(data: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in data.to_batches(_ROWS_AT_ONCE):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _record(data: pa.Table) -> str:
    return str((data.schema.metadata or {}).get(RECORD_KEY.encode(), b""), "utf-8")


def _write_csv_bytes(data: pa.Table, stream: BinaryIO) -> None:
    text_stream = io.TextIOWrapper(stream, encoding="utf-8", newline="")
    write_csv(data, text_stream)
    text_stream.detach()


def _write_json_lines(data: pa.Table, stream: BinaryIO) -> None:
    names, record = data.column_names, json.loads(_record(data) or "{}")
    encode = json.JSONEncoder(separators=(",", ":")).encode
    for number, row in enumerate(_rows(data), 1):
        # JSON has no infinity and no NaN.
        values = [None if type(v) is float and not math.isfinite(v) else v for v in row]
        line = dict(zip(names, values, strict=True))
        if record:  # With the numbers, a file that is cut at a line end shows it.
            line[RECORD_KEY] = record | {"row": number, "rows": len(data)}
        stream.write(encode(line).encode() + b"\n")


def _write_parquet(data: pa.Table, stream: BinaryIO) -> None:
    import pyarrow.parquet

    # Page boundaries follow chunk boundaries, which depend on how the work was split.
    pyarrow.parquet.write_table(data.combine_chunks(), stream)


def _write_npz(table: "FeatureTable", stream: BinaryIO) -> None:
    data = table.to_arrow()
    arrays = {"features": table.to_numpy(), "columns": np.array(table.columns, dtype=str)}
    is_integer = [pa.types.is_integer(kind) for kind in data.schema.types]
    keys = data.num_columns - len(table.columns)
    arrays["is_integer"] = np.array(is_integer[keys:], dtype=bool)
    for name, is_number in zip(data.column_names[:keys], is_integer, strict=False):
        arrays[name] = np.array(data[name].to_pylist(), dtype=np.int64 if is_number else str)
    arrays[RECORD_KEY] = np.array(_record(data))
    write_arrays(arrays, stream)


def write_arrays(arrays: Mapping[str, Any], stream: BinaryIO) -> None:
    """An .npz archive without pickles or dates."""
    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy", _ZIP_EPOCH)
            member.compress_type = zipfile.ZIP_DEFLATED
            member.external_attr = 0o644 << 16
            with archive.open(member, "w", force_zip64=True) as content:
                np.save(content, array, allow_pickle=False)


_ROW_WRITERS: dict[str, Callable[[pa.Table, BinaryIO], None]] = {
    ".csv": _write_csv_bytes,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}
ROW_SUFFIXES = tuple(_ROW_WRITERS)
SUFFIXES = (".csv", ".parquet", ".npz", ".jsonl", ".ndjson")
