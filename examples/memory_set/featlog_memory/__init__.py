"""Holds the rules of the set `memory`."""
