"""Writes a feature table to a file: atomically, and as the same bytes every time."""

import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa

from ..options import PathLike
from ..output_files import writing
from ..project.exact_columns import values_of
from ..project.json_numbers import json_text
from .table_format import EXACT_KEYS, MISSING_CELLS, RECORD_KEY, SPARSE_NPZ_VERSION, npz_name

if TYPE_CHECKING:
    from .vectors import Vector
_CELLS_AT_ONCE = 2**20
# NumPy pads each text of an array to the length of the longest.
_MOST_PADDED_CHARACTERS = 2**28
_ZIP_EPOCH = (1980, 1, 1, 0, 0, 0)
# A leading apostrophe gets another one too, so that removing one always gives the text back.
_FORMULA_START = re.compile(r"(?![-+][0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?\Z)(['\t\r\n]|\s*[-=+@])")
# Spreadsheets in many locales split at semicolons or tabs.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def save_rows(data: pa.Table, path: PathLike) -> None:
    with writing(path, ROW_SUFFIXES) as stream:
        ROW_WRITERS[Path(path).suffix.lower()]([data], len(data), stream)


def write_csv(pieces: Iterable[pa.Table], text_stream: TextIO) -> None:
    """Writes a header and the rows. A null is an empty cell."""
    for number, data in enumerate(pieces):
        write_csv_rows(chain([] if number else [data.column_names], _rows(data)), text_stream)


class Flags(str):
    """Marks flags that GCC lists. They start like a formula, but a shell needs them unchanged."""


def write_csv_rows(rows: Iterable[Iterable[object]], text_stream: TextIO) -> None:
    for row in rows:
        text_stream.write(",".join(map(_csv_cell, row)) + "\n")


def _csv_cell(value: object) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else repr(value)
    value = _as_text(value)
    text = f"'{value}" if _FORMULA_START.match(value) and not isinstance(value, Flags) else value
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _as_text(value: object) -> str:
    """Gives any value as text, since the columns that come with snippets may hold anything."""
    if isinstance(value, list | dict):
        return json_text(value, partial(json.dumps, default=_as_text, ensure_ascii=False))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value if isinstance(value, str) else "" if value is None else str(value)


