"""Matches regular expressions as Soufflé does, which uses C++'s `std::regex` on bytes.

Each is rewritten with every set of bytes spelt out, which RE2 and Python then read alike.
"""

import re
import string
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress, groupby

_ALL = frozenset(range(256))
_VISIBLE = string.ascii_letters + string.digits + string.punctuation
_CLASSES = {
    name: frozenset(text.encode())
    for names, text in {
        "d digit": string.digits,
        "s space": string.whitespace,
        "w": string.ascii_letters + string.digits + "_",
        "alpha": string.ascii_letters,
        "alnum": string.ascii_letters + string.digits,
        "lower": string.ascii_lowercase,
        "upper": string.ascii_uppercase,
        "xdigit": string.hexdigits,
        "punct": string.punctuation,
        "blank": " \t",
        "graph": _VISIBLE,
        "print": _VISIBLE + " ",
        "cntrl": "".join(map(chr, [*range(32), 127])),
    }.items()
    for name in names.split()
}
_CONTROLS = dict(zip("0bfnrtv", b"\0\b\f\n\r\t\v", strict=True))
_REPEAT = re.compile(r"[*+?]|\{(\d+)(?:,(\d*))?\}")
_NUMBERED = re.compile(r"x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})")
_NAMED = re.compile(r"\[([:.=])(.*?)\1\]", re.DOTALL)
_MOST_REPEATS = 100_000


class WrongPatternError(Exception):
    pass


def those_matching(pattern: str, texts: Sequence[str]) -> set[str]:
    """RE2 takes linear time, but has neither look-aheads nor back-references."""
    import pyarrow
    from pyarrow import _compute

    from .arrow_tables import array_of

    rewritten = translated(pattern)
    options = _compute.MatchSubstringOptions(rf"^(?:{rewritten})$".replace("\\Z", "$"))
    try:
        data = array_of("symbol", texts).view(pyarrow.binary())
        found = _compute.call_function("match_substring_regex", [data], options).to_pylist()
    except pyarrow.ArrowInvalid:
        found = map(re.compile(rewritten.encode()).fullmatch, map(str.encode, texts))
    return set(compress(texts, found))


@lru_cache(maxsize=1024)
def translated(pattern: str) -> str:
    reader = _Reader(pattern.encode().decode("latin-1"))
    try:
        rewritten = reader.alternatives()
    except RecursionError:
        raise WrongPatternError("it is nested too deeply") from None
    if reader.rest:
        raise WrongPatternError("a `)` closes nothing")
    return rewritten


class _Reader:
    def __init__(self, pattern: str) -> None:
        self.rest = pattern
        self._groups = 0
        self._closed: set[int] = set()

    def _take(self, start: str) -> bool:
        is_there, self.rest = self.rest.startswith(start), self.rest.removeprefix(start)
        return is_there

    def _next(self, lack: str) -> str:
        if not self.rest:
            raise WrongPatternError(lack)
        first, self.rest = self.rest[0], self.rest[1:]
        return first

    def alternatives(self) -> str:
        parts = []
        while self.rest[:1] not in ("", ")"):
            parts.append(
                "|" if self._take("|") else self._assertion() or self._repeated(self._atom())
            )
        return "".join(parts)

    def _assertion(self) -> str:
        for start, rewritten in (("^", "^"), ("$", r"\Z"), (r"\b", r"\b"), (r"\B", r"\B")):
            if self._take(start):
                return rewritten
        return next((self._group(start) for start in ("(?=", "(?!") if self._take(start)), "")

    def _group(self, start: str) -> str:
        inside = self.alternatives()
        self._next("a `(` is never closed")
        return f"{start}{inside})"

    def _atom(self) -> str:
        if self._take("(?:"):
            return self._group("(?:")
        if self._take("("):
            number = self._groups = self._groups + 1
            group = self._group("(")
            self._closed.add(number)
            return group
        if reference := re.match(r"\\([1-9]\d*)", self.rest):
            if int(reference[1]) not in self._closed or int(reference[1]) > 99:
                raise WrongPatternError(f"no group is closed before `{reference[0]}`")
            self._take(reference[0])
            return f"(?:{reference[0]})"
        if self.rest[0] in "*+?{":
            raise WrongPatternError(f"`{self.rest[0]}` repeats nothing; for the sign, escape it")
        if self._take("."):
            return _spelled(_ALL - set(b"\n\r"))
        members = self._bracketed() if self._take("[") else self._member()
        return _spelled([members] if isinstance(members, int) else members)

    def _repeated(self, atom: str) -> str:
        while found := _REPEAT.match(self.rest):
            counts = [int(each) for each in found.groups() if each]
            if counts != sorted(counts) or max(counts, default=0) > _MOST_REPEATS:
                raise WrongPatternError(f"`{found[0]}` is no possible count")
            self._take(found[0])
            lazy = "?" if self._take("?") else ""
            atom = f"(?:{atom}{found[0]}{lazy})"
        if self.rest[:1] == "{":
            raise WrongPatternError("a count looks like `{2}` or `{2,5}`")
        return atom

    def _member(self) -> int | frozenset[int]:
        if (first := self._next("a `[` is never closed")) != "\\":
            return ord(first)
        if numbered := _NUMBERED.match(self.rest):
            self._take(numbered[0])
            return int(numbered[1] or numbered[2], 16) % 256
        letter = self._next("it ends in a backslash")
        if letter in "xu":
            raise WrongPatternError(f"`\\{letter}` lacks its digits")
        if letter in "dswDSW":
            return _CLASSES[letter] if letter.islower() else _ALL - _CLASSES[letter.lower()]
        return (
            ord(self._next("it ends in `\\c`"))
            if letter == "c"
            else _CONTROLS.get(letter, ord(letter))
        )

    def _in_brackets(self) -> int | frozenset[int]:
        if not (named := _NAMED.match(self.rest)):
            return self._member()
        self._take(named[0])
        if named[2].lower() in _CLASSES if named[1] == ":" else len(named[2]) == 1:
            return _CLASSES[named[2].lower()] if named[1] == ":" else ord(named[2])
        raise WrongPatternError(f"`{named[0]}` is no class of characters")

    def _bracketed(self) -> frozenset[int]:
        is_negated, members = self._take("^"), set[int]()
        while not self._take("]"):
            first = self._in_brackets()
            if self.rest[:1] == "-" and self.rest[:2] != "-]" and self._take("-"):
                last = self._in_brackets()
                if not (
                    isinstance(first, int)
                    and isinstance(last, int)
                    and _signed(first) <= _signed(last)
                ):
                    raise WrongPatternError("a range must go from one character up to another")
                members.update(each % 256 for each in range(_signed(first), _signed(last) + 1))
            else:
                members.update([first] if isinstance(first, int) else first)
        return _ALL - members if is_negated else frozenset(members)


def _signed(byte: int) -> int:
    return byte - 256 if byte >= 128 else byte


def _spelled(members: Iterable[int]) -> str:
    runs = [[*run] for _, run in groupby(enumerate(sorted(members)), lambda x: x[1] - x[0])]
    spans = "".join(rf"\x{run[0][1]:02x}-\x{run[-1][1]:02x}" for run in runs)
    return f"[{spans}]" if spans else r"[^\x00-\xff]"
