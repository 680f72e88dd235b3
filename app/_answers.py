"""Holds what the functions for authors of rules give. Each shows itself in a notebook."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from featlog.datalog import plural, rows_of
from featlog.extractor import Finding, explanation_html, table_html

if TYPE_CHECKING:
    import pandas as pd

_ROWS_PRINTED = 20


class Answer:
    """Holds the rows of a query. It is true if there are any, and gives them as tuples.

    Whatever else an Arrow table has, such as `to_pylist` or `column_names`, it has too.
    """

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def to_arrow(self) -> pa.Table:
        return self._table

    def to_pandas(self) -> "pd.DataFrame":
        frame: pd.DataFrame = self._table.to_pandas()
        return frame

    def __len__(self) -> int:
        return int(self._table.num_rows)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return iter(rows_of(self._table))

    def __getitem__(self, column: str) -> pa.ChunkedArray:
        return self._table[column]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._table, name)

    def __repr__(self) -> str:
        if not self._table.num_columns:
            return "yes" if self else "no"
        start = rows_of(self._table.slice(0, _ROWS_PRINTED))
        rows = [self._table.column_names, *(list(map(str, row)) for row in start)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([*lines, f"({plural(len(self), 'row')})"])

    def _repr_html_(self) -> str | None:
        width = self._table.num_columns
        return (
            table_html(self._table, len(self), width, plural(len(self), "row")) if width else None
        )


class Explanation(str):
    """Is the text that `featlog explain` prints."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return explanation_html(self)


class CheckResult(list[Finding]):
    """Lists the errors and warnings of some rules."""

    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "no error and no warning"


@dataclass(frozen=True, repr=False)
class Expectations:
    """Tells how the `// expect:` comments fared. It is true if none has failed."""

    passed: int
    failures: Sequence[str]

    def __bool__(self) -> bool:
        return not self.failures

    def __repr__(self) -> str:
        return "\n".join([*self.failures, f"{self.passed} passed, {len(self.failures)} failed"])
