"""Offers the tables of a repository's commits, and their differences, to Python."""

import logging
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from featlog.datalog import Limits
from featlog.extractor import (
    DEFAULT_STAGE,
    FeatlogError,
    FeatlogWarning,
    FeatureTable,
    History,
    Messages,
    Options,
    PathLike,
    RuleSource,
    UnbuiltFunction,
    compare_versions,
    rule_files,
    summary_of,
)

from ._calls import Facts, each_name, one_kind_of_error, options_among
from ._requests import Request


def extract_revisions(
    paths: Sequence[PathLike],
    revisions: Sequence[str],
    request: Request,
    options: Options,
    strict: bool,
) -> FeatureTable:
    with History.of(paths, options) as history:
        table = history.table(revisions, request.table_of)
    if table.omitted:
        history.warn([summary_of(table.omitted, "see `table.omitted`")])
    history.warn(request.catalog.rules.warnings)
    _tell(history, history.grouped_problems(), strict or not history.has_read_a_unit, stacklevel=4)
    return table


def diff(
    *versions: PathLike,
    sets: str | Iterable[str] = (),
    rules: RuleSource | Iterable[RuleSource] = (),
    include: PathLike | Iterable[PathLike] = (),
    keys: str | Iterable[str] = (),
    stage: str = DEFAULT_STAGE,
    flags: str | Iterable[str] = (),
    cc: PathLike = "gcc",
    jobs: int | None = None,
    engine: str = "auto",
    limits: Limits | None = None,
    strict: bool = False,
    cache: bool = True,
    file_time_limit: float | None = None,
    scheduler: str | None = None,
    language: str | Sequence[str] | None = None,
    facts: "Facts" = (),
    functors: Mapping[str, Callable[..., Any]] | None = None,
    exclude: str | Iterable[str] = (),
) -> FeatureTable:
    """Gives a row for each function that differs, with each feature's new value minus its old one.

    Args:
        versions: A repository and two revisions, as in `diff(".", "HEAD~1", "HEAD")`, or else two
            folders or files. The older version comes first.

    The other arguments are those of `extract`.
    """
    arguments = dict(locals()) | {"profile": ()}
    with one_kind_of_error():
        files = rule_files(rules, include)
        request = Request.of(each_name(sets), files, "function", keys=each_name(keys))
        options = options_among(arguments)
        table, messages = compare_versions(versions, request.catalog, request.keys, options)
    if table.omitted:
        messages.warn([summary_of(table.omitted, "see `table.omitted`")])
    messages.warn(request.catalog.rules.warnings)
    _tell(messages, [*map(str, messages.problems)], strict, stacklevel=3)
    return table


def _tell(messages: Messages, problems: Sequence[str], strict: bool, stacklevel: int) -> None:
    for note in messages.notes:
        logging.getLogger("featlog").info(note)
    if strict and not all(isinstance(each, UnbuiltFunction) for each in messages.problems):
        raise FeatlogError("\n".join(problems))
    for message in (*messages.warnings, *problems):
        warnings.warn(message, FeatlogWarning, stacklevel=stacklevel)
