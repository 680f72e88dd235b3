"""Saves the rest of a module by giving a stub to each function that LLVM refuses."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import accumulate

from .intrinsic_masking import masked
from .ir_syntax import closing
from .loader_client import LLVM, LoadError

_ENTITY = re.compile(
    r"^(?=[ \t]*(?:(?:define|declare|attributes)\s|[@!$]\S+ *=|%.* = type ))", re.MULTILINE
)
_DEFINITION = re.compile(r'\s*define\s[^@]*(@(?:"[^"]*"|[^\s(]+))')
_BLOCK_ADDRESS = re.compile(r'blockaddress\((@(?:"[^"]*"|[^\s,]+)), [^)]*\)')
_WRONG_INTRINSIC = re.compile(r"^Intrinsic .*?@llvm\.([a-z][-\w$.]*)")
_STUB = "{ indirectbr ptr null, [] }"  # No pass inlines it.
_MOST_BYTES = 500_000_000
"""Once the search has loaded this much text, the whole module is refused."""

Check = Callable[[bytes, bool], tuple[str, bool]]


class Salvage:
    def __init__(self, text: str) -> None:
        self.broken: dict[int, LoadError] = {}
        self._pieces = _ENTITY.split(text)
        self._first_lines = list(accumulate((x.count("\n") for x in self._pieces), initial=1))
        found = ((place, _DEFINITION.match(piece)) for place, piece in enumerate(self._pieces))
        self._names = {place: match[1] for place, match in found if match}
        self._places = list(self._names)
        self._masked: list[bytes] = []
        self._bytes_left = _MOST_BYTES

    def parsable(self) -> bytes:
        """Gives a text that LLVM parses, in which the lines keep their numbers."""
        while True:
            try:
                LLVM.unchecked(text := self._text())
            except LoadError as error:
                self._mend_line(error)
            else:
                return text

    def sound(self, check: Check) -> tuple[str, bool]:
        """Stubs functions until `check` accepts the module, and gives its result."""
        with suppress(LoadError):
            return check(self._text(), False)
        with suppress(LoadError):  # LLVM drops debug information that is wrong.
            return check(self._text(), True)
        while True:
            try:
                return check(self._text(), False)
            except LoadError as error:
                found = _WRONG_INTRINSIC.search(error.cause)
                if found and (name := re.escape(found[1]).encode()) not in self._masked:
                    self._masked.append(name)
                else:
                    self._give_up(*self._first_unsound(check, error))

    def _mend_line(self, error: LoadError) -> None:
        place = bisect_right(self._first_lines, error.line, hi=len(self._pieces)) - 1
        if place not in self._names:
            raise error
        number, piece = self._places.index(place), self._pieces[place]
        bare = _keeping_lines(f"define void {self._names[place]}() {_STUB}", piece)
        if number not in self.broken:
            self._give_up(number, error)
        elif piece != bare:  # The fault is in its head.
            self._pieces[place] = bare
        else:
            raise error

    def _first_unsound(self, check: Check, error: LoadError) -> tuple[int, LoadError]:
        complaints: dict[int, LoadError] = {}

        def fails(bodies: int) -> bool:
            if self._bytes_left < 0:
                raise error
            try:
                check(self._text(range(bodies, len(self._places))), False)
            except LoadError as complaint:
                complaints[bodies] = LoadError(complaint.cause)
            return bodies in complaints

        bodies = bisect_left(range(len(self._places) + 1), True, key=fails)
        if not bodies or bodies not in complaints or bodies - 1 in self.broken:
            raise error  # The fault is in no function's body.
        return bodies - 1, complaints[bodies]

    def _give_up(self, number: int, error: LoadError) -> None:
        self.broken[number] = error
        if len(self.broken) == len(self._places) or self._bytes_left < 0:
            raise next(iter(self.broken.values()))
        place = self._places[number]
        self._pieces[place] = _stub(self._pieces[place], self._names[place])

    def _text(self, without: Collection[int] = ()) -> bytes:
        pieces = [*self._pieces]
        for place in (self._places[number] for number in without):
            pieces[place] = _stub(pieces[place], self._names[place])
        gone = {self._names[self._places[number]] for number in (*without, *self.broken)}
        text = _BLOCK_ADDRESS.sub(lambda x: "null" if x[1] in gone else x[0], "".join(pieces))
        module = text.encode()
        for name in self._masked:
            module = masked(module, name)
        self._bytes_left -= len(module)
        return module


def _stub(definition: str, name: str) -> str:
    try:
        parameters_end = closing(definition, definition.index(name) + len(name))
        head = definition[: definition.index("{", parameters_end)]
    except ValueError:
        head = f"define void {name}() "
    return _keeping_lines(head + _STUB, definition)


def _keeping_lines(new: str, old: str) -> str:
    return new + "\n" * (old.count("\n") - new.count("\n"))
