"""Feature vectors from C, C++ and Fortran, defined in Datalog."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from featlog._api import (
        Code,
        FeatlogError,
        FeatlogWarning,
        FeatureTable,
        Graph,
        extract,
        graph,
        relations,
    )
    from featlog._embedding import Embedding
    from featlog._transformer import FeatureExtractor

__all__ = [
    "Code",
    "Embedding",
    "FeatlogError",
    "FeatlogWarning",
    "FeatureExtractor",
    "FeatureTable",
    "Graph",
    "extract",
    "graph",
    "relations",
]


# Worker processes and `featlog --help` import this package, and need none of the heavy libraries.
def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'featlog' has no attribute '{name}'")
    module = {"Embedding": "_embedding", "FeatureExtractor": "_transformer"}.get(name, "_api")
    return getattr(import_module(f"featlog.{module}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
