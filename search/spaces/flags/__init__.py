"""Defines the space of GCC's flags, and ways to draw from it."""
