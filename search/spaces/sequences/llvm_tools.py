"""Finds the user's LLVM, and counts the instructions of its IR."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from featlog.extractor import FeatlogError

from ...measuring.sandbox import Sandbox, TrialError
from .llvm_passes import PASSES, opt_arguments

_INSTALL = "install clang and LLVM (on Debian or Ubuntu: apt install clang llvm)"
_SECONDS = 60
# Instructions are indented by two. Deeper lines, and a switch's closing bracket, continue one.
_INSTRUCTION = re.compile(rb"^  [^ \];]", re.MULTILINE)
_COMMENT = re.compile(rb"^; .*\n| +; preds = .*", re.MULTILINE)


@dataclass(frozen=True)
class Llvm:
    clang: str
    opt: str
    llc: str
    version: str
    passes: tuple[str, ...]


def find_llvm(sandbox: Sandbox) -> Llvm:
    clang = _tool("clang", None)
    # The three must be of one version, and distributions keep each version in a folder.
    opt, llc = (_tool(name, Path(clang).resolve().parent) for name in ("opt", "llc"))

    def said(*words: str) -> str | None:
        try:
            finished = sandbox.run(words, sandbox.root, os.environ, _SECONDS)
        except TrialError:
            return None
        return finished.messages.strip() if finished.status == 0 else None

    def takes(*passes: str) -> bool:
        return said(opt, *opt_arguments(passes, "-O3"), "-disable-output", os.devnull) is not None

    if not (version := said(clang, "-dumpversion")):
        raise FeatlogError(f"{clang} does not work; {_INSTALL}")
    passes = tuple(PASSES if takes(*PASSES) else filter(takes, PASSES))
    if not passes:
        raise FeatlogError(f"{opt} takes none of the passes; {_INSTALL}, version 14 or later")
    return Llvm(clang, opt, llc, version, passes)


def without_comments(ir: bytes) -> bytes:
    """Drops the comments, which name the input file and list blocks in a varying order."""
    return _COMMENT.sub(b"", ir)


def count_instructions(ir: bytes) -> int:
    return len(_INSTRUCTION.findall(ir))


def _tool(name: str, folder: Path | None) -> str:
    if found := (folder and shutil.which(name, path=folder)) or shutil.which(name):
        return os.path.abspath(found)
    raise FeatlogError(f"the space `passes` needs `{name}`, which is not on the PATH; {_INSTALL}")
