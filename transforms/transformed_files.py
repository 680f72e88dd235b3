"""Hands a transformed file over to the user."""

import difflib
import os
import re
from pathlib import Path

from featlog.extractor import FeatlogError

_LINES = re.compile(r"[^\n]*\n|[^\n]+")
_QUOTED_INCLUDE = re.compile(r'(?:^|\r)[ \t]*#[ \t]*include[ \t]*"([^"]+)"', re.MULTILINE)


def check_destination(output: Path, source: Path, is_patch: bool) -> None:
    if output.is_dir():
        raise FeatlogError(f"{output} is a folder; -o needs a file's name")
    if output.exists() and output.samefile(source):
        raise FeatlogError(f"{output} is the input, which is never overwritten; give another name")
    if output.suffix == ".h" or (is_patch and output.suffix == ".c"):
        wanted = ".diff" if is_patch else ".c"
        raise FeatlogError(f"{output} is not a name for this output; end it with {wanted}")


def patch(before: str, after: str, path: Path) -> str:
    rows = difflib.unified_diff(_LINES.findall(before), _LINES.findall(after), f"{path}", f"{path}")
    return "".join(
        row if row[-1] == "\n" else f"{row}\n\\ No newline at end of file\n" for row in rows
    )


def include_hint(text: str, source: Path, output: Path) -> str | None:
    for name in _QUOTED_INCLUDE.findall(text):
        header, moved = source.parent / name, output.parent / name
        if header.is_file() and os.path.realpath(header) != os.path.realpath(moved):
            return f'compile {output} with -iquote {source.parent}, so that it finds "{name}"'
    return None
