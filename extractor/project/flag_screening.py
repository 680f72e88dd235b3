"""Makes a compilation database's flags safe and fit for the user's compiler."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from .compiler_options import INPUT, PATH_OPTIONS, SEARCHED_PATH_OPTIONS, Option
from .flag_kinds import flag_pattern, stage_flags

_LOADS_CODE = flag_pattern("-B -specs -wrapper -fplugin* -iplugindir* -fmodule-mapper -foffload*")
_CLANG_ONLY = flag_pattern("""
    --analyze --config --driver-mode* --gcc-* --ld-path* --rtlib* --serialize-diagnostics --stdlib*
    --target --unwindlib* -Qunused-arguments -R* -Xanalyzer -Xarch_* -Xclang -arch -cc1
    -cxx-isystem -emit-llvm -gcc-toolchain -iframework -include-pch -index-* -integrated-as
    -isystem-after -ivfsoverlay -no-integrated-as -nobuiltininc -nostdlibinc -resource-dir
    -rtlib=* -stdlib=* -target -unwindlib=*
    -mllvm -m*-version-min=* -mglobal-merge -mno-global-merge -mincremental-linker-compatible
    -moutline -mno-outline -mretpoline* -mspeculative-load-hardening -mstack-alignment=*
    -mstack-probe-size=* -mthread-model -mrelax-all -mno-relax-all
    -faddrsig -fansi-escape-codes -fapple-* -fblocks -fbracket-depth -fcaret-diagnostics
    -fcolor-diagnostics -fcomplete-member-pointers -fconstant-cfstrings -fcoverage-*
    -fcrash-diagnostics* -fcs-profile-generate -fdeclspec -fdenormal-fp-math -fembed-bitcode*
    -ferror-limit -fexperimental-* -ffile-compilation-dir -ffile-reproducible -fforce-*
    -ffp-exception-behavior -ffp-model -fglobal-isel -fhonor-* -fimplicit-module* -fintegrated-*
    -flimit-debug-info -fmacro-backtrace-limit -fms-compatibility* -fmsc-version -fobjc-*
    -fopenmp-targets -fopenmp-version -fpascal-strings -fpass-plugin
    -fsanitize-blacklist -fsanitize-ignorelist -fsanitize-cfi-* -fsanitize-memory-*
    -fsanitize-minimal-runtime -fsanitize-address-use-after-return -fsave-optimization-record=*
    -fslp-vectorize -fspell-checking -fsplit-lto-unit -fstack-size-section -fstandalone-debug
    -fstrict-float-cast-overflow -fstrict-return -ftime-trace* -funique-* -fvectorize
    -fwhole-program-vtables -fxray-*
""")
_STEERS_CLANG = flag_pattern("""
    --analyze --config* --ld-path* --serialize-diagnostics -Xanalyzer -Xarch_* -Xopenmp-* -Xcuda-*
    -Xoffload-* -cc1* -ccc-* -emit-* -include-pch -index-* -ivfsoverlay -fpass-plugin -ftime-trace*
    -fcrash-diagnostics* -fembed-* -fproc-stat-report -foptimization-record-* -fthin-link-bitcode
    -save-stats*
""")
# What goes past clang's driver must be one word that only sets an option.
_PASSED_ON = re.compile(r"-[\w-]+(=[\w,.+-]*)?$")
_UNSAFE_INSIDE = re.compile(
    "load|plugin|emit|dump|print|file|path|dir|output|pch|stats|view|dot|dependency|record|trace"
    r"|^-(o|[EIDUSx]|i\w+|M\w*|mllvm|target-\w+|triple|fsyntax-only|analyze.*|ast.*|rewrite.*|verify)$"
)
_CLANG_SANITIZER = re.compile(
    r"-f(no-)?sanitize[\w-]*=(.*,)?(memory|cfi|fuzzer|dataflow|safe-stack|integer(?!-)|implicit-"
    r"|unsigned-|nullability|function|local-bounds|array-bounds)"
)


@dataclass
class Screened:
    kept: list[Option] = field(default_factory=list)
    dropped: list[tuple[str, str]] = field(default_factory=list)
    """Pairs each reason, which ends the phrase "flags that ...", with a dropped flag."""


Screen = Callable[[Iterable[Option]], Screened]


def screen_for_gcc(options: Iterable[Option]) -> Screened:
    # Clang's -fopenmp also names a run-time library.
    plain = (Option("-fopenmp") if x.name.startswith("-fopenmp=") else x for x in options)
    return _screen(plain, _unfit_for_gcc)


def screen_for_clang(options: Iterable[Option]) -> Screened:
    return _screen(options, _unfit_for_clang)


def _screen(options: Iterable[Option], why_unfit: Callable[[Option], str | None]) -> Screened:
    screened = Screened()
    for option in map(_defused, options):
        if reason := _unsafe(option) or why_unfit(option):
            screened.dropped.append((reason, str(option)))
        elif option.name != INPUT:
            screened.kept.append(option)
    return screened


def _defused(option: Option) -> Option:
    if option.name.startswith("-Wno-error="):
        # GCC refuses -Wno-error=x for a warning that it lacks, but accepts any -Wno-x.
        return replace(option, name=option.name.replace("error=", "", 1))
    is_path = option.name in PATH_OPTIONS or option.name in SEARCHED_PATH_OPTIONS
    if is_path and option.value and option.value.startswith("@"):
        return replace(option, value=f"./{option.value}")
    return option


def _unsafe(option: Option) -> str | None:
    value = option.value or ""
    # The compiler proper would read a value such as @x as a response file that nobody screened.
    if _LOADS_CODE.match(option.name) or value.startswith("@"):
        return "could load code"
    if option.name == INPUT and value.startswith(("`", "$")):
        return "only a shell could expand"
    return None


def _unfit_for_gcc(option: Option) -> str | None:
    if _CLANG_ONLY.match(option.name) or _CLANG_SANITIZER.match(option.name):
        return "only clang knows"
    return _ambiguous(option)


def _unfit_for_clang(option: Option) -> str | None:
    if option.name in ("-Xclang", "-mllvm"):
        value = option.value or ""
        is_safe = _PASSED_ON.match(value) and not _UNSAFE_INSIDE.search(value)
        return None if is_safe else "could load code or write files"
    return (
        "could load code or write files" if _STEERS_CLANG.match(option.name) else _ambiguous(option)
    )


def _ambiguous(option: Option) -> str | None:
    """Refuses a value that a compiler which groups the words otherwise would take for a flag."""
    value = option.value or ""
    is_like_a_flag = option.separator == " " and value.startswith("-") and value != "-"
    if is_like_a_flag and stage_flags(option.words(), keep_optimisation=True):
        return "could load code"
    return None
