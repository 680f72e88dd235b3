"""Records the state of the files that units depend on. A run looks at each file once."""

import hashlib
import os
import stat
import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ..project.header_names import ANY_MACRO, defines, header_names
from ..project.path_names import real_name
from .unit_inputs import Inputs

# File times lag behind the clock: by a tick of the kernel, or by the file system's resolution.
_TICK_NS = 10_000_000
_COARSE_NS = 2_000_000_000
_REMEMBERED_HEADERS = 20_000


class _File(NamedTuple):
    digest: bytes
    headers: tuple[str, ...]
    macros: frozenset[str]
    """Through these macros the file may make the preprocessor look at more."""


class _State(NamedTuple):
    changed_ns: int
    modified_ns: int
    size: int
    device: int
    inode: int


class Snapshot:
    def __init__(self, *, waits: bool = True) -> None:
        if waits:  # A file that the caller has just written then counts as settled.
            time.sleep(_TICK_NS / 1e9)
        self._taken_ns = time.time_ns()
        self._files: dict[str, _File] = {}
        self._listings: dict[str, frozenset[str] | None] = {}
        self._states: dict[str, _State | None] = {}
        self._first_parts: set[str] = set()
        self._is_plain = True
        self._reals: dict[str, str] = {}
        self._stamp = cache(_stamp)
        self._folder = cache(os.path.dirname)
        self._steps = cache(lambda folder: [*map(str, (Path(folder), *Path(folder).parents))])
        self._names = lru_cache(maxsize=_REMEMBERED_HEADERS)(self._header_names)
        self._rivals = lru_cache(maxsize=8)(self._find_rivals)
        self._finder = lru_cache(maxsize=64)(lambda x: cache(partial(self._files_named, x)))
        self._leads = lru_cache(maxsize=_REMEMBERED_HEADERS)(self._find_leads)
        self._defines = cache(lambda path, macro: defines(Path(path).read_bytes(), macro))

    def watch(self, paths: Iterable[Path]) -> None:
        """Makes `is_current` depend on some files that no unit has read."""
        for path in paths:
            self._is_file(str(path))
            self._real(str(path))

    def is_current(self) -> bool:
        """Tells, without reading any file, whether each witness that it gave would be the same."""
        if not self._is_plain:
            return False
        for path, state in self._states.items():
            if _state(path) != state or (state and self._is_recent(state.changed_ns)):
                return False
        now = Snapshot(waits=False)
        if any(now._real(path) != real for path, real in self._reals.items()):
            return False
        return all(self._offers_same_headers(folder) for folder in self._listings)

    def _offers_same_headers(self, folder: str) -> bool:
        """A new file counts only if some header has its name: a notebook saves itself often."""
        before, now = self._listings[folder], _listing(folder)
        if before is None or now is None:
            return before == now
        return self._first_parts.isdisjoint(before ^ now)

    def digest_of(self, path: str) -> bytes:
        """Digests a file's content, and where its links lead. Raises `OSError`."""
        return self._file(path).digest

    def witness(self, inputs: Inputs) -> str:
        """Gives a digest that differs if GCC would now read anything else. Raises `OSError`.

        GCC lists a system header by its real path, and a second path to a `#pragma once` header
        not at all. So where every name leads counts too.
        """
        files = [*inputs.files, *filter(self._is_file, inputs.named)]
        state = hashlib.sha256(b"".join(map(self.digest_of, files)))
        rivals, read = self.rivals(inputs), set(map(self._real, inputs.files))
        leads = [(path, self._real(path)) for path in (*rivals, *inputs.folders, *inputs.named)]
        unread = [self._stamp(path) for path in rivals if self._real(path) not in read]
        state.update(ascii([leads, unread]).encode())
        return state.hexdigest()

    def are_plain(self, inputs: Inputs, flags: str) -> bool:
        """Tells whether the witness covers all that the preprocessor looks at."""
        macros = header_names(os.fsencode(flags)).macros.union(
            *(self._file(path).macros for path in inputs.files)
        )
        is_plain = not any(
            macro == ANY_MACRO
            or macro in flags
            or any(self._defines(path, macro) for path in inputs.files)
            for macro in macros
        )
        self._is_plain &= is_plain
        return is_plain

    def may_probe(self, inputs: Inputs, flags: str) -> bool:
        """Tells whether the preprocessor may ask about a file that the text does not name."""
        own = header_names(os.fsencode(flags)).macros
        return any(ANY_MACRO in x for x in (own, *(self._file(p).macros for p in inputs.files)))

    def rivals(self, inputs: Inputs) -> list[str]:
        """Gives the files that the unit's header names lead to from any folder that GCC may try.

        A new one may hide a header, or change the answer of `__has_include`.
        """
        return self._rivals(inputs)

    def _find_rivals(self, inputs: Inputs) -> list[str]:
        names = set(inputs.forced).union(*(self._names(x, inputs.folders) for x in inputs.files))
        finder = self._finder(frozenset([*inputs.folders, *map(self._folder, inputs.files)]))
        return sorted(set(chain.from_iterable(map(finder, names))))

    def _files_named(self, folders: frozenset[str], name: str) -> list[str]:
        first_part = name.partition("/")[0].casefold()
        self._first_parts.add(first_part)
        listings = ((folder, self._listing(folder)) for folder in folders)
        likely = (folder for folder, names in listings if names is None or first_part in names)
        return [path for each in likely if name and self._is_file(path := os.path.join(each, name))]

    def reachable(self, inputs: Inputs) -> Inputs:
        """Adds every header that the text could lead GCC to, whatever its conditions say."""
        found = dict.fromkeys(inputs.files)
        for name in inputs.forced:
            found |= dict.fromkeys(self._finder(frozenset(inputs.folders))(name))
        pending, expanded = list(found), set[tuple[str, str]]()
        for path in pending:  # It grows. With `..`, a file can have endless spellings.
            if (place := (self._real(path), self._real(self._folder(path)))) not in expanded:
                expanded.add(place)
                pending += (new := [x for x in self._leads(path, inputs.folders) if x not in found])
                found |= dict.fromkeys(new)
        return replace(inputs, files=tuple(found))

    def _find_leads(self, path: str, folders: tuple[str, ...]) -> list[str]:
        finder = self._finder(frozenset([self._folder(path), *folders]))
        return sorted(set(chain.from_iterable(map(finder, self._file(path).headers))))

    def is_settled(self, inputs: Inputs) -> bool:
        """Tells whether nothing changed since this snapshot, so that GCC read what it holds."""
        files = {*inputs.files, *self.rivals(inputs), *filter(self._is_file, inputs.named)}
        folders = {*inputs.folders, *map(self._folder, files)}
        links = filter(os.path.islink, {step for each in folders for step in self._steps(each)})
        own = {path: os.lstat(path) for path in (*files, *links)}
        linked = (path for path in files if stat.S_ISLNK(own[path].st_mode))
        statuses = (*own.values(), *map(os.stat, linked))
        return not any(self._is_recent(status.st_ctime_ns) for status in statuses)

    def _is_recent(self, changed_ns: int) -> bool:
        lag = _TICK_NS if changed_ns % 1_000_000_000 else _COARSE_NS
        return changed_ns + lag > self._taken_ns

    def _is_file(self, path: str) -> bool:
        if path not in self._states:
            self._states[path] = _state(path)
        return self._states[path] is not None

    def _header_names(self, path: str, folders: tuple[str, ...]) -> frozenset[str]:
        """Gives the names that a file includes, and those by which it may have been reached."""
        starts = (folder.rstrip("/") + "/" for folder in folders)
        own = (path.removeprefix(start) for start in starts if path.startswith(start))
        return frozenset([*self._file(path).headers, *own])

    def _file(self, path: str) -> _File:
        if path not in self._files:
            if not self._is_file(path):  # Opening a pipe would wait for ever.
                raise FileNotFoundError(path)
            with open(path, "rb") as stream:
                content = stream.read()
            digest = hashlib.sha256(os.fsencode(self._real(path)) + b"\0" + content).digest()
            names, macros = header_names(content)
            macros |= {ANY_MACRO} if b"__TIMESTAMP__" in content else set()
            self._files[path] = _File(digest, names, macros)
        return self._files[path]

    def _real(self, path: str) -> str:
        """Resolves a path, and looks at each folder on the way only once."""
        if path not in self._reals:
            folder, name = os.path.split(path)
            if name in ("", ".", "..") or os.path.islink(path):
                self._reals[path] = real_name(path)
            else:
                self._reals[path] = os.path.join(self._real(folder), name)
        return self._reals[path]

    def _listing(self, folder: str) -> frozenset[str] | None:
        """Gives the names that a path from `folder` may start with, or None if that is unknown."""
        if folder not in self._listings:
            self._listings[folder] = _listing(folder)
        return self._listings[folder]


def _listing(folder: str) -> frozenset[str] | None:
    try:
        return frozenset(map(str.casefold, ["", ".", "..", *os.listdir(folder)]))
    except (FileNotFoundError, NotADirectoryError):
        return frozenset()
    except OSError:
        return None


def _state(path: str) -> _State | None:
    """Describes the file that a path leads to. Any write changes the time of its status."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    times = status.st_ctime_ns, status.st_mtime_ns
    return _State(*times, status.st_size, status.st_dev, status.st_ino)


def _stamp(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
