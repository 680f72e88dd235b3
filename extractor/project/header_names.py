"""Finds the names of the headers that C text asks for, without preprocessing it."""

import os
import re
from typing import NamedTuple

ANY_MACRO = ""

_NAME = rb"""[<"](?P<name>[^>"\r\n\0]+)|(?P<macro>(?!__)\w*)"""
_INCLUDE = re.compile(rb"#[ \t]*(?:include(?:_next)?|import|embed)\b[ \t]*(?:%b)?" % _NAME)
# This also finds a project's own wrappers, such as `MY_HAS_INCLUDE(<x.h>)`.
_PROBE = re.compile(rb"has_(?:include|embed)\w*\s*\(\s*(?:%b)?" % _NAME, re.IGNORECASE)
# Without its bracket the operator is only tested for, unless a macro or a comment hides its use.
_LONE_PROBE = re.compile(rb"__has_(?:include|embed)\w*+(?!\s*\()")
_BEFORE_HARMLESS_PROBE = re.compile(
    rb"(?:\bdefined[\s(]*|#\s*(?:(?:el)?ifn?def|undef)\s+"
    rb"|#\s*define(?:\s+\w*has_(?:include|embed)\w*)?\s+)\Z",
    re.IGNORECASE,
)
_DEFINES_PROBE = re.compile(rb"\s*#\s*define\s+\w*has_(?:include|embed)", re.IGNORECASE)
_TEXT_OR_COMMENT = re.compile(
    rb"""("(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])*')|//[^\r\n]*|/\*.*?\*/""", re.DOTALL
)
_SPLICE = re.compile(rb"\\[ \t]*(?:\r\n?|\n)")
_LONGEST_LOOK_BACK = 200


class HeaderNames(NamedTuple):
    names: tuple[str, ...]
    """The names include those in comments, and in code that is switched off."""
    macros: frozenset[str]
    """These macros make further names if they are defined. `ANY_MACRO` is an unknown one."""


def header_names(text: bytes) -> HeaderNames:
    found = [*_INCLUDE.finditer(text), *_probes(text)]
    names = tuple(dict.fromkeys(os.fsdecode(each["name"]) for each in found if each["name"]))
    if b"\0" in text:
        return HeaderNames(names, frozenset([ANY_MACRO]))
    if all(each["name"] for each in found) and not _has_lone_probe(text):
        return HeaderNames(names, frozenset())
    code = code_of(text)
    lines = (f for f in _INCLUDE.finditer(code) if not _line_before(code, f.start()).strip())
    tests = (f for f in _probes(code) if not _DEFINES_PROBE.match(_line_before(code, f.end())))
    macros = {os.fsdecode(f["macro"] or b"") for f in lines if not _is_among(f, names)}
    macros |= {ANY_MACRO for f in tests if not _is_among(f, names)}
    macros |= {ANY_MACRO} if _has_lone_probe(code) else set()
    return HeaderNames(names, frozenset(macros))


def defines(text: bytes, macro: str) -> bool:
    """Tells whether text defines a macro, even in code that is switched off."""
    name = os.fsencode(macro)
    is_mentioned = name in _SPLICE.sub(b"", text)
    return is_mentioned and bool(re.search(rb"define\s+%b\b" % name, code_of(text)))


def _is_among(found: re.Match[bytes], names: tuple[str, ...]) -> bool:
    return bool(found["name"]) and os.fsdecode(found["name"]) in names


def _probes(text: bytes) -> list[re.Match[bytes]]:
    return list(_PROBE.finditer(text)) if b"has_" in text or b"HAS_" in text else []


def _has_lone_probe(text: bytes) -> bool:
    lines = (_line_before(text, mention.start()) for mention in _LONE_PROBE.finditer(text))
    return not all(map(_BEFORE_HARMLESS_PROBE.search, lines))


def code_of(text: bytes) -> bytes:
    return _TEXT_OR_COMMENT.sub(lambda found: found[1] or b" ", _SPLICE.sub(b"", text))


def _line_before(text: bytes, offset: int) -> bytes:
    before = text[max(0, offset - _LONGEST_LOOK_BACK) : offset]
    return before.replace(b"\r", b"\n").rpartition(b"\n")[2]
