"""Registers the front end that has a GCC plugin state the facts of C, C++ and Fortran."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from ...project.languages import CXX, FORTRAN, C, suffixes_of
from ...toolchain.compiler import Compiler
from ...toolchain.gcc import Gcc
from ...toolchain.invocation import NO_PRECOMPILED_HEADER
from ..front_end import FrontEnd, Job, UnitFacts
from .plugin_build import check_installed, plugin_for


@dataclass(frozen=True)
class GimplePlugin(FrontEnd):
    name = "gimple_plugin"
    title = "the GCC plugin"
    compiler = Gcc
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, FORTRAN)}
    schema = ("core", "shared", "gimple", "plugin")
    can_keep_ahead = True

    built: Path | None = None
    """This is the plugin on the sending machine. A cluster's worker may need its own."""

    def prepare(self, compiler: Compiler, language: str) -> "GimplePlugin":
        check_installed(compiler, language)
        return GimplePlugin(plugin_for(compiler))

    def read(self, facts: UnitFacts) -> None:
        from .plugin_unit import read_unit

        read_unit(facts, self._plugin(facts.job.compiler))

    def precompiling_flags(self, compiler: Compiler) -> list[str]:
        return [f"-fplugin={self._plugin(compiler)}"]

    def _plugin(self, compiler: Compiler) -> Path:
        return self.built if self.built and self.built.exists() else plugin_for(compiler)

    def preprocessor_flags(self, job: Job) -> list[str] | None:
        if job.unit.language == FORTRAN:
            return None
        return [*job.compile_flags(), *job.stage.flags]

    def added_flags(self, job: Job) -> list[Sequence[str]]:
        return [*job.evening_flags(), *([flag] for flag in job.stage.flags), NO_PRECOMPILED_HEADER]
