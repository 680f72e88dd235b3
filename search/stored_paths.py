"""Names other files in a model or a log, so that the folder which holds them all can move."""

import os
from collections.abc import Callable
from pathlib import Path

from featlog.extractor.project import real_path


def stored_name(path: str, holder: Path) -> str:
    return os.path.relpath(path, real_path(holder).parent) if os.path.isabs(path) else path


def named_path(name: str, holder: Path) -> Path:
    return Path(os.path.normpath(real_path(holder).parent / name))


def find_moved(name: str, holder: Path, fits: Callable[[Path], bool]) -> Path | None:
    parts = [part for part in Path(name).parts if part not in (os.sep, os.pardir)]
    starts = [*real_path(holder).parents, Path.cwd()]
    places = (start.joinpath(*parts[cut:]) for cut in range(len(parts)) for start in starts)
    return next((place for place in places if os.path.exists(place) and fits(place)), None)
