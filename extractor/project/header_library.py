"""Plans how to read a folder that holds only headers."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from .header_names import code_of, header_names
from .languages import CXX, CXX_HEADER, C, language_of_file
from .path_names import real_path

_FOR_CXX_ALONE = re.compile(rb"#\s*if[^\n]*\b__cplusplus.*?#\s*(?:else|endif)", re.DOTALL)
_CXX_SIGN = re.compile(
    rb"\b(?:namespace|class)\s+\w+\s*[{:]|\btemplate\s*<|\bstd::|#\s*include\s*<\w+>"
)


@dataclass(eq=False)
class Header:
    path: Path
    languages: tuple[str, ...] = (C, CXX)
    is_included: bool = False
    neighbours: list["Header"] = field(default_factory=list, repr=False)


def plan_library(paths: Sequence[Path], wanted: Collection[str]) -> tuple[list[Header], list[str]]:
    """Gives the headers, and the flags with which they find each other."""
    headers = {real_path(path): Header(path) for path in paths}
    flags: dict[tuple[str, str], None] = {}
    pending = []
    by_name = defaultdict(list)
    for real in headers:
        by_name[real.name].append(real)
    for real, header in headers.items():
        code = b""
        with suppress(OSError):  # Compiling it will name the cause.
            code = code_of(real.read_bytes())
        if language_of_file(real) == CXX_HEADER or _CXX_SIGN.search(_FOR_CXX_ALONE.sub(b"", code)):
            pending.append(header)
        for name in header_names(code).names:
            for folder, target in _places_of(name, real, by_name[os.path.basename(name)]):
                headers[target].is_included |= target != real
                headers[target].neighbours.append(header)
                header.neighbours.append(headers[target])
                if folder:  # A bare name such as <string.h> may well mean the system's header.
                    flags["-I" if "/" in name else "-idirafter", str(folder)] = None
    # A header that C++ includes is read as C++, or its functions would have a row in each language.
    while pending:
        if (header := pending.pop()).languages[0] == C:
            header.languages = (CXX,) if language_of_file(header.path) == CXX_HEADER else (CXX, C)
            pending += header.neighbours
    for header in headers.values():
        header.languages = tuple(each for each in header.languages if each in wanted)
    return list(headers.values()), [word for pair in flags for word in pair]


def _places_of(
    name: str, includer: Path, namesakes: list[Path]
) -> Iterator[tuple[Path | None, Path]]:
    """Gives the header that an `#include` names, if any, and the folder to search for it."""
    for folder in includer.parents:
        if (target := Path(os.path.normpath(folder / name))) in namesakes:
            yield (None if folder == includer.parent else folder), target
            return
