"""Gives back the user's text, macros and comments for a run of a function's tokens."""

import re
from collections.abc import Callable, Sequence

from featlog.extractor.frontends.c_source import WORD

from ..c_printer import MARKS, line_mark
from ..c_tree import Origin
from ..safety.counted_loops import Refusal
from .macro_expansions import COMMENT, SPLICE, Macros, Piece, directives
from .token_spans import Span

_COMMENT_OR_BREAK = re.compile(rf"{COMMENT}|\n[ \t]*(?=\r?\n)")
_TRAILING = re.compile(rf"(?:[ \t]*(?:{COMMENT}))*")
_MARGIN = re.compile(r"[ \t]*")
_RAW_STRING = re.compile(r'\b(?:u8|[uUL])?R"[^\s()"]*\(')
_WORD = re.compile(WORD)


class Spelling:
    def __init__(
        self,
        source: str,
        pieces: Sequence[Piece],
        sizes: Sequence[int],
        words: Sequence[str],
        first: int,
        macros: Macros,
        is_defined: Callable[[str], bool],
        line_of: Callable[[Piece], int],
        line_at: Callable[[int], int],
    ) -> None:
        self._source, self._pieces, self._words, self._sizes = source, pieces, words, sizes
        self._owners = [-1] * first + [k for k, size in enumerate(sizes) for _ in range(size)]
        self._owners.append(-1)
        self._line_at = line_at
        self._texts = [source[piece.start : piece.end] for piece in pieces]
        self._check(first, macros, is_defined)
        self._directive_gaps = {k for k in range(len(pieces)) if directives(self._gap(k))}
        self._unplaced = set(self._directive_gaps)
        for index, piece in enumerate(pieces):
            if piece.is_macro and macros.line_users.intersection(_WORD.findall(self._texts[index])):
                self._texts[index] = line_mark(line_of(piece)) + self._texts[index]

    @property
    def indent(self) -> str:
        return self._margin(self._pieces[1].start) or "    "

    def is_macro_call(self, span: Span) -> bool:
        owner = self._owners[span[0]]
        is_one = self._is_whole(span) and owner == self._owners[span[1] - 1]
        return is_one and self._pieces[owner].is_macro

    def is_macro_statement(self, span: Span) -> bool:
        start, end = span
        if end - start == 1 and self._is_whole(span):
            return self._first_piece(start) < self._owners[start] or self.is_macro_call(span)
        ends_plainly = self._words[end - 1] == ";" and self._is_whole(span)
        return self.is_macro_call(span) or (ends_plainly and self.is_macro_call((start, end - 1)))

    def text(self, span: Span) -> str:
        at, end = span
        parts: list[str] = []
        previous = -2
        while at < end:
            owner = self._owners[at]
            after = at + self._sizes[owner]
            if after <= end and self._is_whole((at, after)):
                touches = previous == owner - 1 and not self._gap(owner)
                parts.append(self._texts[owner] if touches else f" {self._texts[owner]}")
                at, previous = after, owner
            else:
                parts.append(f" {self._words[at]}")
                at, previous = at + 1, -2
        return "".join(parts).strip().replace("\r\n", "\n")

    def take_directives(self, token: int) -> str | None:
        piece = self._first_piece(token)
        if piece not in self._unplaced or self._owners[token - 1] == self._owners[token]:
            return None
        self._unplaced.remove(piece)
        gap = self._gap(piece)
        return gap[len(self._trailing(token, gap)) :].replace("\r\n", "\n").rstrip().lstrip("\n")

    def require_directives_placed(self) -> None:
        if self._unplaced:
            raise Refusal("a preprocessor directive stands in the middle of a statement")

    def origin(self, span: Span, is_last: bool = False) -> Origin:
        """Gives a statement's origin. The last one of a block keeps the comments below it too."""
        start, end = span
        first, last = self._first_piece(start), self._owners[end - 1]
        offset = self._pieces[first].start
        line = self._line_at(offset)
        if not self._is_whole(span):
            return Origin(line)
        margin = self._margin(offset)
        rest = (self._gap(k) + self._texts[k] for k in range(first + 1, last + 1))
        text = _dedented(self._texts[first] + "".join(rest), margin)
        above, below = self._gap(first), self._gap(last + 1)
        above = "" if first in self._directive_gaps else above[len(self._trailing(start, above)) :]
        after = _match(_TRAILING, below)
        if is_last and last + 1 not in self._directive_gaps:
            after += "".join(f"\n{each}" for each in _comments(below[len(after) :], margin) if each)
        return Origin(line, _comments(above, margin), _dedented(after, margin).rstrip(), text)

    def _trailing(self, token: int, gap: str) -> str:
        return _match(_TRAILING, gap) if self._words[token - 1] in (";", "}") else ""

    def _check(self, first: int, macros: Macros, is_defined: Callable[[str], bool]) -> None:
        body = self._source[self._pieces[0].start : self._pieces[-1].end]
        if any(map(directives, self._texts)):
            raise Refusal("a preprocessor directive stands in a macro call")
        if MARKS.search(body) or _RAW_STRING.search(body):
            raise Refusal("its body has a control character or a raw string")
        if macros.counter_users.intersection(_WORD.findall(body)):
            raise Refusal("it uses `__COUNTER__`")
        for at in range(first, len(self._owners) - 1):
            word, is_made = self._words[at], self._pieces[self._owners[at]].is_macro
            following = "".join(self._words[at + 1 : at + 3]) if word in macros.names else ""
            is_call = word in macros.with_arguments and following.lstrip(")")[:1] == "("
            if (is_call or (is_made and word in macros.plain)) and is_defined(word):
                raise Refusal(f"`{word}` names both a macro and something else")

    def _is_whole(self, span: Span) -> bool:
        owners, (start, end) = self._owners, span
        return owners[start - 1] != owners[start] and owners[end - 1] != owners[end]

    def _first_piece(self, start: int) -> int:
        return min(self._owners[start - 1] + 1, self._owners[start])

    def _gap(self, piece: int) -> str:
        if not 0 < piece < len(self._pieces):
            return ""
        return self._source[self._pieces[piece - 1].end : self._pieces[piece].start]

    def _margin(self, offset: int) -> str:
        return _match(_MARGIN, self._source[self._source.rfind("\n", 0, offset) + 1 : offset])


def _match(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.match(text)
    return found[0] if found else ""


def _comments(gap: str, margin: str) -> tuple[str, ...]:
    return tuple(_dedented(found, margin).strip() for found in _COMMENT_OR_BREAK.findall(gap))


def _dedented(text: str, margin: str) -> str:
    text = text.replace("\r\n", "\n")
    return text if re.search(SPLICE, text) else text.replace(f"\n{margin}", "\n")
