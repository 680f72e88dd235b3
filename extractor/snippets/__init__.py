"""Makes a snippet into a unit that the other front ends can read.

Inside this package, each character of a text is one byte of the snippet.
"""
