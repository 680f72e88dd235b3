"""Turns the text of rule files into syntax trees."""

from . import tree

__all__ = ["tree"]
