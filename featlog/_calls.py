"""What the public functions share: reading their arguments, and telling what went wrong."""

import logging
import os
import shlex
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from featlog.datalog import DatalogError
from featlog.extractor.errors import FeatlogError, FeatlogWarning, UnbuiltFunction
from featlog.extractor.project.code import Code, Input, project_of
from featlog.extractor.sources import PathLike, Sources

_log = logging.getLogger("featlog")


def each_name(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def each_path(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))


def each_input(inputs: Input | Iterable[Input]) -> list[Any]:
    is_one = isinstance(inputs, str | bytes | os.PathLike | Code)
    return list(inputs) if isinstance(inputs, Iterable) and not is_one else [inputs]


@contextmanager
def one_kind_of_error() -> Iterator[None]:
    try:
        yield
    except DatalogError as error:
        raise FeatlogError(str(error)) from error


@contextmanager
def opened(
    inputs: Sequence[Input], flags: str | Iterable[str], **options: Any
) -> Iterator[Sources]:
    """The sources of a call. `options` are those of `Sources`."""
    try:
        words = shlex.split(flags) if isinstance(flags, str) else list(flags)
    except ValueError as error:
        raise FeatlogError(f"can't split the flags {flags!r}: {str(error).lower()}") from None
    if all(isinstance(each, Code) for each in inputs):
        options["cache"] = False  # An entry goes by its path, and a temporary one never returns.
    with project_of(inputs, words) as project:
        for note in project.notes:
            _log.info(note)
        yield Sources(project, flags=words, **options)


def compiled_nothing(sources: Sources) -> bool:
    return not any(program.sources for program in sources.programs)


def tell(sources: Sources, messages: Iterable[str], strict: bool) -> None:
    """Raises the sources' problems if `strict`, and otherwise warns of them after `messages`."""
    problems = [str(problem) for problem in sources.problems]
    if strict and not all(isinstance(each, UnbuiltFunction) for each in sources.problems):
        raise FeatlogError("\n".join(problems))
    for message in (*messages, *sources.warnings, *problems):
        warnings.warn(message, FeatlogWarning, stacklevel=3)
