"""Points the paths in flags and databases at the copy of a commit, in place of the work tree."""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .compilation_database import Database, Entry
from .compiler_options import (
    PATH_OPTIONS,
    SEARCHED_PATH_OPTIONS,
    Option,
    option_words,
    parse_options,
)
from .path_names import real_path


@dataclass(frozen=True)
class Relocation:
    original: Path
    copy: Path
    tracked: Container[Path]
    """Git tracks these files and folders of the work tree."""
    databases: Sequence[Path] = ()
    """The work tree has these databases, which Git does not track."""

    def moved(self, path: Path) -> Path:
        """What Git does not track, such as a build folder with generated headers, stays."""
        for spelling in (Path(os.path.normpath(path)), real_path(path)):
            if spelling.is_relative_to(self.original):
                target = self.copy / spelling.relative_to(self.original)
                if spelling in self.tracked or target.exists():
                    return target
        return path

    def unmoved(self, path: Path) -> Path:
        is_moved = path.is_relative_to(self.copy)
        return self.original / path.relative_to(self.copy) if is_moved else path

    def options(self, options: Iterable[Option], folder: Path) -> Iterator[Option]:
        """Gives the options that mean for the copy what these mean in `folder`."""
        for option in options:
            is_path = option.name in PATH_OPTIONS or option.name in SEARCHED_PATH_OPTIONS
            if not (is_path and option.value):
                yield option
                continue
            path = self.unmoved(folder) / option.value
            moved = self.moved(path)
            if real_path(path) == self.original.parent:  # The code includes "project/x.h".
                yield replace(option, value=str(self.copy.parent))
            if moved != path and (option.name in PATH_OPTIONS or moved.exists() or path.exists()):
                yield replace(option, value=f"{moved}/" if option.value[-1] == "/" else str(moved))
            else:
                yield option.anchored(self.unmoved(folder))

    def database(self, database: Database) -> Database:
        """Keeps the entries for files of the commit."""
        entries: dict[Path, list[Entry]] = {}
        for entry in (each for own in database.entries.values() for each in own):
            source = self.moved(entry.source)
            if source.is_relative_to(self.copy) and source.exists():
                flags = option_words(self.options(parse_options(entry.flags), entry.directory))
                folder = self.moved(self.unmoved(entry.directory))
                # Every path in the flags is absolute, so a folder that is gone is not missed.
                folder = folder if folder.is_dir() else self.copy
                entries.setdefault(real_path(source), []).append(
                    replace(
                        entry,
                        source=source,
                        directory=folder,
                        flags=tuple(flags),
                        spelling=str(source),
                    )
                )
        malformed = [(real and self.moved(real), problem) for real, problem in database.malformed]
        return Database(database.name, entries, malformed)
