"""Tells every transformation whether a rewrite is safe.

It errs towards "no". It takes the program to be free of undefined behaviour, and never relies on
types to tell memory apart.
"""
