"""Finds the names of the headers that C text asks for, without preprocessing it."""

import os
import re
from typing import NamedTuple

_QUOTED = rb"""[<"](?P<name>[^>"\r\n\0]+)"""
_INCLUDE = re.compile(rb"#[ \t]*(?:include(?:_next)?|import|embed)\b[ \t]*(?:%b)?" % _QUOTED)
# This also finds a project's own wrappers, such as `MY_HAS_INCLUDE(<x.h>)`.
_PROBE = re.compile(rb"has_(?:include|embed)\w*\s*\(\s*(?:%b)?" % _QUOTED, re.IGNORECASE)
_DEFINES_PROBE = re.compile(rb"\s*#\s*define\s+\w*has_(?:include|embed)", re.IGNORECASE)
_LONGEST_LOOK_BACK = 200


class HeaderNames(NamedTuple):
    names: tuple[str, ...]
    """Also those in comments, and in code that is switched off."""
    are_all: bool
    """False if a macro may make another, or the text can't be read as it stands."""


def header_names(text: bytes) -> HeaderNames:
    includes = list(_INCLUDE.finditer(text))
    probes = list(_PROBE.finditer(text)) if b"has_" in text or b"HAS_" in text else []
    is_computed = any(
        not found["name"] and not _line_before(text, found.start()).strip() for found in includes
    ) or any(
        not found["name"] and not _DEFINES_PROBE.match(_line_before(text, found.end()))
        for found in probes
    )
    names = (os.fsdecode(found["name"]) for found in (*includes, *probes) if found["name"])
    return HeaderNames(tuple(dict.fromkeys(names)), not is_computed and b"\0" not in text)


def _line_before(text: bytes, offset: int) -> bytes:
    before = text[max(0, offset - _LONGEST_LOOK_BACK) : offset]
    return before.replace(b"\r", b"\n").rpartition(b"\n")[2]
