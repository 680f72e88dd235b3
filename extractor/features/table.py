import json
import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from featlog.datalog import plural

from ..errors import FeatlogError, FeatlogWarning, Problem
from ..omissions import Omitted, by_cause
from ..output_files import writing
from ..project.exact_columns import values_of

# A pickled `FeatureExtractor` may look for `Fingerprint` and `Signature` in this module.
from ..project.path_names import a_few
from .fingerprint import Fingerprint, Revisions, Signature, as_record, oldest
from .table_format import FORMAT_VERSION, KEY_COLUMNS, RECORD_KEY
from .table_writers import ROW_WRITERS, TABLE_SUFFIXES, write_npz

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

    from .vectors import Vector

CELLS_PER_PIECE = 2**25


class FeatureTable:
    """Holds key columns that say what each row describes, then one number for each feature.

    A null is a value that is unknown, which is not the same as 0.
    """

    _revisions: Revisions = ()
    _key_columns: tuple[str, ...] = ()
    _build_flags: tuple[str, ...] = ()
    _vectors: "tuple[Vector, ...]" = ()
    """The columns of these wide vectors follow those of `_data`."""
    _omitted: Omitted = MappingProxyType({})

    def __init__(
        self,
        data: pa.Table,
        level: str,
        fingerprint: Fingerprint,
        problems: Sequence[Problem] = (),
        revisions: Revisions = (),
        key_columns: Sequence[str] = (),
        build_flags: Iterable[str] = (),
        omitted: Omitted | None = None,
        vectors: "Sequence[Vector]" = (),
    ) -> None:
        if not key_columns and level not in KEY_COLUMNS:
            raise FeatlogError(f"unknown level '{level}': the levels are {', '.join(KEY_COLUMNS)}")
        self._level = level
        self._key_columns = tuple(key_columns)
        _check_columns(data.schema, level, self.key_columns)
        self._fingerprint = fingerprint
        self._problems = tuple(problems)
        self._omitted = dict(omitted or {})
        self._revisions, self._vectors = revisions, tuple(vectors)
        self._build_flags = tuple(sorted(set(build_flags)))
        self._data = data.replace_schema_metadata({RECORD_KEY: json.dumps(self._record())})

    @property
    def columns(self) -> list[str]:
        """Holds the features' names, in the order of `to_numpy`'s columns."""
        return [*self._dense_columns, *(name for each in self._vectors for name in each.names)]

    @property
    def _dense_columns(self) -> list[str]:
        return list(self._data.column_names[len(self.key_columns) :])

    @property
    def key_columns(self) -> tuple[str, ...]:
        """Holds the names of the columns that say what a row describes."""
        return self._key_columns or KEY_COLUMNS[self._level]

    @property
    def keys(self) -> list[tuple[Any, ...]]:
        """Holds what each row describes, such as `("a.c", "main", 3)`."""
        columns = (values_of(self._data[name]) for name in self.key_columns)
        return list(zip(*columns, strict=True))

    @property
    def level(self) -> str:
        """Holds what a row stands for, such as `function`, `file` or `call`."""
        return self._level

    @property
    def fingerprint(self) -> Fingerprint:
        """Holds the rules, compiler and stage that gave the values."""
        return self._fingerprint

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Holds the inputs whose rows are missing or incomplete."""
        return self._problems

    @property
    def omitted(self) -> Omitted:
        """Lists the code that has no row by cause, each with its `file`, `function` and `line`."""
        return self._omitted

    @property
    def build_flags(self) -> tuple[str, ...]:
        """Lists the optimisation flags behind labels and profile counts, one string a build."""
        return self._build_flags

    def __len__(self) -> int:
        return int(self._data.num_rows)

    def __repr__(self) -> str:
        parts = [plural(len(self), self._level), plural(len(self.columns), "feature")]
        parts += [plural(len(self._problems), "problem")] if self._problems else []
        return f"<FeatureTable: {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        from .notebook_views import table_html

        width = len(self.key_columns) + len(self.columns)
        return table_html(self._data, len(self), width, repr(self).strip("<>"))

    def to_numpy(self) -> "NDArray[np.float64]":
        """Gives a new matrix of rows by features, without the keys. A null becomes NaN."""
        matrix = np.zeros((len(self), len(self.columns)))
        self._fill(matrix)
        first = len(self._dense_columns)
        for vector in self._vectors:
            cells = vector.rows().tocoo()
            matrix[cells.row, cells.col + first] = cells.data
            matrix[~vector.known, first : (first := first + len(vector.names))] = np.nan
        return matrix

    def to_sparse(self, unknown: float = math.nan) -> Any:
        """Gives the same matrix as a `scipy.sparse.csr_array`, with `unknown` for each null."""
        from scipy import sparse

        self._fill(dense := np.empty((len(self), len(self._dense_columns))))
        dense[np.isnan(dense)] = unknown
        parts = [sparse.csr_array(dense), *(vector.with_nan(unknown) for vector in self._vectors)]
        return sparse.hstack(parts, "csr")

    def to_pandas(self) -> "pd.DataFrame":
        """Gives keys and features. `attrs["featlog"]` holds the level and the fingerprint."""
        frame: pd.DataFrame = self.to_arrow().to_pandas()
        frame.attrs[RECORD_KEY] = self._record()
        return frame

    def to_arrow(self) -> pa.Table:
        """Gives keys and features. The `featlog` metadata holds the level and the fingerprint."""
        return self._piece(0, len(self)) if self._vectors else self._data

    def _fill(self, matrix: "NDArray[np.float64]") -> None:
        for index, name in enumerate(self._dense_columns):
            start = 0
            for chunk in filter(len, self._data[name].chunks):
                _copy_values(chunk, matrix[start : start + len(chunk), index])
                start += len(chunk)

    def _piece(self, start: int, stop: int) -> pa.Table:
        columns = self._data.slice(start, stop - start).columns
        columns += [array for vector in self._vectors for array in vector.to_arrow(start, stop)]
        names = [*self.key_columns, *self.columns]
        return pa.Table.from_arrays(columns, names, metadata=self._data.schema.metadata)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .csv, .parquet, .npz, .jsonl or .ndjson file, whole or not at all."""
        with writing(path, TABLE_SUFFIXES) as stream:
            if write := ROW_WRITERS.get(Path(path).suffix.lower()):
                write(pieces_of(self), len(self), stream)
            else:
                dense = replaced(self, self._data, ()).to_numpy()
                write_npz(self._data, dense, self._vectors, stream)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "FeatureTable":
        """Reads a saved .parquet, .npz, .jsonl or .ndjson file, with its level and fingerprint."""
        from .table_readers import read_file

        return read_file(path, FeatureTable)

    @staticmethod
    def concat(tables: Iterable["FeatureTable"]) -> "FeatureTable":
        """Joins the rows of several tables, in order. They must pass `check_compatible`."""
        parts = list(tables)
        if not parts:
            raise FeatlogError("there is no table to concatenate")
        first, *others = map(signature_of_table, parts)
        for number, other in enumerate(others, 2):
            first.check_same(other, "table 1", f"table {number}")
        for number, other in enumerate(others, 2):
            if other.revisions != first.revisions:
                first.warn_of_corrections(other, "table 1", f"table {number}")
                break
        for number, part in enumerate(parts[1:], 2):
            if part.build_flags != parts[0].build_flags:
                _warn_of_builds(parts[0], part, "table 1", f"table {number}")
                break
        if len({tuple(len(each.names) for each in part._vectors) for part in parts}) > 1:
            parts = [replaced(part, part.to_arrow(), ()) for part in parts]
        if len(keys := {part.key_columns for part in parts}) > 1:
            shown = " against ".join(", ".join(each) for each in sorted(keys)[:2])
            raise FeatlogError(f"the tables have different key columns: {shown}")
        try:
            # JSON Lines can't tell the type of a column that is all null.
            data = pa.concat_tables([part._data for part in parts], promote_options="permissive")
        except pa.ArrowException as error:
            raise FeatlogError(f"the tables' key columns have different types: {error}") from None
        problems = [problem for part in parts for problem in part.problems]
        revisions = oldest(part._revisions for part in parts)
        flags = [each for part in parts for each in part.build_flags]
        omitted = by_cause(
            (cause, each) for part in parts for cause, own in part.omitted.items() for each in own
        )
        about = problems, revisions, parts[0].key_columns, flags, omitted
        by_vector = zip(*(part._vectors for part in parts), strict=True)
        vectors = [alike[0].joined(alike) for alike in by_vector]
        return FeatureTable(data, first.level, first.fingerprint, *about, vectors)

    def check_compatible(self, other: "FeatureTable") -> None:
        """Raises FeatlogError, with what differs, unless level, columns and fingerprint agree.

        A `FeatlogWarning` names the columns that featlog corrected between making the two,
        and the `build_flags` if those differ.
        """
        ours, theirs = signature_of_table(self), signature_of_table(other)
        ours.check_same(theirs, "this table", "the other")
        ours.warn_of_corrections(theirs, "this table", "the other")
        if self.build_flags != other.build_flags:
            _warn_of_builds(self, other, "this table", "the other")

    def _record(self) -> dict[str, object]:
        record: dict[str, object] = {
            "format_version": FORMAT_VERSION,
            "level": self._level,
            "fingerprint": as_record(self._fingerprint),
        }
        if self.key_columns != KEY_COLUMNS.get(self._level):
            record["keys"] = list(self.key_columns)
        if self._build_flags:
            record["build_flags"] = list(self._build_flags)
        if self._vectors:
            record["vectors"] = [len(vector.names) for vector in self._vectors]
        return record | ({"revisions": dict(self._revisions)} if self._revisions else {})


