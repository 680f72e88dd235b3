"""The engine for few facts: a statement of SQL costs more than it takes for a whole small file."""
