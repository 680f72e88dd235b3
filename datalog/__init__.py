"""Loads, checks and evaluates Datalog with Soufflé's syntax and meaning."""

from .engines.limits import Limits
from .errors import DatalogError, EvaluationError, Location, RuleError
from .evaluation import Database, evaluate
from .ruleset import RuleSet, load_rules
from .schema import Column, Relation, TypeInfo

__all__ = [
    "Column",
    "Database",
    "DatalogError",
    "EvaluationError",
    "Limits",
    "Location",
    "Relation",
    "RuleError",
    "RuleSet",
    "TypeInfo",
    "evaluate",
    "load_rules",
]
