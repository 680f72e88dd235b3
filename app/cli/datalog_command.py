from pathlib import Path
from typing import Annotated

import click

from featlog.datalog import DEFAULT_LIMITS, Limits
from featlog.rules import RULES_DIR

from . import shared_options as options
from .click_signatures import Argument, Option
from .functor_files import functions_in
from .printing import complain, show_timings


def datalog(
    context: click.Context,
    program: Annotated[Path, Argument(metavar="FILE.dl", help="The rules to run.")],
    facts: Annotated[
        Path, Option("--fact-dir", "-F", metavar="DIR", help="Where `.input` reads.")
    ] = Path(),
    output: Annotated[
        Path,
        Option("--output-dir", "-D", metavar="DIR", help="Where `.output` writes; - to print."),
    ] = Path(),
    include: Annotated[
        list[Path] | None,
        Option("--include-dir", "-I", metavar="DIR", help="Where `.include` looks."),
    ] = None,
    allow_outside: Annotated[
        bool,
        Option("--allow-outside", help="Let the program read and write outside -F and -D."),
    ] = False,
    functors: options.Functors = None,
    engine: options.Engine = "auto",
    time_limit: options.TimeLimit = DEFAULT_LIMITS.seconds,
    memory_limit: options.MemoryLimit = DEFAULT_LIMITS.memory_mb,
    timings: options.Timings = False,
) -> None:
    """Run any Datalog program from fact files, as `souffle` does."""
    from featlog.datalog import run_program

    if timings:
        show_timings(context)
    folders, limits = [*(include or ()), RULES_DIR], Limits(time_limit, memory_limit)
    for warning in run_program(
        program,
        facts,
        output,
        include_dirs=folders,
        allow_outside=allow_outside,
        engine=engine,
        limits=limits,
        functors=functions_in(functors),
    ):
        complain(warning)
