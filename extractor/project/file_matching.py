"""Finds which file of the code another tool's path stands for."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..errors import FeatlogError
from .path_names import a_few, real_path
from .project_model import Project


class FileMatcher:
    def __init__(self, project: Project, files: Iterable[str]) -> None:
        self._names, self._files = project.names, set(files)
        roots = [real_path(program.root) for program in project.programs]
        self._roots = [root if root.is_dir() else root.parent for root in roots]
        folders = (unit.directory for program in project.programs for unit in program.units)
        self._folders = list(dict.fromkeys([*self._roots, *folders]))
        self._above = {Path.cwd(), *(x for root in self._roots for x in (root, *root.parents))}
        self._by_last_name = defaultdict(list)
        for name in sorted(self._files):
            self._by_last_name[os.path.basename(name)].append(name)

    def match(self, spellings: Collection[str], origin: Path) -> dict[str, str]:
        """Gives the table's name for each path that surely stands for one of its files.

        `origin` is the file that holds the paths.
        """
        names: dict[str, str] = {}
        copies: dict[str, dict[str, PurePosixPath]] = defaultdict(dict)
        for spelled in sorted(spellings):
            path = PurePosixPath(spelled.replace("\\", "/").replace("\0", "?"))
            if here := self._existing(path, origin):
                if not self._files.isdisjoint(here):
                    names[spelled] = _only(here, spelled, origin)
            elif alike := self._ending_alike(path):
                name = _only(alike, spelled, origin)
                if _shared_end(path, name) == len(_parts(path)):
                    names[spelled] = name
                else:
                    copies[name][spelled] = path
        # Of several files of a copy that end alike, only one can be the file that is here.
        taken = set(names.values())
        for name, paths in copies.items():
            longest = max(_shared_end(path, name) for path in paths.values())
            best = {x: path for x, path in paths.items() if _shared_end(path, name) == longest}
            if name not in taken and len(set(best.values())) == 1:
                names |= dict.fromkeys(best, name)
        return names

    def _existing(self, path: PurePosixPath, origin: Path) -> list[str]:
        """Names the files that a path leads to, whether or not they were read."""
        for folders in ([Path.cwd()], [origin.absolute().parent], self._folders):
            if there := [folder / path for folder in folders if os.path.isfile(folder / path)]:
                return list(dict.fromkeys(map(self._names.display, there)))
        return []

    def _ending_alike(self, path: PurePosixPath) -> list[str]:
        """Finds the files that a path may mean if it lacks its first folders, or is from a copy."""
        parts = _parts(path)
        shared = {name: _shared_end(path, name) for name in self._by_last_name[path.name]}
        longest = max(shared.values(), default=0)
        longer_ends = (Path(*parts[k:]) for k in range(len(parts) - longest))
        if any(os.path.isfile(folder / end) for end in longer_ends for folder in self._above):
            return []
        alike = [name for name, count in shared.items() if count == longest]
        if longest == len(parts):
            return alike
        is_absolute = path.is_absolute() or PureWindowsPath(path).is_absolute()
        return [name for name in alike if is_absolute and self._is_told(name, longest)]

    def _is_told(self, name: str, count: int) -> bool:
        """Tells whether a file's last `count` parts hold its place in the project, and a folder."""
        real = real_path(Path(name))
        within = [real.relative_to(root).parts for root in self._roots if real.is_relative_to(root)]
        return count >= min([len(Path(name).parts), *(max(len(parts), 2) for parts in within)])


def _parts(path: PurePosixPath) -> tuple[str, ...]:
    return tuple(part for part in path.parts if part not in ("/", ".."))


def _shared_end(path: PurePosixPath, name: str) -> int:
    parts, own = _parts(path), real_path(Path(name)).parts
    return sum(parts[-k:] == own[-k:] for k in range(1, len(parts) + 1))


def _only(names: Sequence[str], spelled: str, origin: Path) -> str:
    if len(names) > 1:
        raise FeatlogError(f"{origin}: `{spelled}` may be {a_few(names)}; give more of its path")
    return names[0]
