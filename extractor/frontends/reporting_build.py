"""Repeats the user's build once for all the front ends that read what the compiler reports."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from ..errors import Problem
from ..project.error_hints import first_error
from ..toolchain.invocation import scratch_folder
from ..toolchain.processes import CompileError
from .front_end import Job, UnitFacts, UnreadableError
from .own_build import OwnBuild


class ReportingBuild(OwnBuild):
    """The first of a job's front ends of this kind compiles, and has each read its reports."""

    @abstractmethod
    def reporting_flags(self, folder: Path) -> Sequence[str]:
        """Gives the flags that make the compiler write reports to the folder."""

    @abstractmethod
    def read_reports(self, facts: UnitFacts, folder: Path) -> None: ...

    def read(self, facts: UnitFacts) -> None:
        from ..toolchain.rebuilding import rebuild

        job = facts.job
        sharing = [each for each in job.front_ends if isinstance(each, ReportingBuild)]
        # A unit is read again only for its discarded functions, and the build has none of them.
        if self is not sharing[0] or job.keep is not None:
            return
        with scratch_folder() as folder:
            flags = [flag for each in sharing for flag in each.reporting_flags(folder)]
            try:
                facts.note_files(rebuild(job, flags, folder))
                for each in sharing:
                    each.read_reports(facts, folder)
            except CompileError as error:
                said = first_error(job.unit, str(error), job.names)[0]
                message = f"has no labels, since it does not compile with all its flags: {said}"
                raise UnreadableError(Problem(facts.result.file, message)) from None

    def build_notes(self, jobs: Sequence[Job]) -> list[str]:
        flags = {flag for job in jobs for flag in job.unit.flags}
        if any(flag.startswith("-O") and flag != "-O0" for flag in flags):
            return []
        return ["the labels are those of a build that does not optimise; add `-- -O2`"]
