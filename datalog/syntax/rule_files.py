"""Reads rule files and follows their includes."""

import codecs
import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from ..library_cache import Shelf
from ..rule_errors import Findings, Location, RuleError, Source, did_you_mean, noting
from . import tree

Packages = Callable[[str], Path | None]
"""This finds the main file of an installed package, by the name that an include has for it."""


@dataclass(frozen=True)
class RuleFile:
    """Names a rule file, with all that it takes to read it."""

    path: Path
    text: str | None = None
    """Holds the rules, if they are not to be read from `path`."""
    include_dirs: tuple[Path, ...] = ()
    is_package: bool = False

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __str__(self) -> str:
        return str(self.path)


class Reading(NamedTuple):
    items: list[tree.Item]
    """Holds the items of all the files, in order, with each include replaced by what it names."""
    key: Hashable
    files: list[Path]
    sources: dict[Path, Source]
    """Holds the user's files, by their real paths."""


def read_items(
    paths: Sequence[Path | RuleFile], library: Path | None, packages: Packages | None = None
) -> list[tree.Item]:
    return read_files(paths, library, packages=packages).items


def read_files(
    paths: Sequence[Path | RuleFile],
    library: Path | None,
    lazily: bool = False,
    shelf: Shelf | None = None,
    packages: Packages | None = None,
    findings: Findings | None = None,
) -> Reading:
    roots = tuple(each if isinstance(each, RuleFile) else RuleFile(Path(each)) for each in paths)
    reader = _Reader(roots, library, lazily, shelf, packages, findings)
    items = [item for root in roots for item in reader.read_root(root)]
    key = (library, lazily, roots, tuple(reader.contents))
    return Reading(items, key, [path for path, _, _ in reader.contents], reader.sources)


def decode(data: bytes, legacy: str = "latin-1") -> str:
    """Decodes UTF-8, or UTF-16 after its byte-order mark. Any other line is taken as `legacy`."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    return "\n".join(_decode_line(line, legacy) for line in lines)


def _decode_line(line: bytes, legacy: str) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode(legacy, "replace")


@lru_cache(maxsize=1024)
def _parse_library(
    path: Path, library: Path, data: bytes, lazily: bool, shelf: Shelf | None
) -> tuple[tree.Item, ...]:
    source = Source(path, decode(data), in_library=True)
    source.library = library
    parse = partial(_parse, source, lazily)
    return shelf.recall(source, "", parse) if shelf else parse()


def _parse(source: Source, lazily: bool = False) -> tuple[tree.Item, ...]:
    from .rule_parser import parse_program

    return parse_program(source, lazily=lazily)


class _Reader:
    def __init__(
        self,
        roots: Sequence[RuleFile],
        library: Path | None,
        lazily: bool,
        shelf: Shelf | None,
        packages: Packages | None,
        findings: Findings | None,
    ) -> None:
        self.lazily, self.shelf, self.packages, self.findings = lazily, shelf, packages, findings
        self.library = library.resolve() if library else None
        self.last_folders = [library] if library else []
        self.search_path = self.last_folders
        self.real = cache(lambda path: Path(os.path.realpath(path)))
        self.found: dict[tuple[Path, str], Path] = {}
        self.seen: set[Path] = set()
        self.marked_once: set[Path] = set()
        self.open_files: list[Path] = []
        self.contents: list[tuple[Path, Path, bytes]] = []
        self.sources: dict[Path, Source] = {}
        self.texts = {self.real(root.path): root.text for root in roots}
        self.package_files = {self.real(root.path) for root in roots if root.is_package}

    def read_root(self, root: RuleFile) -> list[tree.Item]:
        self.search_path = [*root.include_dirs, *self.last_folders]
        with noting(self.findings, "*"):
            return self.read(root.path, None, self.seen)
        return []

    def read(self, path: Path, included_at: Location | None, seen: set[Path]) -> list[tree.Item]:
        real_path = self.real(path)
        if included_at and real_path in self.sources and not included_at.source.in_library:
            included_at.source.includes.append(self.sources[real_path])
        if real_path in self.marked_once:
            return []
        try:
            text = self.texts.get(real_path)
            data = path.read_bytes() if text is None else text.encode(errors="replace")
        except OSError as error:
            cause = "it is a folder" if path.is_dir() else error.strerror
            message = f"cannot read the rule file {path}: {cause}"
            raise (included_at.error(message) if included_at else RuleError(message)) from None
        self.contents.append((path, real_path, data))
        if real_path in seen or real_path in self.open_files:
            return []
        seen.add(real_path)
        if self.library is not None and real_path.is_relative_to(self.library):
            parsed = _parse_library(path, self.library, data, self.lazily, self.shelf)
        else:
            parsed = self.parse_own(self.source(path, decode(data)), included_at)
        self.open_files.append(real_path)
        items = list(self.expand(parsed, seen))
        self.open_files.pop()
        return items

    def parse_own(self, source: Source, included_at: Location | None) -> tuple[tree.Item, ...]:
        real_path = self.real(source.path)
        self.sources.setdefault(real_path, source)
        if included_at:
            included_at.source.includes.append(source)
            source.package = included_at.source.package
        if real_path in self.package_files:
            source.package = real_path
        if self.findings is None:
            return _parse(source)
        from .recovery import parse_leniently

        return parse_leniently(source, self.findings)

    def source(self, path: Path, text: str) -> Source:
        from . import macros

        folders = self.search_path[: -1 if self.library else None]
        if not macros.needs_expanding(path, text, folders, set()):
            return Source(path, text)
        source = macros.expanded(path, text, folders, self.library)
        others = dict.fromkeys(
            file for file, _ in source.origins if file != path and file.is_file()
        )
        self.contents += [(file, self.real(file), file.read_bytes()) for file in others]
        self.seen.update(map(self.real, others))
        return source

    def expand(self, items: Iterable[tree.Item], seen: set[Path]) -> Iterator[tree.Item]:
        for item in items:
            if isinstance(item, tree.Include):
                with noting(self.findings, "*"):
                    asked = item.at.path.parent, item.path
                    if asked not in self.found or not item.at.source.in_library:
                        self.found[asked] = self.find(item)
                    yield from self.read(self.found[asked], item.at, seen)
            elif isinstance(item, tree.Once):
                self.marked_once.add(self.open_files[-1])
            elif isinstance(item, tree.Component):
                # Two components may each include the same file, unless it says `.once`.
                yield item._replace(items=tuple(self.expand(item.items, set())))
            else:
                yield item

    def find(self, include: tree.Include) -> Path:
        is_sealed = include.at.source.in_library or include.at.source.package
        folders = [include.at.path.parent, *(self.last_folders if is_sealed else self.search_path)]
        candidates = [folder / include.path for folder in folders]
        try:
            found = [
                path for path in candidates if path.exists() or self.texts.get(self.real(path))
            ]
        except OSError as error:
            raise include.at.error(f"cannot look for `{include.path}`: {error.strerror}") from None
        # A user's `loops.dl` that includes "loops.dl" means the library's, not itself.
        if found:
            return next((x for x in found if self.real(x) != self.open_files[-1]), found[0])
        if installed := self.packages and self.packages(include.path):
            self.package_files.add(self.real(installed))
            return installed
        parent = Path(include.path).parent
        nearby = [str(parent / p.name) for path in candidates for p in path.parent.glob("*.dl")]
        raise include.at.error(
            f"cannot find `{include.path}`",
            did_you_mean(include.path, nearby) or f"looked in {', '.join(map(str, folders))}",
        )
