"""Defines clang, and the stand-in for whichever compiler wrote an IR file."""

import os
import re
import shlex
import shutil
from collections.abc import Collection, Iterable, Sequence
from typing import Self

from ..errors import FeatlogError
from ..project import Project
from ..project.compiler_options import Option
from ..project.flag_kinds import PREPROCESSED_FLAG
from ..project.flag_screening import Screened, screen_for_clang
from ..project.languages import CXX
from .clang_flags import is_kept_for_clang, without_unknown_flags
from .compiler import FIXED_STAGES, AbsentWords, Compiler, Stage
from .driver import Driver, locate

LLVMLITE_HINT = "install featlog with its extra, as in `pip install '.[llvm]'`"
AS_GIVEN = "given"
UNTOUCHABLE = re.compile(rb"^(attributes #\d+ = \{.*?) noinline(.*?) optnone", re.MULTILINE)
# At -O0 clang would mark all functions `noinline`, and none `inline`. Markers of lifetimes would
# bring blocks that nobody wrote, and contraction would hide multiplications and additions.
_FRONT_END_ONLY = (
    "-O1", "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers",
    "-ffp-contract=off", "-fno-discard-value-names",
)  # fmt: skip
_AS_AT_O0 = ("-U__OPTIMIZE__", "-D__NO_INLINE__")
_TO_SSA = ("sroa",)
# As near as llvmlite's passes come to GCC's early ones. It has no inliner for small functions.
_CLEANING = (
    "always_inliner", "sroa", "simplify_cfg", "new_gvn", "sccp", "simplify_cfg", "aggressive_dce",
)  # fmt: skip
_GCC_WORDS = {
    "opcode": AbsentWords(
        r"\w+_(expr|cst|decl|ref)|ssa_name", "use `operation`, which all compilers share"
    ),
    "edge_flag": AbsentWords(
        "dfs_back|irreducible_loop|loop_exit|executable",
        "use `back_edge`, `irreducible_region` or `natural_loop_exit`",
    ),
    "operand_kind": AbsentWords(
        "memory_state|parm_decl|result_decl", "use `virtual_use` or `variable`"
    ),
}


class Clang(Driver):
    name = kind_title = "clang"
    oldest_tested = 14
    version_macros = ("__clang_major__", "__clang_minor__", "__clang_patchlevel__")
    absent_words = _GCC_WORDS

    @classmethod
    def find(cls, command: str | os.PathLike[str]) -> Self:
        path, report = locate(command)
        if "__clang__" not in report.macros:
            raise FeatlogError(f"`{command}` is not clang")
        return cls.of(path, report)

    def stage(self, name: str) -> Stage:
        if name == "source":
            return Stage(name, "", (*_FRONT_END_ONLY, *_AS_AT_O0), llvm_passes=_TO_SSA)
        if name in FIXED_STAGES:
            return Stage(name, "", _FRONT_END_ONLY, llvm_passes=_CLEANING)
        return _as_given(name, self)

    @staticmethod
    def screen(options: Iterable[Option]) -> Screened:
        return screen_for_clang(options)

    @staticmethod
    def keeps(option: Option, keep_optimisation: bool) -> bool:
        return is_kept_for_clang(option, keep_optimisation)

    def stage_flags(self, flags: Sequence[str], *, keep_optimisation: bool) -> list[str]:
        kept = super().stage_flags(flags, keep_optimisation=keep_optimisation)
        return [flag for flag in kept if flag != PREPROCESSED_FLAG]

    def lenient_flags(self, language: str) -> list[str]:
        return ["-std=gnu++17" if language == CXX else "-std=gnu17", "-Wno-everything"]

    def adapted(self, project: Project, users_flags: Collection[str]) -> Project:
        return without_unknown_flags(project, self, users_flags)

    def advice_on(self, program: str, clang_target: str) -> str | None:
        if "clang" in program and not shutil.which(program):
            return None
        return f"give `--cc {shlex.quote(program)}` to get that build's values"


class GivenIr(Compiler):
    """Stands for IR as given. Each module has its own producer, so the version is the reader's."""

    name = "llvm"
    kind_title = "LLVM IR"
    absent_words = _GCC_WORDS

    @classmethod
    def find(cls, command: str | os.PathLike[str]) -> Self:
        if (version := llvmlite_version()) is None:
            raise FeatlogError(f"reading LLVM IR needs llvmlite: {LLVMLITE_HINT}")
        return cls(version=f"through llvmlite {version}", build=version)

    def stage(self, name: str) -> Stage:
        return Stage(name, llvm_passes=_TO_SSA) if name in FIXED_STAGES else _as_given(name, self)


def _as_given(name: str, compiler: Compiler) -> Stage:
    if name not in (AS_GIVEN, "optimized"):
        stages = f"{', '.join(FIXED_STAGES)} or {AS_GIVEN}"
        raise FeatlogError(f"unknown stage `{name}`. With {compiler.title}, a stage is {stages}.")
    return Stage(AS_GIVEN, uses_own_flags=True, has_discarded_functions=False)


def open_to_passes(ir: bytes) -> bytes:
    """Removes the marks with which clang at -O0 keeps every pass away from a function."""
    return UNTOUCHABLE.sub(rb"\1\2", ir)


def llvmlite_version() -> str | None:
    try:
        from llvmlite import __version__
    except ImportError:
        return None
    return str(__version__)
