"""Registers the C parser as a front end."""

import importlib.util
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import ClassVar

from ...project import stage_flags
from ...project.languages import C
from ...toolchain.gcc import Gcc
from ...toolchain.invocation import SOURCE_FLAGS
from ..front_end import FrontEnd, Job, UnitFacts, code_digest


class CSource(FrontEnd):
    name = "c_source"
    compiler = Gcc
    title = "the C parser"
    languages: ClassVar = {C: [".c"]}
    schema = ("core/types.dl", "core/functions.dl", "shared/signs.dl", "source")

    def read(self, facts: UnitFacts) -> None:
        from .source_unit import read_source

        read_source(facts, self.name)

    def identity(self) -> str:
        return super().identity() + code_digest(_parser_folder())

    def preprocessor_flags(self, job: Job) -> list[str]:
        return [*stage_flags(job.unit.flags, keep_optimisation=False), *SOURCE_FLAGS]

    def added_flags(self, job: Job) -> list[Sequence[str]]:
        return [[flag] for flag in SOURCE_FLAGS]


@cache
def _parser_folder() -> Path:
    """Finds pycparser's folder without importing it, which is slow."""
    spec = importlib.util.find_spec("pycparser")
    assert spec and spec.origin
    return Path(spec.origin).parent
