"""Reads the source text behind a row or a node."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from featlog.datalog import decode

from ..project.languages import FORTRAN, language_of_file
from ..project.path_names import printable
from ..running.sources import Sources

_FILES_KEPT = 1000
_BRACE_OR_TEXT = re.compile(
    r"""[{}]|/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|^[ \t]*#(?:\\\n|[^\n])*""",
    re.DOTALL | re.MULTILINE,
)
_GOES_ON = re.compile(r"\s*(?:[,){]|catch\b)")  # After `x{0}` among initialisers, or a `try`.
_FORTRAN_END = re.compile(r"[\d\s]*end\s*(?:(?:function|subroutine|program|procedure)\b.*)?", re.I)
_UNDECODED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


def line_reader(sources: Sources) -> Callable[[str], list[str]]:
    """Gives the lines of a file, by its name in the table. It keeps those of recent files."""
    spelled = {printable(name): real for real, name in reversed(sources.project.names.spellings)}
    table = sources.project.snippets
    cells = zip(sources.project.programs, table.snippets, strict=True) if table else ()
    snippets = {program.name: cell for program, cell in cells}

    @lru_cache(maxsize=_FILES_KEPT)
    def lines_of(file: str) -> list[str]:
        if isinstance(cell := snippets.get(file), str | bytes):
            content = cell if isinstance(cell, bytes) else cell.encode(errors="replace")
            return decode(content).split("\n")
        escaped = _UNDECODED_BYTE.sub(lambda found: chr(0xDC00 + int(found[1], 16)), file)
        for path in (spelled.get(file, Path(file)), Path(escaped)):
            with suppress(OSError):  # `#line` can name a file that is not there.
                if path.is_file():
                    return decode(path.read_bytes()).split("\n")
        return []

    return lines_of


def definition(lines: Sequence[str], file: str) -> list[str]:
    """Cuts the lines from a function's name to the next function's where it ends.

    A function that a macro defines has no brace, and keeps its first line.
    """
    if language_of_file(Path(file)) == FORTRAN:
        ends = (
            k for k, line in enumerate(lines, 1) if _FORTRAN_END.fullmatch(line.partition("!")[0])
        )
        return list(lines[: max(ends, default=len(lines))])
    text, depth = "\n".join(lines), 0
    for found in _BRACE_OR_TEXT.finditer(text):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if found[0] == "}" and depth <= 0 and not _GOES_ON.match(text, found.end()):
            return list(lines[: text.count("\n", 0, found.end()) + 1])
    return list(lines if depth else lines[:1])
