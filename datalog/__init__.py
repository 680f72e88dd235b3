"""Loads, checks and evaluates Datalog with Soufflé's syntax and meaning."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach_stub(__name__, __file__)

# Users may rely on these. The other names of the stub are for featlog's own folders.
__all__ = [
    "Column", "Database", "DatalogError", "EvaluationError", "Limits", "Location", "Relation",
    "RuleError", "RuleSet", "TypeInfo", "evaluate", "load_rules",
]  # fmt: skip
