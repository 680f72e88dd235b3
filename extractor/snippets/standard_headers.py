"""Gives every snippet the standard headers, and finds the names that headers declare."""

import hashlib
import json
import os
import re
from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from ..frontends.front_end import FrontEnd, UnavailableError
from ..project import Unit
from ..project.languages import CXX
from ..toolchain.invocation import scratch_folder, source_words
from ..toolchain.processes import CompileError
from ..toolchain.unit_build import Build
from ..toolchain.unit_inputs import inputs_of, output_and_files
from .include_guarding import guarded
from .snippet_tokens import keywords_of

_C_HEADERS = """
    assert.h ctype.h errno.h fcntl.h float.h inttypes.h limits.h math.h setjmp.h signal.h stdarg.h
    stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h sys/stat.h sys/time.h sys/types.h time.h
    unistd.h wchar.h
"""
# With all of the library, loading the precompiled header alone would take twice as long.
_CXX_HEADERS = """
    algorithm array bitset cassert cctype cerrno cfloat climits cmath cstdarg cstddef cstdint cstdio
    cstdlib cstring ctime deque fstream functional iomanip iostream iterator limits list map memory
    numeric queue set sstream stack stdexcept string tuple unordered_map unordered_set utility
    vector assert.h ctype.h inttypes.h limits.h math.h stdint.h stdio.h stdlib.h string.h time.h
"""
_GETS = "char *gets(char *);\n"  # The standards have dropped it, and old code has not.
_END_OF_HEADERS = "#pragma featlog instantiate\n"  # See the GCC plugin's residing.h.
WHOLE_CXX_LIBRARY = "bits/stdc++.h"

_MACRO = re.compile(r"^#(define|undef) (\w+)(\(?).*|^#.*", re.MULTILINE)
_PIECE = re.compile(r"""[A-Za-z_]\w*|[(){};]|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)+'|::""")
_NO_WARNINGS = ("-w", "--no-warnings")
_IMPLICIT = re.compile(r"(?:declaration of|undeclared|declaring) (?:library )?function \W([\w$]+)")
_INCLUDED = re.compile(r'^#(?:include(?:_next)?|import) [<"](.*)[>"]', re.MULTILINE)
_TAGS = ("struct", "union", "enum", "class")


class Names(NamedTuple):
    """Lists what some headers declare outside their functions and classes, and perhaps more."""

    every: frozenset[str]
    functions: frozenset[str]
    """These names do not stand alone: functions, templates, and macros with parameters."""
    tags: frozenset[str]
    macros: frozenset[str]


class Vocabulary(NamedTuple):
    known: Container[str]
    library: Names
    is_cxx: bool


@dataclass(frozen=True)
class Library:
    """Says how snippets of one language are compiled. Its unit's source is the standard headers."""

    build: Build
    digest: str = ""
    include_folders: tuple[str, ...] = ()
    forced_files: tuple[str, ...] = ()
    """The user's flags include these files from outside the include folders."""

    @classmethod
    def make(cls, build: Build, folder: Path) -> "Library":
        """Writes the library's files in `folder`, which must last as long as the library."""
        unit = build.unit
        prelude = folder / f"standard.{'hpp' if unit.language == CXX else 'h'}"
        prelude.write_text(standard_headers(unit.language) + _END_OF_HEADERS)
        library = cls(replace(build, unit=replace(unit, source=prelude)))
        text, files = library._preprocessed(prelude, "-dD")
        library._names_file.write_text(json.dumps(list(map(sorted, _names_in(text)))))
        folders = inputs_of(build.compiler, library.build.unit, []).folders[1:]
        digest = hashlib.sha256(os.fsencode(text)).hexdigest()
        library = replace(library, digest=digest, include_folders=folders)
        return replace(library, forced_files=tuple(f for f in files if not library.allows(f)))

    @property
    def language(self) -> str:
        return self.build.unit.language

    @cached_property
    def headers(self) -> frozenset[str]:
        return frozenset(_headers(self.language))

    def precompile(self, front_ends: Iterable[FrontEnd]) -> None:
        """Precompiles the headers, which GCC takes once they are there. Failing only costs time."""
        unit, compiler = self.build.unit, self.build.compiler
        partial = unit.source.with_name(f"{unit.source.name}.partial")
        header = source_words(unit.source, f"{unit.language_option}-header")
        with suppress(CompileError, OSError, UnavailableError):
            added = (flag for each in front_ends for flag in each.precompiling_flags(compiler))
            words = [*self.build.flags_with_back_end(), *added, "-w", *header, "-o", str(partial)]
            compiler.run(words, unit.directory)
            partial.rename(partial.with_suffix(".gch"))

    @property
    def is_precompiled(self) -> bool:
        return os.path.exists(f"{self.build.unit.source}.gch")

    def unit(self, source: Path, with_headers: bool = True) -> Unit:
        own = self.build.unit
        first = ("-include", str(own.source)) if with_headers else ()
        return replace(
            own, source=source, flags=(*first, *own.flags), may_use_precompiled=with_headers
        )

    def has_header(self, name: str) -> bool:
        return any(os.path.isfile(os.path.join(each, name)) for each in self.include_folders)

    def allows(self, path: str) -> bool:
        """Tells whether a file that GCC has read is in the include folders."""
        folders = (*self.include_folders, str(self.build.unit.source.parent))
        whole = os.path.join(self.build.unit.directory, path)
        return path in self.forced_files or any(
            plain(whole).startswith(os.path.join(plain(folder), ""))
            for plain in (os.path.normpath, os.path.realpath)
            for folder in folders
        )

    def check_reach(self, unit: Unit) -> None:
        """Refuses a unit whose macros lead a header to a file outside the include folders.

        The refusal is the same whether or not that file exists.
        """
        with suppress(CompileError):
            text, files = replace(self, build=replace(self.build, unit=unit))._preprocessed(
                unit.source, "-dI"
            )
            # `a/../b` is found only if `a` exists, and GCC may list it as `b`.
            names = (re.sub(r"^(?:\.\.?/)+", "", name) for name in _INCLUDED.findall(text))
            if all(map(self.allows, files)) and not any(".." in x.split("/") for x in names):
                return
        raise CompileError("error: its headers can't be read from the include folders alone")

    def undeclared_calls(self, unit: Unit) -> list[str]:
        """Asks the compiler which functions a unit of C calls without a declaration."""
        build = replace(self.build, unit=unit)
        flags = [each for each in build.flags_with_back_end() if each not in _NO_WARNINGS]
        flags += ["-fsyntax-only", "-Wno-error", "-Wimplicit-function-declaration"]
        words = [*flags, *source_words(unit.source, unit.language_option)]
        return list(dict.fromkeys(_IMPLICIT.findall(build.compiler.run(words, unit.directory))))

    def names(self) -> Names:
        return _stored_names(self._names_file)

    def names_after(self, directives: str) -> tuple[Names, list[str]]:
        """Gives the names that are known after a snippet's `#include`s, and the files read."""
        return _names_after(self, directives)

    @property
    def _names_file(self) -> Path:
        return self.build.unit.source.with_name(f"{self.build.unit.source.name}.json")

    def _preprocessed(self, source: Path, dump_flag: str) -> tuple[str, list[str]]:
        build = self.build
        own = source_words(source, build.unit.language_option)
        words = [*build.flags_with_back_end(), "-w", "-E", "-P", dump_flag, *own]
        text, files = output_and_files(build.compiler, words, build.unit.directory)
        return text, [file for file in files if file != str(source)]