def _rows(data: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in data.to_batches(max(64, _CELLS_AT_ONCE // max(1, data.num_columns))):
        yield from zip(*map(values_of, batch.columns), strict=True)


def _record(data: pa.Table) -> str:
    return str((data.schema.metadata or {}).get(RECORD_KEY.encode(), b""), "utf-8")


def _write_csv_bytes(pieces: Iterable[pa.Table], count: int, stream: BinaryIO) -> None:
    text_stream = io.TextIOWrapper(stream, "utf-8", "backslashreplace", newline="")
    write_csv(pieces, text_stream)
    text_stream.detach()


def _write_json_lines(pieces: Iterable[pa.Table], count: int, stream: BinaryIO) -> None:
    encode, number = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode, 0
    for data in pieces:
        names, record = data.column_names, json.loads(_record(data) or "{}")
        holds_json = pa.json_() in data.schema.types
        for row in _rows(data):
            # JSON has no infinity and no NaN.
            values = [None if type(v) is float and not math.isfinite(v) else v for v in row]
            line, number = dict(zip(names, values, strict=True)), number + 1
            if record:  # With the numbers, a file that is cut at a line end shows it.
                line[RECORD_KEY] = record | {"row": number, "rows": count}
            text = json_text(line, encode) if holds_json else encode(line)
            stream.write(text.encode() + b"\n")


def _write_parquet(pieces: Iterable[pa.Table], count: int, stream: BinaryIO) -> None:
    import pyarrow.parquet

    with ExitStack() as stack:
        writer = None
        for data in pieces:
            is_wide = "vectors" in json.loads(_record(data) or "{}")
            if writer is None:
                writer = pyarrow.parquet.ParquetWriter(
                    stream, data.schema, write_statistics=not is_wide
                )
                stack.enter_context(writer)
            # Page boundaries follow chunk boundaries, which depend on how the work was split.
            writer.write_table(data.combine_chunks())
            del data


def write_npz(data: pa.Table, dense: Any, vectors: "Sequence[Vector]", stream: BinaryIO) -> None:
    """Writes the keys of `data`, its features as the matrix `dense`, and the wide vectors."""
    record, keys = json.loads(_record(data)), data.num_columns - dense.shape[1]
    names = [*data.column_names[keys:], *(name for each in vectors for name in each.names)]
    is_integer = [pa.types.is_integer(kind) for kind in data.schema.types[keys:]]
    is_integer += [vector.is_whole for vector in vectors for _ in vector.names]
    if vectors:
        record["format_version"] = SPARSE_NPZ_VERSION
    arrays = _sparse_arrays(dense, vectors) if vectors else {"features": dense}
    arrays |= {"columns": np.array(names, dtype=str), "is_integer": np.array(is_integer, bool)}
    arrays |= _key_arrays(data.select(range(keys)), is_sparse=bool(vectors))
    arrays[RECORD_KEY] = np.array(json.dumps(record))
    write_arrays(arrays, stream)


def _sparse_arrays(dense: Any, vectors: "Sequence[Vector]") -> dict[str, Any]:
    """Gives what `scipy.sparse.load_npz` reads. An unknown vector has a NaN in its first slot."""
    from .vectors import marked_matrix

    matrix = marked_matrix(dense, vectors)
    arrays = {name: getattr(matrix, name) for name in ("data", "indices", "indptr", "shape")}
    return arrays | {"format": np.array(b"csr"), "_is_array": np.array(True)}


def _key_arrays(keys: pa.Table, *, is_sparse: bool) -> dict[str, Any]:
    arrays, are_exact = {}, True
    for name, column in zip(keys.column_names, keys.columns, strict=True):
        if (plain := plain_array(column)) is not None:
            arrays[npz_name(name, is_sparse)] = plain
        if column.null_count:
            arrays[MISSING_CELLS.format(name)] = np.asarray(column.is_null())
        are_exact &= plain is not None and _holds_exactly(plain, column)
    if not are_exact:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, keys.schema.remove_metadata()) as writer:
            writer.write_table(keys.combine_chunks())
        arrays[EXACT_KEYS] = np.frombuffer(sink.getvalue(), np.uint8)
    return arrays


def _holds_exactly(plain: Any, column: pa.ChunkedArray) -> bool:
    pairs = zip(values_of(column), plain.tolist(), strict=True)
    is_same_type = pa.from_numpy_dtype(plain.dtype) == column.type
    return is_same_type and all(value is None or value == held for value, held in pairs)


def plain_array(column: pa.ChunkedArray) -> Any:
    """Gives a column as a NumPy array, or None for texts that would take too much memory."""
    kind, values = column.type, values_of(column)
    if pa.types.is_integer(kind) and not column.null_count:
        return np.array(values, np.uint64 if kind == pa.uint64() else np.int64)
    if pa.types.is_floating(kind) or (
        pa.types.is_integer(kind) and all(x is None or abs(x) <= 2**53 for x in values)
    ):
        return np.array(values, np.float64)
    if pa.types.is_boolean(kind) and not column.null_count:
        return np.array(values, bool)
    texts = list(map(_as_text, values))
    is_modest = len(texts) * max(map(len, texts), default=0) <= _MOST_PADDED_CHARACTERS
    return np.array(texts, str) if is_modest else None


def write_arrays(arrays: Mapping[str, Any], stream: BinaryIO) -> None:
    """Writes an .npz archive without pickles or dates."""
    import zipfile

    with zipfile.ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy", _ZIP_EPOCH)
            member.compress_type = zipfile.ZIP_DEFLATED
            member.external_attr = 0o644 << 16
            with archive.open(member, "w", force_zip64=True) as content:
                np.save(content, array, allow_pickle=False)


ROW_WRITERS: dict[str, Callable[[Iterable[pa.Table], int, BinaryIO], None]] = {
    ".csv": _write_csv_bytes,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}
ROW_SUFFIXES = tuple(ROW_WRITERS)
TABLE_SUFFIXES = (".csv", ".parquet", ".npz", ".jsonl", ".ndjson")
