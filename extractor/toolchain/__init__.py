"""Finds, identifies and runs compilers."""
