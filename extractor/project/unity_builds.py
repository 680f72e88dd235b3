"""Finds the sources that a build compiles by including them in others, as a unity build does."""

from collections.abc import Collection
from pathlib import Path

from .compilation_database import Entry
from .compiler_options import parse_options
from .folder_listing import why_unusable
from .header_names import header_names
from .languages import is_source
from .path_names import real_path

_SEARCHED = ("-iquote", "-I")


def included_among(entry: Entry, sources: Collection[Path]) -> set[Path]:
    """Gives those real paths of `sources` that an entry includes, perhaps under a condition."""
    options = parse_options(entry.flags)
    folders = [entry.directory / o.value for o in options if o.name in _SEARCHED and o.value]
    forced = [entry.directory / o.value for o in options if o.name == "-include" and o.value]
    seen: set[Path] = set()
    pending = [entry.source, *forced]
    while pending:
        if (real := real_path(path := pending.pop())) not in seen:
            seen.add(real)
            for name in _included_sources(path):
                places = (folder / name for folder in (path.parent, *folders))
                pending += [place for place in places if why_unusable(place) is None][:1]
    return {path for path in seen if path in sources} - {real_path(entry.source)}


def _included_sources(path: Path) -> list[str]:
    try:
        text = b"" if why_unusable(path) else path.read_bytes()
    except OSError:  # Compiling it will name the cause.
        return []
    return [name for name in header_names(text).names if is_source(name)]
