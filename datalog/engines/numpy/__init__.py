"""Evaluates rules on NumPy's arrays, a whole column at a time.

Facts are mostly small, dense integers, so most joins are lookups in a plain array. And a step costs
microseconds where a statement of SQL costs milliseconds, which counts with thousands of rules.
"""
