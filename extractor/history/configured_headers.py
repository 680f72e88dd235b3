"""Lends a commit the headers that Autoconf's `configure` has written among the tracked files."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..errors import Problem
from ..project import language_of_file, printable
from ..project.languages import ONLY_WHEN_NAMED
from .commit_copy import CommitCopy

_OUTPUTS = re.compile(r'^config_(?:files|headers)="([^"]*)"', re.MULTILINE)
_SCRIPT = re.compile(r"(?:.*/)?(?:configure(?:\.ac|\.in)?|.*\.m4|VERSION)")


class ConfiguredHeaders:
    """A header suits a commit only if that has the scripts and templates which made it."""

    def __init__(self, root: Path, tracked: Collection[Path]) -> None:
        self._root = root
        self._tracked = {str(path.relative_to(root)) for path in tracked}
        self._templates = {
            header: templates
            for folder in self._tracked
            for header, templates in _outputs_of(root, folder)
            if header not in self._tracked and _is_header_in(root, header)
        }
        self._withheld: dict[str, str] = {}
        """Gives, for each header that the current commit lacks, a file in which it differs."""

    def lend_to(self, copy: CommitCopy) -> None:
        self._withheld = {}
        if not self._templates:
            return
        known = self._tracked.union(copy.files)
        scripts = sorted(filter(_SCRIPT.fullmatch, known))
        for header, templates in self._templates.items():
            if header in known:
                continue
            sources = (each for each in (*templates, *scripts) if each in known)
            differing = (
                x for x in sources if _content(self._root / x) != _content(copy.folder / x)
            )
            if source := next(differing, None):
                self._withheld[header] = source
            elif (content := _content(self._root / header)) is not None:
                copy.lend(header, content)

    def explained(self, problem: Problem) -> Problem:
        """Tells a file that misses one of the headers why the commit did not get it."""
        for header, source in self._withheld.items():
            name = re.escape(PurePosixPath(header).name)
            if re.search(rf"[ /']{name}(: No such file|' file not found)", problem.message):
                hint = (
                    f"{printable(header)} was configured from another {printable(source)} than "
                    "this commit's; if it suits the commit, copy it to a folder that Git does not "
                    "track, and name that with `-- -IFOLDER`"
                )
                return replace(problem, hint=hint)
        return problem


def _outputs_of(root: Path, folder: str) -> Iterator[tuple[str, list[str]]]:
    """Gives each file that a folder's `config.status` writes, with its templates."""
    for listed in _OUTPUTS.findall(os.fsdecode(_content(root / folder / "config.status") or b"")):
        for word in listed.split():
            output, *templates = (os.path.normpath(Path(folder, x)) for x in word.split(":"))
            yield output, templates or [f"{output}.in"]


def _is_header_in(root: Path, name: str) -> bool:
    path = root / name
    is_inside = os.path.realpath(path) == str(path) and not os.path.isabs(name)
    return is_inside and language_of_file(path) in ONLY_WHEN_NAMED and path.is_file()


def _content(path: Path) -> bytes | None:
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return None
