"""Finds the user's definitions of functions that a system header declares, such as `memcpy`.

GCC gives such a definition the place of the declaration, so that it looks like the system's.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...project import Unit
from ...project.definition_scan import definitions_in_c
from ...project.path_names import Place
from ...toolchain.authorship import Authorship
from ...toolchain.gcc_spelling import true_path
from .dump_compilation import Dumps

_FILE_OF_STATEMENT = re.compile(r"\[([^\[\]\n]+):\d+:\d+[\] ]")


def restore_written_places(dumps: Dumps, unit: Unit, authorship: Authorship) -> None:
    for function in dumps.functions:
        for entry in dumps.debug.named("object", function.name):
            place = entry.place
            if not (entry.is_definition and place) or authorship.is_users(place.file):
                continue
            files = dict.fromkeys(_FILE_OF_STATEMENT.findall(function.text)) or [str(unit.source)]
            for file in filter(authorship.is_users, files):
                for written in _places_in(unit.directory, file, function.name):
                    entry.move_to(written)


def _places_in(folder: Path, file: str, name: str) -> Iterator[Place]:
    path = folder / true_path(file)
    if not path.is_file():  # A `#line` may name any file.
        return
    text = path.read_bytes().replace(b"\r\n", b"\n")
    for each in definitions_in_c(os.fsdecode(text)):
        if each.name == name:
            column = text.split(b"\n")[each.line - 1].find(os.fsencode(name)) + 1
            yield Place(file, each.line, column)
