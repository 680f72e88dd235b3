"""Keeps the files of one commit at a time in a scratch folder. Nothing is written outside it."""

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath

from featlog.datalog import private_folder

from ..facts.cache_folders import users_store
from ..project.path_names import real_path
from .git_repository import Repository, TreeEntry

UNSAFE = "has a path that a checkout would refuse"
ABSENT = "is not in this partial clone, and featlog fetches nothing"
LEADS_OUTSIDE = "is a link that leads out of the repository"
SUBMODULE = "is a submodule, whose files are not read"

_REFUSED_PARTS = ("", ".", "..", ".git")


class CommitCopy:
    """Writes only the files that differ from the last commit's, so the cache knows the others."""

    def __init__(self, repository: Repository, folder: Path) -> None:
        self._repository, self.folder = repository, folder
        self._files: dict[str, TreeEntry] = {}
        self._links: list[Path] = []
        self._lent: list[Path] = []
        self.skipped: dict[str, str] = {}
        """Gives the reason for each entry of the commit that the folder lacks."""

    @property
    def files(self) -> Iterable[str]:
        return self._files

    def show(self, commit: str) -> None:
        entries = self._usable(self._repository.entries(commit))
        wanted = {each.path: each for each in entries if not each.is_link}
        while self._lent:
            self._remove(self._lent.pop())
        # While files are written there is no link, so none of them can be written through one.
        while self._links:
            self._remove(self._links.pop())
        for path in [path for path, entry in self._files.items() if wanted.get(path) != entry]:
            del self._files[path]
            self._remove(self.folder / path)
        new = [entry for path, entry in wanted.items() if path not in self._files]
        for entry, chunks in self._with_contents(new):
            self._write(entry, chunks)
        self._link([each for each in entries if each.is_link])

    def lend(self, name: str, content: bytes) -> None:
        """Adds a file until the next commit is shown, unless this one has something in its way."""
        path = self.folder / name
        if real_path(path) == path:
            with suppress(FileExistsError, NotADirectoryError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as stream:
                    stream.write(content)
                self._lent.append(path)

    def _usable(self, entries: Sequence[TreeEntry]) -> list[TreeEntry]:
        self.skipped = {}
        for entry in entries:
            if any(part.lower() in _REFUSED_PARTS for part in entry.path.split("/")):
                self.skipped[entry.path] = UNSAFE
            elif entry.is_submodule:
                self.skipped[entry.path] = SUBMODULE
        return [each for each in entries if each.path not in self.skipped]

    def _with_contents(
        self, entries: Sequence[TreeEntry]
    ) -> Iterator[tuple[TreeEntry, Iterator[bytes]]]:
        contents = self._repository.contents([each.object for each in entries])
        for entry, chunks in zip(entries, contents, strict=True):
            if chunks is None:
                self.skipped[entry.path] = ABSENT
                continue
            yield entry, chunks
            for _ in chunks:  # The next object follows what a failed write has left.
                pass

    def _write(self, entry: TreeEntry, chunks: Iterator[bytes]) -> None:
        path = self.folder / entry.path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stream = path.open("xb")
        except OSError as error:
            self.skipped[entry.path] = f"can't be copied: {error.strerror}"
            return
        with stream:
            stream.writelines(chunks)
        self._files[entry.path] = entry

    def _link(self, entries: Sequence[TreeEntry]) -> None:
        for entry, chunks in self._with_contents(entries):
            path, target = self.folder / entry.path, os.fsdecode(next(chunks, b""))
            try:
                if real_path(path.parent) != path.parent:  # It lies below another link.
                    raise ValueError
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(target)
                self._links.append(path)
            except (OSError, ValueError):
                self.skipped[entry.path] = UNSAFE
        # Only now can it be told where a link through other links ends.
        for path in [x for x in self._links if not real_path(x).is_relative_to(self.folder)]:
            self._links.remove(path)
            self._remove(path)
            self.skipped[str(path.relative_to(self.folder))] = LEADS_OUTSIDE

    def _remove(self, path: Path) -> None:
        """Removes the folders that this leaves empty too, as a commit has none."""
        path.unlink()
        with suppress(OSError):
            for folder in PurePosixPath(path.relative_to(self.folder)).parents[:-1]:
                (self.folder / folder).rmdir()


@contextmanager
def commit_copy(repository: Repository, uses_cache: bool) -> Iterator[CommitCopy]:
    """Cached facts go by a file's path, so a repository gets the same folder in every run."""
    with ExitStack() as stack:
        parent = None
        with suppress(OSError):  # The run itself says that the cache can't be written.
            parent = stack.enter_context(_own_folder(repository)) if uses_cache else None
        parent = parent or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="featlog-")))
        folder = real_path(parent) / (repository.root.name or "root")
        folder.mkdir()
        yield CommitCopy(repository, folder)


@contextmanager
def _own_folder(repository: Repository) -> Iterator[Path]:
    """Locks the first of the repository's folders that no other run is using."""
    private_folder(home := users_store().folder / "revisions")
    name = hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:16]
    for number in count():
        with (home / f"{name}-{number}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            folder = home / f"{name}-{number}"
            shutil.rmtree(folder, ignore_errors=True)  # A run may have been killed.
            folder.mkdir(mode=0o700)
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
            return