def standard_headers(language: str) -> str:
    wanted = (f"#if __has_include(<{h}>)\n#include <{h}>\n#endif\n" for h in _headers(language))
    return "".join(wanted) + (f'extern "C" {_GETS}' if language == CXX else _GETS)


def _headers(language: str) -> list[str]:
    return (_CXX_HEADERS if language == CXX else _C_HEADERS).split()


@lru_cache(maxsize=4)
def _stored_names(path: Path) -> Names:
    return Names(*map(frozenset, json.loads(path.read_text())))


@lru_cache(maxsize=32)
def _names_after(library: Library, directives: str) -> tuple[Names, list[str]]:
    with scratch_folder() as folder:
        confined = guarded("", "", directives, library.has_header)
        (source := folder / "directives").write_text(confined.text, "latin-1")
        if not library.headers.issuperset(confined.late_headers):
            library.check_reach(library.unit(source, with_headers=False))
        text, files = library._preprocessed(source, "-dD")
    return Names(*map(frozenset.union, _names_in(text), library.names())), files


def _names_in(preprocessed: str) -> Names:
    macros = {name: (word, bracket) for word, name, bracket in _MACRO.findall(preprocessed)}
    every = {name for name, (word, _) in macros.items() if word == "define"}
    defined = frozenset(every)
    functions, tags = {name for name in every if macros[name][1]}, set()
    pieces = ["", "", *_PIECE.findall(_MACRO.sub("", preprocessed)), ""]
    hiding: list[bool] = []  # For each open bracket, whether names in it are out of sight.
    hidden, head = 0, list[str]()
    for k, piece in enumerate(pieces[2:-1], 2):
        if piece in ("(", "{"):
            is_open = piece == "{" and not {"namespace", "enum", '"C"', '"C++"'}.isdisjoint(head)
            hiding.append(not is_open or (piece == "{" and ")" in head and "namespace" not in head))
            hidden += hiding[-1]
            if piece == "{" and pieces[k - 2] in _TAGS:
                tags.add(pieces[k - 1])
        elif piece in (")", "}"):
            hidden -= hiding.pop() if hiding else 0
            if piece == ")" and not hidden and "typedef" in head and pieces[k - 2] == "(":
                every.add(pieces[k - 1])  # The name of a pointer to a function.
        elif not hidden and piece.isidentifier() and pieces[k - 1] not in ("::", '""'):
            if pieces[k - 1] not in _TAGS or "__cplusplus" in every:
                every.add(piece)
            is_template = pieces[k - 1] in _TAGS and "template" in head
            if is_template or (pieces[k + 1] == "(" and pieces[k - 1] != "typedef"):
                functions.add(piece)
        if piece in ("{", "}", ";"):
            head = []
        elif not hidden:
            head.append(piece)
    every -= keywords_of("__cplusplus" in every) - macros.keys()
    return Names(frozenset(every), frozenset(functions & every), frozenset(tags), defined)
