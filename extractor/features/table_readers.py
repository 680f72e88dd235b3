"""Reads back what `table_writers` saved: the data, and the record of how it was made."""

import json
import os
import warnings
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from ..errors import FeatlogError, FeatlogWarning
from ..project.exact_columns import column_of
from ..project.json_numbers import number_of
from ..project.path_names import printable
from .fingerprint import Fingerprint, Revisions, Signature, oldest
from .table_format import (
    EXACT_KEYS,
    FORMAT_VERSION,
    KEY_COLUMNS,
    MISSING_CELLS,
    RECORD_KEY,
    SPARSE_NPZ_VERSION,
    npz_name,
)

if TYPE_CHECKING:
    from .vectors import Vector

_DAMAGE = (
    ValueError, LookupError, TypeError, AttributeError, OverflowError, EOFError,
    zipfile.BadZipFile, zlib.error, pa.ArrowException,
)  # fmt: skip
_NO_RECORD = "it has no fingerprint, so featlog did not write it"


class _Record(NamedTuple):
    level: str
    fingerprint: Fingerprint
    revisions: Revisions
    keys: tuple[str, ...]
    widths: tuple[int, ...] = ()
    build_flags: tuple[str, ...] = ()


_Content = tuple[pa.Table, _Record, "Sequence[Vector]"]


_Table = TypeVar("_Table")


def read_file(path: str | os.PathLike[str], make_table: Callable[..., _Table]) -> _Table:
    try:
        read = _reader_for(Path(path).suffix.lower())
        with open(path, "rb") as stream:
            data, record, vectors = read(stream)
        about = record.level, record.fingerprint, (), record.revisions, record.keys
        return make_table(data, *about, record.build_flags, vectors=vectors)
    except FeatlogError as error:
        cause = str(error)
    except OSError as error:
        cause = error.strerror or f"it is damaged ({error})"
    except _DAMAGE:
        cause = "it is damaged, or is not a feature table"
    raise FeatlogError(f"can't load {printable(path)}: {cause}")


def _reader_for(extension: str) -> Callable[[BinaryIO], _Content]:
    readers = {".parquet": _read_parquet, ".npz": _read_npz}
    readers |= dict.fromkeys((".jsonl", ".ndjson"), _read_json_lines)
    if extension == ".csv":
        raise FeatlogError("CSV has no place for a fingerprint; save as .parquet, or use pandas")
    if extension not in readers:
        raise FeatlogError(f"its name must end in {' or '.join(readers)}")
    return readers[extension]


def _checked(record: Any, expected: int = FORMAT_VERSION) -> _Record:
    if (version := record["format_version"]) != expected:
        raise FeatlogError(f"its format version is {version!r}, and this featlog reads {expected}")
    revisions = tuple((name, int(n)) for name, n in record.get("revisions", {}).items())
    keys = tuple(record.get("keys") or KEY_COLUMNS.get(record["level"], ()))
    widths = tuple(map(int, record.get("vectors", ())))
    about = revisions, keys, widths, tuple(map(str, record.get("build_flags", ())))
    return _Record(record["level"], Fingerprint(**record["fingerprint"]), *about)


def _spans(record: _Record, column_count: int) -> list[range]:
    bounds = accumulate(record.widths, initial=column_count - sum(record.widths))
    return [range(*pair) for pair in pairwise(bounds)]


def _split(pieces: Iterable[pa.Table], record: _Record) -> _Content:
    """Joins the pieces of a table, and makes each sparse before the next is read."""
    if not record.widths:
        return pa.concat_tables(pieces), record, ()
    from .vectors import Vector

    dense, parts = [], []
    for piece in pieces:
        spans = _spans(record, piece.num_columns)
        dense.append(piece.select(range(spans[0].start)))
        parts.append([Vector.of_columns(piece.select(span)) for span in spans])
    return pa.concat_tables(dense), record, [Vector.joined(x) for x in zip(*parts, strict=True)]


def _read_parquet(stream: BinaryIO) -> _Content:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(stream)
    if (text := (file.schema_arrow.metadata or {}).get(RECORD_KEY.encode())) is None:
        raise FeatlogError(_NO_RECORD)
    record = _checked(json.loads(text))
    if not (record.widths and file.num_row_groups):
        return _split([file.read(use_threads=False)], record)
    groups = range(file.num_row_groups)
    return _split((file.read_row_group(k, use_threads=False) for k in groups), record)


