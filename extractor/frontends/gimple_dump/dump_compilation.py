"""Has GCC dump a translation unit, writing nothing outside a temporary folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ...toolchain.compiler import Compiler
from ...toolchain.dwarf import DebugInfo
from ...toolchain.gcc_spelling import on_one_line, unescaped
from ...toolchain.invocation import (
    APPENDIX,
    DEBUG_FLAGS,
    NO_OUTPUT,
    NO_PRECOMPILED_HEADER,
    PLAIN_MESSAGES,
    QUIET,
    scratch_folder,
    source_words,
    with_appendix,
)
from ...toolchain.pipes import Pipe
from ...toolchain.precompiled import preferring_plain_headers
from ...toolchain.processes import CompileError
from ...toolchain.unit_inputs import listed_files, listing_flags
from .dump_reader import DumpedFunction, find_functions

_BODY_OPTIONS = "raw-gimple-blocks-details-lineno-uid-vops-alias"
# A line of -aux-info, such as `/* a.c:3:NF */ static int (*pick (int n)) (void);`.
_DEFINITION = re.compile(r"/\* (.*):(\d+):[NO]F \*/ .*?([^\s*()]+) \((?!\*)")
_WARNING = re.compile(
    r"In function .(.*).:\n(?:(?!.*In function).*\n)*?"
    r"(.*):(\d+):\d+: \w+: .*(?:ISO C style function definitions|old-style function definition)"
)
# An entry of GCC's symbol table: its symbol, its name in the source, and its other lines.
_SYMBOL = re.compile(r"^(\S+/\d+) \((\S+)\).*\n((?:  .*\n)+)", re.MULTILINE)
_ALIAS = re.compile(r"  Type: function .* alias\n.*  References: (\S+) \(alias\)", re.DOTALL)
_NO_LTO = re.compile(r"LTO support has not been enabled|supported only with linker plugin")


class Definition(NamedTuple):
    file: str
    line: int
    name: str


@dataclass(frozen=True)
class Dumps:
    body: str
    debug: DebugInfo
    definitions: list[Definition]
    files_read: list[str] | None
    """The list is None if GCC can't name all the files."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Gives each name that is an alias of a function the name that it stands for."""

    @cached_property
    def functions(self) -> list[DumpedFunction]:
        return find_functions(self.body)


@dataclass(frozen=True)
class Compilation:
    compiler: Compiler
    source: Path
    directory: Path
    flags: Sequence[str]
    gcc_pass: str
    appendix: str = ""
    """This C text is compiled after the source."""


def dump_unit(compilation: Compilation) -> Dumps:
    try:
        dumps, is_listed = preferring_plain_headers(partial(_dump, compilation))
    except CompileError as error:
        if not _NO_LTO.search(str(error)):
            raise
        return _dump(compilation, (*NO_PRECOMPILED_HEADER, "-fno-lto", "-ffat-lto-objects"))
    return dumps if is_listed else replace(dumps, files_read=None)


def dump_despite_errors(compilation: Compilation) -> list[DumpedFunction]:
    """Gives the functions that reached the pass before GCC gave up."""
    with scratch_folder() as folder, Pipe(folder, "body") as body:
        words = [*_words(compilation, folder), *NO_PRECOMPILED_HEADER, "-w", *NO_OUTPUT]
        try:
            compilation.compiler.run([*words, _dump_flag(compilation, body)], compilation.directory)
        except CompileError as error:
            if not error.is_refusal:
                raise
    return find_functions(unescaped(body.text))


def _dump(compilation: Compilation, more_flags: Sequence[str], lists: bool = True) -> Dumps:
    compiler, directory = compilation.compiler, compilation.directory
    with scratch_folder() as folder:
        words = [*_words(compilation, folder), *more_flags]
        try:
            with (
                Pipe(folder, "body") as body,
                Pipe(folder, "debug") as debug,
                Pipe(folder, "listing") as listing,
                Pipe(folder, "rule") as rule,
                Pipe(folder, "symbols") as symbols,
            ):
                outputs = [_dump_flag(compilation, body), f"-fdump-earlydebug={debug.path}"]
                outputs += [f"-fdump-ipa-cgraph={symbols.path}", *listing_flags(rule)]
                outputs += ["-aux-info", str(listing.path)] if lists else []
                compiler.run([*words, *DEBUG_FLAGS, *QUIET, *NO_OUTPUT, *outputs], directory)
        except CompileError as error:
            # -aux-info crashes on some prototypes: `_Complex short`, and in GCC 16 `int a[n][n]`.
            if lists and "internal compiler error" in str(error):
                return _dump(compilation, more_flags, lists=False)
            raise
        listed = listing.text if lists else _warnings_of_definitions(compiler, directory, words)
    body_text, debug_text, listed = on_one_line(body.text, debug.text, listed)
    definitions = _listed_definitions(listed) if lists else _warned_definitions(listed)
    files = [file for file in listed_files(rule) if file != str(folder / APPENDIX)]
    return Dumps(body_text, DebugInfo(debug_text), definitions, files, _aliases(symbols.text))


def _aliases(symbol_tables: str) -> dict[str, str]:
    if "(alias)" not in symbol_tables:
        return {}
    entries = _SYMBOL.findall(symbol_tables)
    names = {symbol: name for symbol, name, _ in entries}
    return {
        name: names[found[1]]
        for _, name, lines in entries
        if (found := _ALIAS.match(lines)) and found[1] in names and "ifunc" not in lines
    }


def _words(compilation: Compilation, folder: Path) -> list[str]:
    source, flags = compilation.source, compilation.flags
    if compilation.appendix:
        return [*flags, *with_appendix(source, flags, compilation.appendix, folder)]
    return [*flags, *source_words(source)]


def _dump_flag(compilation: Compilation, body: Pipe) -> str:
    return f"-fdump-tree-{compilation.gcc_pass}-{_BODY_OPTIONS}={body.path}"


def _listed_definitions(listing: str) -> list[Definition]:
    # Most lines are prototypes, on which the pattern is slow to fail.
    lines = [line for line in listing.split("\n") if "F */ " in line]
    matches = filter(None, map(_DEFINITION.match, lines))
    return [Definition(found[1], int(found[2]), found[3]) for found in matches]


def _warnings_of_definitions(compiler: Compiler, directory: Path, words: Sequence[str]) -> str:
    """Gives two kinds of warning that together name every function outside system headers."""
    warnings = ("-Wtraditional", "-Wold-style-definition", "-ftrack-macro-expansion=0")
    try:
        return compiler.run([*words, "-fsyntax-only", *warnings, *PLAIN_MESSAGES], directory)
    except CompileError as error:
        if not error.is_refusal:
            raise
        return str(error)  # A pragma can turn a warning into an error.


def _warned_definitions(warnings: str) -> list[Definition]:
    return [Definition(file, int(line), name) for name, file, line in _WARNING.findall(warnings)]
