"""Registers the front ends that state what the compiler did in the user's own build."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from ...project.languages import CXX, OPENCL, C, suffixes_of
from ...toolchain.invocation import CLANG_QUIET
from ...toolchain.llvm_compilers import Clang
from ..front_end import Job, UnitFacts
from ..reporting_build import ReportingBuild


class Decisions(ReportingBuild):
    name = "decisions"
    title = "GCC's reports"
    schema = ("decisions.dl",)

    def reporting_flags(self, folder: Path) -> Sequence[str]:
        return ["-w", "-fsave-optimization-record", f"-fdump-ipa-visibility={folder / 'symbols'}"]

    def read_reports(self, facts: UnitFacts, folder: Path) -> None:
        from .gcc_records import add_records

        add_records(facts, next(folder.glob("*.opt-record.json.gz")), folder / "symbols")

    def build_notes(self, jobs: Sequence[Job]) -> list[str]:
        notes = super().build_notes(jobs)
        flags = {flag for job in jobs for flag in job.unit.flags}
        if any(flag.startswith(("-flto", "-fprofile-use", "-fauto-profile")) for flag in flags):
            notes.append("the labels are those of a build without link-time or profile feedback")
        return notes


class Remarks(Decisions):
    name = "remarks"
    title = "clang's remarks"
    compiler = Clang
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, OPENCL)}

    def reporting_flags(self, folder: Path) -> Sequence[str]:
        return [
            "-fsave-optimization-record=yaml",
            "-foptimization-record-passes=^(inline|always-inline|loop-vectorize|loop-unroll)$",
            f"-foptimization-record-file={folder / 'remarks'}",
            *CLANG_QUIET,
        ]

    def read_reports(self, facts: UnitFacts, folder: Path) -> None:
        from .llvm_remarks import add_remarks

        add_remarks(facts, folder / "remarks")
