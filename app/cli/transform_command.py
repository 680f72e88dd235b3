import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import click

from featlog.datalog import plural
from featlog.extractor import FeatlogError

from . import shared_options as options
from .click_signatures import Argument, Option, output_option
from .printing import complain

if TYPE_CHECKING:
    from featlog.transforms import Note


def transform(
    context: click.Context,
    file: Annotated[Path, Argument(metavar="FILE", help="A C file.")],
    sequence: Annotated[
        str,
        Option(metavar="LABELS", help="Such as 4hs; see `featlog list transformations`."),
    ],
    output: Annotated[Path | None, output_option("OUT.c", "Write here.")] = None,
    diff: Annotated[bool, Option("--diff", help="Give a patch instead of the file.")] = False,
    cc: options.Compiler = "gcc",
    no_cache: Annotated[
        bool, Option("--no-cache", help="Changes nothing: a rewrite uses no cache.")
    ] = False,
) -> None:
    """Rewrite a C file with a sequence of loop and scalar transformations."""
    from featlog.datalog import write_file
    from featlog.extractor.project import unit_of_file
    from featlog.extractor.toolchain import Gcc
    from featlog.transforms import check_destination, check_sequence, include_hint, load, patch

    if not sequence:
        raise FeatlogError("--sequence is empty; see `featlog list transformations`")
    check_sequence(sequence)
    if not file.is_file():
        raise FeatlogError(f"{file}: {'not a file' if file.exists() else 'no such file'}")
    if output:
        check_destination(output, file, is_patch=diff)
    version = original = load(unit_of_file(file, context.obj), Gcc.find(cc))
    for label in sequence:
        version = version.apply(label)
    text = patch(original.text, version.text, file) if diff else version.text
    content = text.encode(errors="surrogateescape")
    if output:
        write_file(output, content)
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    _print_report(file, version.report)
    if output and not diff and (hint := include_hint(text, file, output)):
        complain(f"featlog: note: {hint}")


def _print_report(file: Path, notes: "Sequence[Note]") -> None:
    for note in notes:
        place = f"{file}:{note.line}" if note.line else f"{file}"
        function = f" in `{note.function}`" if note.function else ""
        outcome = f"{note.label} fired" if note.fired else f"{note.label} did not fire"
        outcome = outcome if note.label else "nothing can fire"
        complain(f"{place}: {outcome}{function}: {note.message}")
    fired = [note for note in notes if note.fired]
    functions = plural(len({note.function for note in fired}), "function")
    summary = f"{plural(len(fired), 'rewrite')} in {functions}" if fired else "nothing changed"
    complain(f"featlog: {summary}")
