"""Has GCC preprocess a unit, and check that it is C."""

import re
from collections.abc import Sequence

from ...project import Unit
from ...toolchain.compiler import Compiler
from ...toolchain.invocation import NO_BACK_END, NO_OUTPUT, QUIET, SOURCE_FLAGS, source_words
from ...toolchain.processes import CompileError
from ...toolchain.unit_inputs import output_and_files
from .c_lexer import QUOTED

# Only GCC's inliner sees that an intrinsic needs an -m flag, and only its gimplifier checks asm.
_CHECKED_LATE = re.compile(r"__builtin_(?:ia32|aarch64)_|\b(?:asm|__asm|__asm__)\b[^;]*:")
_UP_TO_INLINING = (*NO_BACK_END, *NO_OUTPUT)

_MAYBE_RESPELLED = re.compile(r"""<[%:]|[%:]>|\\[uU]|R"|'(?<=[0-9a-fA-F]')[0-9a-fA-F]""")
_RESPELLED = re.compile(
    r"""\#.*|(?P<prefix>\b(?:u8|[uUL])?)R"(?P<fence>[^\s()\\"]*)\((?P<raw>(?s:.*?))\)(?P=fence)\""""
    rf"|{QUOTED}|(?P<number>\b\d[\w.]*(?:'\w[\w.]*)+)"
    r"|\\u(?P<short>[0-9a-fA-F]{4})|\\U(?P<long>[0-9a-fA-F]{8})|<<|(?P<digraph><[%:]|[%:]>)"
)
_DIGRAPHS = {"<%": "{", "%>": "}", "<:": "[", ":>": "]"}


def preprocess(
    compiler: Compiler, unit: Unit, flags: Sequence[str], files_read: list[str] | None = None
) -> str:
    """Gives the unit's text with line markers. Each token has one spelling and lies on one line."""
    command = [*flags, *SOURCE_FLAGS, *QUIET, "-E", *source_words(unit.source)]
    try:
        text, files = output_and_files(compiler, command, unit.directory)
    except CompileError:
        check_compiles(compiler, unit, flags, "")  # The compiler may stop at an earlier error.
        raise
    if files_read is not None:
        files_read += files
    return _RESPELLED.sub(_respell, text) if _MAYBE_RESPELLED.search(text) else text


def check_compiles(compiler: Compiler, unit: Unit, flags: Sequence[str], text: str) -> None:
    """Raises `CompileError` for a unit that GCC refuses, at a fraction of the cost of a dump."""
    depth = _UP_TO_INLINING if _CHECKED_LATE.search(text) else ("-fsyntax-only",)
    compiler.run(
        [*flags, *SOURCE_FLAGS, *depth, *QUIET, *source_words(unit.source)], unit.directory
    )


def _respell(found: re.Match[str]) -> str:
    if found["digraph"]:
        return _DIGRAPHS[found["digraph"]]
    if found["number"]:
        return found["number"].replace("'", "")
    if code := found["short"] or found["long"]:
        return chr(int(code, 16))
    if (raw := found["raw"]) is not None:
        escaped = raw.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return f'{found["prefix"]}"{escaped}"' + "\n" * raw.count("\n")
    return found[0]
