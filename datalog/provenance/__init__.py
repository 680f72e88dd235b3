"""Explains how a tuple follows from the facts, or why none does."""

from .derivation import Absence, Aggregation, Derivation, Miss, Support
from .explain import explain
from .misses import why_not

__all__ = ["Absence", "Aggregation", "Derivation", "Miss", "Support", "explain", "why_not"]
