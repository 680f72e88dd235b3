"""The front end that states what a training run has counted."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ...project.languages import CXX, FORTRAN, C, suffixes_of
from ..base import FrontEnd, Job, UnitFacts


@dataclass(frozen=True)
class Profile(FrontEnd):
    name = "profile"
    title = "the profile"
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, FORTRAN)}
    schema = ("profile.dl",)
    finds_rows = False
    repeats_build = True
    needs_profile = True
    reads = (
        "block", "block_number", "bb_edge", "edge_flag", "instruction", "instruction_kind",
        "statement", "statement_location", "linkage_name",
    )  # fmt: skip

    def read(self, facts: UnitFacts) -> None:
        from .unit import add_counts  # A run on cached facts need not load it.

        add_counts(facts)

    def depends_on(self, job: Job) -> object:
        return job.all_flags(), [(str(path), _digest(path)) for path in job.profiles]

    def preprocessor_flags(self, job: Job) -> list[str] | None:
        return None if job.unit.language == FORTRAN else job.all_flags()


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
