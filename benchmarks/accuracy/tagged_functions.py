"""Finds the functions of C files and their tokens, with Universal Ctags and without featlog."""

import re
from pathlib import Path
from typing import NamedTuple

from benchmarks.usage import run_quietly

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_LITERAL = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
TOKEN = re.compile(rf"{_COMMENT}|{_LITERAL}|\w+|[-+&|<>=!]=|->|\+\+|--|&&|\|\||<<|>>|\S", re.DOTALL)


class Tag(NamedTuple):
    name: str
    line: int
    last_line: int


def tags_of(path: Path) -> list[Tag]:
    command = ["ctags", "-x", "--language-force=C", "--kinds-C=f", "--_xformat=%N %n %e", path.name]
    rows = map(str.split, run_quietly(command, path.parent).splitlines())
    return [Tag(row[0], int(row[1]), int(row[2])) for row in rows if len(row) == 3]


def tokens_of(text: str) -> list[str]:
    return [word for word in TOKEN.findall(text) if not word.startswith(("//", "/*", "\\"))]
