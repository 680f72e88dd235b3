"""Writes declarations for what a snippet lacks.

None has a body or, unless it must, a value. So calls and globals keep their effects, and the
compiler keeps the code.
"""

import itertools
import re
from collections.abc import Container, Iterator
from enum import Enum, auto

from .name_inference import Inference
from .partial_types import Kind, Term, Use
from .snippet_scopes import Unknown

ANYTHING = "featlog::Anything"

_SIZED = re.compile(
    r"(?:^|_)(u|s|i|uint|int|word)_?(8|16|32|64)(?:_t)?$|(u)?(?:int)(8|16|32|64)$", re.I
)
_WIDTHS = {"8": "char", "16": "short", "32": "int", "64": "long long"}
_DEEPEST_TYPE = 8
_FIRST_SIZE = 4096
_BINARY = "+ - * / % ^ & | << >> += -= *= /= %= ^= &= |= <<= >>="
_COMPARISONS = "== != < > <= >="


class Style(Enum):
    """A style says what stands for a type of which nothing is known."""

    NUMBERS = auto()
    OBJECTS = auto()
    """A class of C++ that takes part in any expression stands for the type."""
    ONLY_OBJECTS = auto()
    """The class of `OBJECTS` stands for every unknown type, so that no two can clash."""


def declare(found: Inference, style: Style, is_cxx: bool, literals: Container[int]) -> str:
    """Writes the declarations. No constant gets one of the `literals`, which a `case` may have."""
    writer = _Writer(style, is_cxx)
    for name, term in found.types.items():
        if (sized := _SIZED.search(name)) and term.find().kind is Kind.FREE:
            sign = "unsigned" if (sized[1] or sized[3] or "i")[0] in "uUwW" else "signed"
            term.become(Kind.FIXED).spelling = f"{sign} {_WIDTHS[sized[2] or sized[4]]}"
    enums = [f"{tag} {{ featlog_{tag[5:]} = 65536 }};" for tag in found.tags if tag[:5] == "enum "]
    for term in found.tags.values():
        writer.spell(term, "")
    types = [f"typedef {writer.spell(term, name)};" for name, term in found.types.items()]
    types.sort(key=lambda line: "<" in line)  # A template's arguments come before it.
    numbers = (n for n in itertools.count(3) if n not in literals)
    values = [writer.value(name, unknown, numbers) for name, unknown in found.values.items()]
    records = writer.records()
    lines = [*enums, *(f"{tag};" for tag in writer.tags.values()), *types, *records, *values]
    hints = [f"#define {name}(...) (!!(__VA_ARGS__))" for name in found.hints]
    return "\n".join([*(_anything(found) if is_cxx else ()), *hints, *lines, ""])


class _Writer:
    def __init__(self, style: Style, is_cxx: bool) -> None:
        self._style, self._is_cxx = style, is_cxx
        self.tags: dict[Term, str] = {}
        self._parameters = "(...)" if is_cxx else "()"

    def spell(self, term: Term, name: str, is_function: bool = False) -> str:
        """Declares `name`. Unless `is_function` is set, a function becomes a pointer to one."""
        term = term.find()
        if self._style is Style.ONLY_OBJECTS and term.use is not Use.INTEGER:
            return f"{ANYTHING} {name}"
        for _ in range(_DEEPEST_TYPE):  # A type may point to itself.
            if term.kind is Kind.POINTER:
                name, is_function = f"*{name}", True
            elif term.kind is Kind.FUNCTION:
                name, is_function = f"({'' if is_function else '*'}{name}){self._parameters}", False
            else:
                break
            term = term.target
        return f"{self._base(term)} {name}"

    def _base(self, term: Term) -> str:
        if term.kind is Kind.RECORD and not term.is_defined:
            return self.tags.setdefault(term, term.spelling or f"struct featlog_{len(self.tags)}")
        if term.kind is Kind.FIXED and term.spelling:
            return term.spelling
        return ANYTHING if self._style is not Style.NUMBERS and term.use is Use.ANY else "int"

    def value(self, name: str, unknown: Unknown, numbers: Iterator[int]) -> str:
        term = unknown.term.find()
        is_number = term.kind is Kind.FREE or (term.kind is Kind.FIXED and not self._is_cxx)
        looks_constant = name.isupper() and not (unknown.is_written or unknown.decides)
        if unknown.must_be_constant and term.kind is Kind.POINTER and not self._is_cxx:
            return f"extern {self.spell(term.target, f'{name}[]')};"
        if (unknown.must_be_constant and term.kind is not Kind.FUNCTION) or (
            looks_constant and is_number and self._style is not Style.ONLY_OBJECTS
        ):
            value = next(numbers) + _FIRST_SIZE * unknown.is_size
            return (
                f"const int {name} = {value};" if self._is_cxx else f"enum {{ {name} = {value} }};"
            )
        if not unknown.is_result_written or self._style is Style.ONLY_OBJECTS:
            return f"extern {self.spell(term, name, not unknown.is_written)};"
        if self._is_cxx:
            return f"{self.spell(term.target, f'&{name}(...)')};"
        macro = f"#define {name}(...) (*{name}(__VA_ARGS__))"
        return f"{self.spell(term.target, f'*{name}()')};\n{macro}"

    def records(self) -> list[str]:
        """Defines each record after those that it holds. Spelling the members may bring up more."""
        lines: list[str] = []
        started: set[Term] = set()

        def write(record: Term) -> None:
            started.add(record)
            tag, members = self._base(record), []
            for name, term in record.fields.items():
                if (term := term.find()).kind is Kind.RECORD and term not in started:
                    write(term)
                member = self._member(name, term)
                if name.isidentifier():
                    members.append(member)
            if self._is_cxx:
                members.append(f"template <class... A> {tag.split()[1]}(const A &...);")
                tag += f" : {ANYTHING}"
            lines.append(f"{tag} {{ {' '.join(members) or 'int featlog_member;'} }};")

        while waiting := [record for record in self.tags if record not in started]:
            for record in waiting:
                if record not in started:
                    write(record)
        return lines

    def _member(self, name: str, term: Term) -> str:
        if not self._is_cxx:
            return f"{self.spell(term, name)};"
        if term.kind is Kind.FUNCTION:
            return f"static {self.spell(term, name, is_function=True)};"
        return f"mutable {self.spell(term, name)};"


def _anything(found: Inference) -> list[str]:
    """Defines a class with every member that the snippet names. Its operators are calls."""
    members = {*filter(str.isidentifier, found.members), "begin", "end"}
    pair = "template <class A, class B, class = Either<A, B>>"
    return [
        "namespace featlog { struct Anything { long featlog_member;",
        *(f"static Anything {name};" for name in sorted(members)),
        "template <class... A> Anything(const A &...);",
        "template <class T> operator T() const;",
        "template <class T> Anything &operator[](const T &) const;",
        "Anything &operator()(...) const; Anything *operator->() const; bool operator!() const;",
        *(f"Anything &operator{each}() const;" for each in ("*", "-", "~", "++", "--")),
        "Anything &operator++(int) const; Anything &operator--(int) const; };",
        "template <class A, class B> using Either = typename std::enable_if<",
        "std::is_base_of<Anything, A>::value || std::is_base_of<Anything, B>::value>::type;",
        *(f"{pair} Anything &operator{x}(const A &, const B &);" for x in _BINARY.split()),
        *(f"{pair} bool operator{x}(const A &, const B &);" for x in _COMPARISONS.split()),
        "Anything &operator<<(const Anything &, std::ostream &(*)(std::ostream &)); }",
    ]
