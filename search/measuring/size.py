"""The size of a build: code and initialised data, without unwind tables."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from featlog.extractor.toolchain.compiler import CompileError, Compiler

from .sandbox import TrialError

# Name, type, address, offset, size, entry size and flags, as `readelf -SW` lists them.
_SECTION = re.compile(
    r"^ *\[ *\d+\] (\S+) +(?:PROGBITS|\w*(?:INIT|FINI)_ARRAY) +\w+ \w+ (\w+) \w+ +\w*A",
    re.MULTILINE,
)
_NOT_COUNTED = (".eh_frame", ".gcc_except_table", ".ARM.ex", ".sframe", ".note", ".interp")


def size_of(files: Sequence[Path], compiler: Compiler) -> int:
    """Of ELF objects, archives, libraries or programs."""
    try:
        listing = binary_tool(compiler, "readelf").output(["-SW", *map(str, files)])
    except CompileError as error:
        cause = str(error).strip().splitlines()[0]
        raise TrialError(f"no size, which needs ELF files and binutils: {cause}") from None
    sections = _SECTION.findall(listing)
    return sum(int(size, 16) for name, size in sections if not name.startswith(_NOT_COUNTED))


@lru_cache
def binary_tool(compiler: Compiler, name: str) -> Compiler:
    """One of the binutils for the compiler's target."""
    path = compiler.output([f"-print-prog-name={name}"]).strip()
    return Compiler(path, compiler.version, compiler.target)
