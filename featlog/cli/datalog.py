"""`featlog datalog`."""

from pathlib import Path
from typing import Annotated

import typer

from featlog.cli import options
from featlog.cli.printing import complain
from featlog.datalog import Limits
from featlog.datalog.evaluation import DEFAULT_LIMITS
from featlog.rules import RULES_DIR


def datalog(
    program: Annotated[Path, typer.Argument(metavar="FILE.dl", help="The rules to run.")],
    facts: Annotated[
        Path, typer.Option("--fact-dir", "-F", metavar="DIR", help="Where `.input` reads.")
    ] = Path(),
    output: Annotated[
        Path,
        typer.Option(
            "--output-dir", "-D", metavar="DIR", help="Where `.output` writes; - to print."
        ),
    ] = Path(),
    include: Annotated[
        list[Path] | None,
        typer.Option("--include-dir", "-I", metavar="DIR", help="Where `.include` looks."),
    ] = None,
    engine: options.Engine = "duckdb",
    time_limit: options.TimeLimit = DEFAULT_LIMITS.seconds,
    memory_limit: options.MemoryLimit = DEFAULT_LIMITS.memory_mb,
) -> None:
    """Run any Datalog program from fact files, as `souffle` does."""
    from featlog.datalog.standalone import run_program

    folders, limits = [*(include or ()), RULES_DIR], Limits(time_limit, memory_limit)
    for warning in run_program(
        program, facts, output, include_dirs=folders, engine=engine, limits=limits
    ):
        complain(warning)
