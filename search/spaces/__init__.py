"""What can be searched. Each space is one class, and nothing else knows which it has."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .base import Space

_CLASSES = {
    "flags": "flags.space.FlagSpace",
    "functions": "functions.space.FunctionSpace",
    "source": "source.SourceSpace",
    "passes": "passes.PassSpace",
}


def space_named(name: str) -> "type[Space]":
    """Only that one is loaded."""
    module, _, own_name = _CLASSES[name].rpartition(".")
    found: type[Space] = getattr(import_module(f".{module}", __name__), own_name)
    return found
