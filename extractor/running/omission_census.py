"""Finds the user's code that a run has given no row."""

import os
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from featlog.datalog import Store

from .. import omissions
from ..facts.unit_result import FunctionKey, UnitResult
from ..omissions import Omission, Omitted
from ..project import Project, Unit
from ..project.definition_scan import Definition
from ..project.languages import ASSEMBLY, CXX, FORTRAN, LLVM_IR, ONLY_WHEN_NAMED, language_of_file
from ..project.path_names import real_name
from ..toolchain.compiler import Stage
from .definition_memory import Definitions

_LINE_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:line[ \t]+)?\d", re.MULTILINE)


class Census:
    """Compares the functions in the text of the user's files with those that have rows."""

    def __init__(self, project: Project, stage: Stage, store: Store | None) -> None:
        self._project, self._stage, self._store = project, stage, store
        self._languages: dict[str, str] = {}
        self._system_headers: set[str] = set()
        self._first_builds: dict[FunctionKey, tuple[Unit, int]] = {}
        self._other_builds: set[FunctionKey] = set()

    def add(self, unit: Unit, result: UnitResult) -> None:
        """Takes the first compilation of a unit."""
        assert result.facts is not None
        system = tuple(f"{folder}/" for folder in result.system_folders)
        for path in (real_name(unit.source), *result.included):
            if path.startswith(system):
                self._system_headers.add(path)
            else:
                self._languages.setdefault(path, unit.language)
        sizes = np.bincount(result.facts.owners, minlength=len(result.facts.owners))
        own = {key: int(sizes[entity]) for key, entity in result.functions.items()}
        for key, size in (dict.fromkeys(result.discarded, 0) | own).items():
            first, first_size = self._first_builds.setdefault(key, (unit, size))
            is_built_again = first.source == unit.source and first.flags != unit.flags
            if is_built_again or (size and first_size and size != first_size):
                self._other_builds.add(key)

    def omitted(self, rows: Iterable[FunctionKey]) -> Omitted:
        by_file = defaultdict(list)
        for key in sorted(set(rows), key=FunctionKey.source_order):
            by_file[key.file].append(key)
        found = [
            (omissions.OTHER_BUILD, Omission(*key))
            for key in self._other_builds
            if key.file in by_file
        ]
        files = list(self._files())
        known = Definitions(self._store, (path for path, _, _ in files))
        for path, language, cause in files:
            found += self._omitted_in(path, language, cause, by_file, known)
        known.save()
        return omissions.by_cause(found)

    def _files(self) -> Iterable[tuple[Path, str, str | None]]:
        """Lists the user's files, each with its language and the reason if no unit read it."""
        project = self._project
        unread = {}
        for path, kind in project.passed_over:
            cause = omissions.NOT_INCLUDED if kind in ONLY_WHEN_NAMED else f"{kind} file"
            unread[real_name(path)] = kind, cause
        for unit in (u for program in project.programs for u in (*program.units, *program.spares)):
            unread[real_name(unit.source)] = unit.language, omissions.NOT_COMPILED
        for real in self._system_headers & unread.keys():
            unread[real] = unread[real][0], omissions.SYSTEM_HEADER
        files = unread | {real: (language, None) for real, language in self._languages.items()}
        return (
            (Path(real), language, why)
            for real, (language, why) in files.items()
            if not project.exclusion.covers(Path(real))
        )

    def _omitted_in(
        self,
        path: Path,
        language: str,
        cause: str | None,
        rows: dict[str, list[FunctionKey]],
        known: Definitions,
    ) -> Iterator[tuple[str, Omission]]:
        name = self._project.names.display(path)
        text, definitions = "", []
        if language not in (ASSEMBLY, LLVM_IR) and path.is_file() and os.access(path, os.R_OK):
            text = os.fsdecode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
            definitions = known.in_text(text, is_fortran=language == FORTRAN)
        missing = _without_rows(definitions, rows.get(name, []))
        # `#line` moves a function's row to another place, and an `INCLUDE` of Fortran may do so.
        directive = _LINE_DIRECTIVE.search(text) if missing else None
        if missing and (language == FORTRAN or directive) and cause is None:
            first = text.count("\n", 0, directive.start()) if directive else 0
            lists = [rows.get(name, [])] if language == FORTRAN else rows.values()
            heads = (key.function.partition("(")[0] for keys in lists for key in keys)
            names = {word for head in heads for word in re.findall(r"\w+", head)}
            missing = [each for each in missing if each.line <= first or each.name not in names]
        for each in missing:
            yield cause or self._cause_of(each, language), Omission(name, each.name, each.line)
        is_header = not ONLY_WHEN_NAMED.keys().isdisjoint([language, language_of_file(path)])
        if cause and not (definitions or is_header or name in rows):
            yield cause, Omission(name, "", 0)

    def _cause_of(self, definition: Definition, language: str) -> str:
        if definition.is_template and language == CXX and self._stage.has_discarded_functions:
            return omissions.UNINSTANTIATED
        return omissions.SWITCHED_OFF if definition.is_conditional else omissions.NO_CODE


def _without_rows(definitions: Sequence[Definition], rows: list[FunctionKey]) -> list[Definition]:
    """Finds the definitions that none of the sorted `rows` fits. A macro may rename a function."""
    lines = [key.line for key in rows]
    near = [
        rows[bisect_left(lines, each.first_line) : bisect_right(lines, each.last_line)]
        for each in definitions
    ]
    named = [
        [key for key in keys if _has_name(key.function, each.name)]
        for each, keys in zip(definitions, near, strict=True)
    ]
    taken = {key for keys in named for key in keys}
    return [
        each
        for each, keys, own in zip(definitions, near, named, strict=True)
        # A macro before the name may have defined a function of its own.
        if not own
        and taken.issuperset(k for k in keys if k.line >= each.line or each.name[:2] == "__")
    ]


def _has_name(function: str, name: str) -> bool:
    return name in function and (
        function == name or bool(re.search(rf"(?<![\w~]){re.escape(name)}(?!\w|::)", function))
    )
