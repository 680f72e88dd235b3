"""Searches for good builds, and logs what was tried."""
