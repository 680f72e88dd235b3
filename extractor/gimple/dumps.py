"""Has GCC dump a translation unit, writing nothing outside a temporary folder."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from ..inputs import listed_files, listing_flags
from .compiler import CompileError, Compiler
from .dwarf import DebugInfo
from .reader import DumpedFunction, find_functions
from .stages import Stage

_BODY_OPTIONS = "raw-gimple-blocks-details-lineno-uid-vops-alias"
_DEBUG_FLAGS = ("-g", "-fno-var-tracking-assignments", "-gno-statement-frontiers")
_KEEP_UNUSED = ("-fkeep-static-functions", "-fkeep-inline-functions")
_PLAIN_MESSAGES = ("-fdiagnostics-color=never", "-fno-diagnostics-show-caret")
QUIET = ("-w", "-fmax-errors=1", *_PLAIN_MESSAGES)
_NO_OUTPUT = ("-S", "-o", os.devnull)
# A line of -aux-info, such as `/* a.c:3:NF */ static int (*pick (int n)) (void);`.
_DEFINITION = re.compile(r"/\* (.*):(\d+):[NO]F \*/ .*?([^\s*()]+) \((?!\*)")
_WARNING = re.compile(
    r"In function .(.*).:\n(?:(?!.*In function).*\n)*?"
    r"(.*):(\d+):\d+: \w+: .*(?:ISO C style function definitions|old-style function definition)"
)
KEEPER = "featlog_keep.c"
"""The file that includes the source, to take the addresses of functions."""
BUILTIN_PREFIXES = ("__builtin_", "__atomic_", "__sync_")
# As much of a probed function's result as its callers' facts need; a base type has its own name.
_TYPE_TEXTS = {
    "subroutine": "", "base": "", "pointer": "void *", "enumeration": "<unnamed type>",
    "structure": "struct ", "union": "union ", "array": "vector(n) void",
}  # fmt: skip
_UNIVERSAL_NAME = re.compile(r"\\U(?<!\\\\U)([0-9a-f]{8})")


class Definition(NamedTuple):
    """A function that the source defines, whether or not GCC goes on to compile it."""

    file: str
    line: int
    name: str


@dataclass(frozen=True)
class Dumps:
    body: str
    debug: DebugInfo
    definitions: list[Definition]
    files_read: list[str]

    @cached_property
    def functions(self) -> list[DumpedFunction]:
        return find_functions(self.body)


def dump_unit(
    compiler: Compiler,
    stage: Stage,
    source: Path,
    directory: Path,
    flags: Sequence[str],
    keep: Sequence[str] = (),
) -> Dumps:
    """Compiles `source`. `keep` names inline functions that GCC would otherwise discard."""
    with tempfile.TemporaryDirectory(prefix="featlog-") as temporary:
        body, debug, listing, rule, keeper = (
            Path(temporary, name) for name in ("body", "debug", "listing", "rule", KEEPER)
        )
        inputs = ["-x", "c", str(source)]
        if keep:
            keeper.write_text(_keeper(keep), encoding="utf-8")
            inputs = [f"-fmacro-prefix-map={temporary}=", "-include", str(source), str(keeper)]
        command = [
            *flags, *stage.flags, *_DEBUG_FLAGS, *_KEEP_UNUSED, *QUIET, *_NO_OUTPUT, *inputs,
            f"-fdump-earlydebug={debug}", f"-fdump-tree-{stage.gcc_pass}-{_BODY_OPTIONS}={body}",
            *listing_flags(rule),
        ]  # fmt: skip
        try:
            compiler.run([*command, "-aux-info", str(listing)], directory)
            definitions = _listed_definitions(_read(listing))
        except CompileError as error:
            # -aux-info crashes on some prototypes: `_Complex short`, and in GCC 16 `int a[n][n]`.
            if "internal compiler error" not in str(error):
                raise
            body.unlink(missing_ok=True)
            compiler.run(command, directory)
            definitions = _definitions_from_warnings(
                compiler, directory, [*flags, *stage.flags, *inputs]
            )
        files = [file for file in listed_files(rule) if file != str(keeper)]
        return Dumps(_read(body), DebugInfo(_read(debug)), definitions, files)


def function_result(
    compiler: Compiler, source: Path, directory: Path, flags: Sequence[str], name: str
) -> str | None:
    """What a function returns that the debug dump lacks: a builtin, an alias or an ifunc."""
    if not name.isidentifier():
        return None
    machine = tuple(flag for flag in flags if flag.startswith("-m"))
    if name.startswith(BUILTIN_PREFIXES):
        return _builtin_result(compiler, machine, name)
    return _builtin_result(compiler, machine, f"__builtin_{name}") or _probe(
        compiler, [*flags, "-include", str(source)], name, directory
    )


@cache
def _builtin_result(compiler: Compiler, flags: tuple[str, ...], name: str) -> str | None:
    return _probe(compiler, flags, name, None)


def _probe(
    compiler: Compiler, flags: Sequence[str], name: str, directory: Path | None
) -> str | None:
    with tempfile.TemporaryDirectory(prefix="featlog-") as temporary:
        source, dump = Path(temporary, "probe.c"), Path(temporary, "debug")
        source.write_text(f"#undef {name}\n__typeof__({name}) *featlog_probe;\n", encoding="utf-8")
        command = [*flags, "-O0", "-g", "-w", *_NO_OUTPUT, f"-fdump-earlydebug={dump}", str(source)]
        try:
            compiler.run(command, directory)
        except CompileError:
            return None
        debug = DebugInfo(_read(dump))
    chain = debug.named("object", "featlog_probe")[:1]
    while chain and (target := debug.target(chain[-1])):
        chain.append(target)
    named = [entry for entry in chain[2:] if entry.tag.removesuffix("_type") in _TYPE_TEXTS]
    if not named or named[0].tag != "subroutine_type":
        return None
    if len(named) == 1:
        return "void"
    return _TYPE_TEXTS[named[1].tag.removesuffix("_type")] or named[1].get("name")


def _listed_definitions(listing: str) -> list[Definition]:
    # Most lines are prototypes, on which the pattern is slow to fail.
    lines = [line for line in listing.split("\n") if "F */ " in line]
    matches = filter(None, map(_DEFINITION.match, lines))
    return [Definition(found[1], int(found[2]), found[3]) for found in matches]


def _definitions_from_warnings(
    compiler: Compiler, directory: Path, arguments: Sequence[str]
) -> list[Definition]:
    """Between them, these two warnings name every function outside the system's headers."""
    warnings = ("-Wtraditional", "-Wold-style-definition", "-ftrack-macro-expansion=0")
    try:
        said = compiler.run([*arguments, "-fsyntax-only", *warnings, *_PLAIN_MESSAGES], directory)
    except CompileError as error:  # A pragma can turn a warning into an error.
        said = str(error)
    found = _WARNING.findall(_unescaped(said))
    return [Definition(file, int(line), name) for name, file, line in found]


def _keeper(names: Sequence[str]) -> str:
    # Redeclaring a C99 inline function makes this unit the one that compiles it.
    lines = [f"#undef {name}\nextern __typeof__({name}) {name};" for name in names]
    addresses = ", ".join(f"(void *){name}" for name in names)
    return "\n".join([*lines, f"void *featlog_kept[] = {{{addresses}}};\n"])


def _read(path: Path) -> str:
    """GCC writes no dump for a unit without functions."""
    return _unescaped(path.read_bytes().decode(errors="surrogateescape")) if path.exists() else ""


def _unescaped(text: str) -> str:
    """Where there is no UTF-8 locale, GCC spells a non-ASCII name with escapes."""
    return _UNIVERSAL_NAME.sub(lambda found: chr(int(found[1], 16)), text)
