"""Keeps GCC from a precompiled header, unless nothing else is there."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from .invocation import NO_PRECOMPILED_HEADER
from .processes import CompileError

Output = TypeVar("Output")

_MISSING_HEADER = re.compile(r"fatal error: .*: No such file or directory")


def preferring_plain_headers(run: Callable[[Sequence[str]], Output]) -> tuple[Output, bool]:
    """Calls `run` with further flags. Also tells whether GCC could list all the files it read."""
    try:
        return run(NO_PRECOMPILED_HEADER), True
    except CompileError as error:
        if not _MISSING_HEADER.search(str(error)):
            raise
        first_error = error
    try:
        return run(()), False
    except CompileError:
        raise first_error from None
