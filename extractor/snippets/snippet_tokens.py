"""Splits a snippet into tokens with their brackets matched, and edits it without moving lines."""

import re
from bisect import bisect
from collections.abc import Container, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from ..project.compiler_options import word_set

TYPE_WORDS = word_set("void char short int long float double signed unsigned bool _Bool _Complex")
TAG_WORDS = word_set("struct union enum")
QUALIFIERS = word_set("""
    const volatile static extern inline register typedef auto restrict __restrict __restrict__
    __inline __inline__ __const __volatile__ _Noreturn _Thread_local __thread _Atomic __extension__
""")
CXX_QUALIFIERS = word_set(
    "virtual explicit friend constexpr consteval mutable typename thread_local"
)
_STATEMENT_WORDS = word_set("""
    if else while for do switch case default break continue return goto sizeof asm __asm __asm__
    typeof __typeof __typeof__ __attribute __attribute__ _Alignas _Alignof __alignof__ _Generic
    _Static_assert _Pragma __real__ __imag__ __label__
""")
_CXX_WORDS = word_set("""
    class new delete throw try catch this operator template namespace using public private
    protected noexcept override final decltype alignas alignof static_assert typeid true false
    nullptr static_cast dynamic_cast const_cast reinterpret_cast and or not xor
""")
_C_KEYWORDS = TYPE_WORDS | TAG_WORDS | QUALIFIERS | _STATEMENT_WORDS
_CXX_KEYWORDS = _C_KEYWORDS | CXX_QUALIFIERS | _CXX_WORDS

_TOKEN = re.compile(
    r"""(?P<comment>//.*|/\*(?s:.*?)(?:\*/|\Z))
    |(?P<directive>^[ \t]*\#(?:/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"|//.*|.)*+)
    |(?P<string>(?:u8|[uUL])?(?:R"(?P<mark>\w{0,16})\((?s:.*?)(?:\)(?P=mark)"|\Z)
        |"(?:[^"\\\n]|\\.)*+"?))
    |(?P<number>(?:u8|[uUL])?'(?:[^'\\\n]|\\.)*+'?|\.?\d(?:[eEpP][-+]|'?[\w.])*+)
    |(?P<word>[A-Za-z_$][\w$]*)
    |(?P<punctuation>::|->|\.\.\.|&&|\|\||<<|\+\+|--|[-+*/%&|^<=!]=|\S)""",
    re.MULTILINE | re.VERBOSE | re.ASCII,
)
_OPENERS = {")": "(", "]": "[", "}": "{"}
_TEMPLATE_PUNCTUATION = frozenset(("::", "*", "&", ",", "...", "=", "-", "+"))
_MOST_TEMPLATE_TOKENS = 200


def keywords_of(is_cxx: bool) -> frozenset[str]:
    return _CXX_KEYWORDS if is_cxx else _C_KEYWORDS


def blanked(text: str) -> str:
    return re.sub(r"[^\r\n]+", " ", text)


class Token(NamedTuple):
    text: str
    kind: str
    """The kind is "name", "keyword", "string", "number" or "punctuation", or "" past the ends."""
    start: int
    line: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_word(self) -> bool:
        return self.kind in ("name", "keyword")


class Either:
    """Stands for the union of some sets, without copying them."""

    def __init__(self, *parts: Container[str]) -> None:
        self._parts = parts

    def __contains__(self, name: object) -> bool:
        return any(name in part for part in self._parts)


class Edits:
    def __init__(self, text: str) -> None:
        self.text = text
        self._changes: list[tuple[int, int, str]] = []

    def change(self, start: int, end: int, new: str) -> None:
        self._changes.append((start, end, new))

    def edited(self) -> str:
        """Gives the changed text. Of changes that overlap, the one that starts first is made."""
        parts, done = [], 0
        for start, end, new in sorted(self._changes, key=lambda change: change[:2]):
            if start >= done:
                parts += [self.text[done:start], new, "\n" * self.text.count("\n", start, end)]
                done = end
        return "".join(parts) + self.text[done:]


@lru_cache(maxsize=4)  # Most steps leave a snippet as it was.
def _lexed(text: str, is_cxx: bool) -> tuple[list[Token], list[str], dict[int, int], list[int]]:
    tokens: list[Token] = []
    directives, partners, unclosed = list[str](), dict[int, int](), list[int]()
    keywords, line, counted = keywords_of(is_cxx), 1, 0
    for found in _TOKEN.finditer(text):
        word, kind, start = found[0], found.lastgroup or "", found.start()
        if kind in ("comment", "directive"):
            directives += [word] if kind == "directive" else []
            continue
        line, counted = line + text.count("\n", counted, start), start
        if kind == "word":
            kind = "keyword" if word in keywords else "name"
        elif word in ("(", "[", "{"):
            unclosed.append(len(tokens))
        elif unclosed and tokens[unclosed[-1]].text == _OPENERS.get(word):
            opener = partners[len(tokens)] = unclosed.pop()
            partners[opener] = len(tokens)
        tokens.append(Token(word, kind, start, line))
    return tokens, directives, partners, unclosed


