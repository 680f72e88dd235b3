"""Lists the source files below a folder."""

import os
import re
from collections import deque
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from .languages import language_of_file
from .path_names import real_path

_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_BUILD_MARKERS = ("CMakeCache.txt", "meson-private", "build.ninja")
_TOOL_FOLDERS = ("CMakeFiles", "meson-private", "meson-logs", "meson-info", "conftest.dir")
# What CMake, Meson, Autoconf, SCons and waf compile to find out about the compiler.
_PROBE = re.compile(
    r"/(CMakeFiles/([\d.]+[\w-]*|CMakeTmp|CMakeScratch)|meson-private|\.sconf_temp|\.conf_check_\w+)/"
    r"|/conftest\d*\.\w+$"
)
_NOT_SOURCES = ("._", ".#")  # macOS resource forks and Emacs locks, named after a source


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    """Lists the files in any known language, each real file once."""
    links: list[Path] = field(default_factory=list)
    dangling: list[Path] = field(default_factory=list)
    """Lists the links to nothing, other than those named like a source."""
    build_folders: list[Path] = field(default_factory=list)
    failures: list[tuple[Path, str]] = field(default_factory=list)


def is_skipped(folder: Path) -> bool:
    """Tells whether a folder holds a tool's files and not the user's."""
    return (
        folder.name.startswith(".")
        or folder.name in _TOOL_FOLDERS
        or any(os.path.exists(folder / marker) for marker in _ENVIRONMENT_MARKERS)
    )


def is_probe(path: Path) -> bool:
    return bool(_PROBE.search(str(path)))


def list_folder(
    root: Path, readable: Mapping[str, str], is_excluded: Callable[[Path], bool]
) -> Listing:
    """Lists the real folder `root`. `readable` has the language of each suffix that is read."""
    listing = Listing()
    seen: set[tuple[Path, str | None]] = set()
    # Links wait until the end, so that a file reached twice is taken under its own name.
    direct, links = deque([root]), deque[Path]()
    while direct or links:
        is_link = not direct
        path = (direct or links).popleft()
        is_folder = os.path.isdir(path)
        language = None if is_folder else readable.get(path.suffix) or language_of_file(path)
        real = real_path(path)
        if (real, language) in seen or (not is_folder and is_probe(Path(os.sep, path.name))):
            continue
        if is_folder:
            leads_back_up = is_link and real in (*root.parents, *real_path(path.parent).parents)
            if path != root and (leads_back_up or is_skipped(path)):
                continue
            if any(os.path.exists(path / marker) for marker in _BUILD_MARKERS):
                listing.build_folders.append(path)
            if is_excluded(path):
                continue
            for entry in _entries(path, listing, readable):
                (links if entry.is_symlink() else direct).append(Path(entry.path))
        elif is_excluded(path) or not _add_file(path, language, listing, readable):
            continue
        seen.add((real, language))
        if is_link:
            listing.links.append(path)
    listing.files.sort()
    return listing


def why_unusable(path: Path) -> str | None:
    """Tells why GCC could not read `path` as a source file, if it could not."""
    try:
        os.stat(path)
    except OSError as error:
        if os.path.islink(path):
            return "is a link that leads to no file"
        missing = isinstance(error, FileNotFoundError | NotADirectoryError)
        return "does not exist" if missing else f"can't be read: {error.strerror}"
    return None if os.path.isfile(path) else "is not a regular file"


def _entries(folder: Path, listing: Listing, suffixes: Container[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            wanted = [entry for entry in entries if _is_wanted(entry, suffixes)]
    except OSError as error:
        listing.failures.append((folder, f"the folder can't be read: {error.strerror}"))
        return []
    return sorted(wanted, key=lambda entry: entry.name)


def _is_wanted(entry: os.DirEntry[str], suffixes: Container[str]) -> bool:
    if entry.name.startswith(_NOT_SOURCES):
        return False
    path = Path(entry.name)
    is_code = path.suffix in suffixes or bool(language_of_file(path))
    return is_code or entry.is_symlink() or entry.is_dir()


def _add_file(
    path: Path, language: str | None, listing: Listing, readable: Mapping[str, str]
) -> bool:
    cause = why_unusable(path)
    if cause is None and language:
        listing.files.append(path)
        return True
    if cause and language in readable.values():
        listing.failures.append((path, cause))
    elif not os.path.exists(path) and not path.name.startswith("."):
        listing.dangling.append(path)
    return False
