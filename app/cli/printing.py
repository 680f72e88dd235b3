"""Data goes to standard output, and everything else to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from featlog.datalog import RuleSet, plural

if TYPE_CHECKING:
    import click

    from featlog.extractor import FeatureTable

SOME_INPUT_FAILED = 1
WRONG_CALL = 2

_COLUMN_GAP = 2


def complain(message: str) -> None:
    print(message, file=sys.stderr)


def note(message: str) -> None:
    complain(f"featlog: note: {message}")


def warn_about(rules: RuleSet, *used: str) -> RuleSet:
    """Prints the rules' warnings. The command itself uses the relations that are named."""
    for warning in rules.warnings_for(used) if used else rules.warnings:
        complain(warning)
    return rules


def exit_if_incomplete(problem_count: int) -> None:
    if problem_count:
        problems = plural(problem_count, "problem")
        complain(f"featlog: {problems} with the input, so the result is incomplete")
        raise SystemExit(SOME_INPUT_FAILED)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Shows a bar on a terminal until its task is done, so that no output lands beside it."""
    if not sys.stderr.isatty():
        yield lambda task, done, total: None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    row = bar.add_task("")

    def show(task: str, done: int, total: int) -> None:
        bar.update(row, description=task, completed=done, total=total)
        if done < total:
            bar.start()
        elif bar.live.is_started:
            bar.stop()

    try:
        yield show
    finally:
        show("", 0, 0)


def print_records(rows: Sequence[Sequence[object]]) -> None:
    """Prints a header and rows: as CSV when piped, and aligned on a terminal."""
    if sys.stdout.isatty():
        print_rows([list(map(_cell, row)) for row in rows])
    else:
        from featlog.extractor import write_csv_rows

        write_csv_rows(rows, sys.stdout)


def print_table(table: "FeatureTable") -> None:
    """Prints CSV when piped, and on a terminal as many columns as fit."""
    from featlog.extractor import parts_of, pieces_of

    if not sys.stdout.isatty():
        from featlog.extractor import write_csv

        write_csv(pieces_of(table), sys.stdout)
        return
    data, vectors = parts_of(table)
    cells = [[name, *map(_cell, data[name].to_pylist())] for name in data.column_names]
    keys = len(table.key_columns)
    shown = len(cells) if len(table) == 1 else max(keys + 1, _columns_that_fit(cells))
    print_rows(cells if len(table) == 1 else list(zip(*cells[:shown], strict=True)))
    if hidden := len(cells[shown:]) + sum(len(vector.names) for vector in vectors):
        complain(f"{plural(hidden, 'more column')}; use -o FILE or a pipe to get all")


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    """Aligns columns: numbers to the right, and text to the left."""
    columns = list(zip(*rows, strict=True))
    widths = [max(map(len, column)) for column in columns]
    aligners = [str.rjust if _are_numbers(column[1:]) else str.ljust for column in columns]
    for row in rows:
        cells = (
            align(cell, width) for align, cell, width in zip(aligners, row, widths, strict=True)
        )
        print((" " * _COLUMN_GAP).join(cells).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return "" if value is None else str(value)


def _are_numbers(cells: Iterable[str]) -> bool:
    return all(cell.lstrip("-")[:1].isdigit() for cell in cells if cell)


def _columns_that_fit(columns: Sequence[Sequence[str]]) -> int:
    import shutil

    room = shutil.get_terminal_size().columns + _COLUMN_GAP
    for count, column in enumerate(columns):
        room -= max(map(len, column)) + _COLUMN_GAP
        if room < 0:
            return count
    return len(columns)


def show_timings(context: "click.Context") -> None:
    """Measures the rules until the command ends, and then prints them, even after an error."""
    from featlog.datalog import timings

    context.call_on_close(lambda: complain(repr(measured)))
    measured = context.with_resource(timings())
