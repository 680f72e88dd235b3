"""Evaluates rules on NumPy's arrays, a whole column at a time. docs/engine.md has the method."""
