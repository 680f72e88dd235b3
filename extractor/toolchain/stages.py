"""The points in a compiler's pipeline where facts can be taken."""

import difflib
import os
import re
from dataclasses import dataclass

from ..errors import FeatlogError
from .compiler import GCC, LLVM, CompileError, Compiler
from .invocation import NO_OUTPUT, source_words

# With -flto, GCC stops before its back end, which more than halves its time.
NO_BACK_END = ("-flto", "-fno-fat-lto-objects")
# At -O0 GCC keeps unused functions, and the inliner, which runs after the dump, may refuse one.
_NO_INLINER = "-fdisable-tree-einline"
# Passes that GCC 4.4 did not have, and that change the shape of the CFG.
_NEWER_THAN_MILEPOST = ("ethread", "evrp", "phiopt1", "iftoswitch")
_TREE_PASS = re.compile(r"^ *tree-(\S+) +: +(?:ON|OFF)", re.MULTILINE)
_FIRST_PASS_WITH_BLOCKS = "cfg"
_FIRST_SSA_PASS = "ssa"

AS_GIVEN = "given"
_FIXED = ("source", "early", "milepost")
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


@dataclass(frozen=True)
class Stage:
    name: str
    gcc_pass: str
    flags: tuple[str, ...] = ()
    uses_own_flags: bool = False
    """Whether the project's optimisation flags apply."""
    in_ssa: bool = True
    is_local: bool = False
    """Whether it comes before the passes that make a function depend on its callers."""
    llvm_passes: tuple[str, ...] = ()
    """Those that run on unoptimised IR, by llvmlite's names."""


def find_stage(name: str, compiler: Compiler) -> Stage:
    if compiler.name != GCC:
        return _llvm_stage(name, compiler)
    if name == "early":
        return Stage(name, "release_ssa", ("-O1", *NO_BACK_END), is_local=True)
    if name == "source":
        return Stage(name, "fixup_cfg2", ("-O0", *NO_BACK_END, _NO_INLINER), is_local=True)
    passes = _tree_passes(compiler)
    if name == "milepost":
        disabled = [f"-fdisable-tree-{newer}" for newer in _NEWER_THAN_MILEPOST if newer in passes]
        flags = ("-O3", "-fno-partial-inlining", "-fno-ipa-sra", "-fno-ipa-icf", *disabled)
        return Stage(name, "fre3", flags)
    return _pass_stage(name, passes, compiler)


def _llvm_stage(name: str, compiler: Compiler) -> Stage:
    if name in (AS_GIVEN, "optimized"):
        return Stage(AS_GIVEN, "", uses_own_flags=True)
    if name not in _FIXED:
        stages = f"{', '.join(_FIXED)} or {AS_GIVEN}"
        raise FeatlogError(f"unknown stage `{name}`. With {compiler.title}, a stage is {stages}.")
    if compiler.name == LLVM:
        return Stage(name, "", llvm_passes=_TO_SSA)
    if name == "source":
        return Stage(name, "", (*_FRONT_END_ONLY, *_AS_AT_O0), llvm_passes=_TO_SSA)
    return Stage(name, "", _FRONT_END_ONLY, llvm_passes=_CLEANING)


def _pass_stage(name: str, passes: list[str], compiler: Compiler) -> Stage:
    first = passes.index(_FIRST_PASS_WITH_BLOCKS)
    if name in passes[first:]:
        in_ssa = passes.index(name) >= passes.index(_FIRST_SSA_PASS)
        return Stage(name, name, uses_own_flags=True, in_ssa=in_ssa)
    if name in (*passes, "original", "gimple"):
        raise FeatlogError(
            f"stage `{name}` comes before GCC has made basic blocks; "
            "use `--stage source` for the code closest to the source"
        )
    instances = [known for known in passes if re.fullmatch(re.escape(name) + r"\d+", known)]
    close = instances or difflib.get_close_matches(name, ["source", "early", "milepost", *passes])
    suggestion = f" Did you mean {' or '.join(close)}?" if close else ""
    raise FeatlogError(
        f"unknown stage `{name}`.{suggestion} A stage is source, early, milepost, or a tree pass "
        f"of GCC {compiler.version}, which `gcc -O2 -fdump-passes -c x.c` lists."
    )


def _tree_passes(compiler: Compiler) -> list[str]:
    try:
        listing = compiler.run(["-O2", "-fdump-passes", *NO_OUTPUT, *source_words(os.devnull)])
    except CompileError as error:
        raise FeatlogError(f"{compiler.path} can't list its passes: {error}") from None
    return _TREE_PASS.findall(listing)
