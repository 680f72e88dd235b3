"""Splits shell commands and response files into words. Nothing is expanded or run."""

import codecs
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import FeatlogError
from .path_names import printable, real_path

_MOST_RESPONSE_FILES = 2000  # GCC's own limit

_SHELL_QUOTED = r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*+"|`[^`]*`|\$\([^()]*\)"""
_SHELL_WORD = re.compile(rf"""(?:{_SHELL_QUOTED}|[^\s'"\\])++|(?P<unclosed>\S)""", re.S | re.A)
_SHELL_PART = re.compile(_SHELL_QUOTED, re.S)
_ESCAPED_IN_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')

# Unlike a shell, GCC lets a backslash escape inside any quotes, and lets a quote stay open.
_RESPONSE_QUOTED = r"""\\(.?)|'((?:[^'\\]|\\.)*+)'?|"((?:[^"\\]|\\.)*+)"?"""
_RESPONSE_WORD = re.compile(rf"""(?:{_RESPONSE_QUOTED}|[^\s'"\\])+""", re.S | re.A)
_RESPONSE_PART = re.compile(_RESPONSE_QUOTED, re.S)
_ESCAPED = re.compile(r"\\(.)", re.S)


def read_text(path: Path) -> str:
    """Reads text in UTF-8, UTF-16 or UTF-32. Other bytes survive, as they do in file names."""
    data = path.read_bytes()
    encoding = wide_encoding(data)
    return data.decode(encoding or "utf-8-sig", "replace" if encoding else "surrogateescape")


def wide_encoding(data: bytes) -> str | None:
    """Gives the name of UTF-16 or UTF-32, for Python and iconv, if the text is in one of them."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if 0 in data[:2]:
        return "utf-16be" if data[0] == 0 else "utf-16le"
    return None


def check_word(word: str) -> str:
    """Refuses text that the system can't take as an argument or a path."""
    try:
        if b"\0" not in os.fsencode(word):
            return word
    except UnicodeEncodeError:
        pass
    raise FeatlogError(f"{word!a} has a character that no command or path can hold")


def split_command(command: str) -> list[str]:
    """Splits a shell command into words. A substitution such as `$(date)` stays as it is."""
    words = []
    for match in _SHELL_WORD.finditer(command):
        if match["unclosed"]:
            raise FeatlogError(
                f"the {match[0]} at character {match.start() + 1} of the command is never closed"
            )
        if match[0] != "\\\n":
            words.append(_SHELL_PART.sub(_unquote_shell, match[0]))
    return words


def _unquote_shell(match: re.Match[str]) -> str:
    part = match[0]
    if part[0] == "\\":
        return part[1].strip("\n")
    if part[0] == "'":
        return part[1:-1]
    if part[0] == '"':
        return _ESCAPED_IN_QUOTES.sub(r"\1", part[1:-1])
    return part


def expand_response_files(words: Sequence[str], folder: Path) -> list[str]:
    """Replaces each `@FILE` by its words, as GCC does when it runs in `folder`.

    As in GCC, a word that names no file stays: it may be the value of an option.
    """
    expanded = []
    files_read = 0
    pending: list[tuple[str, tuple[Path, ...]]] = [(word, ()) for word in reversed(words)]
    while pending:
        word, enclosing = pending.pop()
        check_word(word)
        if not word.startswith("@") or not os.path.isfile(folder / word[1:]):
            expanded.append(word)
            continue
        path, name = real_path(folder / word[1:]), printable(word[1:])
        if path in enclosing:
            raise FeatlogError(f"the response file {name} includes itself")
        files_read += 1
        if files_read > _MOST_RESPONSE_FILES:
            raise FeatlogError(f"more than {_MOST_RESPONSE_FILES} response files, at {name}")
        try:
            inner = _split_response(read_text(path))
        except OSError as error:
            raise FeatlogError(f"can't read the response file {name}: {error.strerror}") from None
        pending += [(each, (*enclosing, path)) for each in reversed(inner)]
    return expanded


def _split_response(text: str) -> list[str]:
    return [_RESPONSE_PART.sub(_unquote_response, m[0]) for m in _RESPONSE_WORD.finditer(text)]


def _unquote_response(match: re.Match[str]) -> str:
    return match[1] or _ESCAPED.sub(r"\1", match[2] or match[3] or "")
