"""Explains how a tuple follows from the facts, or why none does."""

from .derivation_nodes import Absence, Aggregation, Derivation, Miss, Support
from .misses import why_not
from .proof_search import explain

__all__ = ["Absence", "Aggregation", "Derivation", "Miss", "Support", "explain", "why_not"]
