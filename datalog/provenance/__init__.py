"""Explains how a tuple follows from the facts, or why none does."""

from .derivation_nodes import Absence, Aggregation, Derivation, Miss, Support
from .misses import why_not
from .proof_search import explain, path_to

__all__ = [
    "Absence",
    "Aggregation",
    "Derivation",
    "Miss",
    "Support",
    "explain",
    "path_to",
    "why_not",
]
