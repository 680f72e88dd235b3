"""Holds arrays in memory while they are few, and then in a temporary file."""

import mmap
import tempfile
import weakref
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import FeatlogError

BYTES_IN_MEMORY = 16 * 2**20


class Spilled(NamedTuple):
    offset: int
    length: int
    dtype: np.dtype[Any]


Held = NDArray[Any] | Spilled


class Spill:
    def __init__(self) -> None:
        self._room = BYTES_IN_MEMORY
        self._file: IO[bytes] | None = None
        self._size = 0
        self._mapping: mmap.mmap | None = None

    def put(self, array: NDArray[Any]) -> Held:
        if array.nbytes <= self._room:
            self._room -= array.nbytes
            return array
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            self._file.seek(self._size)
            unwritten = np.ascontiguousarray(array).data.cast("B")
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            raise FeatlogError(
                f"can't write a temporary file: {error.strerror}; free some space, or set TMPDIR"
            ) from None
        self._size += array.nbytes
        return Spilled(self._size - array.nbytes, len(array), array.dtype)

    def get(self, held: Held) -> NDArray[Any]:
        if not isinstance(held, Spilled):
            return held
        assert self._file is not None
        self._file.seek(held.offset)
        return np.fromfile(self._file, held.dtype, held.length)

    def view(self, held: Held) -> NDArray[Any]:
        """Gives an array that is read from the file as it is used. No `put` may follow."""
        if not isinstance(held, Spilled):
            return held
        assert self._file is not None
        if self._mapping is None:
            self._mapping = mmap.mmap(self._file.fileno(), self._size, access=mmap.ACCESS_READ)
        return np.frombuffer(self._mapping, held.dtype, held.length, held.offset)
