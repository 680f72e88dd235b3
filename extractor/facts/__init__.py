"""Writes, packs, links and caches facts."""