def _warn_of_builds(one: FeatureTable, other: FeatureTable, name: str, other_name: str) -> None:
    builds = (
        a_few([f"`{flags}`" if flags else "no flags" for flags in x.build_flags])
        for x in (one, other)
    )
    shown = " against ".join(each or "unknown flags" for each in builds)
    message = f"the labels of {name} and {other_name} come from different builds: {shown}"
    warnings.warn(message, FeatlogWarning, stacklevel=3)


def parts_of(table: FeatureTable) -> "tuple[pa.Table, tuple[Vector, ...]]":
    return table._data, table._vectors


def replaced(
    table: FeatureTable, data: pa.Table, vectors: "Sequence[Vector]", **changes: Any
) -> FeatureTable:
    """Gives a copy of `table` with other content. `changes` are arguments of `FeatureTable`."""
    kept = "level", "fingerprint", "problems", "key_columns", "build_flags", "omitted"
    about = {name: getattr(table, name) for name in kept}
    about["revisions"] = table._revisions
    return FeatureTable(data, vectors=vectors, **about | changes)


def pieces_of(table: FeatureTable) -> Iterator[pa.Table]:
    """Gives some rows at a time, since a wide vector may not fit in memory when it is dense."""
    if not (table._vectors and len(table)):
        yield table.to_arrow()
        return
    step = max(1, CELLS_PER_PIECE // len(table.columns))
    for start in range(0, len(table), step):
        yield table._piece(start, min(start + step, len(table)))


def signature_of_table(table: FeatureTable) -> Signature:
    return Signature(table.level, tuple(table.columns), table.fingerprint, table._revisions)


def _check_columns(schema: pa.Schema, level: str, keys: tuple[str, ...]) -> None:
    if tuple(schema.names[: len(keys)]) != keys:
        raise FeatlogError(f"a {level} table must start with the columns {', '.join(keys)}")
    for name, count in Counter([*schema.names, RECORD_KEY]).items():
        if count > 1:
            raise FeatlogError(f"a feature can't be called '{name}': the table uses that name")
    for column in list(schema)[len(keys) :]:
        if column.type not in (pa.int64(), pa.float64()):
            raise FeatlogError(f"the feature '{column.name}' is {column.type}, not int64 or double")


def _copy_values(chunk: pa.Array, target: "NDArray[np.float64]") -> None:
    # Arrow's own conversion imports pandas, which takes longer than a small extraction.
    validity, values = chunk.buffers()
    end = chunk.offset + len(chunk)
    dtype = "int64" if chunk.type == pa.int64() else "float64"
    target[:] = np.frombuffer(values, dtype, count=end)[chunk.offset :]
    if chunk.null_count:
        valid = np.unpackbits(np.frombuffer(validity, np.uint8), count=end, bitorder="little")
        target[valid[chunk.offset :] == 0] = np.nan
