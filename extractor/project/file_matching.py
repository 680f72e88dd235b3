"""Finds which file of the code another tool's path stands for."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from ..errors import FeatlogError
from .model import Project
from .names import a_few, real_path


class FileMatcher:
    def __init__(self, project: Project, files: Iterable[str]) -> None:
        """`files` are the names that the table has."""
        self._names, self._files = project.names, set(files)
        roots = [real_path(program.root) for program in project.programs]
        self._roots = [root if root.is_dir() else root.parent for root in roots]
        folders = (unit.directory for program in project.programs for unit in program.units)
        self._folders = list(dict.fromkeys([*self._roots, *folders]))
        self._by_last_name = defaultdict(list)
        for name in sorted(self._files):
            self._by_last_name[os.path.basename(name)].append(name)

    def find(self, spelled: str, origin: Path) -> str | None:
        """`origin` is the file that holds the path."""
        path = PurePosixPath(spelled.replace("\\", "/").replace("\0", "?"))
        for folders in ([Path.cwd()], [origin.absolute().parent], self._folders):
            there = [folder / path for folder in folders if os.path.isfile(folder / path)]
            names = list(dict.fromkeys(map(self._names.display, there)))
            if known := [name for name in names if name in self._files]:
                return self._only(known, spelled, origin)
            if there and path.is_absolute():
                return None
        parts = tuple(part for part in path.parts if part not in ("/", ".."))
        shared = {name: self._shared_end(parts, name) for name in self._by_last_name[path.name]}
        longest = [name for name, n in shared.items() if n == max(shared.values()) > 0]
        return self._only(longest, spelled, origin) if longest else None

    def _shared_end(self, parts: tuple[str, ...], name: str) -> int:
        """The path may lack the first folders, or be from a copy of the project elsewhere."""
        real = real_path(Path(name))
        within = [real.relative_to(root).parts for root in self._roots if real.is_relative_to(root)]
        count = sum(parts[-k:] == real.parts[-k:] for k in range(1, len(parts) + 1))
        return count if count >= min(map(len, [parts, Path(name).parts, *within])) else 0

    def _only(self, names: Sequence[str], spelled: str, origin: Path) -> str:
        if len(names) > 1:
            raise FeatlogError(
                f"{origin}: `{spelled}` may be {a_few(names)}; give more of its path"
            )
        return names[0]
