"""Checks the options of `.input`, `.output` and `.printsize`."""

import re
from typing import NamedTuple

from ..rule_errors import did_you_mean, plural
from ..syntax import tree

_COMMON = ("IO", "filename", "delimiter", "headers", "rfc4180")
_OPTIONS = {"input": (*_COMMON, "columns"), "output": (*_COMMON, "compress"), "printsize": ()}
_CHANNELS = {"input": ("file", "stdin"), "output": ("file", "stdout"), "printsize": ("file",)}


class FileFormat(NamedTuple):
    is_standard_stream: bool = False
    filename: str | None = None
    delimiter: str = "\t"
    headers: bool = False
    rfc4180: bool = False
    compress: bool = False
    columns: tuple[int, ...] | None = None  # the field that each column is read from


def file_format(directive: tree.Directive, relation: tree.RelationDeclaration) -> FileFormat:
    kind, options, at = directive.kind, directive.options, directive.relation.at
    channel = options.get("IO", "file")
    if channel not in _CHANNELS[kind]:
        raise at.error(
            f"`IO={channel}` is not supported", f"`.{kind}` takes {' or '.join(_CHANNELS[kind])}"
        )
    for name, value in options.items():
        if name not in _OPTIONS[kind]:
            raise at.error(
                f"`.{kind}` does not support the option `{name}`",
                did_you_mean(name, _OPTIONS[kind]),
            )
        if name in ("headers", "rfc4180") and value not in ("true", "false"):
            raise at.error(f"`{name}` takes true or false")
    rfc4180 = options.get("rfc4180") == "true"
    delimiter = options.get("delimiter", "," if rfc4180 else "\t")
    if not delimiter or "\n" in delimiter or (rfc4180 and '"' in delimiter):
        raise at.error(f"{delimiter!r} cannot be the delimiter")
    columns = None
    if (fields := options.get("columns")) is not None:
        arity = len(relation.attributes)
        is_list = re.fullmatch(r"[0-9]{1,9}(:[0-9]{1,9})*", fields)
        columns = tuple(map(int, fields.split(":"))) if is_list else ()
        if not len(columns) == len(set(columns)) == arity:
            raise at.error(
                f"`columns` needs {plural(arity, 'different field number')}",
                'they count from zero, as in `columns="2:0"`',
            )
    return FileFormat(
        is_standard_stream=channel != "file",
        filename=options.get("filename"),
        delimiter=delimiter,
        headers=options.get("headers") == "true",
        rfc4180=rfc4180,
        compress="compress" in options,  # Soufflé ignores the value.
        columns=columns,
    )


def size_limit(directive: tree.Directive) -> int:
    if directive.options.keys() != {"n"} or not re.fullmatch(
        r"[0-9]{1,18}", directive.options["n"]
    ):
        raise directive.relation.at.error(
            "`.limitsize` takes a number of tuples, as in `r(n=1000)`"
        )
    return int(directive.options["n"])


def choice_domains(relation: tree.RelationDeclaration) -> list[tuple[int, ...]]:
    names = [attribute.name.text for attribute in relation.attributes]
    for name in (name for domain in relation.choices for name in domain if name.text not in names):
        message = f"`{relation.name.text}` has no column `{name.text}`"
        raise name.at.error(message, did_you_mean(name.text, names))
    return [tuple(names.index(name.text) for name in domain) for domain in relation.choices]
