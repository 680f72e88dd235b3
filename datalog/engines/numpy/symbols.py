"""What one evaluation numbers, whichever engines take part in it: symbols, records and counts."""

from typing import Any

from ...records import Records
from ...schema import Functors


class Symbols:
    def __init__(self, functors: Functors) -> None:
        self.functors = functors
        self.values: list[Any] = []
        self.codes: dict[Any, int] = {}
        self.records = Records()
        self.count = 0
        """The next value of `autoinc`."""
        self.warned: set[str] = set()
