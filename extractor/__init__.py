"""Turns code into facts, and facts into tables, relations and graphs. `Extractor` is the way in."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
