"""Reads the arguments of the public functions, and tells their callers what went wrong."""

import logging
import os
import shlex
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from featlog.datalog import DatalogError
from featlog.extractor import (
    Extractor,
    FeatlogError,
    FeatlogWarning,
    NamedFacts,
    Options,
    PathLike,
    UnbuiltFunction,
    summary_of,
    time_limits,
)
from featlog.extractor.project import Code, Input, is_table_in_memory

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

_Table: TypeAlias = "PathLike | pd.DataFrame | pa.Table"
Facts: TypeAlias = "_Table | Iterable[_Table] | Mapping[str, _Table] | None"

_log = logging.getLogger("featlog")


def each_name(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def each_path(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))


def each_input(inputs: Any) -> list[Any]:
    is_one = isinstance(inputs, str | bytes | os.PathLike | Code) or is_table_in_memory(inputs)
    return list(inputs) if isinstance(inputs, Iterable) and not is_one else [inputs]


def _each_source(facts: Facts) -> list[Path | NamedFacts]:
    if facts is None:
        return []
    if isinstance(facts, Mapping):
        return [NamedFacts(str(name), source) for name, source in facts.items()]
    return [
        Path(each) if isinstance(each, str | os.PathLike) else NamedFacts(None, each)
        for each in each_input(facts)
    ]


@contextmanager
def one_kind_of_error() -> Iterator[None]:
    try:
        yield
    except DatalogError as error:
        raise FeatlogError(str(error)) from error


def options_among(arguments: Mapping[str, Any]) -> Options:
    """Makes options of those arguments of a public function that are named like their fields."""
    given = {each.name: arguments[each.name] for each in fields(Options) if each.name in arguments}
    given |= time_limits(given.pop("file_time_limit", None))
    given |= {"profile": each_path(given["profile"]), "facts": _each_source(given["facts"])}
    flags, given["exclude"] = given.pop("flags"), each_name(given["exclude"])
    try:
        return Options(shlex.split(flags) if isinstance(flags, str) else list(flags), **given)
    except ValueError as error:
        raise FeatlogError(f"can't split the flags {flags!r}: {str(error).lower()}") from None


@contextmanager
def opened(inputs: Sequence[Input], options: Options) -> Iterator[Extractor]:
    with Extractor.of(inputs, options) as extractor:
        for note in extractor.project.notes:
            _log.info(note)
        yield extractor
        for note in extractor.notes:
            _log.info(note)


def tell(extractor: Extractor, messages: Iterable[str], strict: bool) -> None:
    """Raises the problems if `strict`, and otherwise warns of them after `messages`."""
    problems = [str(problem) for problem in extractor.problems]
    if extractor.project.snippets:  # One warning counts the rows without values.
        counts, *causes = extractor.snippet_summary()
        _log.info(counts)
        first = [f"the first is {problems[0]}"] if strict and problems else []
        problems = ["\n".join([counts, *causes, *first])] if causes or first else []
    if strict and not all(isinstance(each, UnbuiltFunction) for each in extractor.problems):
        raise FeatlogError("\n".join(problems))
    omitted = [summary_of(extractor.omitted, "see `table.omitted`")] if extractor.omitted else []
    for message in (*messages, *extractor.warnings, *problems, *omitted):
        warnings.warn(message, FeatlogWarning, stacklevel=3)


def compiled_nothing(extractor: Extractor) -> bool:
    """Tells whether no file compiled. Snippets that all fail still have their rows."""
    return not (extractor.project.snippets or any(each.sources for each in extractor.programs))
