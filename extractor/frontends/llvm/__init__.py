"""The front ends that read LLVM's IR: from a file, or as clang makes it of a source file."""

from typing import ClassVar

from ...project.compiler_options import word_set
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
    # dialects/llvm/ derives the estimates and the states and sets of memory.
    schema = ("core", "gimple", "plugin", "llvm")
    lacks = word_set("""
    unsigned_type gcc_loop_depth call_flag pointer_alignment user_class class_location base_class
    virtual_base final_class member_function member_flag vtable_entry virtual_call template_instance
    reference_type array_descriptor exception_region region_parent region_landing region_handler
    handler_type handler_start instruction_region
""")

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
