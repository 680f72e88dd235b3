"""Puts the commands together, and turns errors into messages and exit statuses."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Annotated

import typer

from featlog.cli.printing import WRONG_CALL, complain
from featlog.datalog import DatalogError
from featlog.extractor.errors import FeatlogError

_COMMANDS = {
    "extract": "extract.extract",
    "list": "listing.list_things",
    "query": "authoring.query",
    "explain": "authoring.explain",
    "test": "authoring.test",
    "facts": "authoring.facts",
    "graph": "graph.graph",
    "report": "report.report",
    "embed": "embedding.fit",
    "similar": "embedding.similar",
    "datalog": "datalog.datalog",
    "mine": "patterns.mine",
    "generate": "patterns.generate",
    "select": "selection.select",
    "transform": "transform.transform",
    "collect": "collecting.collect",
    "train": "collecting.train",
    "predict": "tuning.predict",
    "tune": "tuning.tune",
    "evaluate": "evaluation.evaluate",
    "cache": "cache.cache",
}
_GROUPS = {"embed": "Learn a short dense vector from features."}
"""Their commands are named after their functions."""


@cache
def _app_for(word: str | None) -> typer.Typer:
    """If `word` names a command, the others are left out: loading them all takes long."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_featlog)
    for name in [word] if word in _COMMANDS else _COMMANDS:
        module, function = _COMMANDS[name].split(".")
        command = getattr(import_module(f"featlog.cli.{module}"), function)
        if name in _GROUPS:
            group = typer.Typer(help=_GROUPS[name], no_args_is_help=True, rich_markup_mode=None)
            group.command(function)(command)
            app.add_typer(group, name=name)
        else:
            app.command(name)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"featlog {version('featlog')}")
        raise typer.Exit


def _featlog(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Feature vectors from C, C++ and Fortran, defined in Datalog."""


def run(arguments: Sequence[str]) -> int:
    """Runs a command. What follows `--` is for the compiler, and commands find it in `obj`."""
    own, flags = list(arguments), []
    if "--" in own:
        own, flags = own[: own.index("--")], own[own.index("--") + 1 :]
    try:
        try:
            _app_for(own[0] if own else None)(own, prog_name="featlog", obj=flags)
        finally:
            sys.stdout.flush()
    except SystemExit as finished:
        return int(finished.code or 0)
    except FeatlogError as error:
        complain(f"featlog: error: {error}")
    except DatalogError as error:
        complain(str(error))
    except OSError as error:
        # Whatever is still buffered would fail again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 0
        complain(f"featlog: error: {error.filename or 'standard output'}: {error.strerror}")
    return WRONG_CALL
