"""Holds the parts that featlog's calls of GCC have in common."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..project import Unit
from ..project.flag_kinds import is_preprocessed

PLAIN_MESSAGES = ("-fdiagnostics-color=never", "-fno-diagnostics-show-caret")
QUIET = ("-w", "-fmax-errors=1", *PLAIN_MESSAGES)
CLANG_QUIET = (
    "-w",
    "-ferror-limit=1",
    "-fno-color-diagnostics",
    "-fno-caret-diagnostics",
    "-fno-crash-diagnostics",
)
DEBUG_FLAGS = ("-g", "-fno-var-tracking-assignments", "-gno-statement-frontiers")
# With -flto, GCC stops before its back end, which more than halves its time.
NO_BACK_END = ("-flto", "-fno-fat-lto-objects")
NO_OUTPUT = ("-S", "-o", os.devnull)
# Only the first header can be a precompiled one. That hides the headers that it was made from and
# their functions, and GCC takes it at some stages and not at others.
NO_PRECOMPILED_HEADER = ("-imacros", os.devnull)
# Some distributions' GCCs define the macro unasked.
NO_FORTIFYING = "-U_FORTIFY_SOURCE"
# The source is read at one level for every stage, since headers test __OPTIMIZE__. At that level
# glibc would turn `tolower(c)` into a nest of ifs that nobody wrote.
SOURCE_FLAGS = ("-O1", "-D__NO_CTYPE=1", NO_FORTIFYING)
APPENDIX = "featlog_appendix.c"


def source_words(source: Path | str, language_option: str = "c") -> list[str]:
    return ["-x", language_option, str(source)]


def unit_words(unit: Unit) -> list[str]:
    return source_words(unit.source, unit.language_option)


def line_marker(file: Path | str) -> str:
    """Makes the next line the first of `file`, in preprocessed text too."""
    quoted = str(file).replace("\\", "\\\\").replace('"', '\\"')
    return '# 1 "' + quoted.replace("\n", "\\n").replace("\r", "\\r") + '"\n'


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="featlog-") as temporary:
        yield Path(temporary)


def with_appendix(source: Path, flags: Sequence[str], lines: str, folder: Path) -> list[str]:
    """Gives the words that compile `source` and then `lines`, which messages call `APPENDIX`."""
    path, text = folder / APPENDIX, os.fsencode(line_marker(APPENDIX) + lines)
    if is_preprocessed(flags):  # GCC then includes nothing.
        path.write_bytes(os.fsencode(line_marker(source)) + source.read_bytes() + b"\n" + text)
        return source_words(path)
    path.write_bytes(text)
    return [f"-fmacro-prefix-map={path}={source}", "-include", str(source), *source_words(path)]
