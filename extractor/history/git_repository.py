"""Reads commits with Git's plumbing, which applies no filter, hook, monitor or text conversion."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from featlog.datalog import supervised

from ..errors import FeatlogError
from ..project.path_names import printable, real_path

MOST_FILES = 1_000_000

_SETTINGS = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "core.warnAmbiguousRefs=false")
# A partial clone would fetch what it lacks, with a program that its configuration names. An empty
# list of protocols stops that in the versions of Git that do not know the first variable.
_VARIABLES = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
# A hook that runs featlog has these set for its own repository.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE")
_CHUNK_BYTES = 2**20


class TreeEntry(NamedTuple):
    path: str
    mode: str
    object: str

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"


@dataclass(frozen=True)
class Repository:
    root: Path
    """This is the real folder of the work tree, or that of a bare repository."""

    @classmethod
    def around(cls, path: Path) -> "Repository":
        """Finds the repository of a file or folder, which need not exist any more."""
        real = real_path(path)
        inner = cls(next(each for each in (real, *real.parents) if each.is_dir()))
        try:
            is_bare = inner._lines("rev-parse", "--is-inside-work-tree") != ["true"]
            found = inner._output(
                "rev-parse", "--absolute-git-dir" if is_bare else "--show-toplevel"
            )
        except FeatlogError as error:
            raise FeatlogError(f"{printable(path)}: {error}") from None
        return cls(real_path(Path(found.removesuffix("\n"))))

    def commits(self, revisions: Sequence[str]) -> list[str]:
        """Gives the hashes in the order of `revisions`, and those of a range oldest first."""
        return list(dict.fromkeys(each for asked in revisions for each in self._commits(asked)))

    def commit(self, revision: str) -> str:
        """Gives the hash of the one commit that `revision` names."""
        with suppress(FeatlogError):
            if not revision.startswith(("-", "^")) and "\0" not in revision:
                # `:/text` would take a suffix for more text.
                (found,) = self._lines("rev-parse", "--verify", "--quiet", revision)
                return self._lines("rev-parse", "--verify", "--quiet", f"{found}^{{commit}}")[0]
        raise FeatlogError(f"`{printable(revision)}` names no commit of {printable(self.root)}")

    def _commits(self, revision: str) -> list[str]:
        if ".." not in revision or revision.startswith(":/"):
            return [self.commit(revision)]
        dots = "..." if "..." in revision else ".."
        ends = dots.join(self.commit(end or "HEAD") for end in revision.split(dots, 1))
        if found := self._lines("rev-list", "--topo-order", "--reverse", ends, "--"):
            return found
        raise FeatlogError(
            f"the range `{printable(revision)}` has no commit; the older end is first"
        )

    def entries(self, commit: str) -> list[TreeEntry]:
        """Lists the files, links and submodules of a commit."""
        with self._started("ls-tree", "-r", "-z", "--full-tree", commit) as git:
            assert git.stdout is not None
            records = list(islice(_records(git.stdout), MOST_FILES + 1))
            if len(records) > MOST_FILES:
                raise FeatlogError(f"the commit has more than {MOST_FILES:,} files")
            if git.wait():
                raise FeatlogError(
                    "the repository lacks a folder of the commit, and none is fetched"
                )
        split = (os.fsdecode(record).partition("\t") for record in records)
        return [TreeEntry(path, *about.split()[::2]) for about, _, path in split]

    def contents(self, objects: Sequence[str]) -> Iterator[Iterator[bytes] | None]:
        """Gives each object in chunks, which must be used up in turn, or None if it is absent."""
        done = 0
        while done < len(objects):  # Git may end at an object that it is not allowed to fetch.
            with self._started("cat-file", "--batch", stdin=subprocess.PIPE, bufsize=0) as git:
                assert git.stdin is not None and git.stdout is not None
                for name in objects[done:]:
                    done += 1
                    with suppress(BrokenPipeError):
                        git.stdin.write(f"{name}\n".encode())
                    header = git.stdout.readline().split()
                    if len(header) != 3:
                        yield None
                        break
                    yield _chunks(git.stdout, int(header[2]))
                    git.stdout.read(1)
                git.stdin.close()
                git.wait()

    def _lines(self, *arguments: str) -> list[str]:
        return self._output(*arguments).splitlines()

    def _output(self, *arguments: str) -> str:
        with self._started(*arguments, stderr=subprocess.PIPE) as git:
            output, said = git.communicate()
        if git.returncode:
            cause = printable(os.fsdecode(said)).strip().removeprefix("fatal: ")
            raise FeatlogError(f"Git says: {cause}")
        return os.fsdecode(output)

    @contextmanager
    def _started(self, *arguments: str, **options: int) -> Iterator[subprocess.Popen[bytes]]:
        settings = (word for each in _SETTINGS for word in ("-c", each))
        words = ["git", "--no-pager", *settings, "-C", str(self.root), *arguments]
        inherited = {k: x for k, x in os.environ.items() if k not in _OF_ANOTHER_REPOSITORY}
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL} | options
        if not shutil.which("git"):
            raise FeatlogError(
                "reading a revision needs the program `git`, which is not on the PATH"
            )
        with supervised(words, env=inherited | _VARIABLES, **streams) as git:
            yield git


def _records(stream: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := stream.read(_CHUNK_BYTES):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from whole


def _chunks(stream: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (chunk := stream.read(min(size, _CHUNK_BYTES))):
            raise FeatlogError("Git stopped in the middle of a file; see `git fsck`")
        size -= len(chunk)
        yield chunk
