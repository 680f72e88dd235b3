"""Copies files, with the folders and links that lead to them, under another root."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ...project import Unit
from ...project.compiler_options import (
    PATH_OPTIONS,
    SEARCHED_PATH_OPTIONS,
    option_words,
    parse_options,
)
from ...toolchain.file_snapshot import Snapshot
from ...toolchain.unit_inputs import Inputs


class _File(NamedTuple):
    content: bytes
    mode: int
    changed_ns: int
    """`#pragma once` and Make both go by the time of a file's last change."""


@dataclass
class Mirror:
    """All the paths of a mirror are absolute, and pass through no link."""

    files: dict[str, _File] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)

    def add_files(self, paths: Iterable[str]) -> None:
        for real in map(self._follow, paths):
            if real not in self.files:
                status = os.stat(real)
                self.files[real] = _File(
                    Path(real).read_bytes(), status.st_mode, status.st_mtime_ns
                )

    @classmethod
    def of_file(cls, path: str) -> "Mirror":
        mirror = cls()
        mirror.add_files([path])
        return mirror

    def add_inputs(
        self, inputs: Inputs, snapshot: Snapshot, of_file: "Callable[[str], Mirror] | None" = None
    ) -> None:
        """`of_file` may remember its answers, since most units include the same headers."""
        self.add_folders(inputs.folders)
        paths = [*inputs.files, *filter(os.path.isfile, inputs.named), *snapshot.rivals(inputs)]
        for part in map(of_file or self.of_file, dict.fromkeys(paths)):
            self.files |= part.files
            self.links |= part.links
            self.folders |= part.folders

    def add_tree(self, top: str) -> None:
        """Adds a file, or a folder with all that is in it but Git's own."""
        pending, seen = [top], set()
        while pending:
            path = pending.pop()
            if os.path.isfile(path):
                self.add_files([path])
            elif os.path.isdir(path) and (real := self._follow(path)) not in seen:
                seen.add(real)
                self.folders.add(real)
                pending += [os.path.join(real, name) for name in os.listdir(real) if name != ".git"]

    def add_folders(self, paths: Iterable[str]) -> None:
        self.folders.update([self._follow(path) for path in paths if os.path.isdir(path)])

    def write(self, root: Path) -> None:
        for folder in {*self.folders, *map(os.path.dirname, (*self.files, *self.links))}:
            os.makedirs(f"{root}{folder}", exist_ok=True)
        for path, (content, mode, changed) in self.files.items():
            Path(f"{root}{path}").write_bytes(content)
            os.chmod(f"{root}{path}", mode & 0o700 | 0o400)
            os.utime(f"{root}{path}", ns=(changed, changed))
        for link, target in self.links.items():
            os.symlink(f"{root}{target}", f"{root}{link}")

    def _follow(self, path: str) -> str:
        """Gives the real path, and notes each link on the way and each folder that `..` leaves."""
        real = os.sep
        for part in Path(path).parts[1:]:
            if part == "..":
                self.folders.add(real)
                real = os.path.dirname(real)
            elif os.path.islink(real := os.path.join(real, part)):
                real = self.links.setdefault(real, os.path.realpath(real))
        return real


def moved(path: str | Path, root: Path) -> str:
    """Spells a path for the copies. A relative path stays as it is."""
    return f"{root}{path}" if os.path.isabs(path) else str(path)


def moved_unit(unit: Unit, root: Path) -> Unit:
    flags = option_words(
        replace(option, value=moved(option.value, root))
        if option.value and option.name in PATH_OPTIONS | SEARCHED_PATH_OPTIONS
        else option
        for option in parse_options(unit.flags)
    )
    source, directory = (Path(moved(path, root)) for path in (unit.source, unit.directory))
    spelling = moved(unit.spelling, root)
    needs = replace(
        unit.prerequisites,
        providers=tuple(moved_unit(each, root) for each in unit.prerequisites.providers),
        included=tuple(moved(path, root) for path in unit.prerequisites.included),
        other_modules=tuple(moved(path, root) for path in unit.prerequisites.other_modules),
    )
    unit = replace(unit, source=source, directory=directory, prerequisites=needs)
    return replace(unit, flags=tuple(flags), spelling=spelling)
