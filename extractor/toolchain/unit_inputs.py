"""Lists what GCC reads for a unit: the files that it opens, and where it looks for them."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..project import Unit, stage_flags, target_flags
from ..project.compiler_options import option_words, parse_options
from ..project.languages import FORTRAN
from .compiler import Compiler
from .invocation import scratch_folder
from .pipes import Pipe

_FOLDER_OPTIONS = ("-I", "-iquote", "-iwithprefixbefore")
_HEADER_OPTIONS = ("-include", "-imacros")
_MAKE_WORD = re.compile(r"(?:\\[^\n]|[^\s\\]++)++")
_MAKE_ESCAPE = re.compile(r"\\([ \t#])|\$(\$)")
_TARGET = "unit"


@dataclass(frozen=True)
class Inputs:
    """All the paths of a unit's inputs are absolute, and spelled as GCC reached them."""

    files: tuple[str, ...]
    folders: tuple[str, ...]
    """This is the search path for headers, with the folders that do not exist."""
    forced: tuple[str, ...] = ()
    """Flags ask for these headers, by the names that GCC looks up."""
    named: tuple[str, ...] = ()
    """These files count if they exist: those that `#line` names, and compiled modules."""


def listing_flags(rule: Pipe) -> list[str]:
    """Gives the flags that make GCC list the files that it reads in `rule`, for `listed_files`."""
    return ["-MD", "-MT", _TARGET, "-MF", str(rule.path)]


def listed_files(rule: Pipe) -> list[str]:
    """Parses the list. A name that Make's syntax can't hold comes out as a missing file."""
    words = _MAKE_WORD.findall(rule.text.removeprefix(f"{_TARGET}:"))
    return [_unescaped(word) for word in words if word != os.devnull]


@lru_cache(maxsize=20_000)
def _unescaped(word: str) -> str:
    return _MAKE_ESCAPE.sub(r"\1\2", word)


def output_and_files(
    compiler: Compiler, arguments: Sequence[str], directory: Path
) -> tuple[str, list[str]]:
    """Runs GCC, and gives its standard output and the files that it read."""
    with scratch_folder() as folder, Pipe(folder, "rule") as rule:
        output = compiler.output([*arguments, *listing_flags(rule)], directory)
    return output, listed_files(rule)


def files_needed(compiler: Compiler, unit: Unit, runs: Sequence[Sequence[str]]) -> list[str]:
    """Gives what GCC would read if it were run with each list of words. Nothing is compiled."""
    if unit.language == FORTRAN:
        return unit.prerequisites.all_files() or []
    listings = (output_and_files(compiler, [*words, "-M"], unit.directory) for words in runs)
    return [file for _, files in listings for file in files]


def inputs_of(
    compiler: Compiler, unit: Unit, files: Sequence[str], named: Sequence[str] = ()
) -> Inputs:
    if not compiler.path:
        return Inputs((str(unit.source),), ())
    flags = stage_flags(unit.flags, keep_optimisation=False)
    options = parse_options(flags)
    folders = option_words(option for option in options if option.name in _FOLDER_OPTIONS)
    words = (*target_flags(flags), *folders)
    searched = compiler.environment(words, unit.directory, unit.language).search_path
    embedded = [option.value for option in options if option.name == "--embed-dir" and option.value]

    def absolute(paths: Sequence[str]) -> dict[str, None]:
        return dict.fromkeys(_absolute(unit.directory, path) for path in paths)

    read = absolute([str(unit.source), *files])
    others = absolute([*named, *unit.prerequisites.other_modules])
    return Inputs(
        tuple(read),
        tuple(absolute([".", *searched, *embedded, *cpath()])),
        tuple(o.value for o in options if o.name in _HEADER_OPTIONS and o.value),
        tuple(path for path in others if path not in read),
    )


@lru_cache(maxsize=20_000)
def _absolute(directory: Path, path: str) -> str:
    return str(directory / path)


def cpath() -> list[str]:
    value = os.environ.get("CPATH")
    return [folder or "." for folder in value.split(os.pathsep)] if value else []
