"""Measures the size of a build: code and initialised data, without unwind tables."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from featlog.extractor.toolchain import CompileError, Compiler

from .sandbox import TrialError

# Name, type, address, offset, size, entry size and flags, as `readelf -SW` lists them.
_SECTION = re.compile(
    r"^ *\[ *\d+\] (\S+) +(\S+) +[0-9a-f]+ [0-9a-f]+ ([0-9a-f]+) [0-9a-f]+ +\w*A", re.MULTILINE
)
_CODE_OR_DATA = re.compile(r"PROGBITS|\w*(?:INIT|FINI)_ARRAY")
_NOT_COUNTED = (".eh_frame", ".gcc_except_table", ".ARM.ex", ".sframe", ".note", ".interp")


def sections_of(
    files: Sequence[Path], compiler: Compiler, is_linked: bool = False
) -> list[tuple[str, int]]:
    try:
        listing = binary_tool(compiler, "readelf").output(["-SW", *map(str, files)])
    except CompileError as error:
        cause = str(error).strip().splitlines()[0]
        raise TrialError(f"no size, which needs ELF files and binutils: {cause}") from None
    return [
        (name, int(size, 16))
        for name, kind, size in _SECTION.findall(listing)
        if not name.startswith(_NOT_COUNTED)
        and (kind != "NOBITS" if is_linked else _CODE_OR_DATA.fullmatch(kind))
    ]


@lru_cache
def binary_tool(compiler: Compiler, name: str) -> Compiler:
    path = compiler.output([f"-print-prog-name={name}"]).strip()
    return Compiler(path, compiler.version, compiler.target)
