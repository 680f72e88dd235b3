"""Writes facts for other systems to read: Soufflé and Prolog."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import pyarrow

from .arrow_tables import check_table, rows_of, table_of
from .check.io_directives import FileFormat
from .delimited import format_table
from .engines.prolog.prolog_terms import ISO_PREDICATES, compound, constant
from .operating_system import replacing
from .rule_errors import DatalogError
from .rule_evaluation import Database
from .rule_schema import Relation
from .ruleset import RuleSet, program_of

QUOTED = r'(rfc4180=true, delimiter="\t")'
_AWKWARD = re.compile(r"[\t\n]|\r\Z")


def write_souffle_facts(
    rules: RuleSet, facts: Database, folder: Path, *, may_quote: Collection[str] = ()
) -> list[str]:
    """Writes `NAME.facts` for every `.input` relation, empty ones too: Soufflé needs them all.

    Those of `may_quote` that hold a tab or a line break are written with `QUOTED`, and returned.
    """
    quoted = []
    for relation, table in _inputs(rules, facts):
        places = [k for k, column in enumerate(relation.columns) if column.primitive == "symbol"]
        texts = (text for k in places for text in _distinct(table[k]))
        awkward = next(filter(_AWKWARD.search, texts), None)
        if awkward and relation.key not in may_quote:
            raise DatalogError(
                f"cannot write the facts of `{relation.name}`: "
                f"Soufflé's format has no escape for the tab or line break in {awkward!r}"
            )
        if awkward:
            quoted.append(relation.key)
        lines = format_table(table, FileFormat(rfc4180=bool(awkward)))
        write_file(folder / f"{relation.key}.facts", lines)
    return quoted


def _distinct(symbols: pyarrow.ChunkedArray) -> list[str]:
    return [text for chunk in symbols.chunks for text in chunk.unique().cast("string").to_pylist()]


def souffle_warnings(rules: RuleSet) -> list[str]:
    program = program_of(rules)
    hiding = (
        declared.item.name.at.describe(
            "warning", f"Soufflé rejects a second `{name}` beside the library's", "rename yours"
        )
        for space in (program.names.relations.entries, program.names.types.entries)
        for (in_library, name), declared in space.items()
        if not in_library and (True, name) in space
    )
    linking = (
        f"Soufflé needs `@{name}` in a library of its own"
        for _, name in program.names.functors.entries
    )
    return list(dict.fromkeys([*program.unportable, *hiding, *linking]))


def write_prolog_facts(rules: RuleSet, facts: Database, path: Path) -> None:
    """Writes every `.input` relation to one file to consult. Symbols become atoms.

    A name that ISO Prolog reserves, such as `call/2`, gets a trailing underscore.
    """
    lines = [":- encoding(utf8)."]
    for relation, table in _inputs(rules, facts):
        arity = len(relation.columns)
        suffix = "_" if f"{relation.key}/{arity}" in ISO_PREDICATES else ""
        name = constant(relation.key + suffix)
        lines += ["", f"% {relation}", *(f"% {line}" for line in relation.doc.splitlines())]
        lines.append(f":- dynamic(({name})/{arity}).")
        lines += [f"{compound(name, map(constant, row))}." for row in rows_of(table)]
    write_file(path, "".join(f"{line}\n" for line in lines).encode())


def write_file(path: Path, data: bytes) -> None:
    """Replaces a file in one step, so that a failure never leaves half of it."""
    try:
        if path.exists() and not path.is_file():  # such as /dev/stdout
            path.write_bytes(data)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            stream.write(data)
    except OSError as error:
        raise DatalogError(f"cannot write {path}: {error.strerror}") from None


def _inputs(rules: RuleSet, facts: Database) -> Iterator[tuple[Relation, pyarrow.Table]]:
    for key, relation in rules.relations.items():
        if relation.is_input:
            if key in facts:
                check_table(relation, facts[key])
            yield relation, facts[key] if key in facts else table_of(relation, [])
