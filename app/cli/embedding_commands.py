from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from featlog.datalog import plural
from featlog.extractor import FeatlogError

from . import shared_options as options
from .click_signatures import Option, output_option
from .code_commands import Code, reads_code
from .printing import complain, note, print_records, warn_about

if TYPE_CHECKING:
    from featlog.extractor import FeatureTable

DEFAULT_SETS = ("structure",)

_SAVED_TABLES = (".parquet", ".npz", ".jsonl", ".ndjson")


@reads_code
def fit(
    code: Code,
    output: Annotated[Path, output_option("MODEL", "The file to write.")],
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    level: options.Level = None,
    label: Annotated[
        str | None,
        Option(
            "--label",
            "--label-column",
            metavar="COLUMN",
            help="Rows that agree in it belong together.",
        ),
    ] = None,
    dimensions: Annotated[
        int | None, Option(metavar="N", help="The most that the vector may have [256].")
    ] = None,
) -> None:
    """Learn a short dense vector from code, from snippets, or from tables that extract wrote."""
    from featlog.extractor import check_output
    from featlog.extractor.project import find_column

    from .._embedding import DEFAULT_DIMENSIONS, Embedding, check_dimensions
    from .._requests import Request

    check_output(output, None, map(Path, code.paths))
    check_dimensions(dimensions := DEFAULT_DIMENSIONS if dimensions is None else dimensions)
    with ExitStack() as stack:
        if not code.has_snippets and all(x.lower().endswith(_SAVED_TABLES) for x in code.paths):
            table = _saved(code.paths, bool(sets or rules or level))
        else:
            chosen = sets or (() if rules else DEFAULT_SETS)
            request = Request.of(chosen, rules or (), level, of_snippets=code.has_snippets)
            warn_about(request.catalog.rules)
            extractor = stack.enter_context(code.opened())
            if (snippets := extractor.project.snippets) and label is not None:
                find_column(snippets.others.column_names, label)  # Before hours go into them.
            table = request.table_of(extractor)
        model = Embedding.fit(table, label, dimensions=dimensions)
        model.save(output)
        size = f"{plural(len(model.columns), 'dimension')}, from {plural(len(table), table.level)}"
        complain(f"featlog: wrote an embedding of {size}, to {output}")


def _saved(paths: Sequence[str], has_choices: bool) -> "FeatureTable":
    from featlog.extractor import FeatureTable

    hint = "; for snippets, add --code-column"
    if has_choices:
        raise FeatlogError(f"a saved table has its columns already{hint}")
    try:
        return FeatureTable.concat(map(FeatureTable.load, paths))
    except FeatlogError as error:
        raise FeatlogError(f"{error}{hint if 'did not write it' in str(error) else ''}") from None


@reads_code
def similar(
    code: Code,
    to: Annotated[str, Option("--to", metavar="FUNCTION", help="A name, FILE:NAME or FILE:LINE.")],
    top: Annotated[int, Option(metavar="N", help="How many functions to list.")] = 10,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    embedding: options.Embedding = None,
) -> None:
    """List the functions that are most like one, with their cosine similarity."""
    import numpy as np

    from .._embedding import similarities
    from .._requests import Request

    if top < 1:
        raise FeatlogError(f"--top must be at least 1, not {top}")
    chosen = sets or (() if rules or embedding else DEFAULT_SETS)
    request = Request.of(chosen, rules or (), "function", embedding)
    warn_about(request.catalog.rules)
    with code.opened() as extractor:
        table = request.table_of(extractor, with_input_keys=False)
        row, keys = _row_of(table, to), table.keys
        scores = similarities(table, row, is_embedded=embedding is not None)
        if np.isnan(scores[row]):
            raise FeatlogError(f"`{to}` has no values to compare")
        order = [k for k in np.argsort(-scores.round(9), kind="stable") if k != row]
        nearest = [k for k in order if not np.isnan(scores[k])][:top]
        if not nearest:
            note("there is no other function to compare it with")
        rows = ([*keys[k], round(float(scores[k]), 4)] for k in nearest)
        print_records([[*table.key_columns, "similarity"], *rows])


def _row_of(table: "FeatureTable", asked: str) -> int:
    from featlog.extractor import functions_called, no_such_function
    from featlog.extractor.project import a_few

    keys = table.keys
    names = dict.fromkeys(function for _, function, _ in keys)
    meant = functions_called(asked, names)
    rows = [row for row, key in enumerate(keys) if key[1] in meant]
    if not rows and ":" in asked:
        file, _, rest = asked.partition(":")
        meant = functions_called(rest, names)
        rows = [
            row
            for row, (own_file, function, line) in enumerate(keys)
            if f"/{own_file}".endswith(f"/{Path(file)}")
            and (function in meant or str(line) == rest)
        ]
    if not rows:
        raise no_such_function(asked, names)
    if len(rows) > 1:
        places = a_few([f"{keys[row][0]}:{keys[row][2]} `{keys[row][1]}`" for row in rows], 5)
        raise FeatlogError(f"`{asked}` may be {places}; choose with FILE:LINE or the whole name")
    return rows[0]
