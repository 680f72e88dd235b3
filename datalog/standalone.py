"""Runs a Datalog program from fact files to output files, as the `souffle` command does."""

import gzip
import os
import sys
import warnings
import zlib
from collections.abc import Sequence
from pathlib import Path

import pyarrow

from .arrow_tables import table_of
from .check.checked_program import CheckedProgram
from .check.io_directives import FileFormat
from .delimited import as_written, format_table, header, parse_rows, read_at_once
from .engines.limits import Limits
from .engines.numpy.table_coding import as_set
from .fact_export import write_file
from .record_values import Shapes
from .rule_errors import EvaluationError, Location, RuleWarning
from .rule_evaluation import DEFAULT_LIMITS, evaluate
from .rule_schema import Functors, Relation
from .ruleset import RuleSet
from .syntax.rule_files import RuleFile, read_items


def run_program(
    path: Path,
    facts_dir: Path,
    output_dir: Path,
    *,
    include_dirs: Sequence[Path] = (),
    engine: str = "auto",
    limits: Limits = DEFAULT_LIMITS,
    functors: Functors | None = None,
    allow_outside: bool = False,
) -> Sequence[str]:
    """Reads each `.input`, writes each `.output` and `.printsize`, and returns the warnings.

    Sizes go to standard output, and so do all relations if `output_dir` is `-`. No file outside
    the two folders is read or written, unless `allow_outside` is set.
    """
    program = CheckedProgram(read_items([RuleFile(path, None, tuple(include_dirs))], None))
    rules = RuleSet(program)
    outputs = [key for key, directive, _ in program.directives if directive.kind != "input"]
    for key, directive, style in () if allow_outside else program.directives:
        relation, at = rules.relations[key], directive.relation.at
        if directive.kind == "input" and not style.is_standard_stream:
            _check_inside(_input_path(relation, style, facts_dir), facts_dir, "-F", at)
        elif directive.kind == "output" and not _is_printed(style, output_dir):
            _check_inside(_output_path(relation, style, output_dir), output_dir, "-D", at)
    parts: dict[str, list[pyarrow.Table]] = {key: [] for key in rules.inputs_for(outputs)}
    for key, directive, style in program.directives:
        if directive.kind == "input" and key in parts:
            relation, at = rules.relations[key], directive.relation.at
            parts[key].append(_read(relation, style, facts_dir, at, program.shapes))
    facts = {key: as_set(rules.relations[key], tables) for key, tables in parts.items()}
    with warnings.catch_warnings(record=True, action="always", category=RuleWarning) as caught:
        results = evaluate(rules, facts, outputs, engine=engine, limits=limits, functors=functors)
    said = [*rules.warnings, *(str(each.message) for each in caught or ())]
    for key, directive, style in program.directives:
        if directive.kind == "printsize":
            print(f"{rules.relations[key].name}\t{results[key].num_rows}")
        elif directive.kind == "output":
            _write(rules.relations[key], results[key], style, output_dir)
    if not outputs:
        return [*said, f"{path}: warning: there is no `.output` or `.printsize`"]
    return said


def _input_path(relation: Relation, style: FileFormat, folder: Path) -> Path:
    return folder / (style.filename or f"{relation.name}.facts")


def _output_path(relation: Relation, style: FileFormat, folder: Path) -> Path:
    return folder / (style.filename or f"{relation.name}.csv{'.gz' if style.compress else ''}")


def _is_printed(style: FileFormat, folder: Path) -> bool:
    return style.is_standard_stream or str(folder) == "-"


def _check_inside(path: Path, folder: Path, option: str, at: Location) -> None:
    if "\0" in str(path):
        raise EvaluationError(at.describe("error", "a file's name can't hold a null character"))
    # Missing folders on the way to an output are made, so those after a `..` count too.
    steps = [path, *(each for each in path.parents if not os.path.exists(each))]
    is_inside = all(
        Path(os.path.realpath(each)).is_relative_to(os.path.realpath(folder))
        for each in steps
        if each not in folder.parents
    )
    if not is_inside and str(path) not in ("/dev/stdin", "/dev/stdout"):
        message = f"{path} leads outside {folder}, the folder of {option}"
        raise EvaluationError(at.describe("error", message, "--allow-outside permits that"))


def _read(
    relation: Relation, style: FileFormat, folder: Path, at: Location, shapes: Shapes
) -> pyarrow.Table:
    if style.is_standard_stream:
        return table_of(
            relation, [*parse_rows(sys.stdin.buffer.read(), relation, style, "<stdin>", shapes)]
        )
    path = _input_path(relation, style, folder)
    try:
        data = path.read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except (OSError, EOFError, zlib.error) as error:
        message = f"cannot read the facts {path}: {getattr(error, 'strerror', None) or error}"
        raise EvaluationError(at.describe("error", message)) from None
    table = read_at_once(data, relation, style)
    if table is None:  # This names the line that is wrong, if one is.
        table = table_of(relation, [*parse_rows(data, relation, style, str(path), shapes)])
    return table


def _write(relation: Relation, table: pyarrow.Table, style: FileFormat, folder: Path) -> None:
    names, lines = header(relation, style), format_table(as_written(table, relation, style), style)
    if _is_printed(style, folder):
        print(f"{'-' * 15}\n{relation.name}\n{names}{'=' * 15}\n{lines.decode()}{'=' * 15}")
        return
    data = names.encode() + lines
    path = _output_path(relation, style, folder)
    write_file(path, gzip.compress(data, mtime=0) if style.compress else data)
