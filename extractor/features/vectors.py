"""Keeps the columns of a vector sparse, in blocks of rows, so joining tables copies nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy import sparse

from featlog.datalog import arrow_tables as arrow

Matrix = Any  # a `scipy.sparse.csr_array`


def compact(matrix: Matrix) -> Matrix:
    """Brings a matrix into one canonical form. Counts take a third of the room as 16 bits."""
    matrix = sparse.csr_array(matrix)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    is_small = matrix.dtype.kind == "i" and (np.abs(matrix.data) < 2**15).all()
    data = matrix.data.astype(np.int16 if is_small else matrix.dtype)
    index = np.int32 if matrix.nnz < 2**31 else np.int64
    parts = data, matrix.indices.astype(index), matrix.indptr.astype(index)
    return sparse.csr_array(parts, shape=matrix.shape)


def from_cells(
    rows: NDArray[Any], slots: NDArray[Any], values: NDArray[Any], shape: tuple[int, int]
) -> Matrix:
    return compact(sparse.coo_array((values, (rows, slots)), shape=shape))


def gathered(matrix: Matrix, positions: NDArray[Any], groups: NDArray[Any], count: int) -> Matrix:
    """Gives a row for each group, which is the sum of the matrix's rows at its positions."""
    ones = np.ones(len(groups), np.int64)
    chooser = sparse.csr_array((ones, (groups, positions)), shape=(count, matrix.shape[0]))
    return compact(chooser @ matrix)


def stacked(blocks: Sequence[Matrix], width: int) -> Matrix:
    return sparse.vstack(blocks, "csr") if blocks else sparse.csr_array((0, width), dtype=np.int16)


@dataclass(frozen=True)
class Vector:
    names: Sequence[str]
    is_whole: bool
    blocks: tuple[Matrix, ...]
    known: NDArray[np.bool_]
    """A row's slots are all known, or none is."""

    @classmethod
    def of_columns(cls, data: pa.Table | pa.RecordBatch) -> Self:
        is_whole = all(pa.types.is_integer(kind) for kind in data.schema.types)
        known = np.asarray(data.column(0).is_valid())
        dense = (
            np.array([arrow.to_numpy(column) for column in data.columns])
            if len(data)
            else np.zeros((data.num_columns, 0))
        )
        dense[:, ~known] = 0
        return cls(data.schema.names, is_whole, (compact(sparse.csc_array(dense.T)),), known)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        is_whole = all(part.is_whole or not part.known.any() for part in parts)
        blocks = tuple(block for part in parts for block in part.blocks)
        return cls(parts[0].names, is_whole, blocks, np.concatenate([x.known for x in parts]))

    def rows(self, start: int = 0, stop: int | None = None) -> Matrix:
        stop = len(self.known) if stop is None else stop
        firsts = accumulate((block.shape[0] for block in self.blocks), initial=0)
        parts = [
            block[max(0, start - first) : stop - first]
            for first, block in zip(firsts, self.blocks, strict=False)
            if first < stop and start < first + block.shape[0]
        ]
        return stacked(parts, len(self.names))

    def spread(self, places: NDArray[np.int64], count: int) -> Self:
        """Puts the rows at `places` among `count` rows, of which the others are unknown."""
        known = np.zeros(count, np.bool_)
        known[places] = self.known
        block = gathered(self.rows(), np.arange(len(places)), places, count)
        return replace(self, blocks=(block,), known=known)

    def to_arrow(self, start: int = 0, stop: int | None = None) -> Iterator[pa.Array]:
        """Gives a column for each slot. The slots that hold only zeros share one array."""
        by_slot, known = self.rows(start, stop).tocsc(), self.known[start:stop]
        zeros = np.zeros(len(known), np.int64 if self.is_whole else np.float64)
        empty = arrow.numbers(zeros, None if known.all() else known)
        bounds = by_slot.indptr.tolist()
        for first, end in pairwise(bounds):
            if first == end:
                yield empty
                continue
            values = zeros.copy()
            values[by_slot.indices[first:end]] = by_slot.data[first:end]
            yield pa.Array.from_buffers(
                empty.type, len(values), [empty.buffers()[0], pa.py_buffer(values)]
            )

    def with_nan(self, unknown: float) -> Matrix:
        """Gives a matrix of floats, with `unknown` in every cell of an unknown row."""
        matrix = self.rows().astype(np.float64)
        if unknown == 0 or self.known.all():
            return matrix
        marks = sparse.csr_array(np.where(self.known, 0, unknown)[:, None])
        return matrix + marks @ sparse.csr_array(np.ones((1, len(self.names))))


def marked_matrix(dense: NDArray[np.float64], vectors: Sequence[Vector]) -> Matrix:
    """Joins all features in one matrix. An unknown vector has a NaN in its first slot."""
    is_exact = np.array_equal(dense.astype(np.float32), dense, equal_nan=True) and all(
        block.dtype == np.int16 for vector in vectors for block in vector.blocks
    )
    kind = np.float32 if is_exact else np.float64
    parts = [sparse.csr_array(dense, dtype=kind)]
    for vector in vectors:
        rows = np.flatnonzero(~vector.known)
        shape = len(dense), len(vector.names)
        marks = from_cells(rows, np.zeros_like(rows), np.full(len(rows), np.nan, kind), shape)
        parts.append(vector.rows().astype(kind) + marks)
    return sparse.hstack(parts, "csr")


def unmarked(matrix: Matrix, names: Sequence[str], is_whole: bool) -> Vector:
    known = ~np.isnan(matrix[:, :1].toarray()[:, 0])
    matrix.data[np.isnan(matrix.data)] = 0
    block = compact(matrix.astype(np.int64 if is_whole else np.float64))
    return Vector(names, is_whole, (block,), known)
