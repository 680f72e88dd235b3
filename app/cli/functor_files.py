"""Loads the Python files that `--functors` names."""

import runpy
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from featlog.extractor import FeatlogError


def functions_in(paths: Sequence[Path] | None) -> dict[str, Callable[..., Any]]:
    found: dict[str, Callable[..., Any]] = {}
    for path in paths or ():
        try:
            names = runpy.run_path(str(path))
        except Exception as error:  # It is the user's own code.
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(path)]
            place = f"{path}:{lines[-1]}" if lines else path
            raise FeatlogError(f"can't load {place}: {type(error).__name__}: {error}") from None
        found |= {name: each for name, each in names.items() if callable(each)}
    return found
