"""Makes a command of a function whose parameters are `Annotated` with `Option` or `Argument`.

Typer does the same, but takes longer to load than a small file takes to extract.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import click

from featlog.datalog import RuleFile
from featlog.extractor import FeatlogError, rule_files

from .input_protection import refuse_replacing_inputs


class Option:
    """An option without `names` is called after its parameter."""

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str | None = None,
        min: int | None = None,
        max: int | None = None,
    ) -> None:
        self.names, self.help, self.metavar = names, help, metavar
        self.bounds = None if min is None else click.IntRange(min, max)


def output_option(metavar: str, help: str) -> Option:
    return Option("--output", "-o", metavar=metavar, help=help)


class Argument:
    def __init__(self, *, metavar: str, help: str = "") -> None:
        self.metavar, self.help = metavar, help


class _Command(click.Command):
    arguments: list[Argument]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if described := [(each.metavar, each.help) for each in self.arguments if each.help]:
            with formatter.section("Arguments"):
                formatter.write_dl(described)
        super().format_options(ctx, formatter)


def command_of(name: str, function: Callable[..., None]) -> click.Command:
    """Makes a command of a function. A parameter of the type `click.Context` gets the context.

    A command with the parameter `rules` gets the option -I, and its files have those folders.
    """
    declared = inspect.signature(function).parameters.values()
    contexts = [each.name for each in declared if each.annotation is click.Context]
    own = {each.name: each for each in declared if each.name not in contexts}

    def call(folders: tuple[Path, ...] = (), **given: Any) -> None:
        lists = {key: [*x] or own[key].default for key, x in given.items() if type(x) is tuple}
        if "rules" in own:
            lists["rules"] = _rule_files(given["rules"], folders)
            given["rules"] = tuple(each.path for each in lists["rules"])
        refuse_replacing_inputs(given)
        function(**given | lists | dict.fromkeys(contexts, click.get_current_context()))

    parameters = [*map(_parameter, own.values())]
    if "rules" in own:
        parameters.insert(list(own).index("rules") + 1, _include_option())
    command = _Command(name, callback=call, params=parameters, help=function.__doc__)
    notes = (get_args(each.annotation)[1] for each in own.values())
    command.arguments = [note for note in notes if isinstance(note, Argument)]
    return command


def _include_option() -> click.Option:
    names, help = ["folders", "--include-dir", "-I"], "Where the rules' `.include` looks."
    return click.Option(
        names, multiple=True, type=click.Path(path_type=Path), metavar="DIR", help=help
    )


def _rule_files(paths: tuple[Path, ...], folders: tuple[Path, ...]) -> list[RuleFile]:
    if folders and not paths:
        advice = f"the compiler's flags follow `--`, as in -- -I{folders[0]}"
        raise FeatlogError(f"-I is for the files of --rules; {advice}")
    return rule_files(paths, folders)


def _parameter(declared: inspect.Parameter) -> click.Parameter:
    kind, note = get_args(declared.annotation)
    if get_origin(kind) is UnionType:
        (kind,) = set(get_args(kind)) - {NoneType}
    is_list = get_origin(kind) is list
    kind = get_args(kind)[0] if is_list else kind
    is_required = declared.default is declared.empty
    settings: dict[str, Any] = {"required": is_required, "type": kind}
    if kind in (Path, RuleFile):  # The commands have better words for a path that can't be read.
        settings["type"] = click.Path(readable=False, path_type=Path)
    if not is_required and declared.default is not None:
        settings["default"] = declared.default
    if isinstance(note, Argument):
        metavar = f"{note.metavar}..." if is_list else note.metavar
        return click.Argument(
            [declared.name], nargs=-1 if is_list else 1, metavar=metavar, **settings
        )
    if kind is bool:
        settings = {"is_flag": True}
    elif note.bounds:
        settings["type"] = note.bounds
    names = [declared.name, *(note.names or [f"--{declared.name.replace('_', '-')}"])]
    shown = {"help": note.help, "metavar": note.metavar, "show_default": True}
    return click.Option(names, multiple=is_list, **shown, **settings)
