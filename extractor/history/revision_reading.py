"""Opens the code of one commit after another, and gathers what there is to say about them."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Self

import pyarrow as pa

from featlog.datalog import arrow_tables as arrow, plural

from ..errors import FeatlogError, Problem
from ..extractor import Extractor
from ..features.result_memory import ResultMemory
from ..features.table import FeatureTable, parts_of, replaced
from ..omissions import by_cause
from ..options import Options, PathLike
from ..project import a_few, language_of_file, printable
from ..project.discovery import as_one_program
from ..running.compiler_choice import CompilerChoice
from ..running.messages import Messages
from ..running.workers import workers_kept
from .commit_copy import CommitCopy, commit_copy
from .commit_extractor import CommitExtractor
from .commit_projects import CommitProjects
from .git_repository import Repository

REVISION = "revision"
_DIGITS_SHOWN = 10
_COMMIT_IN_FRONT = re.compile(rf"^[0-9a-f]{{{_DIGITS_SHOWN}}}(:|$)")


class History(Messages):
    """Reads paths of a repository as commits have them. A problem's path starts with its commit."""

    def __init__(
        self, repository: Repository, copy: CommitCopy, paths: Sequence[PathLike], options: Options
    ) -> None:
        super().__init__()
        self.repository, self._copy, self._options = repository, copy, options
        self._projects = CommitProjects(repository, copy, paths)
        self._memory = ResultMemory()
        self._without_code: list[str] = []
        self.failure: FeatlogError | None = None
        self.has_read_a_unit = False

    @classmethod
    @contextmanager
    def of(cls, paths: Sequence[PathLike], options: Options) -> Iterator[Self]:
        if options.code_column is not None or not all(
            isinstance(each, str | os.PathLike) for each in paths
        ):
            raise FeatlogError("only the files and folders of a Git repository have revisions")
        if options.profile:
            raise FeatlogError("a profile is of one build, so it can't go with revisions")
        if not paths:
            raise FeatlogError("no input: name a Git repository, or a file or a folder in one")
        repository = Repository.around(Path(paths[0]))
        with commit_copy(repository, options.cache) as copy, workers_kept():
            yield cls(repository, copy, paths, options)

    @staticmethod
    def is_revision(path: PathLike, word: str) -> bool:
        try:
            return bool(Repository.around(Path(path)).commits([word]))
        except FeatlogError:
            return False

    def table(
        self, revisions: Sequence[str], table_of: Callable[[Extractor], FeatureTable]
    ) -> FeatureTable:
        """Joins the tables of the commits, and puts the key `revision` before their own keys."""
        if not revisions:
            raise FeatlogError("the list of revisions is empty")
        commits, tables = self.repository.commits(revisions), []
        progress = self._options.progress or (lambda done, total: None)
        for done, commit in enumerate(commits):
            progress(done, len(commits))
            with self.opened(commit) as extractor:
                if extractor:
                    tables.append(_with_revision(table_of(extractor), commit))
        progress(len(commits), len(commits))
        if not tables:
            raise self.why_nothing_was_found()
        unseen = self._projects.unseen.values()
        self.record(
            Problem(printable(path), "has no code in any of the commits") for path in unseen
        )
        if without := self._without_code:
            self.note(
                f"the PATHs have no code in {plural(len(without), 'commit')}: {a_few(without)}"
            )
        whole = FeatureTable.concat(with_functors_of(tables[0], each) for each in tables)
        return replaced(whole, *parts_of(whole), problems=self.problems)

    def why_nothing_was_found(self) -> FeatlogError:
        paths = a_few([*map(str, self._projects.unseen.values())])
        return self.failure or FeatlogError(
            f"there is no code at {paths} in {a_few(self._without_code)}"
        )

    @contextmanager
    def opened(self, commit: str) -> Iterator[Extractor | None]:
        """Gives None for a commit without code, or with none that can be found."""
        options = replace(self._options, progress=None)
        choice, project = CompilerChoice(options), None
        try:
            self._copy.show(commit)
            self._tell_of_skipped(commit)
            if (project := self._projects.project(choice)) is None:
                self._without_code.append(commit[:_DIGITS_SHOWN])
        except FeatlogError as error:
            message = self._projects.spelled(str(error))
            self.failure = self.failure or FeatlogError(message)
            self.record([Problem(commit[:_DIGITS_SHOWN], message)])
        if project is None:
            yield None
            return
        project = as_one_program(project) if options.one_program else project
        extractor = CommitExtractor(
            project, options, choice, self._projects.relocation, self._memory
        )
        yield extractor
        self.has_read_a_unit |= any(each.sources for each in extractor.programs)
        self.warn(map(self._projects.spelled, extractor.warnings))
        for note in (*project.notes, *extractor.notes):
            self.note(self._projects.spelled(note))
        self._record(commit, map(self._projects.spelled_problem, extractor.problems))

    def grouped_problems(self) -> list[str]:
        """Words each problem once, however many commits have it."""
        groups = defaultdict(list)
        for problem in self.problems:
            groups[_COMMIT_IN_FRONT.sub("", problem.path), problem.message].append(problem)
        return [
            f"{first}\n  the same in {plural(len(others), 'more commit')}" if others else str(first)
            for first, *others in groups.values()
        ]

    def _record(self, commit: str, problems: Iterable[Problem]) -> None:
        self.record(replace(each, path=_in_commit(commit, each.path)) for each in problems)

    def _tell_of_skipped(self, commit: str) -> None:
        others = defaultdict(list)
        for entry, reason in self._copy.skipped.items():
            name = self._projects.name_of(entry)
            if language_of_file(Path(entry)) and self._projects.covers(entry):
                self._record(commit, [Problem(name, reason)])
            else:
                others[reason].append(name)
        for reason, names in others.items():
            self.note(f"{a_few(names)}: {'each ' if names[1:] else ''}{reason}")


def with_functors_of(first: FeatureTable, table: FeatureTable) -> FeatureTable:
    """One call has one set of functors, although their digest changes if they keep a cache."""
    fingerprint = replace(table.fingerprint, functors=first.fingerprint.functors)
    return replaced(table, *parts_of(table), fingerprint=fingerprint)


def _in_commit(commit: str, file: str) -> str:
    return f"{commit[:_DIGITS_SHOWN]}:{file}"


def _with_revision(table: FeatureTable, commit: str) -> FeatureTable:
    data, vectors = parts_of(table)
    column: pa.Array = arrow.strings([commit] * len(table))
    omitted = by_cause(
        (cause, each._replace(file=_in_commit(commit, each.file)))
        for cause, own in table.omitted.items()
        for each in own
    )
    keys = (REVISION, *table.key_columns)
    data = data.add_column(0, REVISION, column)
    return replaced(table, data, vectors, key_columns=keys, omitted=omitted)
