"""Fits and evaluates models on arrays, and knows nothing of compilers."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .baselines import NearestNeighbour, Portfolio
    from .recommender import Recommender

__all__ = ["NearestNeighbour", "Portfolio", "Recommender"]


# The other modules of this package need none of these, nor what they import.
def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'featlog.learner' has no attribute '{name}'")
    module = ".recommender" if name == "Recommender" else ".baselines"
    return getattr(import_module(module, __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
