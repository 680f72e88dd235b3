"""Tells whether a name is a macro at some line."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from ...project import Unit
from ..front_end import SnippetText
from .lexed_text import Aside

_BUILT_IN = "__FILE__ __LINE__ __DATE__ __TIME__ __TIMESTAMP__ __COUNTER__ __FILE_NAME__"
_DIRECTIVE = re.compile(
    r'\n#(?: (?P<line>\d+) "(?P<file>.*)"|(?P<verb>define|undef) (?P<name>[^\s(]+)(?P<rest>.*))'
)
_ESCAPE = re.compile(rb"\\([0-7]{3}|.)")
# The C library defines some names as themselves, only so that `#ifdef` finds them.
_DEFINED_AS_THEMSELVES = ("stdin", "stdout", "stderr")


class Meaning(Enum):
    NO_MACRO = auto()
    OBJECT = auto()
    FUNCTION = auto()


class _Moment(NamedTuple):
    """Orders the lines of a unit. A stretch is a run of lines from one file."""

    stretch: int
    line: int


class MacroHistory:
    def __init__(self) -> None:
        self._events: dict[str, list[tuple[_Moment, Meaning]]] = defaultdict(list)
        self._stretches: dict[str, list[tuple[int, range]]] = defaultdict(list)
        self._stretch_of_line: dict[str, list[int]] = {}
        self._predefine(_BUILT_IN.split(), lambda name: False)

    @classmethod
    def of_unit(cls, preprocessed: str, unit: Unit) -> "MacroHistory":
        """Reads what the preprocessor prints with `-E -dD`."""
        history, text = cls(), f'\n{preprocessed}\n# 0 ""'
        by_spelling: dict[str, list[tuple[int, range]]] = defaultdict(list)
        stretch, file, first, line, counted = 0, "", 0, 0, 0
        for found in _DIRECTIVE.finditer(text):
            line, counted = line + text.count("\n", counted, found.start() + 1), found.start() + 1
            if found["verb"]:
                history._add(_Moment(stretch, line), *found.group("verb", "name", "rest"))
            else:
                by_spelling[file].append((stretch, range(first, line)))
                stretch, file, first = stretch + 1, found["file"], int(found["line"])
                line = first - 1
        for spelled, stretches in by_spelling.items():
            history._stretches[os.path.realpath(_path_of(spelled, unit))] += stretches
        return history

    @classmethod
    def of_snippet(cls, snippet: SnippetText, directives: Iterable[Aside]) -> "MacroHistory":
        """Takes the macros of the standard headers, and those of every arm of the text."""
        history = cls()
        known = snippet.macros.difference(_DEFINED_AS_THEMSELVES)
        history._predefine(known, snippet.functions.__contains__)
        for directive in directives:
            if found := _DIRECTIVE.match(f"\n#{directive.text}"):
                history._add(_Moment(0, directive.first_line), *found.group("verb", "name", "rest"))
        return history

    def meaning_of(self, name: str, path: str, line: int) -> Meaning:
        """`path` is the real path of the file that holds the name."""
        if name not in self._events:
            return Meaning.NO_MACRO
        events, moment = self._events[name], _Moment(self._stretch_at(path, line), line)
        earlier = bisect_left(events, moment, key=lambda event: event[0])
        return events[earlier - 1][1] if earlier else Meaning.NO_MACRO

    def _predefine(self, names: Iterable[str], is_function: Callable[[str], bool]) -> None:
        for name in names:
            meaning = Meaning.FUNCTION if is_function(name) else Meaning.OBJECT
            self._events[name].append((_Moment(0, 0), meaning))

    def _add(self, moment: _Moment, verb: str, name: str, rest: str) -> None:
        if verb == "undef" or (rest or "").strip() == name:
            self._events[name].append((moment, Meaning.NO_MACRO))
        elif verb:
            meaning = Meaning.FUNCTION if rest.startswith("(") else Meaning.OBJECT
            self._events[name].append((moment, meaning))

    def _stretch_at(self, path: str, line: int) -> int:
        """A line that the preprocessor skips belongs to the stretch before it."""
        if path not in self._stretch_of_line:
            stretches = sorted(self._stretches.get(path, ()), reverse=True)
            own = {line: stretch for stretch, lines in stretches for line in lines}
            filled = [0]
            for each in range(1, max(own, default=0) + 1):
                filled.append(own.get(each, filled[-1]))
            self._stretch_of_line[path] = filled
        filled = self._stretch_of_line[path]
        return filled[min(line, len(filled) - 1)]


def _path_of(spelled: str, unit: Unit) -> Path:
    def unescaped(found: re.Match[bytes]) -> bytes:
        return bytes([int(found[1], 8) % 256]) if len(found[1]) == 3 else found[1]

    return unit.directory / os.fsdecode(_ESCAPE.sub(unescaped, os.fsencode(spelled)))
