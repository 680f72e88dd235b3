"""Turns PATH arguments into programs."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from featlog.datalog.errors import plural
from featlog.extractor.errors import FeatlogError, Problem
from featlog.extractor.project.command import check_response_files_found
from featlog.extractor.project.database import (
    REGENERATE,
    Database,
    Entry,
    distinct_builds,
    read_database,
)
from featlog.extractor.project.flags import PREPROCESSED_FLAG
from featlog.extractor.project.folders import Listing, list_folder, why_unusable
from featlog.extractor.project.languages import HEADER, PREPROCESSED, C, language_of_file
from featlog.extractor.project.model import Program, Project, Unit
from featlog.extractor.project.names import (
    PathNames,
    a_few,
    printable,
    real_path,
    source_path,
)
from featlog.extractor.project.options import INPUT, Option, option_words, parse_options
from featlog.extractor.project.unity import included_among
from featlog.extractor.project.words import check_word, expand_response_files

_DATABASE_PLACES = ("compile_commands.json", "build/compile_commands.json")
_ONLY_WHEN_NAMED = (HEADER, PREPROCESSED)


def discover(
    paths: Sequence[str | os.PathLike[str]],
    flags: Sequence[str] = (),
    readable: Mapping[str, str] | None = None,
) -> Project:
    """One program for each C file, folder or compilation database in `paths`.

    `flags` are the user's own, relative to the current folder. `readable` has the language of each
    suffix that is to be read besides C's.
    """
    try:
        here = Path.cwd()
    except OSError:
        raise FeatlogError("the current folder no longer exists") from None
    given = _distinct_paths(paths)
    options = _user_options(flags, here)
    readable = {".c": C, **(readable or {})}
    listings = {path: list_folder(real_path(path), readable) for path in given if path.is_dir()}
    names = _path_names(given, listings, here)
    programs: list[Program] = []
    problems: list[Problem] = []
    notes: list[str] = []
    for path in given:
        finder = _Finder(path, names, options, readable)
        program = finder.find(listings.get(path))
        programs += [program] if program.units else []
        problems += finder.problems
        notes += finder.notes
    if not programs:
        raise FeatlogError(_causes(problems))
    return Project(
        tuple(programs), tuple(dict.fromkeys(problems)), tuple(dict.fromkeys(notes)), names
    )


def unit_of_file(path: Path, flags: Sequence[str]) -> Unit:
    """The unit of one file, which is read as C whatever its name."""
    here = Path.cwd()
    own = option_words(_user_options(flags, here))
    return Unit(
        source_path(path), here, (*_language_flags(language_of_file(path)), *own), str(path)
    )


def _distinct_paths(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    if not paths:
        raise FeatlogError("no input: name a C file, a folder or a compilation database")
    distinct: dict[Path, Path] = {}
    for path in [os.fspath(each) for each in paths]:
        if not path:
            raise FeatlogError("a path is empty; the current folder is `.`")
        if not os.path.exists(check_word(path)):
            raise FeatlogError(f"{printable(path)}: {why_unusable(Path(path)) or 'not a folder'}")
        distinct.setdefault(real_path(Path(path)), Path(path))
    return list(distinct.values())


def _user_options(flags: Sequence[str], here: Path) -> list[Option]:
    options = parse_options(expand_response_files(flags, here))
    check_response_files_found(options)
    for option in options:
        if option.name == INPUT and option.value:
            raise FeatlogError(
                f"'{printable(option.value)}' is not a compiler flag; "
                "files and folders go before the flags"
            )
    return [option for option in options if option.name != INPUT]


def _is_database(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.is_dir()


def _language_flags(language: str | None) -> tuple[str, ...]:
    return (PREPROCESSED_FLAG,) if language == PREPROCESSED else ()


def _path_names(given: list[Path], listings: dict[Path, Listing], here: Path) -> PathNames:
    typed = [path.parent if _is_database(path) else path for path in given]
    spellings = [(real_path(path), path) for path in typed]
    spellings.sort(key=lambda pair: -len(pair[0].parts))
    for folder, listing in listings.items():
        root = real_path(folder)
        for link in listing.links:
            if not (target := real_path(link)).is_relative_to(root):
                spellings.append((target, folder / link.relative_to(root)))
    return PathNames(here, tuple(spellings))


def _causes(problems: list[Problem], limit: int = 10) -> str:
    lines = [str(problem) for problem in problems[:limit]]
    if len(problems) > limit:
        lines.append(f"and {len(problems) - limit} more")
    return "\n".join(lines)


class _Finder:
    """Collects the units of one PATH, and what there is to say about the rest of it."""

    def __init__(
        self, path: Path, names: PathNames, options: list[Option], readable: Mapping[str, str]
    ) -> None:
        self._readable = readable
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        self._path = path
        self._name = printable(path)
        self._names = names
        self._flags_here = tuple(option_words(options))
        self._flags_elsewhere = tuple(
            option_words(option.anchored(names.current_folder) for option in options)
        )
        self._units: list[Unit] = []
        self._spares: list[Unit] = []
        self._passed_over: list[tuple[Path, str]] = []

    def find(self, listing: Listing | None) -> Program:
        if listing is not None:
            root = real_path(self._path)
            self._add_folder(root, listing)
        elif _is_database(self._path):
            self._add_database()
            root = self._database_root()
        else:
            root = real_path(self._path.parent)
            self._add_named_file(source_path(self._path))
        self._report_passed_over()
        units = sorted(self._units, key=lambda unit: unit.source)
        return Program(self._name, root, tuple(units), tuple(self._spares))

    def _add_named_file(self, source: Path) -> None:
        language = language_of_file(source)
        if cause := why_unusable(source):
            self.problems.append(Problem(self._name, cause))
        elif source.suffix in self._readable or language in _ONLY_WHEN_NAMED:
            self._units.append(self._unit_here(source, self._path, language))
        elif language:
            self.problems.append(Problem(self._name, f"is {language}; featlog reads C only"))
        else:
            hint = "name a .c, .h or .i file, a folder, or a compilation database (.json)"
            self.problems.append(Problem(self._name, "is not a C file", hint))

    def _add_database(self) -> None:
        if cause := why_unusable(self._path):
            raise FeatlogError(f"{self._name}: {cause}")
        database = read_database(self._path, self._name)
        self.problems += [problem for _, problem in database.malformed]
        self._add_entries(database, list(database.entries))

    def _database_root(self) -> Path:
        """The folder that holds the database and its files: often the build folder's parent."""
        folder = real_path(self._path.parent)
        common = Path(os.path.commonpath([folder, *(unit.source for unit in self._units)]))
        return folder if common == common.parent else common

    def _add_folder(self, root: Path, listing: Listing) -> None:
        def spelled(path: Path) -> str:
            return printable(self._path / path.relative_to(root))

        self.problems += [Problem(spelled(path), cause) for path, cause in listing.failures]
        if dangling := [spelled(path) for path in listing.dangling]:
            self.notes.append(
                f"skipped {plural(len(dangling), 'link')} to nothing: {a_few(dangling)}"
            )
        alone: dict[Path, Unit] = {}
        for path in listing.files:
            language = language_of_file(path)
            if path.suffix in self._readable:
                spelling = self._path / path.relative_to(root)
                alone[real_path(path)] = self._unit_here(source_path(path), spelling, language)
            elif language:
                self._passed_over.append((path, language))
        places = [self._path / place for place in _DATABASE_PLACES]
        found = next(filter(os.path.isfile, places), None)
        listed = self._add_listed(found, alone) if found and alone else set()
        self._units += [unit for real, unit in alone.items() if real not in listed]

    def _add_listed(self, path: Path, sources: dict[Path, Unit]) -> set[Path]:
        """Adds the entries of a folder's database that compile its files, and returns those."""
        database = read_database(path, printable(path))
        usable = [real for real in sources if real in database.entries]
        listed = set(usable)
        for real, problem in database.malformed:
            if real is None or real in sources:
                self.problems.append(problem)
                listed.update([real] if real else [])  # without its flags, its rows would be wrong
        included: set[Path] = set()
        if others := sources.keys() - listed:
            for real, entries in database.entries.items():
                as_c = [entry for entry in entries if entry.language == C]
                found = {each for entry in as_c for each in included_among(entry, others)}
                included |= found
                usable += [real] if found and real not in sources else []
        self._spares += [unit for real, unit in sources.items() if real in included]
        listed |= included
        note = f"using the flags in {database.name} for {len(listed)} of"
        note += f" {plural(len(sources), 'C file')}"
        if included:
            note += f", {len(included)} of them through the files that include them"
        if unlisted := [self._names.display(real) for real in sources if real not in listed]:
            note += f"; it does not list {a_few(unlisted)}"
        self.notes.append(note)
        self._add_entries(database, usable)
        return listed

    def _add_entries(self, database: Database, files: list[Path]) -> None:
        used: list[Entry] = []
        for real in files:
            entries = database.entries[real]
            readable = [entry for entry in entries if entry.language in (C, PREPROCESSED)]
            if not readable:
                self._passed_over.append((entries[0].source, entries[0].language or "other"))
            for entry in distinct_builds(readable):
                if cause := self._why_unusable(entry):
                    message = f"entry {entry.number}: {cause}"
                    self.problems.append(Problem(database.name, message, REGENERATE))
                else:
                    used.append(entry)
        self._units += map(self._unit_of, used)
        self.notes += database.notes(used, self._names)

    def _why_unusable(self, entry: Entry) -> str | None:
        name = self._names.display(entry.source)
        if cause := why_unusable(entry.source):
            return f"{name} {cause}"
        if not os.path.isdir(entry.directory):
            folder = self._names.display(entry.directory)
            return f"{name} is compiled in the folder {folder}, which does not exist"
        return None

    def _unit_here(self, source: Path, spelling: Path, language: str | None) -> Unit:
        flags = (*_language_flags(language), *self._flags_here)
        unit = Unit(source, self._names.current_folder, flags, str(spelling))
        return replace(unit, language=self._readable.get(source.suffix, C))

    def _unit_of(self, entry: Entry) -> Unit:
        is_here = entry.directory == self._names.current_folder
        own = self._flags_here if is_here else self._flags_elsewhere
        flags = (*_language_flags(entry.language), *entry.flags, *own)
        withheld = tuple(flag for _, flag in entry.dropped)
        return Unit(entry.source, entry.directory, flags, entry.spelling, entry.compiler, withheld)

    def _report_passed_over(self) -> None:
        if self._units:
            if others := [pair for pair in self._passed_over if pair[1] not in _ONLY_WHEN_NAMED]:
                self.notes.append(
                    f"{self._name}: featlog reads C only, and skipped {self._describe(others)}"
                )
        elif self._passed_over and not self.problems:
            named_only = all(language in _ONLY_WHEN_NAMED for _, language in self._passed_over)
            hint = "name a .h or .i file itself to read it" if named_only else ""
            message = f"has no .c file to read, only {self._describe(self._passed_over)}"
            message += "" if named_only else "; featlog reads C only"
            self.problems.append(Problem(self._name, message, hint))
        elif not self.problems:
            self.problems.append(Problem(self._name, self._why_empty()))

    def _describe(self, files: list[tuple[Path, str]]) -> str:
        counts = Counter(language for _, language in files)
        kinds = ", ".join(plural(n, f"{language} file") for language, n in counts.most_common())
        return f"{kinds} ({a_few([self._names.display(path) for path, _ in files])})"

    def _why_empty(self) -> str:
        if _is_database(self._path):
            return "the compilation database is empty"
        if not os.listdir(self._path):
            return "the folder is empty"
        return "has no .c file (hidden folders, CMakeFiles and virtual environments are skipped)"
