"""Keeps a snippet from reaching, or asking about, files outside the include folders.

The preprocessor looks for a file in a directive or in an operator. No macro can make a directive,
so those are found in the text, by patterns that skip neither strings nor comments: no disagreement
with the compiler's lexer gets past them. Macros can spell an operator in endless ways, so the
operators are undefined before the compiler sees the snippet's first macro.
"""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

_LINE_END = re.compile(r"\r\n?")
_SPLICE = re.compile(r"\\[ \t\f\v]*\n")
_LOGICAL_LINE = re.compile(r"^(?:.*\\[ \t\f\v]*\n)+.*", re.MULTILINE)
_TRIGRAPH = re.compile(r"\?(?=\?[=/])")
_BLANKS = r"(?:[ \t\f\v\x80-\xff]|\\[uU][\da-fA-F]+)*+"  # Clang skips Unicode's spaces too.
_START = rf"(?:^|\*/){_BLANKS}(?:#|%:)"
_HARMLESS_PRAGMAS = (
    "omp|acc|pack|once|STDC|weak|(?:no)?unroll|(?:push|pop)_macro|scalar_storage_order"
    r"|redefine_extname|clang[ \t]+(?:loop|fp)|GCC[ \t]+(?:unroll|ivdep|novector|optimize|target"
    "|visibility|(?:push|pop|reset)_options)"
)
# What follows a comment in a directive may be its name, however the comment ended.
_DIRECTIVE = re.compile(
    rf"(?P<before>{_START}{_BLANKS}|\*/{_BLANKS})"
    r"(?P<word>include(?:_next)?|import|embed|__include_macros|line|\d+"
    rf"|pragma(?![ \t]+(?:{_HARMLESS_PRAGMAS}|ignored)\b))\b"
    r"""(?:[ \t]*(?P<header><[^>\n]*>|"[^"\n]*"))?""",
    re.MULTILINE | re.ASCII,
)
_COMMENTED = re.compile(rf"{_START}{_BLANKS}/\*", re.MULTILINE)
_PROBE = re.compile(
    r"""__has_(?:include(?:_next)?|embed)[ \t]*\((?:[ \t]*[<"]([^>"\n]*)[>"][ \t]*\))?"""
)
_LONE_PRAGMA = re.compile(r'^[ \t]*_Pragma[ \t]*\([ \t]*"([^"\\\n]*)"[ \t]*\)[ \t]*$', re.MULTILINE)
_PRAGMA_OF_CODE = re.compile(r'\b_Pragma\s*\((?!\s*"(?:GCC|clang) diagnostic)')
_IGNORED = "pragma ignored"
_FROM_MACRO = "a macro's file"
# Such a macro chooses among a header's features, and can spell nothing.
_OPENING = re.compile(
    r"\s+|//.*|/\*(?s:.*?)\*/|#[ \t]*pragma (?:once|ignored)"
    r"""|#[ \t]*include[ \t]*(?P<header><[^>\n]*>|"[^"\n]*")"""
    r"|#[ \t]*define[ \t]+(?P<switch>(?:NDEBUG|(?=\w*_)\w+)(?:[ \t]+\d+L?)?)[ \t]*$",
    re.MULTILINE | re.ASCII,
)
_STAND_INS = {
    "__has_include": "(...) 0",
    "__has_include_next": "(...) 0",
    "__has_embed": "(...) 0",
    "_Pragma": "(...)",
    "__pragma": "(...)",
    "__BASE_FILE__": ' "unit"',  # These two would tell whether a resident GCC has included it.
    "__INCLUDE_LEVEL__": " 0",
    "__DATE__": ' "Jan  1 1970"',
    "__TIME__": ' "00:00:00"',
    "__TIMESTAMP__": ' "Thu Jan  1 00:00:00 1970"',
}
_DISARMING = "".join(
    f"#ifdef {name}\n#undef {name}\n#define {name}{stand_in}\n#endif\n"
    for name, stand_in in _STAND_INS.items()
)


class Confined(NamedTuple):
    text: str
    """The confined text has the lines of the text that was given."""
    headers: list[str]
    dropped: list[str]
    """The snippet was not allowed to include these files, or to ask about them."""
    asked: list[str]

    @property
    def losses(self) -> list[str]:
        return [*self.dropped, "_Pragma"] if _PRAGMA_OF_CODE.search(self.text) else self.dropped


class Guarded(NamedTuple):
    text: str
    late_headers: list[str]
    """The snippet's own macros may steer these headers."""


def confine(text: str, exists: Callable[[str], bool]) -> Confined:
    """Turns off each directive that names a file, but for the headers that `exists` finds."""
    text = _TRIGRAPH.sub(r"?\\", _LINE_END.sub("\n", text))
    text = _LOGICAL_LINE.sub(lambda x: _SPLICE.sub("", x[0]) + "\n" * x[0].count("\n"), text)
    text = _SPLICE.sub("\n", text + "\n")  # Joining lines may have made new splices.
    headers: list[str] = []
    dropped: list[str] = []
    asked: list[str] = []

    def answered(found: re.Match[str]) -> str:
        if found[1] and "include" in found[0].partition("(")[0] and _stays_inside(found[1]):
            asked.append(found[1])
            return str(int(exists(found[1])))
        dropped.append(found[1] or _FROM_MACRO)
        return "0" if found[1] else found[0]

    text = _LONE_PRAGMA.sub(r"#pragma \1", _PROBE.sub(answered, text))
    has_commented = bool(_COMMENTED.search(text))

    def checked(found: re.Match[str]) -> str:
        if not (has_commented or {"#", ":"} & set(found["before"])):
            return found[0]
        name, word = (found["header"] or "")[1:-1], found["word"]
        if word == "include" and _stays_inside(name) and exists(name):
            headers.append(name)
            return found[0]
        if not (word in ("line", "pragma") or word.isdigit()):
            dropped.append(name or _FROM_MACRO)
        return f"{found['before']}{_IGNORED} "

    return Confined(_DIRECTIVE.sub(checked, text), headers, dropped, asked)


def guarded(declarations: str, marker: str, code: str, exists: Callable[[str], bool]) -> Guarded:
    """Joins the parts of a unit into all that a compiler may be given of a snippet.

    The parts are confined here, last of all, since taking a word out of a line can make it a
    directive. The headers that the code starts with go first, where the operators still work.
    """
    code = confine(code, exists).text
    opening, switches, end, kept = "", "", 0, list[str]()
    while found := _OPENING.match(code, end):
        if header := found["header"]:
            if not (_stays_inside(header[1:-1]) and exists(header[1:-1])):
                break
            opening, switches = f"{opening}{switches}#include {header}\n", ""
        else:
            kept.append(found[0])
            if found["switch"]:
                switches += f"#define {found['switch']}\n"
        end = found.end()
    before, rest = confine(declarations, exists), confine("".join(kept) + code[end:], exists)
    text = opening + _DISARMING + before.text + marker + rest.text
    return Guarded(text, [*before.headers, *rest.headers])


def _stays_inside(name: str) -> bool:
    return bool(name) and name.isascii() and not os.path.isabs(name) and ".." not in name.split("/")
