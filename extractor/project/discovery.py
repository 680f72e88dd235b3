"""Turns PATH arguments into programs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import FeatlogError, Problem
from .build_command import check_response_files_found
from .compilation_database import Database, read_database
from .compiler_options import INPUT, Option, option_words, parse_options
from .exclusion import Exclusion
from .flag_screening import Screen, screen_for_gcc
from .folder_listing import Listing, list_folder, why_unusable
from .fortran_prerequisites import with_prerequisites
from .languages import (
    ASSEMBLY,
    CXX,
    FORTRAN,
    LLVM_IR,
    C,
    chosen_languages,
    language_of_file,
    suffixes_of,
)
from .path_names import PathNames, printable, real_path, source_path
from .project_model import Program, Project, Unit
from .shell_words import check_word, expand_response_files
from .unit_finder import Finder, Search, is_database, language_flags

if TYPE_CHECKING:
    from .relocation import Relocation


def discover(
    paths: Sequence[str | os.PathLike[str]],
    flags: Sequence[str] = (),
    readable: Mapping[str, str] | None = None,
    language: str | Sequence[str] | None = None,
    *,
    screen: Screen = screen_for_gcc,
    exclude: Sequence[str] = (),
    relocation: "Relocation | None" = None,
) -> Project:
    """Gives one program for each source file, folder or compilation database in `paths`.

    `flags` are the user's own, relative to the current folder. `readable` has the language of each
    suffix that can be read, and `language` names those to read. By default all are read, but IR
    only in a path that holds no source. `exclude` has patterns of files to leave out. With a
    `relocation`, the paths lie in the copy of a commit.
    """
    try:
        here = Path.cwd()
    except OSError:
        raise FeatlogError("the current folder no longer exists") from None
    given = _distinct_paths(paths)
    options = user_options(flags, here)
    options = list(relocation.options(options, here)) if relocation else options
    readable = readable or {s: name for name in (C, CXX, FORTRAN) for s in suffixes_of(name)}
    chosen = chosen_languages(language, readable.values())
    languages = chosen or frozenset(readable.values())
    attempts = [languages - {LLVM_IR}, languages & {LLVM_IR} and languages]
    roots = [real_path(path if path.is_dir() else path.parent) for path in given]
    # A database is often in a build folder beside the sources.
    roots += [real_path(path).parent.parent for path in given if is_database(path)]
    exclusion = Exclusion(exclude, roots, relocation.unmoved if relocation else Path)
    listings = {
        path: list_folder(real_path(path), readable, exclusion.covers)
        for path in given
        if path.is_dir()
    }

    @cache
    def read(path: Path, name: str) -> Database:
        database = read_database(path, name, screen)
        return relocation.database(database) if relocation else database

    more_databases = relocation.databases if relocation else ()
    passed_over: list[tuple[Path, str]] = []
    names = _path_names(given, listings, here)
    programs: list[Program] = []
    problems: list[Problem] = []
    notes: list[str] = []
    for path in given:
        search = Search(path, names, options, readable, read, exclusion, chosen, more_databases)
        for wanted in filter(None, attempts):
            finder = Finder(search, wanted)
            program = finder.find(listings.get(path))
            if any(unit.language != ASSEMBLY for unit in program.units):
                break
        programs += [program] if program.units else []
        problems += finder.problems
        notes += finder.notes
        passed_over += finder.passed_over if program.units else []
    if not programs:
        raise FeatlogError(_causes(problems) or "every PATH is excluded")
    return Project(
        with_prerequisites(programs),
        tuple(dict.fromkeys(problems)),
        tuple(dict.fromkeys(notes)),
        names,
        tuple(passed_over),
        exclusion,
    )


def as_one_program(project: Project) -> Project:
    """Joins a project's programs. The result is named after the folder that holds them all."""
    programs = project.programs
    if len(programs) == 1:
        return project
    # A file that several PATHs cover is built as the first of them builds it.
    owners = {unit.source: each for each in reversed(programs) for unit in each.units}
    units = [unit for each in programs for unit in each.units if owners[unit.source] is each]
    spares = {unit: None for each in programs for unit in each.spares}
    root = Path(os.path.commonpath([each.root for each in programs]))
    names = [each.name for each in programs]
    is_mixed = len({os.path.isabs(name) for name in names}) > 1
    name = printable(root) if is_mixed else os.path.commonpath(names) or "."
    whole = Program(name, root, tuple(sorted(units, key=lambda unit: unit.source)), tuple(spares))
    return replace(project, programs=(whole,))


def unit_of_file(path: Path, flags: Sequence[str]) -> Unit:
    if (language := language_of_file(path)) in (CXX, FORTRAN):
        raise FeatlogError(f"{printable(path)} is {language}, and only C can be transformed")
    here = Path.cwd()
    own = option_words(user_options(flags, here))
    return Unit(source_path(path), here, (*language_flags(language_of_file(path)), *own), str(path))


def _distinct_paths(paths: Sequence[str | os.PathLike[str]]) -> list[Path]:
    if not paths:
        raise FeatlogError("no input: name a source file, a folder or a compilation database")
    distinct: dict[Path, Path] = {}
    for path in [os.fspath(each) for each in paths]:
        if not path:
            raise FeatlogError("a path is empty; the current folder is `.`")
        if not os.path.exists(check_word(path)):
            raise FeatlogError(f"{printable(path)}: {why_unusable(Path(path)) or 'not a folder'}")
        distinct.setdefault(real_path(Path(path)), Path(path))
    return list(distinct.values())


def user_options(flags: Sequence[str], here: Path) -> list[Option]:
    options = parse_options(expand_response_files(flags, here))
    check_response_files_found(options)
    for option in options:
        if option.name == INPUT and option.value:
            raise FeatlogError(
                f"'{printable(option.value)}' is not a compiler flag; "
                "files and folders go before the flags"
            )
    return [option for option in options if option.name != INPUT]


def _path_names(given: list[Path], listings: dict[Path, Listing], here: Path) -> PathNames:
    typed = [path.parent if is_database(path) else path for path in given]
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
