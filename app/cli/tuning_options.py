"""Holds the options and helpers of the commands that build, run and learn from programs."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from featlog.extractor import FeatlogError
from featlog.search import SIZES, UNITS

from .click_signatures import Argument, Option
from .printing import complain, exit_if_incomplete, note, progress_bar

if TYPE_CHECKING:
    from featlog.search import Extraction, Run, Suite

Programs = Annotated[
    list[str],
    Argument(
        metavar="PATH", help="Sources, folders, compile_commands.json files, or a suite's .toml."
    ),
]
Objective = Annotated[
    str, Option(metavar="NAME", help="time, instructions, size, linked-size or ir-size.")
]
Space = Annotated[
    str, Option(metavar="NAME", help="What to search: flags, functions, source or passes.")
]
ModelSpace = Annotated[
    str | None, Option(metavar="NAME", help="Which trials or shipped model, by their space.")
]
ModelFile = Annotated[
    Path | None, Option("--model", metavar="FILE", help="From `train` [the shipped one].")
]
RunCommand = Annotated[
    str | None,
    Option("--run", metavar="COMMAND", help="Runs the program, as in '{binary} in.txt'."),
]
Stdin = Annotated[Path | None, Option(metavar="FILE", help="The run's standard input.")]
Emulator = Annotated[
    str | None, Option(metavar="COMMAND", help="Runs a cross compiler's programs [qemu].")
]
Timeout = Annotated[float, Option(metavar="SECONDS", help="For one build or run.")]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="For random choices.")]
Unsafe = Annotated[
    bool, Option("--unsafe", help="Also the flags that change semantics or the ABI.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]
ProgramPaths = Annotated[
    list[str] | None,
    Option("--programs", metavar="PATH", help="Where the programs are, if they moved."),
]


def run_of(command: str | None, stdin: Path | None, objective: str) -> "Run | None":
    """Size needs no run. The other objectives run the bare program, unless told otherwise."""
    from featlog.search import BINARY, Run, checked_run, run_words

    if command is None and stdin is None and objective in SIZES:
        return None
    return checked_run(Run(run_words(command or BINARY), Path.cwd(), stdin=stdin))


def emulator_words(command: str | None) -> list[str]:
    try:
        return shlex.split(command or "")
    except ValueError as error:
        raise FeatlogError(f"can't split --emulator: {str(error).lower()}") from None


@contextmanager
def extracting(cc: str, jobs: int | None, cache: bool) -> "Iterator[Extraction]":
    """Gathers a command's notes and problems, and tells them once it is done."""
    from featlog.extractor.toolchain import Gcc
    from featlog.search import Extraction

    extraction = Extraction(Gcc.find(cc), jobs, cache=cache)
    try:
        yield extraction
    finally:
        sys.stdout.flush()
        for message in dict.fromkeys(extraction.notes):
            note(message)
        for problem in dict.fromkeys(extraction.problems):
            complain(str(problem))
    exit_if_incomplete(len(set(extraction.problems)))


def take_notes(found: "Extraction", suite: "Suite") -> None:
    from featlog.extractor.toolchain import other_compilers

    units = (unit for workload in suite.workloads for unit in workload.units)
    others = other_compilers(units, suite.names, found.compiler, found.compiler.advice_on)
    found.notes += [*suite.notes, *others]
    found.problems += suite.problems


@contextmanager
def progress_of(task: str) -> Iterator[Callable[[int, int], None]]:
    with progress_bar() as progress:
        yield partial(progress, task)


def change(ratio: float, objective: str) -> str:
    """Puts a ratio into words, as in `3.1% smaller`."""
    unit = UNITS[objective]
    words = {"seconds": ("less time", "more time"), "bytes": ("smaller", "larger")}
    better, worse = words.get(unit, (f"fewer {unit}", f"more {unit}"))
    return f"{abs(1 - ratio):.1%} {better if ratio <= 1 else worse}"
