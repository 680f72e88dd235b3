"""Hides intrinsics from LLVM, which rewrites the calls of those that it knows while it loads.

A masked name has a capital after `llvm.`. It keeps its length, so bitcode stays valid.
"""

import re

from ...project.languages import is_bitcode
from .bitstream import STRING_TABLE_BLOCK, outer_blocks

_MASKED = re.compile(r"@llvm\.[A-Z]")
_NAME = re.compile(rb"@llvm\.[-\w$.]+")


def masked(module: bytes, start: bytes) -> bytes:
    """Masks the intrinsics whose names go on with the pattern `start` after `llvm.`."""
    if is_bitcode(module):
        for block in outer_blocks(module):
            if block.kind == STRING_TABLE_BLOCK:
                names = module[block.start : block.end]
                names = re.sub(rb"(?<=llvm\.)" + start, lambda x: x[0].capitalize(), names)
                return module[: block.start] + names + module[block.end :]
        return module
    # Text may leave an intrinsic undeclared, but only one that LLVM knows.
    declared = set(re.findall(rb"declare\s[^@]*(@llvm\.%b[-\w$.]*)" % start, module))
    new = {name: name[:6] + name[6:7].upper() + name[7:] for name in declared}
    return _NAME.sub(lambda x: new.get(x[0], x[0]), module) if new else module


def unmasked(text: str) -> str:
    return _MASKED.sub(lambda found: found[0].lower(), text)
