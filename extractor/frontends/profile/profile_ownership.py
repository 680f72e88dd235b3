"""Tells which source a file of a profile was measured on, when several have its name."""

import filecmp
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path

from ...project.path_names import real_path
from ...project.profile_files import NOTES
from ..front_end import Job
from .function_pairing import is_public, spelt_likely
from .gcov_files import Function, GcovFile, MismatchError

_MOST_STEPS_UP = 6
_MOST_FUNCTIONS_TRIED = 16


class Owner(Enum):
    THIS = auto()
    COPY = auto()
    """The owner is an equal file that featlog was not given, as in a copy of the project."""
    OTHER = auto()
    UNCLEAR = auto()


def load(path: Path) -> GcovFile:
    state = path.stat()
    return _load(path, state.st_mtime_ns, state.st_size, state.st_ino)


@lru_cache(maxsize=4096)
def _load(path: Path, *_version: int) -> GcovFile:
    return GcovFile(path.read_bytes())


def notes_of(path: Path, counts: GcovFile, others: Iterable[Path] = ()) -> GcovFile | None:
    """Finds the notes of the compilation that wrote some counts. It has stamped both alike."""
    for candidates in ([path.with_suffix(NOTES)], [x for x in others if x.suffix == NOTES]):
        stamped = []
        for each in candidates:
            with suppress(OSError, MismatchError):
                stamped += [notes for notes in [load(each)] if notes.stamp == counts.stamp]
        if len({each.content for each in stamped}) == 1:
            return stamped[0]
    return None


def likely_spellings(file: Path, counts: Path) -> list[str]:
    tails = [os.path.join(*file.parts[k:]) for k in range(1, len(file.parts))]
    starts = ["", "./", *("../" * k for k in range(1, _MOST_STEPS_UP))]
    spelt = (start + tail for tail in tails for start in starts)
    return [str(file), *spelt, os.path.relpath(file, counts.parent)]


class Ownership:
    def __init__(self, job: Job) -> None:
        self._job, self._source = job, real_path(job.unit.source)
        self._namesakes = job.profile_context.namesakes

    def by_notes(self, path: Path, notes: GcovFile) -> Owner | None:
        """Finds the owner by the notes, which name the source unless all code is in headers."""
        spelt = {function.file for function in notes.present}
        named = {real_path(Path(notes.folder, each)): each for each in sorted(spelt)}
        if self._source in named:
            return Owner.THIS
        if named.keys() & set(self._namesakes):
            return Owner.OTHER
        for recorded in (each for each in named if each.name == self._source.name):
            if recorded.exists():
                if not self._is_copy(recorded):
                    return Owner.OTHER
                if path.is_relative_to(notes.folder) or not self._is_beside(path, named[recorded]):
                    return self._by_tail(recorded, Owner.COPY)
            return self._by_tail(recorded, None) or self._by_folder(path, self._rivals(path))
        return None

    def by_counts(self, path: Path, counts: GcovFile | None, own: GcovFile) -> Owner:
        """Finds the owner by the checksums of the functions, and then by where the file lies."""
        rivals = self._rivals(path)
        here = [each for each in own.present if self._path(each.file) == self._source]
        if not (counts and counts.version == own.version and here):
            return self._by_folder(path, rivals)
        counted = counts.present
        identities = {each.identity for each in counted}
        public = [each for each in here if is_public(each) and each.name != "main"]
        if public and not any(each.identity in identities for each in public):
            # As `lib-util.gcda` is to `util.c`, unless it is very stale.
            is_beside = not rivals and path.parent == self._source.parent
            return Owner.THIS if is_beside and path.stem == self._source.stem else Owner.OTHER
        for function in here[:_MOST_FUNCTIONS_TRIED]:
            if not rivals:
                break
            fitting = [x for x in rivals if _was_counted_in(x, function, counted, path)]
            if _was_counted_in(self._source, function, counted, path):
                rivals = [x for x in fitting if not _lacks(x, self._source, function)]
            elif fitting:
                return Owner.OTHER
        return self._by_folder(path, rivals)

    def _path(self, spelled: str) -> Path:
        return real_path(self._job.unit.directory / spelled)

    def _is_copy(self, file: Path) -> bool:
        return file not in self._namesakes and filecmp.cmp(file, self._source, shallow=False)

    def _is_beside(self, path: Path, spelling: str) -> bool:
        return real_path(path.parent / spelling) == self._source

    def _rivals(self, path: Path) -> list[Path]:
        """Lists the namesakes that featlog was given, and any that lies nearer to the counts."""
        nearer = (folder for folder in path.parents if not self._source.is_relative_to(folder))
        found = (real_path(folder / self._source.name) for folder in (path.parent, *nearer))
        rivals = [*self._namesakes, *(each for each in found if each.is_file())]
        return [each for each in dict.fromkeys(rivals) if each != self._source]

    def _by_tail(self, recorded: Path, if_best: Owner | None) -> Owner | None:
        """Finds the owner in a project that has moved. Without namesakes, or in a tie, it can't."""

        def shared(file: Path) -> int:
            return _common(recorded.parts[::-1], file.parts[::-1])

        best = max(map(shared, self._namesakes), default=None)
        if best is None:
            return if_best
        if shared(self._source) == best:
            return None
        return Owner.OTHER if shared(self._source) < best else if_best or Owner.THIS

    def _by_folder(self, path: Path, rivals: Sequence[Path]) -> Owner:
        """Finds the owner by folder. A build writes near its source, or repeats its folders."""
        *folders, name = re.split("[/#]", str(path))
        folders = [each for each in folders if not each.endswith((".dir", ".p", ".libs"))]
        prefixes = name.split("_")[:-1]  # Meson writes `folder_x.c.gcda`.

        def nearness(file: Path) -> tuple[int, ...]:
            own = file.parent.parts
            in_name, in_path = (_common(own[::-1], each[::-1]) for each in (prefixes, folders))
            return in_name, file.parent == path.parent, in_path, _common(own, path.parts)

        best = max(rivals, key=nearness, default=None)
        if best is None or nearness(self._source) > nearness(best):
            return Owner.THIS
        if nearness(self._source) == nearness(best):
            return Owner.UNCLEAR
        return Owner.COPY if self._is_copy(best) else Owner.OTHER


def _was_counted_in(file: Path, own: Function, counted: Sequence[Function], path: Path) -> bool:
    return bool(spelt_likely(counted, own, likely_spellings(file, path)))


def _lacks(rival: Path, source: Path, function: Function) -> bool:
    """Tells whether the rival can't define the function, since the name is not on its line."""

    def words(file: Path) -> list[bytes]:
        lines = file.read_bytes().splitlines()[function.first_line - 1 : function.first_line]
        return re.findall(rb"\w+", b"".join(lines))

    name = os.fsencode(function.name)
    parts = (x for x in words(source) if x == name or b"%d%s" % (len(x), x) in name)
    return not set(parts) <= set(words(rival))


def _common(first: Sequence[str], second: Sequence[str]) -> int:
    differing = (k for k, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))
