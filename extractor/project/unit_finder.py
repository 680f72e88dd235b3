"""Collects the units of one PATH, and what there is to say about the rest of it."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from featlog.datalog import plural

from ..errors import FeatlogError, Problem
from .compilation_database import REGENERATE, Database, Entry, distinct_builds
from .compiler_options import Option, option_words
from .exclusion import Exclusion
from .flag_kinds import PREPROCESSED_FLAG
from .folder_listing import Listing, why_unusable
from .header_library import plan_library
from .languages import (
    ALL,
    CXX,
    CXX_HEADER,
    CXX_PREPROCESSED,
    FORTRAN,
    FRAGMENT,
    HEADER,
    LLVM_IR,
    ONLY_WHEN_NAMED,
    OPENCL,
    PREPROCESSED,
    C,
    language_of_file,
    may_hold_bitcode,
)
from .path_names import PathNames, a_few, printable, real_path, source_path
from .project_model import Program, Unit
from .unity_builds import included_among

_DATABASE = "compile_commands.json"
_PREPROCESSED = (PREPROCESSED, CXX_PREPROCESSED)
_OTHER_COMPILERS = {OPENCL: "OpenCL C needs `--cc clang`", FORTRAN: "Fortran needs GCC as --cc"}


@dataclass(frozen=True)
class Search:
    path: Path
    names: PathNames
    options: list[Option]
    readable: Mapping[str, str]
    read_database: Callable[[Path, str], Database]
    exclusion: Exclusion
    chosen: Collection[str]
    more_databases: Sequence[Path] = ()


def is_database(path: Path) -> bool:
    return path.suffix.lower() == ".json" and not path.is_dir()


def database_places(folder: Path, listing: Listing) -> list[Path]:
    """Lists where a folder may have its databases, in the order in which they count."""
    builds = (folder / each.relative_to(real_path(folder)) for each in listing.build_folders)
    return list(dict.fromkeys(each / _DATABASE for each in (folder, folder / "build", *builds)))


def language_flags(kind: str | None) -> tuple[str, ...]:
    return (PREPROCESSED_FLAG,) if kind in _PREPROCESSED else ()


class Finder:
    def __init__(self, search: Search, wanted: Collection[str]) -> None:
        path, names, options = search.path, search.names, search.options
        self._readable, self._wanted = search.readable, wanted
        self._read_database, self._chosen = search.read_database, search.chosen
        self._more_databases = search.more_databases
        self._is_excluded = search.exclusion.covers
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

    @property
    def passed_over(self) -> list[tuple[Path, str]]:
        """Lists the files that are no units and that `--language` allows, each with its kind."""
        unwanted = set(self._readable.values()).difference(self._chosen) if self._chosen else ()
        return [
            (path, kind)
            for path, kind in self._passed_over
            if kind not in unwanted
            and ONLY_WHEN_NAMED.get(kind) not in unwanted
            and kind not in _PREPROCESSED
        ]

    def find(self, listing: Listing | None) -> Program:
        if listing is not None:
            root = real_path(self._path)
            self._add_folder(root, listing)
            kinds = {kind for _, kind in self._passed_over}
            if not (self._units or self.problems or kinds & {*self._readable.values()}):
                self._add_library(root)
        elif is_database(self._path):
            self._add_database()
            root = self._database_root()
        else:
            root = real_path(self._path.parent)
            if self._is_excluded(source_path(self._path)):
                return Program(self._name, root, ())
            self._add_named_file(source_path(self._path))
        self._report_passed_over()
        units = sorted(self._units, key=lambda unit: unit.source)
        return Program(self._name, root, tuple(units), tuple(self._spares))

    def _add_named_file(self, source: Path) -> None:
        kind = self._kind_of(source)
        if kind is None and source.is_file() and may_hold_bitcode(source):
            kind = LLVM_IR
        elif kind in (None, FRAGMENT) and len(self._chosen) == 1:
            (kind,) = self._chosen
        language = ONLY_WHEN_NAMED.get(kind or "", kind)
        if cause := why_unusable(source):
            self.problems.append(Problem(self._name, cause))
        elif kind == HEADER and (languages := [x for x in (C, CXX) if x in self._wanted]):
            first, *others = (self._unit_here(source, self._path, each) for each in languages)
            self._units.append(first)
            self._spares += others
        elif language and language in self._wanted:
            self._units.append(self._unit_here(source, self._path, language))
        elif language in self._readable.values():
            self.problems.append(Problem(self._name, f"is {kind}, which --language leaves out"))
        elif language:
            hint = _OTHER_COMPILERS.get(language, "")
            self.problems.append(Problem(self._name, f"is {kind}; {self._what_is_read()}", hint))
        else:
            hint = (
                "name a source or a header, a folder, or a compilation database (.json); with "
                "--language, a file of any name is read"
            )
            self.problems.append(Problem(self._name, f"is not a {self._known('or')} file", hint))

    def _add_library(self, root: Path) -> None:
        paths = [path for path, kind in self._passed_over if kind in (HEADER, CXX_HEADER)]
        headers, flags = plan_library(paths, self._wanted)
        headers = [each for each in headers if each.languages]
        roots = [each for each in headers if not each.is_included] or headers[:1]
        for header in headers:
            spelling = self._path / header.path.relative_to(root)
            units = (
                self._unit_here(source_path(header.path), spelling, x) for x in header.languages
            )
            first, *others = (replace(unit, flags=(*unit.flags, *flags)) for unit in units)
            (self._units if header in roots else self._spares).append(first)
            self._spares += others

    def _kind_of(self, path: Path) -> str | None:
        return self._readable.get(path.suffix) or language_of_file(path)

    def _known(self, conjunction: str) -> str:
        *others, last = dict.fromkeys(self._readable.values())
        return f"{', '.join(others)} {conjunction} {last}"

    def _what_is_read(self) -> str:
        return f"featlog reads {self._known('and')}"

    def _language_of(self, entry: Entry) -> str | None:
        kind = entry.language or ""
        language = ONLY_WHEN_NAMED[kind] if kind in _PREPROCESSED else kind
        return language if language in self._wanted else None

    def _add_database(self) -> None:
        if cause := why_unusable(self._path):
            raise FeatlogError(f"{self._name}: {cause}")
        database = self._read_database(self._path, self._name)
        self.problems += [
            problem
            for real, problem in database.malformed
            if not (real and self._is_excluded(real))
        ]
        files = [
            real
            for real, (entry, *_) in database.entries.items()
            if not self._is_excluded(entry.source)
        ]
        self._add_entries(database, files)

    def _database_root(self) -> Path:
        """Gives the folder that holds the database and its files, often the build's parent."""
        folder = real_path(self._path.parent)
        common = Path(os.path.commonpath([folder, *(unit.source for unit in self._units)]))
        return folder if common == common.parent else common

    def _add_folder(self, root: Path, listing: Listing) -> None:
        def spelled(path: Path) -> str:
            return printable(self._path / path.relative_to(root))

        unwanted = [*listing.dangling]
        for path, cause in listing.failures:
            if path.is_dir() or self._kind_of(path) in self._wanted:
                self.problems.append(Problem(spelled(path), cause))
            elif not path.exists():
                unwanted.append(path)
        if dangling := [spelled(path) for path in unwanted]:
            self.notes.append(
                f"skipped {plural(len(dangling), 'link')} to nothing: {a_few(dangling)}"
            )
        alone: dict[Path, Unit] = {}
        for path in listing.files:
            language = self._kind_of(path)
            if language and language in self._wanted:
                spelling = self._path / path.relative_to(root)
                alone[real_path(path)] = self._unit_here(source_path(path), spelling, language)
            elif language:
                self._passed_over.append((path, language))
        places = [*database_places(self._path, listing), *self._more_databases]
        databases = list(filter(os.path.isfile, places)) if alone else []
        for path in databases:
            listed = self._add_listed(path, alone) if alone else set()
            alone = {real: unit for real, unit in alone.items() if real not in listed}
        if databases and alone:
            unlisted = a_few([*map(self._names.display, alone)])
            self.notes.append(f"no database lists {unlisted}, so only your flags are used there")
        self._units += alone.values()

    def _add_listed(self, path: Path, sources: dict[Path, Unit]) -> set[Path]:
        """Adds the entries of a folder's database that compile its files, and returns those."""
        database = self._read_database(path, printable(path))
        usable = [real for real in sources if real in database.entries]
        listed = set(usable)
        for real, problem in database.malformed:
            if real is None or real in sources:
                self.problems.append(problem)
                listed.update([real] if real else [])  # without its flags, its rows would be wrong
        included: set[Path] = set()
        if others := sources.keys() - listed:
            for real, entries in database.entries.items():
                wanted = [entry for entry in entries if entry.language in self._wanted]
                found = {each for entry in wanted for each in included_among(entry, others)}
                included |= found
                usable += [real] if found and real not in sources else []
        self._spares += [unit for real, unit in sources.items() if real in included]
        listed |= included
        note = f"using the flags in {database.name} for {len(listed)} of"
        kinds = {unit.language for unit in sources.values()}
        note += f" {plural(len(sources), f'{min(kinds)} file' if len(kinds) == 1 else 'file')}"
        if included:
            note += f", {len(included)} of them through the files that include them"
        if listed:
            self.notes.append(note)
        self._add_entries(database, usable)
        return listed

    def _add_entries(self, database: Database, files: list[Path]) -> None:
        used: list[Entry] = []
        for real in files:
            entries = database.entries[real]
            readable = [entry for entry in entries if self._language_of(entry)]
            if not readable:
                self._passed_over.append((entries[0].source, entries[0].language or "other"))
            for entry in distinct_builds(readable):
                if cause := self._why_unusable(entry):
                    message = f"entry {entry.number}: {cause}"
                    self.problems.append(Problem(database.name, message, REGENERATE))
                else:
                    used.append(entry)
        self._units += map(self._unit_of, used)
        self.notes += database.notes(used)

    def _why_unusable(self, entry: Entry) -> str | None:
        name = self._names.display(entry.source)
        if cause := why_unusable(entry.source):
            return f"{name} {cause}"
        if not os.path.isdir(entry.directory):
            folder = self._names.display(entry.directory)
            return f"{name} is compiled in the folder {folder}, which does not exist"
        return None

    def _unit_here(self, source: Path, spelling: Path, language: str) -> Unit:
        flags = (*language_flags(language_of_file(source)), *self._flags_here)
        return Unit(source, self._names.current_folder, flags, str(spelling), language=language)

    def _unit_of(self, entry: Entry) -> Unit:
        is_here = entry.directory == self._names.current_folder
        own = self._flags_here if is_here else self._flags_elsewhere
        flags = (*language_flags(entry.language), *entry.flags, *own)
        withheld = tuple(flag for _, flag in entry.dropped)
        origin = entry.spelling, entry.compiler, withheld, self._language_of(entry) or C
        return Unit(entry.source, entry.directory, flags, *origin, entry=entry.number)

    def _report_passed_over(self) -> None:
        others = [pair for pair in self._passed_over if pair[1] not in ONLY_WHEN_NAMED]
        left_out = [pair for pair in others if pair[1] in self._readable.values()]
        foreign = [pair for pair in others if pair[1] not in self._readable.values()]
        way_in = f"`--language {ALL}` reads every language"
        if {language for _, language in left_out} == {LLVM_IR}:
            way_in = "`--language llvm` reads those instead"
        if self._units:
            if left_out:
                self.notes.append(f"{self._name}: skipped {self._describe(left_out)}; {way_in}")
        elif self._passed_over and not self.problems:
            message = f"has no source to read, only {self._describe(self._passed_over)}"
            hint = way_in if left_out else "name a file itself to read it"
            if foreign and not left_out:
                message += f"; {self._what_is_read()}"
                hint = _OTHER_COMPILERS.get(foreign[0][1], "")
            self.problems.append(Problem(self._name, message, hint))
        elif not self.problems:
            self.problems.append(Problem(self._name, self._why_empty()))

    def _describe(self, files: list[tuple[Path, str]]) -> str:
        counts = Counter(language for _, language in files)
        kinds = ", ".join(plural(n, f"{language} file") for language, n in counts.most_common())
        return f"{kinds} ({a_few([self._names.display(path) for path, _ in files])})"

    def _why_empty(self) -> str:
        if is_database(self._path):
            return "the compilation database is empty"
        if not os.listdir(self._path):
            return "the folder is empty"
        return "has no source, apart from any that is excluded, hidden or a tool's own"
