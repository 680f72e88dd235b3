"""Registers the front end that reads GCC's text dumps of GIMPLE."""

from collections.abc import Sequence
from typing import ClassVar

from ...project.languages import C
from ...toolchain.compiler import Stage
from ...toolchain.gcc import Gcc
from ...toolchain.invocation import DEBUG_FLAGS, NO_PRECOMPILED_HEADER
from ..front_end import FrontEnd, Job, UnitFacts


class GimpleDump(FrontEnd):
    name = "gimple_dump"
    compiler = Gcc
    languages: ClassVar = {C: [".c"]}
    schema = (
        "core",
        "gimple",
        "shared/signs.dl",
        "shared/estimates.dl",
        "shared/memory.dl",
        "plugin/declarations.dl",  # C has no classes, so stating none is stating them all.
    )

    def read(self, facts: UnitFacts) -> None:
        from .dump_unit import UnitReader

        UnitReader(facts, self.name).read()

    def notes(self, stage: Stage) -> list[str]:
        note = (
            f"before SSA form GCC does not declare its temporaries, so at stage `{stage.name}` "
            "features that depend on types may count too few"
        )
        return [] if stage.in_ssa else [note]

    def preprocessor_flags(self, job: Job) -> list[str]:
        return [*job.compile_flags(), *job.stage.flags]

    def added_flags(self, job: Job) -> list[Sequence[str]]:
        singles = ([flag] for flag in (*job.stage.flags, *DEBUG_FLAGS))
        return [*job.evening_flags(), *singles, NO_PRECOMPILED_HEADER]
