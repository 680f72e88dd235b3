"""Parses preprocessed C. `__init__.pyi` lists what the C rewriter may use."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
