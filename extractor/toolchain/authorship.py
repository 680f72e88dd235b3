"""Tells the user's files from the system's headers."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ..project import Unit
from ..project.compiler_options import parse_options
from ..project.path_names import real_path
from .gcc_spelling import true_path


class Authorship:
    """A header is the system's if it lies in a folder that GCC searches for system headers.

    Its subfolders count even when named with -I, or Python.h's inline functions would be the
    user's. But a header there that defines a public function, as stb_image.h does on request,
    holds code that this unit compiles for the program.
    """

    def __init__(
        self,
        unit: Unit,
        system_folders: Sequence[Path],
        defines_public_function: Callable[[str], bool],
    ) -> None:
        self._unit = unit
        self._defines_public_function = defines_public_function
        source = real_path(unit.source)
        self.system_folders = [each for each in system_folders if not source.is_relative_to(each)]
        named = [o.value for o in parse_options(unit.flags) if o.name == "-I" and o.value]
        folders = {real_path(unit.directory / folder) for folder in named}
        self.flagged_folders = folders.difference(self.system_folders)
        self._answers: dict[str, bool] = {}

    def is_users(self, file: str) -> bool:
        if file not in self._answers:
            path = real_path(self._unit.directory / true_path(file))
            self._answers[file] = not any(map(path.is_relative_to, self.system_folders)) or (
                any(map(path.is_relative_to, self.flagged_folders))
                and self._defines_public_function(file)
            )
        return self._answers[file]
