import ctypes
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

_PATH_MAX = 4096
_LIBC = ctypes.PyDLL(None)
_LIBC.realpath.restype = ctypes.c_void_p


class Place(NamedTuple):
    """Holds a source location. The file is spelled as whoever reported it spells it."""

    file: str
    line: int
    column: int


@dataclass(frozen=True)
class PathNames:
    """Gives each real file one name, in the user's own spelling where there is one."""

    current_folder: Path
    spellings: tuple[tuple[Path, Path], ...] = ()
    """Pairs real files and folders with their spellings. The first that holds a file names it."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Leaves out what is remembered, since every job takes the names to its worker."""
        return PathNames, (self.current_folder, self.spellings)

    def display(self, path: str | Path) -> str:
        if (text := os.fspath(path)) not in self._displayed:
            self._displayed[text] = printable(self._spelled(real_path(path)))
        return self._displayed[text]

    def _spelled(self, real: Path) -> Path:
        starts = (real.parts[:length] for length in range(len(real.parts) + 1))
        if holders := [(self._places[x], len(x)) for x in starts if x in self._places]:
            (_, spelling), length = min(holders)
            return spelling.joinpath(*real.parts[length:])
        return real

    @cached_property
    def _places(self) -> dict[tuple[str, ...], tuple[int, Path]]:
        """Gives each place its rank and spelling. There may be one for each of many files."""
        ranked = list(enumerate((*self.spellings, (self.current_folder, Path()))))
        return {place.parts: (rank, spelling) for rank, (place, spelling) in reversed(ranked)}

    @cached_property
    def _displayed(self) -> dict[str, str]:
        return {}


def real_path(path: str | Path) -> Path:
    """Resolves a path as `Path.resolve` does, but a loop of links is not an error."""
    return Path(real_name(path))


def real_name(path: str | Path) -> str:
    """Does what `os.path.realpath` does. For a file that exists, the C library is far quicker."""
    name, found = os.fsencode(path), ctypes.create_string_buffer(_PATH_MAX)
    if b"\0" in name or not _LIBC.realpath(name, found):
        return os.path.realpath(path)
    return os.fsdecode(found.value)


def source_path(path: Path) -> Path:
    """Gives a file's path through real folders; the file itself may still be a link."""
    return real_path(path.parent) / path.name


def printable(text: str | os.PathLike[str]) -> str:
    """Gives valid Unicode, with a backslash escape for each byte that is not UTF-8."""
    return os.fspath(text).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def a_few(names: Sequence[str], limit: int = 3) -> str:
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return printable(", ".join(names[:limit])) + rest
