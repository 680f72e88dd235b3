"""Reads rule files and follows their includes."""

import codecs
import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path

from ..library_cache import Shelf
from ..rule_errors import Location, RuleError, Source, did_you_mean
from . import tree


def read_items(
    paths: Sequence[Path], library: Path | None, include_dirs: Sequence[Path] = ()
) -> list[tree.Item]:
    """Gives the items of all the files, in order, with each include replaced by what it names."""
    return read_files(paths, library, include_dirs)[0]


def read_files(
    paths: Sequence[Path],
    library: Path | None,
    include_dirs: Sequence[Path] = (),
    lazily: bool = False,
    shelf: Shelf | None = None,
) -> tuple[list[tree.Item], Hashable, list[Path]]:
    reader = _Reader(library, include_dirs, lazily, shelf)
    items = [item for path in paths for item in reader.read(Path(path), None, reader.seen)]
    key = (library, lazily, tuple(paths), tuple(reader.contents))
    return items, key, [path for path, _, _ in reader.contents]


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


@lru_cache(maxsize=256)
def _parse_library(
    path: Path, data: bytes, lazily: bool, shelf: Shelf | None
) -> tuple[tree.Item, ...]:
    source = Source(path, decode(data), in_library=True)
    parse = partial(_parse, source, lazily)
    return shelf.recall(source, "", parse) if shelf else parse()


def _parse(source: Source, lazily: bool = False) -> tuple[tree.Item, ...]:
    from .rule_parser import parse_program

    return parse_program(source, lazily=lazily)


class _Reader:
    def __init__(
        self, library: Path | None, include_dirs: Sequence[Path], lazily: bool, shelf: Shelf | None
    ) -> None:
        self.lazily, self.shelf = lazily, shelf
        self.library = library.resolve() if library else None
        self.search_path = [*include_dirs, *([library] if library else [])]
        self.real = cache(lambda path: Path(os.path.realpath(path)))
        self.found: dict[tuple[Path, str], Path] = {}
        self.seen: set[Path] = set()
        self.marked_once: set[Path] = set()
        self.open_files: list[Path] = []
        self.contents: list[tuple[Path, Path, bytes]] = []

    def read(self, path: Path, included_at: Location | None, seen: set[Path]) -> list[tree.Item]:
        real_path = self.real(path)
        if real_path in self.marked_once:
            return []
        try:
            data = path.read_bytes()
        except OSError as error:
            cause = "it is a folder" if path.is_dir() else error.strerror
            message = f"cannot read the rule file {path}: {cause}"
            raise (included_at.error(message) if included_at else RuleError(message)) from None
        self.contents.append((path, real_path, data))
        if real_path in seen or real_path in self.open_files:
            return []
        seen.add(real_path)
        if self.library is not None and real_path.is_relative_to(self.library):
            parsed = _parse_library(path, data, self.lazily, self.shelf)
        else:
            parsed = _parse(self.source(path, decode(data)))
        self.open_files.append(real_path)
        items = list(self.expand(parsed, seen))
        self.open_files.pop()
        return items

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
        folders = [include.at.path.parent, *self.search_path]
        candidates = [folder / include.path for folder in folders]
        try:
            found = [path for path in candidates if path.exists()]
        except OSError as error:
            raise include.at.error(f"cannot look for `{include.path}`: {error.strerror}") from None
        # A user's `loops.dl` that includes "loops.dl" means the library's, not itself.
        if found:
            return next((x for x in found if self.real(x) != self.open_files[-1]), found[0])
        parent = Path(include.path).parent
        nearby = [str(parent / p.name) for path in candidates for p in path.parent.glob("*.dl")]
        raise include.at.error(
            f"cannot find `{include.path}`",
            did_you_mean(include.path, nearby) or f"looked in {', '.join(map(str, folders))}",
        )
