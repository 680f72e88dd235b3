from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from featlog.datalog import plural

from . import shared_options as options
from .click_signatures import Option, output_option
from .code_commands import Code, reads_code
from .history_commands import Keys, extract_revisions
from .printing import complain, note, print_table, warn_about

if TYPE_CHECKING:
    from featlog.extractor import FeatureTable


@reads_code
def extract(
    code: Code,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    level: options.Level = None,
    output: Annotated[Path | None, output_option("FILE", ".csv, .parquet, .npz or .jsonl")] = None,
    declarations: options.Declarations = False,
    embedding: options.Embedding = None,
    omitted: Annotated[
        Path | None,
        Option(metavar="FILE", help="List the code that has no row: .csv, .parquet or .jsonl"),
    ] = None,
    keys: Keys = None,
    revision: Annotated[
        list[str] | None,
        Option(metavar="REV", help="Read the PATHs as a Git commit, or each of a range, has them."),
    ] = None,
) -> None:
    """Compute a table of features from source files or LLVM IR, or from a table of snippets.

    Compiler flags follow `--`, as in: featlog extract src -o features.parquet -- -Iinclude
    """
    from featlog.extractor import ROW_SUFFIXES, TABLE_SUFFIXES, check_output

    from .._requests import Request

    if output is not None:
        check_output(output, TABLE_SUFFIXES)
    if omitted is not None:
        check_output(omitted, ROW_SUFFIXES)
    code = replace(code, options=replace(code.options, declarations=declarations))
    asked = sets or (), rules or (), level, embedding
    request = Request.of(*asked, of_snippets=code.has_snippets, keys=keys or ())
    if not request.catalog.features:
        note("no feature was asked for, so there are only keys; see --set and --rules")
    warn_about(request.catalog.rules)
    write = partial(_write, output=output, omitted=omitted)
    if revision:
        extract_revisions(code, revision, request, write)
    else:
        with code.opened() as extractor:
            write(request.table_of(extractor))


def _write(table: "FeatureTable", output: Path | None, omitted: Path | None) -> None:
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

    from featlog.extractor import save_rows

    text = pa.string()
    schema = pa.schema({"file": text, "function": text, "line": pa.int64(), "cause": text})
    rows = [
        {**each._asdict(), "cause": cause} for cause, own in table.omitted.items() for each in own
    ]
    save_rows(pa.Table.from_pylist(rows, schema), path)
