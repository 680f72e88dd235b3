"""Puts the commands together, and turns errors into messages and exit statuses."""

import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from typing import Any

import click

from featlog.datalog import DatalogError, RuleWarning
from featlog.extractor import FeatlogError, suggest

from .click_signatures import command_of
from .printing import WRONG_CALL, complain

_COMMANDS = {
    "extract": "extract_command.extract",
    "diff": "history_commands.diff",
    "list": "list_command.list_things",
    "query": "authoring_commands.query",
    "explain": "authoring_commands.explain",
    "check": "check_command.check",
    "lsp": "check_command.lsp",
    "test": "authoring_commands.test",
    "facts": "authoring_commands.facts",
    "graph": "graph_command.graph",
    "report": "report_command.report",
    "embed": "embedding_commands.fit",
    "similar": "embedding_commands.similar",
    "datalog": "datalog_command.datalog",
    "mine": "mining_commands.mine",
    "generate": "mining_commands.generate",
    "select": "select_command.select",
    "transform": "transform_command.transform",
    "collect": "training_commands.collect",
    "train": "training_commands.train",
    "predict": "tuning_commands.predict",
    "tune": "tuning_commands.tune",
    "evaluate": "evaluate_command.evaluate",
    "cache": "cache_command.cache",
}
_GROUPS = {"embed": "Learn a short dense vector from features."}
"""The command in each of these groups is named after its function."""


class _Commands(click.Group):
    """Only the command that is asked for is loaded."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in _COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS:
            ctx.fail(f"unknown command `{args[0]}`; {suggest(args[0], list(_COMMANDS))}")
        return super().resolve_command(ctx, args)


@cache
def _command(name: str) -> click.Command:
    module, own_name = _COMMANDS[name].split(".")
    function = getattr(import_module(f"featlog.cli.{module}"), own_name)
    if name in _GROUPS:
        return click.Group(name, [command_of(own_name, function)], help=_GROUPS[name])
    return command_of(name, function)


def commands() -> dict[str, click.Command]:
    return {name: _command(name) for name in _COMMANDS}


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="featlog", message="featlog %(version)s")
def _featlog() -> None:
    """Feature vectors from C, C++, Fortran and LLVM IR, defined in Datalog."""


def _show_warning(usual: Callable[..., None], message: Warning | str, *more: Any) -> None:
    if isinstance(message, RuleWarning):
        complain(str(message))
    else:
        usual(message, *more)


def _main(own: list[str], flags: list[str]) -> None:
    try:
        with warnings.catch_warnings(), _featlog.make_context("featlog", own, obj=flags) as context:
            warnings.showwarning = partial(_show_warning, warnings.showwarning)
            _featlog.invoke(context)
    except click.ClickException as error:
        error.show()
        sys.exit(WRONG_CALL)
    except click.exceptions.Exit as finished:
        sys.exit(finished.exit_code)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    sys.exit(0)


def run(arguments: Sequence[str]) -> int:
    """Runs a command. What follows `--` is for the compiler, and commands find it in `obj`."""
    own, flags = list(arguments), []
    if "--" in own:
        own, flags = own[: own.index("--")], own[own.index("--") + 1 :]
    try:
        try:
            _main(own, flags)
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
