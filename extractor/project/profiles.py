"""Finds the `.gcda` files of a training run that may be a source file's."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..errors import FeatlogError
from ..options import PathLike
from .names import printable, real_path

COUNTS, NOTES = ".gcda", ".gcno"


class Profiles:
    def __init__(self, paths: Sequence[PathLike]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in dict.fromkeys(real_path(each) for path in paths for each in _files(Path(path))):
            # Builds write `x.gcda`, `x.c.gcda`, `program-x.gcda` and `#some#folder#x.gcda`.
            name = file.stem.rpartition("#")[2]
            for start in (0, *(found.end() for found in re.finditer("-", name))):
                self._by_name[name[start:]].append(file)

    def named_after(self, source: Path) -> tuple[Path, ...]:
        """A `.gcno` is among them, since it shows a file that was built and never linked."""
        names = dict.fromkeys((source.stem, source.name, f"{source.name}.o", f"{source.stem}.pic"))
        return tuple(sorted(file for name in names for file in self._by_name.get(name, ())))


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise FeatlogError(f"the profile {printable(path)} does not exist")
    walked = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    files = [
        each for each in (walked if path.is_dir() else [path]) if each.suffix in (COUNTS, NOTES)
    ]
    if not any(file.suffix == COUNTS for file in files):
        raise FeatlogError(
            f"the profile {printable(path)} holds no {COUNTS} file; build with --coverage or "
            "-fprofile-generate, and run the program"
        )
    return files
