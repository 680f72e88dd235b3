"""Holds what the front ends that repeat the user's own build have in common."""

from typing import ClassVar

from ..project.languages import CXX, FORTRAN, C, suffixes_of
from ..toolchain.compiler import Compiler
from ..toolchain.gcc import Gcc
from .front_end import FrontEnd, Job


class OwnBuild(FrontEnd):
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, FORTRAN)}
    compiler: ClassVar[type[Compiler]] = Gcc
    finds_rows = False
    repeats_build = True

    def depends_on(self, job: Job) -> object:
        return job.all_flags()

    def preprocessor_flags(self, job: Job) -> list[str] | None:
        return None if job.unit.language == FORTRAN else job.all_flags()
