"""Registers the front ends that state the machine code of the user's own build."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from ...project.flag_kinds import assembler_flags, debug_levels, unrepeated_flag
from ...project.languages import CXX, C, suffixes_of
from ...toolchain.invocation import CLANG_QUIET
from ...toolchain.llvm_compilers import Clang
from ..front_end import Job, UnitFacts
from ..reporting_build import ReportingBuild

# This is the least that tells where inlined code comes from. A later `-gdwarf` would raise it.
_DEBUG_FLAGS = ("-gdwarf-4", "-g1")


class MachineCode(ReportingBuild):
    name = "machine"
    title = "GCC's machine code"
    schema: ClassVar[tuple[str, ...]] = ("machine/code.dl", "machine/rtl.dl")

    def reporting_flags(self, folder: Path) -> Sequence[str]:
        inlinings = f"-fdump-ipa-clones={folder / 'clones'}"
        return ["-w", "-dP", "-dA", *_DEBUG_FLAGS, "-fcallgraph-info=su", inlinings]

    def read_reports(self, facts: UnitFacts, folder: Path) -> None:
        from .machine_facts import add_gcc_code

        add_gcc_code(facts, folder)

    def depends_on(self, job: Job) -> object:
        flags = job.unit.flags
        return super().depends_on(job), assembler_flags(flags), unrepeated_flag(flags)


class ClangMachineCode(MachineCode):
    name = "clang_machine"
    title = "clang's machine code"
    compiler = Clang
    languages: ClassVar = {language: suffixes_of(language) for language in (C, CXX)}
    schema = ("machine/code.dl", "machine/clang.dl")

    def reporting_flags(self, folder: Path) -> Sequence[str]:
        linkage_names = "-fdebug-info-for-profiling"
        return ["-fverbose-asm", *_DEBUG_FLAGS, linkage_names, *CLANG_QUIET]

    def read_reports(self, facts: UnitFacts, folder: Path) -> None:
        from .machine_facts import add_clang_code

        add_clang_code(facts, folder)

    def depends_on(self, job: Job) -> object:
        return super().depends_on(job), debug_levels(job.unit.flags)
