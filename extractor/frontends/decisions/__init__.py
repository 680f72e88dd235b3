"""Registers the front ends that state what the compiler did in the user's own build."""

from collections.abc import Sequence
from typing import ClassVar

from ...project.languages import CXX, OPENCL, C, suffixes_of
from ...toolchain.llvm_compilers import Clang
from ..front_end import Job, UnitFacts
from ..own_build import OwnBuild


class Decisions(OwnBuild):
    name = "decisions"
    title = "GCC's reports"
    schema = ("decisions.dl",)

    def read(self, facts: UnitFacts) -> None:
        from .gcc_records import add_records

        if facts.job.keep is None:  # The unit's first reading has them all.
            add_records(facts)

    def build_notes(self, jobs: Sequence[Job]) -> list[str]:
        notes = []
        flags = {flag for job in jobs for flag in job.unit.flags}
        if not any(flag.startswith("-O") and flag != "-O0" for flag in flags):
            notes.append("the labels are those of a build that does not optimise; add `-- -O2`")
        if any(flag.startswith(("-flto", "-fprofile-use", "-fauto-profile")) for flag in flags):
            notes.append("the labels are those of a build without link-time or profile feedback")
        return notes


class Remarks(Decisions):
    name = "remarks"
    title = "clang's remarks"
    compiler = Clang
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, OPENCL)}

    def read(self, facts: UnitFacts) -> None:
        from .llvm_remarks import add_remarks

        add_remarks(facts)
