"""Tells the languages apart, and which of them the user has asked for."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import FeatlogError, suggest

C, CXX, FORTRAN = "C", "C++", "Fortran"
OPENCL, LLVM_IR, ASSEMBLY = "OpenCL C", "LLVM IR", "assembly"
HEADER, CXX_HEADER = "C header", "C++ header"
PREPROCESSED, CXX_PREPROCESSED = "preprocessed C", "preprocessed C++"
FRAGMENT = "included"
ONLY_WHEN_NAMED = {HEADER: C, FRAGMENT: C, PREPROCESSED: C, CXX_HEADER: CXX, CXX_PREPROCESSED: CXX}
"""These kinds of file, each with its language, are no units in a folder with sources."""
ALL = "all"

_OTHER_NAMES = {"cpp": "c++", "cxx": "c++", "cl": "opencl", "ir": "llvm", "llvm-ir": "llvm"}
_SECOND_WORD = re.compile(r"(?<=llvm) ir\b|(?<=opencl) c\b(?!\+)", re.IGNORECASE)
_BITCODE_STARTS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_OBJECT_STARTS = (b"\x7fELF", b"!<arch>\n", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\0asm")
_IR_LINE = re.compile(rb"^(; ModuleID = |target triple = \"|define [^\n;]*@\S+\()", re.MULTILINE)
_FIXED_FORM = (".f", ".for", ".ftn", ".fpp", ".f77")
_SUFFIXES = {
    C: ".c",
    HEADER: ".h .inl",
    FRAGMENT: ".inc .def",
    PREPROCESSED: ".i",
    CXX: ".cc .cp .cpp .cxx .c++ .C .CC .CPP .CXX",
    CXX_HEADER: ".hh .hpp .hxx .h++ .hp .H .HPP .tcc .tpp .txx .ipp .icc",
    CXX_PREPROCESSED: ".ii",
    "C++ module": ".cppm .ixx",
    "Objective-C": ".m .mi .mm .M .mii",
    FORTRAN: ".f .for .ftn .fpp .f77 .f90 .f95 .f03 .f08 .F .FOR .FTN .FPP .F77 .F90 .F95 .F03"
    " .F08",
    ASSEMBLY: ".s .S .sx .asm",
    "CUDA": ".cu .cuh",
    "HIP": ".hip",
    OPENCL: ".cl",
    LLVM_IR: ".ll .bc",
}
_BY_SUFFIX = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_OPTION = {
    "c": C,
    "c-header": HEADER,
    "cpp-output": PREPROCESSED,
    "c++": CXX,
    "c++-header": CXX_HEADER,
    "c++-cpp-output": CXX_PREPROCESSED,
    "objective-c": "Objective-C",
    "objective-c++": "Objective-C",
    "assembler": ASSEMBLY,
    "assembler-with-cpp": ASSEMBLY,
    "f77": FORTRAN,
    "f77-cpp-input": FORTRAN,
    "f95": FORTRAN,
    "f95-cpp-input": FORTRAN,
    "cuda": "CUDA",
    "cl": OPENCL,
    "ir": LLVM_IR,
}


def language_of_file(path: Path) -> str | None:
    return _BY_SUFFIX.get(path.suffix)


def language_of_option(value: str) -> str:
    return _BY_OPTION.get(value, value)


def suffixes_of(language: str) -> list[str]:
    return _SUFFIXES[language].split()


def is_source(name: str) -> bool:
    return _BY_SUFFIX.get(os.path.splitext(name)[1]) in (C, CXX, FORTRAN)


def is_bitcode(content: bytes) -> bool:
    return content.startswith(_BITCODE_STARTS)


def may_hold_bitcode(path: Path) -> bool:
    """Tells whether a file is an object, a program or an archive. -flto makes objects bitcode."""
    with suppress(OSError), path.open("rb") as file:
        return path.suffix == ".obj" or file.read(8).startswith(_OBJECT_STARTS + _BITCODE_STARTS)
    return False


def is_ir(content: object) -> bool:
    """Tells whether some code without a name is LLVM's, as bitcode or as text."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return isinstance(data, bytes) and (is_bitcode(data) or bool(_IR_LINE.search(data)))


def fortran_option(source: Path) -> str:
    """Gives the value of `-x` that says what the suffix does: the form, and any preprocessing."""
    suffix = source.suffix
    form = "f77" if suffix.lower() in _FIXED_FORM else "f95"
    return f"{form}-cpp-input" if suffix.isupper() or suffix == ".fpp" else form


def chosen_languages(choice: str | Sequence[str] | None, known: Iterable[str]) -> frozenset[str]:
    if choice is None:
        return frozenset()
    by_word = {language.lower().split()[0]: [language] for language in known}
    by_word[ALL] = [language for (language,) in by_word.values()]
    words = re.findall(
        r"[^\s,;]+", _SECOND_WORD.sub("", choice if isinstance(choice, str) else ",".join(choice))
    )
    chosen: set[str] = set()
    for word in words or [""]:
        if (name := _OTHER_NAMES.get(word.lower(), word.lower())) not in by_word:
            raise FeatlogError(f"unknown language `{word}`; {suggest(name, list(by_word))}")
        chosen.update(by_word[name])
    return frozenset(chosen)
