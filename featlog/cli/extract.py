"""`featlog extract`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from featlog.cli import options
from featlog.cli.printing import (
    SOME_INPUT_FAILED,
    complain,
    note,
    print_table,
    progress_bar,
    warn_about,
)
from featlog.cli.reading import Code, reads_code
from featlog.cli.signatures import Option
from featlog.datalog.errors import plural
from featlog.extractor.errors import FeatlogError

if TYPE_CHECKING:
    from featlog._requests import Request
    from featlog.extractor.features.table import FeatureTable


@reads_code
def extract(
    code: Code,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    level: options.Level = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help=".csv, .parquet, .npz or .jsonl"),
    ] = None,
    code_column: options.CodeColumn = None,
    declarations: options.Declarations = False,
    embedding: options.Embedding = None,
    omitted: Annotated[
        Path | None,
        Option(metavar="FILE", help="List the code that has no row: .csv, .parquet or .jsonl"),
    ] = None,
) -> None:
    """Compute a table of features from source files or LLVM IR, or from a table of snippets.

    Compiler flags follow `--`, as in: featlog extract src -o features.parquet -- -Iinclude
    """
    from featlog._requests import Request
    from featlog.extractor.features.writers import ROW_SUFFIXES, SUFFIXES
    from featlog.extractor.output import check_output

    if output is not None:
        check_output(output, SUFFIXES)
    if omitted is not None:
        check_output(omitted, ROW_SUFFIXES)
    if declarations and code_column is None:
        raise FeatlogError("only snippets get declarations; name their column with --code-column")
    code = replace(code, options=replace(code.options, declarations=declarations))
    request = Request.of(
        sets or (), rules or (), level, embedding, of_snippets=code_column is not None
    )
    if not request.catalog.features:
        note("no feature was asked for, so there are only keys; see --set and --rules")
    with extracted(code, request, code_column) as table:
        if output is None:
            print_table(table)
        else:
            table.save(output)
            size = f"{plural(len(table), table.level)} x {plural(len(table.columns), 'feature')}"
            complain(f"featlog: wrote {size} to {output}")
        if omitted is not None:
            _save_omitted(table, omitted)


def _save_omitted(table: "FeatureTable", path: Path) -> None:
    import pyarrow as pa

    from featlog.extractor.features.writers import save_rows

    text = pa.string()
    schema = pa.schema({"file": text, "function": text, "line": pa.int64(), "cause": text})
    rows = [
        {**each._asdict(), "cause": cause} for cause, own in table.omitted.items() for each in own
    ]
    save_rows(pa.Table.from_pylist(rows, schema), path)


@contextmanager
def extracted(code: Code, request: "Request", code_column: str | None) -> "Iterator[FeatureTable]":
    """Whatever went wrong with the input is told once the command is done."""
    from featlog._requests import refuse_tables

    warn_about(request.catalog.rules)
    if code_column is None:
        refuse_tables(code.paths, "--code-column NAME")
        with code.opened() as extractor:
            yield request.of_code(extractor)
        return
    from featlog.extractor.features.snippet_rows import summary_of

    with progress_bar() as bar:
        watched = replace(code.options, progress=partial(bar, "Reading snippets"))
        snippets, table = request.of_snippets(code.paths, code_column, watched)
    for message in (*snippets.notes, *snippets.warnings):
        note(message)
    yield table
    complain("featlog: " + "\n".join(summary_of(table)))
    if table.problems:
        raise SystemExit(SOME_INPUT_FAILED)
