"""The relations of one evaluation, and what it has spent of its limits."""

import time
from collections.abc import Iterable

from ..limits import Limits
from .relations import Tuples

_BYTES_PER_ROW = 200
_ROWS_PER_STEP = 20
"""What a step costs when it has no rows."""


class OverLimitError(Exception):
    """The argument names the limit."""


class TooMuchWorkError(Exception):
    """Another engine would be quicker."""


class State:
    def __init__(self, limits: Limits, most_work: float) -> None:
        """`most_work` is in rows."""
        self.relations: dict[str, Tuples] = {}
        self.newest: dict[str, Tuples] = {}
        self.has_undefined = False
        self._limits, self._work_left = limits, most_work
        self._deadline = time.monotonic() + limits.seconds
        self._room = limits.memory_mb * 2**20 // _BYTES_PER_ROW

    def spend(self, rows: int, held: int = 0) -> None:
        """Comes before that many rows are made. With earlier ones, `held` are in memory."""
        self._work_left -= rows + _ROWS_PER_STEP
        if self._work_left < 0:
            raise TooMuchWorkError
        if max(rows, held) > self._room:
            raise OverLimitError(self._limits.memory_limit)
        if time.monotonic() > self._deadline:
            raise OverLimitError(self._limits.time_limit)

    def spend_text(self, parts: Iterable[object]) -> None:
        self.keep(sum(len(part) for part in parts if isinstance(part, str)) // _BYTES_PER_ROW)

    def keep(self, rows: int) -> None:
        self.spend(rows)
        self._room -= rows
