"""Runs a plan in a private, in-memory DuckDB."""

import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache

import duckdb
import pyarrow

from ... import core
from ...check.checked_program import CheckedProgram
from ...rule_errors import EvaluationError
from ...rule_schema import Relation
from ..limits import Limits, runaway
from ..timings import open_timings
from .sql_clauses import FAULT_MARK, numbered
from .sql_plan import Plan, column_types, no_rows

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "threads": 1,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "temp_directory": "",
    "enable_external_access": False,
}
_BATCH_ROWS = 2**17
_FEW_ROWS = 50_000
_OPTIMIZERS_FOR_MANY_ROWS = (
    "compressed_materialization,common_subplan,statistics_propagation,join_filter_pushdown"
)
_plan = lru_cache(maxsize=16)(Plan)


def run(
    program: CheckedProgram,
    facts: Mapping[str, pyarrow.Table],
    outputs: tuple[str, ...],
    limits: Limits,
) -> dict[str, pyarrow.Table]:
    plan = _plan(program, outputs)
    results = {}
    room = limits.memory_mb * 2**20  # for the results, which DuckDB does not count
    settings = {**_SETTINGS, "memory_limit": f"{limits.memory_mb}MiB"}
    connection = duckdb.connect(config=settings)
    tables = _Tables(connection)  # before the deadline can interrupt it
    with connection, _deadline(connection, limits) as expired:
        try:
            for key, name in plan.inputs.items():
                stratum = core.Stratum((key,), (), False)
                tables.load(name, program.relations[key], facts.get(key))
            for stratum, sql, output in plan.statements:
                if expired.is_set():
                    raise runaway(stratum, program.relations, limits.time_limit)
                if output is None:
                    with _timed(stratum):
                        tables.change(sql)
                else:
                    names = [column.name for column in program.relations[output].columns]
                    with _timed(stratum):
                        table = _fetch(connection, sql, room)
                    room -= table.get_total_buffer_size()
                    results[output] = table.rename_columns(names) if names else table.select([])
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # This is how DuckDB passes on Ctrl-C.
                raise KeyboardInterrupt from None
            raise
        except (duckdb.Error, pyarrow.ArrowException, OSError, MemoryError) as error:
            if fault := re.search(rf"Error: {FAULT_MARK}(\d+)", str(error)):
                raise plan.faults.error(int(fault[1])) from None
            if expired.is_set():
                raise runaway(stratum, program.relations, limits.time_limit) from None
            if isinstance(error, MemoryError) or "Out of Memory" in str(error):
                raise runaway(stratum, program.relations, limits.memory_limit) from None
            relation = program.relations[stratum.relations[0]]
            message = f"cannot compute `{relation.name}`: {str(error).splitlines()[0]}"
            raise EvaluationError(relation.location.describe("error", message)) from None
    return {key: results[key] for key in outputs}


@contextmanager
def _timed(stratum: core.Stratum) -> Iterator[None]:
    start = time.perf_counter()
    try:
        yield
    finally:
        if timings := open_timings():
            timings.add_stratum(stratum, start, has_clauses=False)


def _fetch(connection: duckdb.DuckDBPyConnection, sql: str, room: int) -> pyarrow.Table:
    reader = connection.sql(sql).to_arrow_reader(_BATCH_ROWS)
    batches = []
    for batch in reader:
        batches.append(batch)
        room -= batch.get_total_buffer_size()
        if room < 0:
            raise MemoryError
    return pyarrow.Table.from_batches(batches, reader.schema)


class _Tables:
    """While the rows are few, a statement's fixed cost is all of its cost.

    So statements share one transaction, and skip some optimizers. With more rows that would not
    do: a transaction frees no table that it drops, and has no statistics of its own tables.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._rows = 0
        with suppress(duckdb.ParserException):  # Another version may lack one of them.
            connection.execute(f"SET disabled_optimizers = '{_OPTIMIZERS_FOR_MANY_ROWS}'")
        connection.execute("BEGIN")

    def change(self, sql: str) -> None:
        result = self._connection.execute(sql)
        if self._rows <= _FEW_ROWS and sql.startswith("CREATE"):
            self._rows += result.fetchall()[0][0]
            if self._rows > _FEW_ROWS:
                self._connection.execute("COMMIT; RESET disabled_optimizers")

    def load(self, name: str, relation: Relation, table: pyarrow.Table | None) -> None:
        """Copies facts into a table: the optimizer knows nothing of the size of an Arrow scan."""
        if table is None or table.num_rows == 0:
            query = no_rows(relation)
        elif not relation.columns:
            query = "SELECT true AS c0"
        else:
            columns = [f"a{i}" for i in range(table.shape[1])]
            self._connection.register("arrow", table.rename_columns(columns))
            casts = (f"a{i}::{sql_type}" for i, sql_type in enumerate(column_types(relation)))
            query = f"SELECT {numbered(casts)} FROM arrow"
        self.change(f"CREATE TABLE {name} AS {query}")


@contextmanager
def _deadline(connection: duckdb.DuckDBPyConnection, limits: Limits) -> Iterator[threading.Event]:
    expired, finished = threading.Event(), threading.Event()

    def watch() -> None:
        delay = min(limits.seconds, threading.TIMEOUT_MAX)
        while not finished.wait(delay):  # An interrupt between two statements is lost: repeat it.
            expired.set()
            connection.interrupt()
            delay = 0.05

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield expired
    finally:
        finished.set()
        watcher.join()
