"""Reads the two versions that `featlog diff` compares: two commits, or two folders."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import FeatlogError
from ..extractor import Extractor
from ..features.feature_catalog import Catalog
from ..features.table import FeatureTable, parts_of, replaced
from ..options import Options, PathLike
from ..project import printable, real_path
from ..project.compiler_options import PATH_OPTIONS, SEARCHED_PATH_OPTIONS, Option, option_words
from ..project.discovery import user_options
from ..running.messages import Messages
from .revision_reading import History
from .table_difference import Version, difference

_USAGE = "name a repository and two of its revisions, or two folders"


def compare_versions(
    named: Sequence[PathLike], catalog: Catalog, keys: Sequence[str], options: Options
) -> tuple[FeatureTable, Messages]:
    """Takes a path in a repository with two revisions, or else two folders or files."""
    if len(named) not in (2, 3) or not all(isinstance(x, str | os.PathLike) for x in named):
        raise FeatlogError(_USAGE)
    if options.code_column is not None or options.profile:
        raise FeatlogError("snippets and profiles have no versions to compare")
    read = partial(Version.read, catalog=catalog, keys=keys)
    *repository, old, new = (os.fspath(each) for each in named)
    if repository:
        return _of_commits(repository[0], old, new, read, options)
    for path in (each for each in (old, new) if not os.path.exists(each)):
        raise FeatlogError(f"{printable(path)} does not exist; {_USAGE}")
    if os.path.isdir(old) != os.path.isdir(new):
        raise FeatlogError("a folder can't be compared with a file")
    messages = Messages()
    pairs = (Path(old), Path(new)), (Path(new), Path(old))
    before, after = (_of_folder(*pair, read, options, messages) for pair in pairs)
    return difference(before, after), messages


def _of_commits(
    path: str, old: str, new: str, read: Callable[..., Version], options: Options
) -> tuple[FeatureTable, Messages]:
    with History.of([path], options) as history:
        versions: list[Version | None] = []
        for commit in [history.repository.commit(each) for each in (old, new)]:
            with history.opened(commit) as extractor:
                versions.append(read(extractor) if extractor else None)
        before, after = versions
        if history.failure or (either := before or after) is None:
            raise history.why_nothing_was_found()
    table = difference(before or either.emptied(), after or either.emptied())
    return replaced(table, *parts_of(table), problems=history.problems), history


def _of_folder(
    own: Path, other: Path, read: Callable[..., Version], options: Options, messages: Messages
) -> Version:
    def common_name(file: str) -> str:
        if file == printable(own):
            return ""
        return file.removeprefix(f"{printable(own if own.is_dir() else own.parent)}/")

    if own.is_dir():
        given = user_options(options.flags, Path.cwd())
        options = replace(options, flags=option_words(_for_folder(given, own, other)))
    with Extractor.of([own], options) as extractor:
        version = read(extractor, common_name=common_name)
    messages.record(extractor.problems)
    messages.warn(extractor.warnings)
    for note in (*extractor.project.notes, *extractor.notes):
        messages.note(note)
    return version


def _for_folder(options: Sequence[Option], own: Path, other: Path) -> Iterator[Option]:
    """Gives each version its own headers, whether the flag is `-Iold/include` or `-Iinclude`."""
    roots = sorted(map(real_path, (own, other)), key=lambda root: -len(root.parts))
    for option in options:
        if (value := option.value) and option.name in (*PATH_OPTIONS, *SEARCHED_PATH_OPTIONS):
            path = real_path(Path(value))
            if root := next((each for each in roots if path.is_relative_to(each)), None):
                option = replace(option, value=str(own / path.relative_to(root)))
            elif not path.exists() and (own / value).exists():
                option = replace(option, value=str(own / value))
        yield option