def _read_npz(stream: BinaryIO) -> _Content:
    with np.load(stream, allow_pickle=False) as stored:
        if RECORD_KEY not in stored:
            raise FeatlogError(_NO_RECORD)
        written = json.loads(stored[RECORD_KEY].item())
        is_sparse = "vectors" in written
        record = _checked(written, SPARSE_NPZ_VERSION if is_sparse else FORMAT_VERSION)
        columns = _key_columns(stored, record.keys, is_sparse=is_sparse)
        names, are_whole = stored["columns"].tolist(), stored["is_integer"]
        spans = _spans(record, len(names))
        dense, vectors = _sparse_features(stored, spans) if is_sparse else (stored["features"], [])
        count = len(names) - sum(record.widths)
        for name, is_whole, values in zip(names[:count], are_whole[:count], dense.T, strict=True):
            # The greatest whole numbers were rounded up to 2^63, which is none.
            held = np.minimum(values, np.nextafter(2.0**63, 0)) if is_whole else values
            column = pa.array(held, mask=np.isnan(values))
            columns[name] = column.cast(pa.int64()) if is_whole else column
    return pa.table(columns), record, vectors


def _key_columns(stored: Any, names: Sequence[str], *, is_sparse: bool) -> dict[str, Any]:
    if EXACT_KEYS in stored:
        keys = pa.ipc.open_stream(stored[EXACT_KEYS].tobytes()).read_all()
        keys.validate(full=True)
        return {name: keys[name] for name in names}
    masks = {name: stored.get(MISSING_CELLS.format(name)) for name in names}
    return {name: pa.array(stored[npz_name(name, is_sparse)], mask=masks[name]) for name in names}


def _sparse_features(stored: Any, spans: Sequence[range]) -> "tuple[Any, list[Vector]]":
    from scipy import sparse

    from .vectors import unmarked

    parts = tuple(stored[name] for name in ("data", "indices", "indptr"))
    matrix = sparse.csr_array(parts, shape=tuple(stored["shape"]))
    matrix.check_format()
    names, are_whole = stored["columns"].tolist(), stored["is_integer"]
    cuts = (slice(span.start, span.stop) for span in spans)
    vectors = [unmarked(matrix[:, cut], names[cut], bool(are_whole[cut.start])) for cut in cuts]
    return matrix[:, : spans[0].start].toarray().astype(np.float64), vectors


def _read_json_lines(stream: BinaryIO) -> _Content:
    columns: dict[str, list[Any]] = {}
    first, flags = None, set[str]()
    by_revisions: dict[Revisions, tuple[int, Signature]] = {}
    numbered = Counter[tuple[int, int]]()
    for number, line in enumerate(stream, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line, parse_float=number_of)
        except ValueError:
            raise FeatlogError(f"line {number} is not JSON") from None
        if RECORD_KEY not in row:
            raise FeatlogError(_NO_RECORD if first is None else f"line {number} has no fingerprint")
        level, fingerprint, revisions, keys, widths, own = _checked(record := row.pop(RECORD_KEY))
        flags.update(own)
        if "rows" in record:
            numbered[int(record["rows"]), int(record["row"])] += 1
        # Such files are easily joined end to end, so each line is checked against the first.
        signature = Signature(level, tuple(row), fingerprint, revisions)
        by_revisions.setdefault(revisions, (number, signature))
        first = first or signature
        first.check_same(signature, "its first row", f"line {number}")
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    if first is None:
        raise FeatlogError("it has no row, and so no fingerprint")
    _check_whole(numbered, printable(stream.name))
    for number, other in by_revisions.values():
        first.warn_of_corrections(other, f"line 1 of {printable(stream.name)}", f"line {number}")
    arrays = {name: (column_of if name in keys else pa.array)(x) for name, x in columns.items()}
    typed = {n: a.cast(pa.float64()) if a.type == pa.null() else a for n, a in arrays.items()}
    found = _Record(first.level, first.fingerprint, oldest(by_revisions), keys, widths, (*flags,))
    return _split([pa.table(typed)], found)


def _check_whole(numbered: Counter[tuple[int, int]], name: str) -> None:
    """Looks for gaps in the rows' numbers, which are counted by size since tables may be joined.

    A table that only lacks its end was cut short. Other gaps are taken for the user's choice.
    """
    by_size: dict[int, dict[int, int]] = defaultdict(dict)
    for (size, row), times in numbered.items():
        by_size[size][row] = times
    for size, rows in by_size.items():
        copies = max(rows.values())
        if not (missing := copies * size - sum(rows.values())):
            continue
        lacks = f"{missing} of the {copies * size} rows that were written"
        if all(row == 1 or rows.get(row - 1, 0) >= times for row, times in rows.items()):
            raise FeatlogError(f"it was cut short, and lacks {lacks}; pandas can read the rest")
        warnings.warn(f"{name} lacks {lacks}", FeatlogWarning, stacklevel=5)
