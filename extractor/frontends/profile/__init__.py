"""The front end that states what a training run has counted."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from ..base import Job, UnitFacts
from ..own_build import OwnBuild


@dataclass(frozen=True)
class Profile(OwnBuild):
    name = "profile"
    title = "the profile"
    schema = ("profile.dl",)
    needs_profile = True
    reads = (
        "block", "block_number", "bb_edge", "edge_flag", "instruction", "instruction_kind",
        "statement", "statement_location", "linkage_name",
    )  # fmt: skip

    def read(self, facts: UnitFacts) -> None:
        from .unit import add_counts  # A run on cached facts need not load it.

        add_counts(facts)

    def depends_on(self, job: Job) -> object:
        return super().depends_on(job), [(str(path), _digest(path)) for path in job.profiles]


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
