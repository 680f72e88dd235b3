"""Registers the front end that states what a training run has counted."""

from dataclasses import dataclass
from pathlib import Path

from ...project.profile_files import NOTES, digest_of
from ..front_end import Job, UnitFacts
from ..own_build import OwnBuild


@dataclass(frozen=True)
class Profile(OwnBuild):
    name = "profile"
    title = "the profile"
    schema = ("profile.dl",)
    needs_profile = True
    reads = (
        "block", "block_number", "next_block", "bb_edge", "edge_flag", "instruction_kind", "opcode",
        "statement", "statement_location", "linkage_name", "function_name", "function_location",
        "direct_call", "virtual_definition",
    )  # fmt: skip

    def read(self, facts: UnitFacts) -> None:
        from .profile_unit import add_counts

        add_counts(facts)

    def depends_on(self, job: Job) -> object:
        # Notes beside a file of counts are read even if `--profile` names only that file.
        beside = (path.with_suffix(NOTES) for path in job.profiles)
        files = sorted({*job.profiles, *filter(Path.is_file, beside)})
        return super().depends_on(job), digest_of(files), repr(job.profile_context)
