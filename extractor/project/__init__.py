"""Finds the source files that a user means, and the flags that they need."""

from featlog.extractor.project.discovery import discover
from featlog.extractor.project.flags import ignored_flags, stage_flags, target_flags
from featlog.extractor.project.hints import compile_problem
from featlog.extractor.project.model import Program, Project, Unit
from featlog.extractor.project.names import PathNames

__all__ = [
    "PathNames",
    "Program",
    "Project",
    "Unit",
    "compile_problem",
    "discover",
    "ignored_flags",
    "stage_flags",
    "target_flags",
]
