"""Writes files that appear whole, runs processes that end with their use, and frees memory."""

import ctypes
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from signal import SIGKILL
from typing import Any, BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Writes beside the file that `path` leads to, and takes its place once all is written."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".featlog-{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(target)
    finally:
        with suppress(OSError):
            temporary.unlink()


def private_folder(path: Path) -> None:
    """Makes a folder, and any missing one above it, for the user alone."""
    for folder in (*reversed(path.parents), path):
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)


def release_free_memory() -> None:
    """Returns freed memory to the system. glibc keeps that of each thread from the others."""
    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def supervised(words: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a command. Whatever is left of it, and of its children, is killed at the end."""
    with subprocess.Popen(words, **{"stdin": subprocess.DEVNULL, **options}) as process:
        try:
            yield process
        finally:
            if options.get("start_new_session"):
                kill_group(process.pid)
            elif process.poll() is None:
                kill_descendants(process.pid)
                process.kill()


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, SIGKILL)


def kill_descendants(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
