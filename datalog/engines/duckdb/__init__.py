"""Compiles rules to SQL, and runs them on an embedded DuckDB."""
