"""Reads the commits of a repository, for `extract --revision` and for `diff`."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from featlog.datalog import plural
from featlog.extractor import summary_of

from . import shared_options as options
from .click_signatures import Argument, Option, output_option
from .code_commands import Code, reads_code
from .printing import complain, exit_if_incomplete, note, print_table, progress_bar, warn_about

if TYPE_CHECKING:
    from featlog.extractor import FeatureTable, Messages

    from .._requests import Request

Keys = Annotated[
    list[str] | None,
    Option(metavar="LIST", help="More keys: last_line, body_hash, short_name, class or all."),
]

_VERSIONS = Argument(metavar="VERSION", help="REPOSITORY OLD NEW, or two folders or files.")
_NOT_FOR_DIFF = ("code_column", "row", "one_program", "profile")


def extract_revisions(
    code: Code,
    revisions: Sequence[str],
    request: "Request",
    write: "Callable[[FeatureTable], None]",
) -> None:
    from featlog.extractor import History

    # An option takes one word, so the `v2` of `--revision v1 v2` arrives among the paths.
    known = next(filter(os.path.lexists, code.paths), code.paths[0])
    absent = (word for word in code.paths if not os.path.lexists(word))
    more = [word for word in absent if History.is_revision(known, word)]
    paths, revisions = [word for word in code.paths if word not in more], [*revisions, *more]
    with progress_bar() as bar:
        shown = replace(code.options, progress=partial(bar, "Reading commits"))
        with History.of(paths, shown) as history:
            table = history.table(revisions, request.table_of)
    output = code.context.params.get("output")
    if output and output.exists() and not history.has_read_a_unit:
        complain(f"featlog: nothing could be read, so {output} is left as it was")
    else:
        write(table)
    if table.omitted:
        history.note(summary_of(table.omitted, "`featlog extract --omitted FILE` lists it"))
    _tell(history, history.grouped_problems())


def _of_versions(command: Callable[..., None]) -> Callable[..., None]:
    """Renames PATH, and drops the shared options that mean nothing for two versions."""
    parameters = inspect.signature(command).parameters
    dropped = {name: parameters[name].default for name in _NOT_FOR_DIFF}

    @wraps(command)
    def run(**arguments: Any) -> None:
        command(**arguments, **dropped)

    kept = {name: each for name, each in parameters.items() if name not in dropped}
    kept["paths"] = kept["paths"].replace(annotation=Annotated[list[str], _VERSIONS])
    vars(run)["__signature__"] = inspect.Signature(list(kept.values()))
    return run


@_of_versions
@reads_code
def diff(
    code: Code,
    sets: options.Sets = None,
    rules: options.RuleFiles = None,
    keys: Keys = None,
    output: Annotated[Path | None, output_option("FILE", ".csv, .parquet, .npz or .jsonl")] = None,
) -> None:
    """List the functions that differ between two versions, with the change in each feature.

    Give a repository and two revisions, as in `featlog diff . HEAD~1 HEAD`, or give two folders.
    """
    from featlog.extractor import TABLE_SUFFIXES, check_output, compare_versions

    from .._requests import Request

    if output is not None:
        check_output(output, TABLE_SUFFIXES)
    request = Request.of(sets or (), rules or (), "function", keys=keys or ())
    warn_about(request.catalog.rules)
    with progress_bar() as bar:
        shown = replace(code.options, progress=partial(bar, "Compiling"))
        table, messages = compare_versions(code.paths, request.catalog, request.keys, shown)
    if output is None:
        print_table(table)
    elif output.exists() and table.problems and not len(table):
        complain(f"featlog: nothing could be compared, so {output} is left as it was")
    else:
        table.save(output)
        complain(f"featlog: wrote the differences of {plural(len(table), 'function')} to {output}")
    if table.omitted:
        messages.note(summary_of(table.omitted, "a change to it is not seen"))
    _tell(messages, map(str, messages.problems))


def _tell(messages: "Messages", problems: Iterable[str]) -> None:
    sys.stdout.flush()
    for message in (*messages.warnings, *messages.notes):
        note(message)
    for problem in problems:
        complain(problem)
    exit_if_incomplete(len(messages.problems))
