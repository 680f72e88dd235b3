"""The front end that has a GCC plugin state the facts. It reads C, C++ and Fortran."""

from collections.abc import Sequence
from typing import ClassVar

from ...project.languages import CXX, FORTRAN, C, suffixes_of
from ...toolchain.compiler import Compiler
from ...toolchain.invocation import NO_PRECOMPILED_HEADER
from ..base import FrontEnd, Job, UnitFacts
from .building import check_installed


class GimplePlugin(FrontEnd):
    name = "gimple_plugin"
    title = "the GCC plugin"
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, FORTRAN)}
    schema = ("core", "gimple", "plugin")

    def prepare(self, compiler: Compiler, language: str) -> None:
        check_installed(compiler, language)

    def read(self, facts: UnitFacts) -> None:
        from .unit import read_unit  # A run on cached facts need not load it.

        read_unit(facts)

    def preprocessor_flags(self, job: Job) -> list[str] | None:
        if job.unit.language == FORTRAN:
            return None
        return [*job.compile_flags(), *job.stage.flags]

    def added_flags(self, job: Job) -> list[Sequence[str]]:
        return [*job.evening_flags(), *([flag] for flag in job.stage.flags), NO_PRECOMPILED_HEADER]
