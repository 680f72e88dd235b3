import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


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

    def display(self, path: Path) -> str:
        real = real_path(path)
        for place, spelling in (*self.spellings, (self.current_folder, Path())):
            if real.parts[: len(place.parts)] == place.parts:
                return printable(spelling.joinpath(*real.parts[len(place.parts) :]))
        return printable(real)


def real_path(path: Path) -> Path:
    """Resolves a path as `Path.resolve` does, but a loop of links is not an error."""
    return Path(os.path.realpath(path))


def source_path(path: Path) -> Path:
    """Gives a file's path through real folders; the file itself may still be a link."""
    return real_path(path.parent) / path.name


def printable(text: str | os.PathLike[str]) -> str:
    """Gives valid Unicode, with a backslash escape for each byte that is not UTF-8."""
    return os.fspath(text).encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")


def a_few(names: Sequence[str], limit: int = 3) -> str:
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return printable(", ".join(names[:limit])) + rest
