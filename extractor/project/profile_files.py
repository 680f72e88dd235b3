"""Finds the `.gcda` files of a training run that may be a source file's."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..errors import FeatlogError
from ..options import PathLike
from .languages import is_source
from .path_names import printable, real_path
from .project_model import Project

COUNTS, NOTES = ".gcda", ".gcno"


class ProfileContext(NamedTuple):
    """Holds what a unit must know of the rest of the run, to tell which counts are its own."""

    namesakes: tuple[Path, ...] = ()
    """A file that is named after the unit may also belong to these other sources."""
    strangers: tuple[Path, ...] = ()
    """These `.gcda` files are named after no unit of the program."""
    digest: str = ""
    """The digest covers all the profile's files, and is empty unless there are strangers."""
    has_other_builds: bool = False
    team: tuple[str, int] = ("", 0)
    """If the unit has counts, this names the program's sources that have some, and their number."""


class Profiles:
    def __init__(self, paths: Sequence[PathLike]) -> None:
        found = (real_path(each) for path in paths for each in _files(Path(path)))
        self._files = sorted(set(found))
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for file in self._files:
            # Builds write `x.gcda`, `x.c.gcda`, `program-x.gcda`, `#some#folder#x.gcda` and
            # `folder_x.c.gcda`.
            name = file.stem.rpartition("#")[2]
            separators = "[-_]" if "." in name else "-"
            for start in (0, *(found.end() for found in re.finditer(separators, name))):
                self._by_name[name[start:]].append(file)
        for notes in (file for file in self._files if file.suffix == NOTES):
            if (source := _sole_source(notes)) and notes not in self.named_after(source):
                # The object has another name than its source, as with `-c u.c -o one.o`.
                alike = [x for x in self._by_name[notes.stem] if x.suffix == COUNTS]
                beside = [x for x in alike if x == notes.with_suffix(COUNTS)]
                moved = [x for x in alike if x.stem.endswith(f"#{notes.stem}")]
                self._by_name[source.name] += [notes, *(beside or moved)]
        self._teams: dict[int, tuple[str, set[Path]]] = {}
        self._claimants: dict[Path, set[Path]] = defaultdict(set)
        self._builds: Counter[tuple[int, Path]] = Counter()
        self._strangers: dict[int, tuple[Path, ...]] = {}

    def named_after(self, source: Path) -> tuple[Path, ...]:
        """Gives the files named after a source, with any `.gcno`, which says whose a `.gcda` is."""
        names = dict.fromkeys((source.stem, source.name, f"{source.name}.o", f"{source.stem}.pic"))
        return tuple(sorted({file for name in names for file in self._by_name.get(name, ())}))

    def context(self, project: Project, program: int, source: Path) -> ProfileContext:
        if not self._files:
            return ProfileContext()
        if not self._strangers:
            self._survey(project)
        namesakes = {each for file in self.named_after(source) for each in self._claimants[file]}
        strangers = self._strangers[program]
        others = tuple(sorted(namesakes - {real_path(source)}))
        digest = self.digest if strangers else ""
        name, members = self._teams[program]
        team = (name, len(members)) if source in members else ("", 0)
        return ProfileContext(others, strangers, digest, self._builds[program, source] > 1, team)

    def _survey(self, project: Project) -> None:
        for number, program in enumerate(project.programs):
            named = set()
            for unit in (*program.units, *program.spares):
                self._builds[number, unit.source] += 1
                for file in self.named_after(unit.source):
                    self._claimants[file].add(real_path(unit.source))
                    named.add(file)
            members = {
                unit.source
                for unit in program.units
                if any(file.suffix == COUNTS for file in self.named_after(unit.source))
            }
            listed = b"\0".join(sorted(map(os.fsencode, members)))
            self._teams[number] = hashlib.sha256(listed).hexdigest(), members
            counts = (file for file in self._files if file.suffix == COUNTS)
            self._strangers[number] = tuple(file for file in counts if file not in named)

    @cached_property
    def digest(self) -> str:
        return digest_of(self._files)


def digest_of(files: Iterable[Path]) -> str:
    state = hashlib.sha256()
    for file in files:
        state.update(os.fsencode(file) + hashlib.sha256(file.read_bytes()).digest())
    return state.hexdigest()


def _sole_source(notes: Path) -> Path | None:
    """Gives the name of the one source file among the strings of a `.gcno`, which end in nulls."""
    strings = map(os.fsdecode, set(notes.read_bytes().split(b"\0")))
    names = {os.path.basename(each) for each in strings if "." in each and is_source(each)}
    return Path(*names) if len(names) == 1 else None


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
    for file in files:
        if not (file.is_file() and os.access(file, os.R_OK)):
            raise FeatlogError(f"the profile {printable(file)} can't be read")
    return files
