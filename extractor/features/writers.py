"""Writes a feature table to a file: atomically, and as the same bytes every time."""

import contextlib
import io
import json
import math
import os
import re
import stat
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa

from featlog.extractor.errors import FeatlogError

if TYPE_CHECKING:
    from featlog.extractor.features.table import FeatureTable

RECORD_KEY = "featlog"
"""The name under which every format keeps the format version, level and fingerprint."""

_ROWS_AT_ONCE = 4096
_ZIP_EPOCH = (1980, 1, 1, 0, 0, 0)
# A leading apostrophe gets another one too, so that removing one always gives the text back.
_FORMULA_START = re.compile(r"['\t\r\n]|\s*[-=+@]")
# Spreadsheets in many locales split at semicolons or tabs.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]')


def check_output(path: str | os.PathLike[str]) -> None:
    """Raises FeatlogError if a table could not be saved at `path`. Leaves nothing behind."""
    _writer_for(path)
    with _reported(path):
        temporary = _temporary_beside(_target(path))
        temporary.touch(exist_ok=False)
        temporary.unlink()


def write_file(table: "FeatureTable", path: str | os.PathLike[str]) -> None:
    """Saves in the format that the extension names. A failure leaves an old file whole."""
    write = _writer_for(path)
    with _reported(path):
        target = _target(path)
        temporary = _temporary_beside(target)
        try:
            with temporary.open("xb") as stream:
                write(table, stream)
                stream.flush()
                os.fsync(stream.fileno())
            os.replace(temporary, target)
        finally:
            with contextlib.suppress(OSError):
                temporary.unlink()


def write_csv(table: "FeatureTable", text_stream: TextIO) -> None:
    """Writes a header and the rows. A null is an empty cell."""
    write_csv_rows(chain([table.to_arrow().column_names], _rows(table)), text_stream)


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


def _rows(table: "FeatureTable") -> Iterator[tuple[Any, ...]]:
    for batch in table.to_arrow().to_batches(_ROWS_AT_ONCE):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _record(table: "FeatureTable") -> str:
    return str(table.to_arrow().schema.metadata[RECORD_KEY.encode()], "utf-8")


def _write_csv_bytes(table: "FeatureTable", stream: BinaryIO) -> None:
    text_stream = io.TextIOWrapper(stream, encoding="utf-8", newline="")
    write_csv(table, text_stream)
    text_stream.detach()


def _write_json_lines(table: "FeatureTable", stream: BinaryIO) -> None:
    names = [*table.to_arrow().column_names, RECORD_KEY]
    record = json.loads(_record(table))
    encode = json.JSONEncoder(separators=(",", ":")).encode
    for number, row in enumerate(_rows(table), 1):
        record |= {"row": number, "rows": len(table)}  # A file cut at a line end then shows it.
        # JSON has no infinity and no NaN.
        values = [None if type(v) is float and not math.isfinite(v) else v for v in row]
        stream.write(encode(dict(zip(names, [*values, record], strict=True))).encode() + b"\n")


def _write_parquet(table: "FeatureTable", stream: BinaryIO) -> None:
    import pyarrow.parquet

    # Page boundaries follow chunk boundaries, which depend on how the work was split.
    pyarrow.parquet.write_table(table.to_arrow().combine_chunks(), stream)


def _write_npz(table: "FeatureTable", stream: BinaryIO) -> None:
    data = table.to_arrow()
    arrays = {"features": table.to_numpy(), "columns": np.array(table.columns, dtype=str)}
    is_integer = [pa.types.is_integer(kind) for kind in data.schema.types]
    keys = data.num_columns - len(table.columns)
    arrays["is_integer"] = np.array(is_integer[keys:], dtype=bool)
    for name, is_number in zip(data.column_names[:keys], is_integer, strict=False):
        arrays[name] = np.array(data[name].to_pylist(), dtype=np.int64 if is_number else str)
    arrays[RECORD_KEY] = np.array(_record(table))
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


_Writer = Callable[["FeatureTable", BinaryIO], None]
_WRITERS: dict[str, _Writer] = {
    ".csv": _write_csv_bytes,
    ".parquet": _write_parquet,
    ".npz": _write_npz,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}


def _writer_for(path: str | os.PathLike[str]) -> _Writer:
    if os.path.isdir(path) or os.fspath(path).endswith(os.sep):
        raise _refusal(path, "it is a folder; name a file, such as features.csv")
    extension = Path(path).suffix
    if extension.lower() not in _WRITERS:
        cause = f"unknown extension '{extension}'" if extension else "it has no extension"
        raise _refusal(path, f"{cause}; use one of {', '.join(_WRITERS)}")
    return _WRITERS[extension.lower()]


def _target(path: str | os.PathLike[str]) -> Path:
    """The real file to replace, so that a link is written through."""
    if "\0" in os.fspath(path):
        raise _refusal(path, "a file name can't hold a null character")
    target = Path(os.path.realpath(path))
    try:
        mode = target.stat().st_mode
    except FileNotFoundError:
        if not target.parent.is_dir():
            folder = target.parent if os.path.islink(path) else Path(path).parent
            raise _refusal(path, f"the folder {folder} does not exist") from None
        return target
    if not stat.S_ISREG(mode):
        raise _refusal(path, "it is not a regular file")
    if not os.access(target, os.W_OK):  # a rename would replace it regardless
        raise _refusal(path, "the file is read-only")
    return target


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".featlog-{os.urandom(8).hex()}.tmp")


@contextlib.contextmanager
def _reported(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _refusal(path, error.strerror or str(error)) from None


def _refusal(path: str | os.PathLike[str], cause: str) -> FeatlogError:
    message = f"can't write {os.fspath(path)}: {cause}"
    return FeatlogError(os.fsencode(message).decode("utf-8", "backslashreplace"))
