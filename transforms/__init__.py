"""Applies the 14 source-to-source transformations of Agakov et al. (CGO 2006), Table 1.

version = load(unit, compiler).apply("4").apply("h")
version.text, version.key, version.report
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
