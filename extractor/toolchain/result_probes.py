"""Asks GCC what a function returns that the debug dump lacks: a builtin, an alias or an ifunc."""

import os
from collections.abc import Sequence
from pathlib import Path

from .compiler import Compiler
from .dwarf import DebugInfo
from .invocation import NO_OUTPUT, scratch_folder, with_appendix
from .pipes import Pipe
from .processes import CompileError

BUILTIN_PREFIXES = ("__builtin_", "__atomic_", "__sync_")
# As much of a probed function's result as its callers' facts need; a base type has its own name.
_TYPE_TEXTS = {
    "subroutine": "", "base": "", "pointer": "void *", "enumeration": "<unnamed type>",
    "structure": "struct ", "union": "union ", "array": "vector(n) void",
}  # fmt: skip

_builtin_results: dict[tuple[str, tuple[str, ...], str], str | None] = {}


def function_result(
    compiler: Compiler, source: Path, directory: Path, flags: Sequence[str], name: str
) -> str | None:
    if not name.isidentifier():
        return None
    machine = tuple(flag for flag in flags if flag.startswith("-m"))
    if name.startswith(BUILTIN_PREFIXES):
        return _builtin_result(compiler, machine, name)
    return _builtin_result(compiler, machine, f"__builtin_{name}") or _probe(
        compiler, source, directory, flags, name
    )


def _builtin_result(compiler: Compiler, flags: tuple[str, ...], name: str) -> str | None:
    if (key := (compiler.build, flags, name)) not in _builtin_results:
        _builtin_results[key] = _probe(compiler, Path(os.devnull), None, flags, name)
    return _builtin_results[key]


def _probe(
    compiler: Compiler, source: Path, directory: Path | None, flags: Sequence[str], name: str
) -> str | None:
    with scratch_folder() as folder, Pipe(folder, "debug") as dump:
        lines = f"#undef {name}\n__typeof__({name}) *featlog_probe;\n"
        words = with_appendix(source, flags, lines, folder)
        # GCC writes the dump before it optimises, or finds what it can't compile at this level.
        command = [*flags, "-O0", "-g", "-w", *NO_OUTPUT, f"-fdump-earlydebug={dump.path}", *words]
        try:
            compiler.run(command, directory)
        except CompileError as error:
            if not error.is_refusal:
                raise
    debug = DebugInfo(dump.text)
    chain = debug.named("object", "featlog_probe")[:1]
    while chain and (target := debug.target(chain[-1])):
        chain.append(target)
    named = [entry for entry in chain[2:] if entry.tag.removesuffix("_type") in _TYPE_TEXTS]
    if not named or named[0].tag != "subroutine_type":
        return None
    if len(named) == 1:
        return "void"
    return _TYPE_TEXTS[named[1].tag.removesuffix("_type")] or named[1].get("name")
