"""Splits C or C++ into tokens, comments and directives, and pairs the brackets.

Nothing is preprocessed, so every arm of an `#if` is there. Any text can be split.
"""

import re
from typing import NamedTuple

from ...project.compiler_options import word_set

KEYWORD, NAME, PUNCTUATION = "keyword", "name", "punctuation"

_C_KEYWORDS = word_set("""
    _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Generic _Noreturn _Static_assert _Thread_local
    __asm __asm__ __attribute__ __extension__ __inline __inline__ __restrict __restrict__ __typeof__
    __volatile__ alignas alignof asm auto bool break case char const constexpr continue default do
    double else enum extern false float for goto if inline int long nullptr register restrict return
    short signed sizeof static static_assert struct switch thread_local true typedef typeof union
    unsigned void volatile while
""")
_CXX_KEYWORDS = _C_KEYWORDS | word_set("""
    and and_eq bitand bitor catch char8_t char16_t char32_t class co_await co_return co_yield compl
    concept const_cast consteval constinit decltype delete dynamic_cast explicit friend mutable
    namespace new noexcept not not_eq operator or or_eq private protected public reinterpret_cast
    requires static_cast template this throw try typeid typename using virtual wchar_t xor xor_eq
""")
_COMMENT = r"//(?:\\\n|[^\n])*+|/\*.*?(?:\*/|\Z)"
_QUOTED = r'"(?:[^"\\\n]|\\.)*+"'
_CHARACTER = r"'(?:[^'\\\n]|\\.)++'"
_PIECE = re.compile(
    rf"""(?:\s|\\\n)*+(?:
    (?P<comment>{_COMMENT})
    |(?P<string>(?:u8|[uUL])?(?:R"(?P<fence>[^\s()\\]{{0,16}})\(.*?\)(?P=fence)"|{_QUOTED}))
    |(?P<character>(?:u8|[uUL])?{_CHARACTER})
    |(?P<number>\.?\d(?:[eEpP][-+]|'?\w|\.)*+)
    |(?P<name>[\w$\x80-\U0010ffff]++)
    |(?P<directive>\#(?:{_COMMENT}|{_QUOTED}|{_CHARACTER}|\\\n|[^\n])*+)
    |(?P<punctuation>\.\.\.|<=>|<<=?|>>=?|->\*?|\.\*|::|&&|\|\||\+\+|--|[-+*/%&|^!=<>]=|.)
    |\Z)""",
    re.DOTALL | re.VERBOSE,
)
_OPENER_OF = {")": "(", "]": "[", "}": "{"}
_BRACKETS = frozenset("()[]{}")


class Aside(NamedTuple):
    """Holds a comment or a directive."""

    before: int
    """This is the number of the token that follows it."""
    first_line: int
    last_line: int
    text: str


class LexedText:
    """Numbers the tokens from 0, and has a list for each of their properties."""

    def __init__(self, text: str, is_cxx: bool) -> None:
        self.texts: list[str] = []
        self.kinds: list[str] = []
        self.lines: list[int] = []
        self.starts: list[int] = []
        self.comments: list[Aside] = []
        self.directives: list[Aside] = []
        self._brackets = _Brackets()
        self._split(text, _CXX_KEYWORDS if is_cxx else _C_KEYWORDS)
        self.closers = self._brackets.closers
        self.openers = self._brackets.openers

    def __len__(self) -> int:
        return len(self.texts)

    def at(self, number: int) -> str:
        return self.texts[number] if 0 <= number < len(self.texts) else ""

    def last_line(self, number: int) -> int:
        return self.lines[number] + self.texts[number].count("\n")

    def _split(self, text: str, keywords: frozenset[str]) -> None:
        line, counted = 1, 0
        for found in _PIECE.finditer(text):
            if (kind := found.lastgroup) is None:
                break
            piece, start = found[kind], found.start(kind)
            line, counted = line + text.count("\n", counted, start), start
            if kind == "comment":
                self.comments.append(Aside(len(self), line, line + piece.count("\n"), piece))
            elif kind == "directive":
                self._add_directive(piece[1:], line)
            else:
                if piece in _BRACKETS:
                    self._brackets.add(piece, len(self))
                self.texts.append(piece)
                self.kinds.append(KEYWORD if piece in keywords else kind)
                self.lines.append(line)
                self.starts.append(start)

    def _add_directive(self, text: str, line: int) -> None:
        words: list[str] = []
        for found in _PIECE.finditer(text.replace("#", "\0")):  # `#` is an operator here.
            if (kind := found.lastgroup) is None:
                break
            piece = text[slice(*found.span(kind))]
            if kind == "comment":
                first = line + text.count("\n", 0, found.start(kind))
                self.comments.append(Aside(len(self), first, first + piece.count("\n"), piece))
            elif piece == "(" and words[:1] == ["define"] and len(words) == 2 and found[0] == "(":
                words[-1] += piece  # With a space, the macro would have no parameters.
            else:
                words.append(piece)
        self.directives.append(Aside(len(self), line, line + text.count("\n"), " ".join(words)))
        self._brackets.follow(words)


class _Open(NamedTuple):
    bracket: str
    numbers: list[int]
    """Each arm of an `#if` may open a bracket that is closed once, after the `#endif`."""
    outer: "_Open | None"


class _Condition(NamedTuple):
    start: _Open | None
    ends: list[_Open | None]
    is_never_true: bool


class _Brackets:
    """Pairs brackets. Each arm of an `#if` starts with the same brackets open."""

    def __init__(self) -> None:
        self.closers: dict[int, int] = {}
        self.openers: dict[int, int] = {}
        self._open: _Open | None = None
        self._conditions: list[_Condition] = []

    def add(self, bracket: str, number: int) -> None:
        if bracket not in _OPENER_OF:
            self._open = _Open(bracket, [number], self._open)
            return
        while bracket == "}" and self._open and self._open.bracket != "{":
            self._open = self._open.outer
        if self._open and self._open.bracket == _OPENER_OF[bracket]:
            self.closers.update(dict.fromkeys(self._open.numbers, number))
            self.openers[number], self._open = self._open.numbers[0], self._open.outer

    def follow(self, directive: list[str]) -> None:
        name = directive[0] if directive else ""
        if name in ("if", "ifdef", "ifndef"):
            self._conditions.append(_Condition(self._open, [], directive == ["if", "0"]))
        elif name.startswith("el") and self._conditions:
            self._conditions[-1].ends.append(self._open)
            self._open = self._conditions[-1].start
        elif name == "endif" and self._conditions:
            start, ends, is_never_true = self._conditions.pop()
            ends.append(self._open)
            self._open, *others = (ends[1:] or [start]) if is_never_true else ends
            for other in others:
                _join(self._open, other)


def _join(kept: _Open | None, other: _Open | None) -> None:
    while kept and other and kept is not other and kept.bracket == other.bracket:
        kept.numbers.extend(other.numbers)
        kept, other = kept.outer, other.outer
