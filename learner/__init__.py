"""Fits and evaluates models on arrays, and knows nothing of compilers."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach_stub(__name__, __file__)

# Users may rely on these. The other names of the stub are for featlog's own folders.
__all__ = ["NearestNeighbour", "Portfolio", "Recommender"]
