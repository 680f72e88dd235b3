"""Turns code into facts, and facts into tables, relations and graphs. `Extractor` is the way in."""

from typing import TYPE_CHECKING

from .options import Options

if TYPE_CHECKING:
    from .extractor import Extractor

__all__ = ["Extractor", "Options"]


# Worker processes import this package, and need little of it.
def __getattr__(name: str) -> object:
    if name != "Extractor":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    from .extractor import Extractor

    return Extractor
