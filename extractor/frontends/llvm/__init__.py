"""Registers the front ends that read LLVM's IR, from a file or as clang makes it."""

from typing import ClassVar

from ...project.languages import CXX, LLVM_IR, OPENCL, C, suffixes_of
from ...toolchain.compiler import Compiler
from ...toolchain.invocation import CLANG_QUIET
from ...toolchain.llvm_compilers import LLVMLITE_HINT, Clang, GivenIr, llvmlite_version
from ..front_end import FrontEnd, Job, UnavailableError, UnitFacts


class LlvmIr(FrontEnd):
    name = "llvm_ir"
    title = "LLVM"
    compiler: ClassVar[type[Compiler]] = GivenIr
    languages: ClassVar = {LLVM_IR: suffixes_of(LLVM_IR)}
    schema = (
        "core",
        "llvm",
        "shared/inline.dl",
        "shared/throwing.dl",
        "shared/symbols.dl",
        "shared/estimates.dl",  # The rules in dialects/llvm/ derive this file and the next.
        "shared/memory.dl",
    )

    def prepare(self, compiler: Compiler, language: str) -> FrontEnd:
        if llvmlite_version() is None:
            raise UnavailableError("llvmlite is not installed", LLVMLITE_HINT)
        return self

    def read(self, facts: UnitFacts) -> None:
        from .ir_unit import read_ir

        read_ir(facts)

    def identity(self) -> str:
        return f"{super().identity()} {llvmlite_version()}"


class ClangSource(LlvmIr):
    name = "clang"
    compiler = Clang
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX, OPENCL)}

    def read(self, facts: UnitFacts) -> None:
        from .ir_unit import read_source

        read_source(facts, [*self.preprocessor_flags(facts.job), "-g", *CLANG_QUIET])

    def preprocessor_flags(self, job: Job) -> list[str]:
        return [*job.compile_flags(), *job.stage.flags]
