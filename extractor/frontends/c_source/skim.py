"""Guesses from its tokens what a top-level declaration declares, erring towards too much."""

import re
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache

from .c_lexer import QUOTED, TOKEN, WORD, Dialect, token_types

_DIRECTIVE = re.compile(r"^#.*", re.MULTILINE)
_MENTION = re.compile(rf"#.*|{QUOTED}|[0-9][\w.]*|({WORD})")
_NAME = re.compile(WORD)
_TAGGED = ("struct", "union", "enum")
_BASIC_TYPES = {
    "VOID", "CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "SIGNED", "UNSIGNED", "_BOOL",
    "_COMPLEX", "__INT128",
}  # fmt: skip
_TYPES_WITH_OPERAND = {"TYPEOF", "TYPEOF_UNQUAL", "_BITINT", "_ATOMIC"}
_OPENING, _CLOSING = ("(", "[", "{"), (")", "]", "}")


@dataclass(frozen=True, slots=True)
class Skimmed:
    declarators: tuple[str, ...]
    names: tuple[str, ...]
    """Lists the declarators, and also the tags and enumerators."""
    specifiers: frozenset[str]
    """Holds the token types of the keywords before the first name, such as STATIC."""


def mentions(text: str) -> set[str]:
    return set(_MENTION.findall(text))


# Units share most of their headers, and so most of their declarations.
@lru_cache(maxsize=1 << 15)
def skim(head: str, dialect: Dialect) -> Skimmed:
    tokens = [*TOKEN.findall(_DIRECTIVE.sub("", head)), ";", ";", ";", ";"]
    declarators, specifiers = _declarators(tokens, dialect)
    return Skimmed(tuple(declarators), (*declarators, *_tags(tokens)), frozenset(specifiers))


def _declarators(tokens: list[str], dialect: Dialect) -> tuple[list[str], set[str]]:
    types = token_types(dialect)
    names: list[str] = []
    specifiers = set()
    has_type, depth, at = False, 0, 0
    while at < len(tokens) - 4:
        at = _after_attributes(tokens, at)
        token, kind = tokens[at], types.get(tokens[at])
        at += 1
        if token in _TAGGED:
            has_type, at = True, _after_tag(tokens, at)
            at = _after_group(tokens, at) if tokens[at] == "{" else at
        elif kind in ("ASM", "_STATIC_ASSERT"):
            break
        elif (kind in _TYPES_WITH_OPERAND or kind == "_ALIGNAS") and tokens[at] == "(":
            has_type, at = has_type or kind != "_ALIGNAS", _after_group(tokens, at)
        elif kind is not None:
            has_type |= kind in _BASIC_TYPES
            depth += token == "("
            specifiers.add(kind)
        elif not has_type and _follows_a_type(tokens, at, types):
            has_type = True
        else:
            names.append(token)
            if not has_type and tokens[at] == "(" and tokens[at + 2 : at + 4] == [")", ";"]:
                names.append(tokens[at + 1])  # `T (x);` looks like `f(x);`
            while at < len(tokens) - 4 and (depth or tokens[at] not in (",", ";")):
                depth += (tokens[at] in _OPENING) - (tokens[at] in _CLOSING)
                at += 1
            has_type = True
    return names, specifiers


def _follows_a_type(tokens: list[str], at: int, keywords: Container[str]) -> bool:
    """Tells whether the name before `at` is a typedef's, and not declared with an implicit int."""
    if tokens[at] != "(":
        return tokens[at] not in (";", ",", "=", "[", ")")
    if tokens[at + 1] in ("*", "(") or tokens[at + 1].startswith("__attribute"):
        return True
    if tokens[at + 1] in keywords:  # It starts a parameter, as in `f(void (*g)())`.
        return False
    return tokens[at + 2] in ("(", "[") or tokens[_after_group(tokens, at)] in ("(", "[", "=")


def _tags(tokens: list[str]) -> list[str]:
    names = []
    for at in (at for at, token in enumerate(tokens) if token in _TAGGED):
        tag, opening = _after_attributes(tokens, at + 1), _after_tag(tokens, at + 1)
        if tokens[opening] == "{" or tokens[tag + 1] == ":":
            names.append(tokens[tag])
        if tokens[opening] == "{" and tokens[at] == "enum":
            inside = range(opening, _after_group(tokens, opening))
            names += [tokens[k + 1] for k in inside if tokens[k] in ("{", ",")]
    return list(filter(_NAME.match, names))


def _after_tag(tokens: list[str], at: int) -> int:
    is_enum = tokens[at - 1] == "enum"
    at = _after_attributes(tokens, at)
    at += bool(_NAME.match(tokens[at]))
    if is_enum and tokens[at] == ":":
        while tokens[at] not in ("{", ";"):
            at += 1
    return at


def _after_attributes(tokens: list[str], at: int) -> int:
    while tokens[at].startswith("__attribute") or tokens[at] == "[":
        at = _after_group(tokens, at + (tokens[at] != "["))
    return at


def _after_group(tokens: list[str], at: int) -> int:
    depth = 0
    while at < len(tokens) - 4:
        depth += (tokens[at] in _OPENING) - (tokens[at] in _CLOSING)
        at += 1
        if depth == 0:
            break
    return at