class Tokens(Edits):
    """Holds a text's tokens, among which are no comments and no directives."""

    def __init__(self, text: str, is_cxx: bool) -> None:
        super().__init__(text)
        self.is_cxx = is_cxx
        self.all, self.directives, self.partners, self.unclosed = _lexed(text, is_cxx)

    def __len__(self) -> int:
        return len(self.all)

    def __getitem__(self, k: int) -> Token:
        return self.all[k] if 0 <= k < len(self.all) else Token("", "", len(self.text), 0)

    def replace(self, first: int, last: int, new: str = " ") -> None:
        self.change(self[first].start, self[last].end, new)

    def insert(self, before: int, new: str) -> None:
        self.change(self[before].start, self[before].start, new)

    def append(self, after: int, new: str) -> None:
        self.change(self[after].end, self[after].end, new)

    def words(self, first: int, last: int) -> list[str]:
        return [token.text for token in self.all[first : last + 1]]

    def level(self, first: int, end: int) -> Iterator[int]:
        """Gives the places from `first` to before `end`, but only the opener of any brackets."""
        while first < end:
            yield first
            first = max(first, self.partners.get(first, first)) + 1

    def items(self, opener: int) -> Iterator[tuple[int, int]]:
        """Gives the first and last token of each part between the commas in some brackets."""
        first, closer = opener + 1, self.partners[opener]
        for k in (*self.level(first, closer), closer) if closer > first else ():
            if k == closer or self[k].text == ",":
                yield first, k - 1
                first = k + 1

    def function_end(self, body: int) -> int:
        """Gives the `}` of a body, or of the last handler if the function is one `try` block."""
        end = self.partners[body]
        while self[end + 1].text == "catch" and (closer := self.call_end(end + 1)):
            end = self.partners.get(closer + 1, closer)
        return end

    def call_end(self, name: int) -> int | None:
        return self.partners.get(name + 1) if self[name + 1].text == "(" else None

    def template_end(self, opener: int) -> int | None:
        """Gives the `>` for a `<`, if what is between them could be a template's arguments."""
        depth, end = 0, min(len(self), opener + _MOST_TEMPLATE_TOKENS)
        for k in self.level(opener, end) if self[opener].text == "<" else ():
            token = self[k]
            depth += {"<": 1, ">": -1}.get(token.text, 0)
            if not depth:
                return k
            is_bracket = token.text in ("<", ">", "(", "[")
            fits = is_bracket or token.text in _TEMPLATE_PUNCTUATION
            if token.kind == "punctuation" and not fits:
                break
        return None

    def is_in_body(self, k: int) -> bool:
        place = bisect(self._body_edges, k)
        return place % 2 == 1

    @cached_property
    def _body_edges(self) -> list[int]:
        bodies = (body for _, body in self.bodies_at_any_depth())
        return [edge for body in bodies for edge in (body + 1, self.partners.get(body, len(self)))]

    def bodies_at_any_depth(self) -> Iterator[tuple[int, int]]:
        """Gives the bodies of functions in order, also those in classes and namespaces."""
        found, scopes = [], [(0, len(self))]
        while scopes:
            first, end = scopes.pop()
            found += (own := list(self.bodies(first, end)))
            braces = {k for k in self.level(first, end) if self[k].text == "{"}
            others = braces.difference(body for _, body in own) & self.partners.keys()
            scopes += [(k + 1, self.partners[k]) for k in others]
        return iter(sorted(found))

    def bodies(self, start: int = 0, end: int | None = None) -> Iterator[tuple[int, int]]:
        """Gives the head's start and the `{` of each body that is outside all brackets."""
        has_parameters = is_old_style = False
        for k in self.level(start, len(self) if end is None else end):
            word, before = self[k].text, self[k - 1]
            if word == "(" and k in self.partners and not has_parameters:
                has_parameters = not before.text.startswith("__attribute")
                are_names = all(a == b and self[a].kind == "name" for a, b in self.items(k))
                is_old_style = are_names and self[self.partners[k] + 1].is_word and not self.is_cxx
            elif word == "{" and self.is_cxx and has_parameters and _initialises(self, k):
                continue
            elif word in ("{", "}") or (word == ";" and not is_old_style):
                is_body = before.text != "=" and self[start].text != "catch"
                if word == "{" and has_parameters and is_body:
                    yield start, k
                start = max(k, self.partners.get(k, k)) + 1
                has_parameters = is_old_style = False


def _initialises(tokens: Tokens, brace: int) -> bool:
    """Tells whether a brace initialises a member, as in `Point() : x{0} {}`."""
    return tokens[brace - 1].kind == "name" and tokens[brace - 2].text in (":", ",")
