"""The page that lists every command's options. `make docs` writes it."""

import inspect
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import click

import featlog

from .._authoring import Reading
from .dispatch import commands

_INTRODUCTION = """\
# Commands and options

<!-- Generated from the commands by `make docs`. -->

This page lists each command with its options, as `featlog COMMAND --help` does. A value in square
brackets is the default. A PATH is a source file, a folder or a `compile_commands.json`. Whatever
follows `--` on a command line goes to the compiler.
"""
_TABLE_HEAD = ("| Option | Meaning |", "|---|---|")
_SHARED_FROM = 6
"""An option that this many commands have is described once, at the top."""


def page() -> str:
    options = {name: [*_options(command)] for name, command in _leaves()}
    uses = Counter(option for listed in options.values() for option in listed)
    shared = [option for option, count in uses.items() if count >= _SHARED_FROM]
    lines = [_INTRODUCTION, "## Shared options", "", *_TABLE_HEAD, *map(_row, shared)]
    for name, command in _leaves():
        lines += _section(name, command, options[name], shared)
    lines += ["", "## Python", "", "These functions take the options as keywords."]
    functions = featlog.extract, featlog.diff, featlog.relations, featlog.graph, featlog.graphs
    for function in (*functions, featlog.query, featlog.explain, featlog.test):
        lines += ["", f"`featlog.{function.__name__}` takes {_keywords(function)}."]
    reading = ", ".join(f"`{name}`" for name in Reading.__annotations__)
    lines += ["", f"`reading` stands for any of the keywords {reading}."]
    return "\n".join(lines) + "\n"


def _leaves() -> Iterator[tuple[str, click.Command]]:
    for name, command in commands().items():
        if isinstance(command, click.Group):
            yield from ((f"{name} {inner}", each) for inner, each in command.commands.items())
        else:
            yield name, command


def _options(command: click.Command) -> Iterator[tuple[str, str]]:
    context = click.Context(command)
    for parameter in command.params:
        if isinstance(parameter, click.Option) and (record := parameter.get_help_record(context)):
            yield record[0], " ".join(record[1].split())


def _section(
    name: str, command: click.Command, options: list[tuple[str, str]], shared: list[tuple[str, str]]
) -> Iterator[str]:
    usage = " ".join(command.collect_usage_pieces(click.Context(command)))
    yield from ("", f"## {name}", "", f"```\nfeatlog {name} {usage}\n```", "")
    yield inspect.cleandoc(command.help or "")
    if own := [option for option in options if option not in shared]:
        yield from ("", *_TABLE_HEAD, *map(_row, own))
    if common := [
        f"`{option[0].split()[0].rstrip(',')}`" for option in options if option in shared
    ]:
        yield from ("", f"It takes these [shared options](#shared-options): {', '.join(common)}.")


def _row(option: tuple[str, str]) -> str:
    spelling, meaning = (text.replace("|", "\\|") for text in option)
    return f"| `{spelling}` | {meaning} |"


def _keywords(function: Callable[..., object]) -> str:
    parameters = inspect.signature(function).parameters.values()
    return ", ".join(
        f"`{each.name}`" if each.default is each.empty else f"`{each.name}={each.default!r}`"
        for each in parameters
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(page(), encoding="utf-8")
