"""Chooses and checks the places where `tune` leaves its files."""

import itertools
import os
from collections.abc import Sequence
from pathlib import Path

from featlog.extractor import FeatlogError


def check_folder(output: Path, reason: str) -> None:
    existing = next(path for path in (output, *output.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise FeatlogError(f"{reason}, so {output} must be a writable folder")


def free_name(stem: str, suffix: str, paths: Sequence[str]) -> Path:
    # Inside a folder that is being tuned, it would pass for one of the sources the next time.
    is_inside = any(Path.cwd().is_relative_to(os.path.realpath(path)) for path in paths)
    start = f".tuned/{stem}" if is_inside else stem
    names = (Path(f"{start}.tuned{n if n > 1 else ''}{suffix}") for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
