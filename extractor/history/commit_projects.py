"""Finds the code of a commit, and calls its files as a checkout's table would."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import FeatlogError, Problem
from ..options import PathLike
from ..project import PathNames, Project, language_of_file, printable, real_path
from ..project.folder_listing import list_folder
from ..project.relocation import Relocation
from ..project.unit_finder import database_places, is_database
from ..running.compiler_choice import CompilerChoice
from .commit_copy import CommitCopy
from .configured_headers import ConfiguredHeaders
from .git_repository import Repository

_END_OF_NAME = r"(?![\w.+-])"


class CommitProjects:
    def __init__(self, repository: Repository, copy: CommitCopy, paths: Sequence[PathLike]) -> None:
        self._copy, self._root, self._here = copy, repository.root, Path.cwd()
        self._tracked = _tracked_at_head(repository)
        self._configured = ConfiguredHeaders(self._root, self._tracked)
        self._typed: dict[Path, Path] = {}
        for path in map(Path, paths):
            self._typed.setdefault(self._in_copy(path), path)
        self.unseen = dict(self._typed)
        """Holds the paths that have had no code in any commit so far."""
        databases = list(self._untracked_databases(paths))
        self.relocation = Relocation(self._root, copy.folder, self._tracked, databases)
        self._outer = [(copy.folder, Path(PathNames(self._here).display(self._root)))]
        if self._here.is_relative_to(self._root):
            self._outer.insert(0, (copy.folder / self._here.relative_to(self._root), Path()))
        typed = ((x.parent, y.parent) if is_database(x) else (x, y) for x, y in self._typed.items())
        own = sorted(typed, key=lambda pair: -len(pair[0].parts))
        self._spellings = [x for x in (*own, *self._outer) if x[0].is_relative_to(copy.folder)]

    def project(self, choice: CompilerChoice) -> Project | None:
        """Gives the code that is in the copy now, or None if the paths lead to none."""
        paths = [path for path in self._typed if self._has_code(path, choice)]
        if not paths:
            return None
        self.unseen = {path: typed for path, typed in self.unseen.items() if path not in paths}
        self._configured.lend_to(self._copy)
        found = choice.discover(paths, self.relocation)
        own = [(real, Path(self.spelled(str(name)))) for real, name in found.names.spellings]
        return replace(
            found,
            programs=tuple(replace(each, name=self.spelled(each.name)) for each in found.programs),
            names=replace(found.names, spellings=(*own, *self._outer)),
        )

    def covers(self, entry: str) -> bool:
        """Tells whether a path of the commit lies in what the user has named."""
        path = self._copy.folder / entry
        return any(is_database(each) or path.is_relative_to(each) for each in self._typed)

    def name_of(self, entry: str) -> str:
        return self.spelled(printable(f"{self._copy.folder}/{entry}"))

    def spelled(self, text: str) -> str:
        """Gives a name or a message without the scratch folder, which means nothing to the user."""
        for place, spelling in self._spellings:
            inside = "" if spelling == Path() else f"{printable(spelling)}/"
            text = text.replace(f"{printable(place)}/", inside)
            text = printable(spelling).join(
                re.split(re.escape(printable(place)) + _END_OF_NAME, text)
            )
        return text

    def spelled_problem(self, problem: Problem) -> Problem:
        problem = self._configured.explained(problem)
        return type(problem)(*map(self.spelled, (problem.path, problem.message, problem.hint)))

    def _has_code(self, path: Path, choice: CompilerChoice) -> bool:
        if not path.is_dir():
            return path.exists()
        start = os.path.join(path.relative_to(self._copy.folder), "").removeprefix("./")
        files = (Path(each) for each in self._copy.files if each.startswith(start))
        return any(each.suffix in choice.readable or language_of_file(each) for each in files)

    def _in_copy(self, path: Path) -> Path:
        real = real_path(path)
        if is_database(path) and real.exists() and real not in self._tracked:
            return path
        if not real.is_relative_to(self._root):
            raise FeatlogError(
                f"{printable(path)} is not in the repository {printable(self._root)}"
            )
        return self._copy.folder / real.relative_to(self._root)

    def _untracked_databases(self, paths: Sequence[PathLike]) -> Iterator[Path]:
        for folder in filter(Path.is_dir, map(Path, paths)):
            listing = list_folder(real_path(folder), {}, lambda path: False)
            for place in database_places(folder, listing):
                if place.is_file() and real_path(place.parent) / place.name not in self._tracked:
                    yield place


def _tracked_at_head(repository: Repository) -> set[Path]:
    tracked = {repository.root}
    with suppress(FeatlogError):  # The branch may have no commit yet.
        for entry in repository.entries(repository.commit("HEAD")):
            path = repository.root / entry.path
            path = path.parent if entry.is_submodule else path
            while path not in tracked and path != path.parent:
                tracked.add(path)
                path = path.parent
    return tracked
