"""Tells which files the user's `--exclude` patterns leave out."""

import fnmatch
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ..errors import FeatlogError
from .path_names import real_path


class Exclusion:
    """A pattern that matches a folder leaves out all that is below it."""

    def __init__(
        self,
        globs: Sequence[str] = (),
        roots: Sequence[Path] = (),
        original: Callable[[Path], Path] = Path,
    ) -> None:
        """`roots` are the real folders that the PATHs are or lie in.

        `original` gives the path that the user knows a copied file by.
        """
        if not all(each.strip() for each in globs):
            raise FeatlogError("a pattern to exclude is empty")
        self._globs = {each: os.path.normpath(each) for each in globs}
        self._roots, self._original = set(map(original, roots)), original
        self._answers: dict[Path, bool] = {}
        self.unused = dict.fromkeys(globs)

    def covers(self, path: Path) -> bool:
        if self._globs and path not in self._answers:
            spellings = set(self._spellings(self._original(path)))
            matched = [typed for typed, glob in self._globs.items() if _matches(glob, spellings)]
            for typed in matched:
                self.unused.pop(typed, None)
            self._answers[path] = bool(matched)
        return self._answers.get(path, False)

    def _spellings(self, path: Path) -> Iterator[str]:
        """Spells a file and its folders from each PATH, from the current folder and from `/`."""
        for each in {path, real_path(path)}:
            yield from map(str, (each, *each.parents))
            from_here = Path(os.path.relpath(each))
            yield from (str(part) for part in (from_here, *from_here.parents) if part.name)
            for root in self._roots.intersection(each.parents):
                below = each.relative_to(root)
                yield from (str(part) for part in (below, *below.parents) if part.name)
                yield from below.parts


def _matches(glob: str, spellings: set[str]) -> bool:
    # `*/tests/*` and `a/**/b` also match where there is no folder for the stars to stand for.
    forms = {glob, glob.replace("**/", ""), glob.removeprefix("*/")}
    return any(
        fnmatch.fnmatchcase(spelling, form)
        for spelling in spellings
        if spelling.startswith("/") == glob.startswith("/")
        for form in forms
    )
