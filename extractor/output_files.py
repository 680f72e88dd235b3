"""Checks, before any work is done, that a file can be written, and then writes it whole."""

import os
import stat
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from featlog.datalog import replacing

from .errors import FeatlogError
from .options import PathLike


def check_output(
    path: PathLike, suffixes: Collection[str] | None, inputs: Iterable[Path] = ()
) -> None:
    """Raises if `path` can't be written or is among `inputs`. Without `suffixes`, any will do."""
    with reported(path):
        if cause := _obstacle(path, suffixes, inputs):
            raise OSError(cause)


@contextmanager
def writing(path: PathLike, suffixes: Collection[str] | None) -> Iterator[BinaryIO]:
    """Opens a file to replace, so that a failure leaves the old one whole."""
    check_output(path, suffixes)
    with reported(path), replacing(Path(path)) as stream:
        yield stream


def _obstacle(
    path: PathLike, suffixes: Collection[str] | None, inputs: Iterable[Path]
) -> str | None:
    if "\0" in os.fspath(path):
        return "a file name can't hold a null character"
    if os.path.isdir(path) or os.fspath(path).endswith(os.sep):
        return f"it is a folder; name a file, such as features{next(iter(suffixes or ['']))}"
    if suffixes and (suffix := Path(path).suffix).lower() not in suffixes:
        cause = f"unknown extension '{suffix}'" if suffix else "it has no extension"
        return f"{cause}; use one of {', '.join(suffixes)}"
    target = Path(os.path.realpath(path))
    try:
        if not stat.S_ISREG(target.stat().st_mode):
            return "it is not a regular file"
        if not os.access(target, os.W_OK):  # A rename would replace it regardless.
            return "the file is read-only"
        if any(other.exists() and target.samefile(other) for other in inputs):
            return "it is an input of this command"
    except FileNotFoundError:
        if not target.parent.is_dir():
            folder = target.parent if os.path.islink(path) else Path(path).parent
            return f"the folder {folder} does not exist"
    with tempfile.TemporaryFile(dir=target.parent):
        return None


@contextmanager
def reported(path: PathLike) -> Iterator[None]:
    """Turns an `OSError` into an error that names `path`."""
    try:
        yield
    except OSError as error:
        message = f"can't write {os.fspath(path)}: {error.strerror or error}"
        raise FeatlogError(os.fsencode(message).decode("utf-8", "backslashreplace")) from None
