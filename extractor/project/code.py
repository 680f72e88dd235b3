"""Lets code in a string stand in for a file."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import FeatlogError
from .hugging_face import is_dataset, is_saved_dataset
from .languages import FORTRAN, LLVM_IR, C, chosen_languages, is_ir
from .path_names import printable, real_path
from .project_model import Program, Project

_TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Code:
    """Holds a source file's text. It can stand wherever a path can, and is a program of its own.

    `name` is its name in tables and messages: by default `<code>`, or `<code 0>`, `<code 1>` and
    so on by its place among several inputs. `language` is "c", "c++", "fortran", "opencl" or
    "llvm". Without it, the name's suffix tells, or else the one language that the call names.
    Failing that it is C, unless it is LLVM's bitcode or IR text.
    """

    text: str | bytes
    name: str | None = None
    language: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str | bytes):
            raise FeatlogError(f"code must be a str or bytes, not {type(self.text).__name__}")
        if self.name is not None and not (isinstance(self.name, str) and Path(self.name).name):
            raise FeatlogError(f"the name of some code must be a file name, not {self.name!r}")


Input = str | os.PathLike[str] | Code


@contextmanager
def project_of(
    inputs: Sequence[Input],
    find: Callable[[Sequence[str | os.PathLike[str]]], Project],
    readable: Mapping[str, str],
    language: str | Sequence[str] | None = None,
) -> Iterator[Project]:
    """Has `find` make a project of the inputs. Code is in temporary files during the context."""
    names = _code_names(inputs)
    paths = [_checked_path(each) for each in inputs if not isinstance(each, Code)]
    if not names:
        yield find(paths)
        return
    with tempfile.TemporaryDirectory(prefix="featlog-") as folder:
        files: dict[Path, str] = {}
        for place, each in enumerate(inputs):
            if isinstance(each, Code):
                path = real_path(
                    Path(folder, str(place), f"code{_suffix(each, readable, language)}")
                )
                path.parent.mkdir()
                path.write_bytes(_encoded(each.text, names[place]))
                files[path] = names[place]
                paths.insert(place, path)
        project = find(paths)
        programs = tuple(_renamed(program, files) for program in project.programs)
        for name, count in Counter(program.name for program in programs).items():
            if count > 1:
                raise FeatlogError(f"{count} inputs are called {name}; give each its own name")
        spellings = (
            *((path, Path(name)) for path, name in files.items()),
            *project.names.spellings,
        )
        yield replace(project, programs=programs, names=replace(project.names, spellings=spellings))


def is_table_in_memory(source: object) -> bool:
    return hasattr(source, "columns") or is_dataset(source)


def refuse_tables(inputs: Sequence[object]) -> None:
    for each in inputs:
        is_in_memory = is_table_in_memory(each)
        if (
            is_in_memory
            or str(each).lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES)
            or (isinstance(each, str | os.PathLike) and is_saved_dataset(each))
        ):
            name = "a table" if is_in_memory else str(each)
            option = "--code-column NAME, or code_column in Python"
            raise FeatlogError(f"{name} is no source file; name its column of code with {option}")


def program_names(inputs: Sequence[Input]) -> list[str]:
    """Names each input's program. A path that is given twice keeps its first spelling."""
    names = _code_names(inputs)
    first: dict[Path, str] = {}
    for place, each in enumerate(inputs):
        if not isinstance(each, Code):
            names[place] = first.setdefault(real_path(Path(each)), printable(Path(each)))
    return [names[place] for place in range(len(inputs))]


def _code_names(inputs: Sequence[Input]) -> dict[int, str]:
    return {
        place: printable(Path(each.name or (f"<code {place}>" if len(inputs) > 1 else "<code>")))
        for place, each in enumerate(inputs)
        if isinstance(each, Code)
    }


def _suffix(code: Code, readable: Mapping[str, str], language: str | Sequence[str] | None) -> str:
    own, asked = (chosen_languages(each, readable.values()) for each in (code.language, language))
    if len(own) > 1:
        raise FeatlogError(f"some code is in one language, not in {code.language!r}")
    suffix = Path(code.name or "").suffix
    if suffix in readable and (not own or readable[suffix] in own):
        return suffix
    (chosen,) = own or (asked if len(asked) == 1 else [LLVM_IR if is_ir(code.text) else C])
    return ".f90" if chosen == FORTRAN else next(s for s in readable if readable[s] == chosen)


def _checked_path(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    if not isinstance(path, str | os.PathLike):
        raise FeatlogError(f"an input must be a path or a featlog.Code, not {type(path).__name__}")
    if isinstance(path, str) and {"\n", "{", ";"} & set(path) and not os.path.exists(path):
        raise FeatlogError(
            f"{path[:40]!r} is no path, and looks like code; wrap it in featlog.Code, "
            'or give FeatureExtractor input="code"'
        )
    return path


def _encoded(text: str | bytes, name: str) -> bytes:
    try:
        return text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    except UnicodeEncodeError as error:
        raise FeatlogError(f"{name}: character {error.start} is not valid Unicode") from None


def _renamed(program: Program, files: dict[Path, str]) -> Program:
    unit = program.units[0]
    if unit.source not in files:
        return program
    # As for code on GCC's standard input, `#include "x.h"` looks in the current folder.
    if unit.language not in (FORTRAN, LLVM_IR):
        unit = replace(unit, flags=("-iquote", ".", *unit.flags))
    return Program(files[unit.source], unit.directory, (unit,))
