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
from featlog.extractor import Extractor, Options
from featlog.extractor.errors import FeatlogError, FeatlogWarning, UnbuiltFunction
from featlog.extractor.options import PathLike
from featlog.extractor.project.code import Code, Input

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
) -> Iterator[Extractor]:
    """`options` are the other fields of `Options`."""
    try:
        words = shlex.split(flags) if isinstance(flags, str) else list(flags)
    except ValueError as error:
        raise FeatlogError(f"can't split the flags {flags!r}: {str(error).lower()}") from None
    with Extractor.of(inputs, Options(words, **options)) as extractor:
        for note in extractor.project.notes:
            _log.info(note)
        yield extractor
        for note in extractor.notes:
            _log.info(note)


def compiled_nothing(extractor: Extractor) -> bool:
    return not any(program.sources for program in extractor.programs)


def tell(extractor: Extractor, messages: Iterable[str], strict: bool) -> None:
    """Raises the problems if `strict`, and otherwise warns of them after `messages`."""
    problems = [str(problem) for problem in extractor.problems]
    if strict and not all(isinstance(each, UnbuiltFunction) for each in extractor.problems):
        raise FeatlogError("\n".join(problems))
    for message in (*messages, *extractor.warnings, *problems):
        warnings.warn(message, FeatlogWarning, stacklevel=3)
