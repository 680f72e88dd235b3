"""Reads the facts of the user's own `.input` relations."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from featlog.datalog import RECORD, Column, FileFormat, Relation, Row, RuleSet, program_of, table_of

from ..facts.fact_schema import extent_of, holds_entities
from ..facts.program_index import ProgramIndex
from ..frontends import is_users_input
from ..options import NamedFacts, PathLike
from ..project import Project
from ..project.fact_files import facts_in, listed_files, read_facts
from ..project.file_matching import FileMatcher
from ..project.path_names import a_few
from ..project.table_files import unzipped

if TYPE_CHECKING:
    import pyarrow as pa

_NOT_READ = "a path must lead to a file with functions, or end as only that file's path does"


class GivenFacts:
    def __init__(
        self,
        facts: Sequence[PathLike | NamedFacts],
        project: Project,
        warn: Callable[[Iterable[str]], None],
        note: Callable[[str], None],
    ) -> None:
        paths = [each for each in facts if not isinstance(each, NamedFacts)]
        given = [each for each in facts if isinstance(each, NamedFacts)]
        self._given = {Path(f"<facts {each.name or n}>"): each for n, each in enumerate(given)}
        self._named = [*map(Path, paths), *(k for k, each in self._given.items() if not each.name)]
        self._files = [*listed_files(paths), *self._given]
        self._project, self._warn, self._note = project, warn, note
        self._rows: dict[Relation, dict[Path, list[Row]]] = {}
        self._tables: dict[Relation, pa.Table] = {}

    def read(self, rules: RuleSet, keys: Iterable[str]) -> list[Relation]:
        """Reads the relations that `keys` need, so a fault shows before the code is compiled."""
        inputs = (rules.relations[key] for key in sorted(rules.inputs_for(keys)))
        needed = list(filter(is_users_input, inputs))
        for relation in (each for each in needed if each not in self._rows):
            _check_columns(rules, relation)
            files = self._files_of(rules, relation)
            self._rows[relation] = {
                path: self._read(path, relation, x) for path, x in files.items()
            }
        if self._files and (unread := self._without_input(rules)):
            self._warn([f"no rule file has an `.input` for {a_few([*map(str, unread)])}"])
        return needed

    def tables(
        self, rules: RuleSet, keys: Iterable[str], programs: Sequence[ProgramIndex]
    ) -> "dict[str, pa.Table]":
        """Gives the user's facts, with their files named as in the code's facts."""
        needed = self.read(rules, keys)
        for relation in (each for each in needed if each not in self._tables):
            matcher = FileMatcher(self._project, (file for x in programs for file in x.files))
            places = [k for k, column in enumerate(relation.columns) if _is_file(rules, column)]
            rows: dict[Row, None] = {}
            for path, own in self._rows[relation].items():
                names = self._names_in(path, {str(row[k]) for row in own for k in places}, matcher)
                rows |= dict.fromkeys(
                    tuple(names.get(str(x), x) if k in places else x for k, x in enumerate(row))
                    for row in own
                )
                if not own:
                    self._warn([f"{path} has no facts"])
            self._tables[relation] = table_of(relation, list(rows))
        return {relation.key: self._tables[relation] for relation in needed}

    def _without_input(self, rules: RuleSet) -> list[Path]:
        directives = program_of(rules).directives
        inputs = [(rules.relations[k], style) for k, x, style in directives if x.kind == "input"]
        own = [(relation, style) for relation, style in inputs if is_users_input(relation)]
        if not own:
            return [*dict.fromkeys([*self._named, *self._given])]
        stems = {stem.casefold() for each in own for stem in _stems(rules, *each)}
        return [k for k, x in self._given.items() if x.name and x.name.casefold() not in stems]

    def _read(self, path: Path, relation: Relation, style: FileFormat) -> list[Row]:
        source = self._given[path].source if path in self._given else path
        if isinstance(source, str | os.PathLike):
            return read_facts(Path(source), relation, style)
        from ..project.snippet_tables import table_in_memory

        if hasattr(source, "iloc") and any(source.index.names):  # as after `groupby`
            source = source.reset_index()
        return facts_in(table_in_memory(source, str(path)), relation)

    def _stem(self, path: Path) -> str:
        return (self._given[path].name or "") if path in self._given else unzipped(path).stem

    def _names_in(self, path: Path, spelled: set[str], matcher: FileMatcher) -> dict[str, str]:
        names = matcher.match(spelled, path)
        if strays := a_few(sorted(spelled - names.keys())):
            if names:
                self._note(f"{path}: the facts about {strays} join nothing: {_NOT_READ}")
            else:
                self._warn(
                    [f"{path}: no fact joins the code, which has none of {strays}: {_NOT_READ}"]
                )
        return names

    def _files_of(self, rules: RuleSet, relation: Relation) -> dict[Path, FileFormat]:
        program = program_of(rules)
        inputs = [(key, style) for key, each, style in program.directives if each.kind == "input"]
        found = {
            path: style
            for key, style in inputs
            for path in self._files
            if key == relation.key
            and self._stem(path).casefold() in map(str.casefold, _stems(rules, relation, style))
        }
        if found:
            return found
        own = {key for key, _ in inputs if is_users_input(rules.relations[key])}
        if len(own) == 1 and self._files and self._named == self._files:
            return dict.fromkeys(self._files, next(style for key, style in inputs if key in own))
        given = (
            f"not among {a_few([path.name for path in self._files])}" if self._files else "missing"
        )
        raise relation.location.error(
            f"`{relation.name}` is an `.input`, and its facts are {given}",
            f"pass --facts with a table such as {relation.name}.csv, or with its folder; "
            f'in Python, facts={{"{relation.name}": frame}}',
        )


def _stems(rules: RuleSet, relation: Relation, style: FileFormat) -> list[str]:
    if style.filename:
        return [unzipped(Path(style.filename)).stem]
    name = program_of(rules).names.files.written(relation.name)
    return [name, name.rpartition(".")[2]]


def _is_file(rules: RuleSet, column: Column) -> bool:
    is_named_so = column.primitive == "symbol" and column.name.casefold() == "file"
    return is_named_so or column.extent <= extent_of(rules, "File")


def _check_columns(rules: RuleSet, relation: Relation) -> None:
    for column in (column for column in relation.columns if holds_entities(rules, column)):
        raise relation.location.error(
            f"an `.input` can't hold a {column.type}, whose numbers differ from run to run",
            "give a name, or a File and a line, and join that to the code in a rule",
        )
    for column in (column for column in relation.columns if column.primitive == RECORD):
        raise relation.location.error(
            f"facts that go with code can't hold a record, as `{column.name}` does",
            "give its fields as columns, and build it in a rule",
        )
