import difflib
import os
import re
import shlex
import shutil
from typing import Self

from ..errors import FeatlogError
from ..project.build_command import program_of
from ..project.languages import CXX
from .compiler import FIXED_STAGES, Stage
from .driver import INSTALL_HINT, Driver, locate
from .invocation import NO_BACK_END, NO_OUTPUT, NO_PRECOMPILED_HEADER, PLAIN_MESSAGES, source_words
from .processes import CompileError

# At -O0 GCC keeps unused functions, and the inliner, which runs after the dump, may refuse one.
_NO_INLINER = "-fdisable-tree-einline"
# Passes that GCC 4.4 did not have, and that change the shape of the CFG.
_NEWER_THAN_MILEPOST = ("ethread", "evrp", "phiopt1", "iftoswitch")
_TREE_PASS = re.compile(r"^ *tree-(\S+) +: +(?:ON|OFF)", re.MULTILINE)
_FIRST_PASS_WITH_BLOCKS = "cfg"
_FIRST_STRICT = 14
_FIRST_SSA_PASS = "ssa"
_NAME = re.compile(r"(?:(?P<target>.+)-)?(?P<kind>g?cc|g\+\+|c89|c99|clang(?:\+\+)?)(?P<rest>.*)")


class Gcc(Driver):
    name = "gcc"
    kind_title = "GCC"
    oldest_tested = 11
    version_macros = ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__")
    rebuild_flags = PLAIN_MESSAGES
    plain_header_flags = NO_PRECOMPILED_HEADER

    @classmethod
    def find(cls, command: str | os.PathLike[str] = "gcc") -> Self:
        path, report = locate(command)
        if "__clang__" in report.macros:
            raise FeatlogError(f"`{command}` is clang, and this command needs GCC. {INSTALL_HINT}")
        return cls.of(path, report)

    def stage(self, name: str) -> Stage:
        if name == "early":
            return Stage(name, "release_ssa", ("-O1", *NO_BACK_END), is_local=True)
        if name == "source":
            return Stage(name, "fixup_cfg2", ("-O0", *NO_BACK_END, _NO_INLINER), is_local=True)
        passes = self._tree_passes()
        if name == "milepost":
            disabled = [f"-fdisable-tree-{new}" for new in _NEWER_THAN_MILEPOST if new in passes]
            flags = ("-O3", "-fno-partial-inlining", "-fno-ipa-sra", "-fno-ipa-icf", *disabled)
            return Stage(name, "fre3", flags)
        return self._pass_stage(name, passes)

    def lenient_flags(self, language: str) -> list[str]:
        if language == CXX:
            return ["-fpermissive"]
        return ["-std=gnu17", "-fpermissive"] if self.major >= _FIRST_STRICT else ["-std=gnu17"]

    def advice_on(self, program: str, clang_target: str) -> str | None:
        name = _NAME.fullmatch(program_of(program))
        if name is None:
            return f"if that is a GCC, give `--cc {shlex.quote(program)}`"
        if name["kind"].startswith("clang"):
            machine = clang_target or name["target"] or self.target
            if machine.partition("-")[0] == self.target.partition("-")[0]:
                return (
                    "code that tests for clang is read as GCC sees it, unless you give `--cc clang`"
                )
            gcc = f"{machine.replace('-unknown-', '-')}-gcc"
            return f"give the GCC for that target, as in `--cc {shlex.quote(gcc)}`"
        if shutil.which(program):
            return f"give `--cc {shlex.quote(program)}` to get that build's values"
        if name["target"] and name[0] == program_of(self.path):
            return None
        return f"it is not on this machine: install it, and give `--cc {shlex.quote(name[0])}`"

    def _pass_stage(self, name: str, passes: list[str]) -> Stage:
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
        close = instances or difflib.get_close_matches(name, [*FIXED_STAGES, *passes])
        suggestion = f" Did you mean {' or '.join(close)}?" if close else ""
        raise FeatlogError(
            f"unknown stage `{name}`.{suggestion} A stage is source, early, milepost, or a tree "
            "pass "
            f"of GCC {self.version}, which `gcc -O2 -fdump-passes -c x.c` lists."
        )

    def _tree_passes(self) -> list[str]:
        try:
            listing = self.run(["-O2", "-fdump-passes", *NO_OUTPUT, *source_words(os.devnull)])
        except CompileError as error:
            raise FeatlogError(f"{self.path} can't list its passes: {error}") from None
        return _TREE_PASS.findall(listing)
