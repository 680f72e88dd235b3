"""Applies the 14 source-to-source transformations of Agakov et al. (CGO 2006), Table 1.

version = load(unit, compiler).apply("4").apply("h")
version.text, version.key, version.report
"""

from .catalog import TRANSFORMATIONS
from .version import Note, Version, load

__all__ = ["TRANSFORMATIONS", "Note", "Version", "load"]
