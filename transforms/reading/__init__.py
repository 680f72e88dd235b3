"""Reads the functions of a file into trees that remember how the user spelled them."""
