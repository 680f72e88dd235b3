"""Finds the compiler's own arguments in a build command."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import FeatlogError
from . import languages
from .compiler_options import INPUT, Option, parse_options, word_set
from .nvcc import as_response_files, host_arguments
from .path_names import printable, real_path, source_path
from .shell_words import expand_response_files, split_command

_OPERATORS = word_set("&& || ; | &")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_COMPILER = re.compile(
    r"(.*-)?(g?cc|clang|[cg]\+\+|clang\+\+|c89|c99|icp?[cx]|gfortran|f77|f95|flang|ifort|ifx|nvcc)"
    r"(-?[\d.]+)?(-\w+)?"
)
_SHELLS = word_set("sh bash dash zsh ksh")
# Whatever follows these is the compiler's, even if no compiler is named.
_CACHES = word_set("ccache sccache distcc icecc buildcache gomacc")
_LAUNCHERS = _SHELLS | word_set("env cmake libtool glibtool slibtool nice time exec xcrun")
_LAUNCHER_OPTIONS_WITH_VALUE = word_set("-E -n -u --unset --mode --tag -sdk --sdk")
_LIBTOOL_OPTIONS = word_set("-no-suppress -prefer-pic -prefer-non-pic -Xcompiler")


@dataclass(frozen=True)
class Command:
    compiler: str
    directory: Path
    options: tuple[Option, ...]

    def language_of(self, source: Path) -> str | None:
        """Gives the language that this command compiles `source` as."""
        selected = "none"
        for option in self.options:
            if option.name == "-x":
                selected = option.value or "none"
            elif option.name == INPUT and os.path.basename(option.value or "") == source.name:
                break
        if selected != "none":
            return languages.language_of_option(selected)
        language = languages.language_of_file(source)
        is_cxx = language == languages.C and "++" in program_of(self.compiler)
        return languages.CXX if is_cxx else language

    def spelling_of(self, source: Path) -> str:
        """Gives the word that names `source`, if there is one."""
        words = [option.value or "" for option in self.options if option.name == INPUT]
        return next((word for word in words if source_path(self.directory / word) == source), "")


def read_command(words: Sequence[str], directory: Path, source_name: str) -> Command:
    """Gives the part of a command, run in `directory`, that compiles the file `source_name`."""

    def likelihood(step: tuple[str, Path, list[str]]) -> tuple[bool, bool, bool]:
        compiler, _, arguments = step
        names_source = any(word.endswith(source_name) for word in arguments)
        is_compiler = bool(_COMPILER.fullmatch(program_of(compiler or "cc")))
        return is_compiler, names_source, "-c" in arguments

    steps = [step for step in _steps(words, directory) if _could_compile(step[2], source_name)]
    if not steps:
        raise FeatlogError("the command compiles nothing")
    compiler, directory, arguments = max(steps, key=likelihood)
    if (program := program_of(compiler)) in ("cl", "clang-cl") or "--driver-mode=cl" in arguments:
        raise FeatlogError(f"the command is for {program}, whose flags GCC does not read")
    if program == "nvcc":
        arguments = host_arguments(expand_response_files(as_response_files(arguments), directory))
    options = parse_options(_unwrapped(expand_response_files(arguments, directory)))
    check_response_files_found(options)
    return Command(compiler, directory, tuple(options))


def check_response_files_found(options: Sequence[Option]) -> None:
    for option in options:
        if option.name == INPUT and str(option).startswith("@"):
            raise FeatlogError(f"the response file {printable(str(option)[1:])} does not exist")


def _could_compile(arguments: list[str], source_name: str) -> bool:
    return any(word.startswith(("-", "@")) or word.endswith(source_name) for word in arguments)


def _steps(words: Sequence[str], directory: Path) -> Iterator[tuple[str, Path, list[str]]]:
    """Gives the program, folder and arguments of each simple command."""
    for step in _split_at_operators(words):
        if step[0] == "cd":
            directory = real_path(directory / step[-1])
        elif program_of(step[0]) in _SHELLS and len(step) > 2 and step[1] in ("-c", "-ec", "-lc"):
            yield from _steps(split_command(step[2]), directory)
        else:
            yield _without_launchers(step, directory)


def _split_at_operators(words: Sequence[str]) -> list[list[str]]:
    # Only whole words count: many databases leave -DMASK=1|2 unquoted.
    steps: list[list[str]] = [[]]
    for word in words:
        if word in _OPERATORS:
            steps.append([])
        elif word.endswith(";") and not word.startswith("-") and "=" not in word:
            steps[-1].append(word[:-1])
            steps.append([])
        else:
            steps[-1].append(word)
    return [step for step in steps if step]


def _without_launchers(words: list[str], directory: Path) -> tuple[str, Path, list[str]]:
    in_launcher = False
    position = 0
    while position < len(words):
        word, program = words[position], program_of(words[position])
        position += 1
        if _ASSIGNMENT.match(word):
            continue
        if program in _CACHES or program in _LAUNCHERS:
            in_launcher = program in _LAUNCHERS
        elif not word.startswith(("-", "@")):
            # A wrapper that is not listed shows itself by the compiler after it.
            if _COMPILER.fullmatch(program) or not _is_compiler_at(words, position):
                return word, directory, words[position:]
        elif not in_launcher:
            return "", directory, words[position - 1 :]
        elif word.startswith("--chdir="):
            directory = real_path(directory / word.partition("=")[2])
        elif word in ("-C", "--chdir") or words[position - 1 : position + 1] == ["-E", "chdir"]:
            position += 2 if word == "-E" else 1
            directory = real_path(directory.joinpath(*words[position - 1 : position]))
        elif word in _LAUNCHER_OPTIONS_WITH_VALUE:
            position += 1
    return "", directory, []


def _is_compiler_at(words: list[str], position: int) -> bool:
    return position < len(words) and bool(_COMPILER.fullmatch(program_of(words[position])))


def program_of(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe")


def _unwrapped(arguments: list[str]) -> list[str]:
    """Opens the wrappers in which libtool and clang carry flags that GCC knows."""
    words: list[str] = []
    for word in arguments:
        if word.startswith("-Wc,"):
            words += word.split(",")[1:]
        elif word == "-Xclang" and words[-2:] == ["-Xclang", "-include"]:
            del words[-2]  # how CMake names a precompiled header's source
        elif word not in _LIBTOOL_OPTIONS:
            words.append(word)
    return words
