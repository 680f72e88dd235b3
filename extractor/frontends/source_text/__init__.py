"""Registers the front ends that state the text of C and C++ functions, token by token."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from ...project.languages import CXX, OPENCL, C, suffixes_of
from ...toolchain.invocation import SOURCE_FLAGS
from ..front_end import FrontEnd, Job, UnitFacts


class Outline(FrontEnd):
    name = "outline"
    title = "the text of C or C++"
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, OPENCL)}
    schema: ClassVar[Sequence[str | Path]] = ("text/outline.dl",)
    finds_rows = False
    reads = ("function_location",)

    def read(self, facts: UnitFacts) -> None:
        from .text_facts import add_outlines

        add_outlines(facts)


class SourceTokens(Outline):
    """States every token too. The preprocessor tells which of them are macros."""

    name = "source_tokens"
    schema: ClassVar[Sequence[str | Path]] = ("text",)

    def read(self, facts: UnitFacts) -> None:
        from .text_facts import add_tokens

        add_tokens(facts, self.preprocessor_flags(facts.job))

    def preprocessor_flags(self, job: Job) -> list[str]:
        return [*job.compiler.stage_flags(job.unit.flags, keep_optimisation=False), *SOURCE_FLAGS]


class SourceTokensAlone(SourceTokens):
    """Reads a snippet that no compiler takes. It is never chosen for a file."""

    name = "source_tokens_alone"
    languages: ClassVar = {}
    schema = ("text", "core/functions.dl")
    finds_rows = True

    def read(self, facts: UnitFacts) -> None:
        from .text_facts import add_functions_and_tokens

        add_functions_and_tokens(facts)
