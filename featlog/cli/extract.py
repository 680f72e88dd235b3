"""`featlog extract`."""

from pathlib import Path
from typing import Annotated

import typer

from featlog.cli import options
from featlog.cli.printing import complain, note, print_table, warn_about
from featlog.cli.reading import Code, reads_code
from featlog.datalog.errors import plural


@reads_code
def extract(
    code: Code,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    level: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What a row is; see `featlog list levels` [function]."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help=".csv, .parquet, .npz or .jsonl"),
    ] = None,
) -> None:
    """Compute a table of features from C, C++ or Fortran.

    Compiler flags follow `--`, as in: featlog extract src -o features.parquet -- -Iinclude
    """
    from featlog.extractor.features.catalog import load_catalog
    from featlog.extractor.features.writers import SUFFIXES
    from featlog.extractor.output import check_output

    if output is not None:
        check_output(output, SUFFIXES)
    catalog = load_catalog(sets or (), rules or (), level)
    rows = catalog.level(level)
    warn_about(catalog.rules)
    if not catalog.features:
        note("no feature was asked for, so there are only keys; see --set and --rules")
    with code.opened() as extractor:
        table = extractor.table(catalog, rows)
        if output is None:
            print_table(table)
        else:
            table.save(output)
            size = f"{plural(len(table), table.level)} x {plural(len(table.columns), 'feature')}"
            complain(f"featlog: wrote {size} to {output}")
