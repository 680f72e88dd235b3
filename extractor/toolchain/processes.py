"""Runs a compiler's program in a fixed environment, and tells a refusal from a mishap."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from featlog.datalog import supervised

_MISHAP = re.compile(
    r"signal terminated program|out of memory|memory exhausted|Cannot allocate memory"
    r"|No space left|Too many open files|Input/output error|cannot execute|internal compiler error"
    r"|^error: (can't run|.* ended with status|GCC's dump)",
    re.MULTILINE,
)
# These make GCC write files of its own accord, or compile twice.
_DISTURBING_VARIABLES = ("DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "GCC_COMPARE_DEBUG")


class CompileError(Exception):
    """The compiler failed. The argument is what it printed."""

    @property
    def is_refusal(self) -> bool:
        """Tells the compiler's verdict on its input from a crash or a lack of resources."""
        return "error" in str(self).lower() and not _MISHAP.search(str(self))


def compiler_variables() -> dict[str, str]:
    """Gives a compiler's environment, in which `__DATE__` and `__TIME__` never change."""
    variables = dict(os.environ, LC_ALL="C.UTF-8", LANGUAGE="C", CCACHE_DISABLE="1")
    variables.setdefault("SOURCE_DATE_EPOCH", "0")
    return {name: value for name, value in variables.items() if name not in _DISTURBING_VARIABLES}


def run_program(
    path: str, arguments: Sequence[str], directory: Path | None, unset: Sequence[str] = ()
) -> tuple[str, str]:
    """Gives what the program printed to standard error, and to standard output."""
    variables = compiler_variables()
    for name in unset:
        variables.pop(name, None)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    try:
        with supervised([path, *arguments], cwd=directory, env=variables, **pipes) as process:
            output, messages = (x.decode(errors="surrogateescape") for x in process.communicate())
    except (OSError, ValueError) as error:
        raise CompileError(f"error: can't run {path}: {error}") from None
    if process.returncode != 0:
        raise CompileError(messages or f"error: {path} ended with status {process.returncode}")
    return messages, output
