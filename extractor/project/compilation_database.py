"""Reads a JSON compilation database."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import FeatlogError, Problem
from .build_command import read_command
from .compiler_options import option_words, parse_options
from .flag_kinds import stage_flags
from .flag_screening import Screen
from .folder_listing import is_probe
from .path_names import a_few, printable, real_path, source_path
from .shell_words import check_word, read_text, split_command

REGENERATE = "generate the database again, on this machine, after a build"


@dataclass(frozen=True)
class Entry:
    number: int
    source: Path
    directory: Path
    flags: tuple[str, ...]
    language: str | None
    dropped: tuple[tuple[str, str], ...]
    compiler: str
    spelling: str


@dataclass(frozen=True)
class Database:
    name: str
    entries: dict[Path, list[Entry]]
    malformed: list[tuple[Path | None, Problem]]

    def notes(self, used: Sequence[Entry]) -> list[str]:
        notes = []
        dropped = dict.fromkeys(pair for entry in used for pair in entry.dropped)
        for reason in dict.fromkeys(reason for reason, _ in dropped):
            flags = [flag for why, flag in dropped if why == reason]
            notes.append(f"{self.name}: ignored flags that {reason}: {a_few(flags, 6)}")
        return notes


def distinct_builds(entries: Sequence[Entry]) -> list[Entry]:
    """Gives the first of each group of one file's entries that GCC makes the same code of."""
    if len(entries) == 1:
        return list(entries)
    first: dict[object, Entry] = {}
    for entry in entries:
        options = parse_options(stage_flags(entry.flags, keep_optimisation=True))
        anchored = tuple(option.anchored(entry.directory) for option in options)
        first.setdefault((anchored, entry.compiler, entry.language), entry)
    return list(first.values())


def read_database(path: Path, name: str, screen: Screen) -> Database:
    """Reads the database at `path`, which messages call `name`."""
    database = Database(name, {}, [])
    folder = real_path(path).parent
    for number, record in enumerate(_load(path, name), start=1):
        source = None
        try:
            if not isinstance(record, dict):
                raise FeatlogError('it is not an object with "directory", "file" and "command"')
            file = _text(record, "file")
            directory = folder / _text(record, "directory")
            source = directory / file
            if is_probe(source):
                continue
            entry = _entry(number, record, real_path(directory), file, screen)
        except FeatlogError as error:
            which = f"entry {number}" + (f" ({printable(file)})" if source else "")
            problem = Problem(name, f"{which}: {error}", REGENERATE)
            database.malformed.append((real_path(source) if source else None, problem))
        else:
            database.entries.setdefault(real_path(entry.source), []).append(entry)
    return database


def _load(path: Path, name: str) -> list[object]:
    try:
        records = json.loads(read_text(path))
    except OSError as error:
        raise FeatlogError(f"{name}: can't be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at") if error.doc.strip() else "the file is empty"
        raise FeatlogError(
            f"{name}: not valid JSON at line {error.lineno}, column {error.colno}: {cause}"
        ) from None
    except (RecursionError, ValueError) as error:
        raise FeatlogError(f"{name}: not a compilation database: {error}") from None
    if not isinstance(records, list):
        raise FeatlogError(
            f"{name}: not a compilation database, which is a JSON list of objects "
            'with "directory", "file" and "command" or "arguments"'
        )
    return records


def _text(record: dict[str, object], key: str) -> str:
    value = record.get(key)
    if value is None:
        raise FeatlogError(f'it has no "{key}"')
    if not isinstance(value, str):
        raise FeatlogError(f'its "{key}" is not a string')
    return check_word(value)


def _words(record: dict[str, object]) -> list[str]:
    arguments = record.get("arguments")
    if not arguments:
        if record.get("command") is None:
            raise FeatlogError('it has neither "command" nor "arguments"')
        return split_command(_text(record, "command"))
    if not isinstance(arguments, list) or not all(isinstance(word, str) for word in arguments):
        raise FeatlogError('its "arguments" is not a list of strings')
    return [check_word(word) for word in arguments]


def _entry(
    number: int, record: dict[str, object], directory: Path, file: str, screen: Screen
) -> Entry:
    command = read_command(_words(record), directory, os.path.basename(file))
    source = directory / file
    if not os.path.exists(source) and os.path.exists(command.directory / file):
        source = command.directory / file  # named from where the command's `cd` leads
    screened = screen(command.options)
    return Entry(
        number,
        source_path(source),
        command.directory,
        tuple(option_words(screened.kept)),
        command.language_of(source),
        tuple(screened.dropped),
        command.compiler,
        command.spelling_of(source_path(source)),
    )
