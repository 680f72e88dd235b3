"""Searches over sequences of source transformations, or of LLVM passes."""
