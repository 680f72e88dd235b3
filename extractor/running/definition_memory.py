"""Remembers the definitions in the text of a project's files, in this process and in the cache."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from featlog.datalog import Store

from ..frontends.front_end import code_digest
from ..project.definition_scan import Definition, definitions_in_c, definitions_in_fortran

_MOST_FILES_REMEMBERED = 10_000
_LEAST_TEXT_WORTH_STORING = 100_000
_scanned: dict[str, list[Definition]] = {}


class Definitions:
    """Knows a text by its digest, since most files are the same in the next run or commit."""

    def __init__(self, store: Store | None, files: Iterable[Path]) -> None:
        about = [code_digest(Path(__file__).parents[1]) if store else "", *sorted(map(str, files))]
        self._store, self._key = store, hashlib.sha256(json.dumps(about).encode()).hexdigest()
        self._stored = json.loads((store and store.read(self._key)) or "{}")
        self._used: dict[str, list[Definition]] = {}
        self._characters_scanned = 0

    def in_text(self, text: str, *, is_fortran: bool) -> list[Definition]:
        digest = hashlib.sha256(os.fsencode(text)).hexdigest() + ("F" if is_fortran else "")
        if digest in _scanned:
            found = _scanned[digest]
        elif digest in self._stored:
            found = [Definition(*each) for each in self._stored[digest]]
        else:
            found = list((definitions_in_fortran if is_fortran else definitions_in_c)(text))
            self._characters_scanned += len(text)
        if len(_scanned) >= _MOST_FILES_REMEMBERED:
            _scanned.clear()
        self._used[digest] = _scanned[digest] = found
        return found

    def save(self) -> None:
        if self._store and self._characters_scanned >= _LEAST_TEXT_WORTH_STORING:
            self._store.offer(self._key, json.dumps(self._used).encode())
