"""Gives the commands that read code their common options and messages."""

import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

import click

from featlog.datalog import DEFAULT_LIMITS, Limits
from featlog.extractor import DEFAULT_STAGE, NothingReadError, Options, summary_of, time_limits

from . import shared_options as options
from .printing import (
    SOME_INPUT_FAILED,
    complain,
    exit_if_incomplete,
    note,
    progress_bar,
    show_timings,
)

if TYPE_CHECKING:
    from featlog.extractor import Extractor


@dataclass(frozen=True)
class Code:
    paths: Sequence[str]
    options: Options
    context: click.Context

    @property
    def has_snippets(self) -> bool:
        return self.options.code_column is not None

    @contextmanager
    def opened(self) -> "Iterator[Extractor]":
        """Opens the extractor, and tells what went wrong with the code once the command is done."""
        from featlog.extractor import Extractor

        task = "Reading snippets" if self.has_snippets else "Compiling"
        output = self.context.params.get("output")
        is_written = True
        with (
            progress_bar() as bar,
            Extractor.of(
                self.paths, replace(self.options, progress=partial(bar, task))
            ) as extractor,
        ):
            for message in (*extractor.project.notes, *extractor.warnings):
                note(message)
            told = len(extractor.warnings)
            extractor.needs_a_unit = output is not None and output.exists()
            try:
                yield extractor
            except NothingReadError:
                is_written = False
            finally:
                sys.stdout.flush()
                for message in (*extractor.notes, *extractor.warnings[told:]):
                    note(message)
                if not self.has_snippets:
                    for problem in extractor.problems:
                        complain(str(problem))
        if self.has_snippets:
            complain("featlog: " + "\n".join(extractor.snippet_summary()))
        if not is_written:
            complain(f"featlog: nothing could be read, so {output} is left as it was")
            raise SystemExit(SOME_INPUT_FAILED)
        if extractor.omitted:
            note(summary_of(extractor.omitted, "`featlog extract --omitted FILE` lists it"))
        if self.has_snippets and extractor.problems:
            raise SystemExit(SOME_INPUT_FAILED)
        exit_if_incomplete(len(extractor.problems))

    def compiler_words(self) -> list[str]:
        """Gives the end of a command that reads it again."""
        flags, language = self.options.flags, self.options.language
        chosen = ["--language", ",".join(language)] if language else []
        chosen += ["--code-column", column] if (column := self.options.code_column) else []
        chosen += [word for row in self.options.rows for word in ("--row", str(row))]
        chosen += ["--one-program"] if self.options.one_program else []
        for option in ("exclude", "profile", "facts"):
            values = getattr(self.options, option)
            chosen += [word for value in values for word in (f"--{option}", str(value))]
        return ["--stage", self.options.stage, *chosen, *(["--", *flags] if flags else [])]


def _code(
    context: click.Context,
    paths: options.Paths,
    code_column: options.CodeColumn = None,
    row: options.Row = None,
    stage: options.Stage = DEFAULT_STAGE,
    language: options.Language = None,
    exclude: options.Exclude = None,
    one_program: options.OneProgram = False,
    engine: options.Engine = "auto",
    cc: options.Compiler = "gcc",
    jobs: options.Jobs = None,
    time_limit: options.TimeLimit = DEFAULT_LIMITS.seconds,
    memory_limit: options.MemoryLimit = DEFAULT_LIMITS.memory_mb,
    file_time_limit: options.FileTimeLimit = None,
    no_cache: options.NoCache = False,
    scheduler: options.Scheduler = None,
    profile: options.Profile = None,
    facts: options.Facts = None,
    functors: options.Functors = None,
    timings: options.Timings = False,
) -> Code:
    if timings:
        show_timings(context)
    limits = Limits(time_limit, memory_limit)
    reading = context.obj, cc, stage, jobs, engine, limits, not no_cache
    given: dict[str, Any] = {"profile": profile or (), "facts": facts or ()}
    given |= time_limits(file_time_limit) | {"exclude": exclude or ()}
    given |= {"code_column": code_column, "rows": row or (), "one_program": one_program}
    if functors:
        from .functor_files import functions_in

        given["functors"] = functions_in(functors)
    return Code(
        paths, Options(*reading, scheduler=scheduler, language=language or None, **given), context
    )


def reads_code(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command PATH and the shared options, which it receives as its first argument."""
    shared = inspect.signature(_code).parameters
    context, paths, *shared_options = shared.values()
    _, *own = inspect.signature(command).parameters.values()

    @wraps(command)
    def run(**arguments: Any) -> None:
        command(_code(**{name: arguments.pop(name) for name in shared}), **arguments)

    parameters = [context, paths, *own, *shared_options]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run
