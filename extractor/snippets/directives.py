"""Keeps a snippet's directives from reaching files outside the include folders.

These patterns do not skip strings and comments, so no disagreement with GCC's lexer gets past them.
"""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n?")
_SPLICE = re.compile(r"\\[ \t\f\v]*\n")
_LOGICAL_LINE = re.compile(r"^(?:.*\\[ \t\f\v]*\n)+.*", re.MULTILINE)
_TRIGRAPH = re.compile(r"\?(?=\?[=/])")
_START = r"(?:^|\*/)[ \t\f\v]*(?:#|%:)"
# What follows a comment in a directive may be its name, however the comment ended.
_DIRECTIVE = re.compile(
    rf"(?P<before>{_START}[ \t\f\v]*|\*/[ \t\f\v]*)"
    r"(?P<word>include(?:_next)?|import|embed|line|\d+)\b"
    r"""(?:[ \t]*(?P<header><[^>\n]*>|"[^"\n]*"))?""",
    re.MULTILINE,
)
_COMMENTED = re.compile(rf"{_START}[ \t\f\v]*/\*", re.MULTILINE)
_PROBE = re.compile(r"""__has_(?:include(?:_next)?|embed)\s*\(\s*[<"]([^>"\n]*)[>"]\s*\)""")
_FILE_PRAGMA = re.compile(r"\b(GCC\s+)(dependency|pch_preprocess)\b")
_IGNORED = "pragma ignored"


class Confined(NamedTuple):
    text: str
    """With the same lines."""
    headers: list[str]
    """Those that it still includes."""
    dropped: list[str]


def confine(text: str, exists: Callable[[str], bool]) -> Confined:
    """Turns off each directive that names a file, but for the headers that `exists` finds."""
    text = _TRIGRAPH.sub(r"?\\", _LINE_END.sub("\n", text))
    text = _LOGICAL_LINE.sub(lambda x: _SPLICE.sub("", x[0]) + "\n" * x[0].count("\n"), text)
    text = _SPLICE.sub("\n", text + "\n")  # Joining lines may have made new splices.
    headers: list[str] = []
    dropped: list[str] = []
    has_commented = bool(_COMMENTED.search(text))

    def checked(found: re.Match[str]) -> str:
        if not (has_commented or {"#", ":"} & set(found["before"])):
            return found[0]
        name = (found["header"] or "")[1:-1]
        if found["word"] == "include" and _stays_inside(name) and exists(name):
            headers.append(name)
            return found[0]
        if not (found["word"] == "line" or found["word"].isdigit()):
            dropped.append(name or "a macro's file")
        return found["before"] + _IGNORED

    text = _DIRECTIVE.sub(checked, text)
    text = _PROBE.sub(lambda found: found[0] if _stays_inside(found[1]) else "0", text)
    return Confined(_FILE_PRAGMA.sub(r"\1ignored", text), headers, dropped)


def _stays_inside(name: str) -> bool:
    return bool(name) and name.isascii() and not os.path.isabs(name) and ".." not in name.split("/")
