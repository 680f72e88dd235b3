"""Tells which of a project's flags reach GCC, when featlog takes facts and when it builds."""

import fnmatch
import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from .compiler_options import INPUT, Option, option_words, parse_options

PREPROCESSED_FLAG = "-fpreprocessed"

Keeps = Callable[[Option, bool], bool]

_HIDE_MACROS = (PREPROCESSED_FLAG, "-fdirectives-only")
_WILDCARDS = frozenset("*?[")


class FlagPattern:
    """Matches any of some globs. One regular expression for them all is slow to compile."""

    def __init__(self, globs: Sequence[str]) -> None:
        self._words = {glob for glob in globs if _WILDCARDS.isdisjoint(glob)}
        self._prefixes = tuple(
            glob[:-1] for glob in globs if glob.endswith("*") and _WILDCARDS.isdisjoint(glob[:-1])
        )
        self._others = {*globs} - self._words - {f"{prefix}*" for prefix in self._prefixes}
        self.match = lru_cache(maxsize=4096)(self._match)

    def _match(self, flag: str) -> bool:
        return (
            flag in self._words
            or flag.startswith(self._prefixes)
            or any(fnmatch.fnmatchcase(flag, glob) for glob in self._others)
        )


def flag_pattern(globs: str) -> FlagPattern:
    """Makes a pattern in which `-fname` stands for `-fno-name` and `-fname=value` too."""
    spellings: list[str] = []
    for glob in globs.split():
        spellings.append(glob)
        if glob.startswith("-f") and "=" not in glob:
            spellings += [f"{glob}=*", f"-fno-{glob[2:]}", f"-fno-{glob[2:]}=*"]
    return FlagPattern(spellings)


_OUTPUT = """
    -o -c -S -E -x -M* -P -C -CC -d* -save-temps* -aux-info -time -time=* -pipe -no-integrated-cpp
    --output-pch* -- -fsyntax-only -fdump-* -fstack-usage -fcallgraph-info -fopt-info*
    -fsave-optimization-record -fdirectives-only -fpch-* -fdeps-* -fmodules* -fmodule-[hlmov]* -J
    -fmodule-implicit-inline -fcompare-debug* -fverbose-asm -frecord-gcc-switches -fself-test
    -fada-spec-parent -fc-prototypes*
"""
_MESSAGES = """
    -W* -pedantic* -v -H -Q -Q[ny] -### -print-* -pass-exit-codes -version -quiet --help* --version*
    --target-help --completion* -fdiagnostics-* -fmessage-length -fmax-errors -fshow-column
    -ftabstop -fanalyzer* -f*-report -f*-report-* -fstats -fdbg-cnt-list -fsched-verbose
    -fira-verbose -freport-bug -fhelp -ftarget-help -fversion -ftrack-macro-expansion
"""
_DEBUG_INFORMATION = """
    -g* -fdebug-* -femit-struct-debug-* -femit-class-debug-always -feliminate-* -fvar-tracking*
    -fmerge-debug-strings -fdwarf2-cfi-asm -fworking-directory -f*-prefix-map -fno-keep-*
"""
_LINKING = """
    -l -L -T* -e -u -z -r -s -n -N -Xlinker -Xassembler -shared* -static* -pie -no-pie -rdynamic
    -symbolic -nostdlib* -nostartfiles -nodefaultlibs -nolibc -framework -rpath -install_name
    -fuse-ld -fuse-linker-plugin -ffat-lto-objects -flto-* -flinker-output -fresolution
    -export-dynamic
"""
_LINK_TIME_AND_PROFILING = """
    -flto -fwpa -fltrans* -p -pg --coverage -coverage -fprofile* -fauto-profile* -ftest-coverage
    -fbranch-probabilities -fcondition-coverage -fpath-coverage* -profile -fwhole-program
"""
_DISTURBS = flag_pattern(
    _OUTPUT + _MESSAGES + _DEBUG_INFORMATION + _LINKING + _LINK_TIME_AND_PROFILING
)
_LINKS = flag_pattern(_LINKING + " -Wl,*")
# A database's other flags for the linker could load code or write files.
_LINK_SWITCHES = flag_pattern("""
    -Wl,--gc-sections -Wl,-gc-sections -nostartfiles -nostdlib -nodefaultlibs -nolibc
""")
_SHAPES_OBJECT = flag_pattern(
    _DEBUG_INFORMATION
    + _LINK_TIME_AND_PROFILING
    + "-flto-* -ffat-lto-objects -frecord-gcc-switches -fdirectives-only -Q[ny]"
)
# A build of featlog's writes only to its own folder.
_WRITES_ELSEWHERE = flag_pattern("-gsplit-dwarf -fprofile-note -fprofile-report -fdebug-cpp")
_ASSEMBLER_OUTPUT = re.compile(r"-a[cdghilmns]*(=.*)?|--?MD=.*|-o.+|@.*")
_ASSEMBLER_OUTPUT_WITH_VALUE = ("--MD", "-MD", "-o")
_CHANGES_CODE_ELSEWHERE = flag_pattern(_LINK_TIME_AND_PROFILING)
_CHANGES_MACHINE_CODE = flag_pattern("""
    -flto -fwhole-program -p -pg -profile --coverage -coverage -fprofile -fprofile-arcs
    -fprofile-generate -fprofile-use -fprofile-instr-generate -fprofile-instr-use
    -fprofile-sample-use -fauto-profile -fbranch-probabilities -fcondition-coverage -fpath-coverage
""")
_DEBUG_LEVEL = re.compile(r"-g(?:(?:gdb)?\d?|dwarf(?:-\d)?|line-tables-only|mlt)")

_DIALECT = """
    -fasm -fbuiltin -fbuiltin-* -fbuilding-libgcc -ffreestanding -fhosted -fgnu89-inline
    -fms-extensions -fplan9-extensions -fpermissive -fcond-mismatch -flax-vector-conversions
    -fallow-parameterless-variadic-functions -fgimple -fgnu-tm -fopenmp -fopenmp-simd -fopenacc
    -fopenacc-dim -fdollars-in-identifiers -fextended-identifiers -finput-charset -fexec-charset
    -fwide-exec-charset -fpreprocessed -fmax-include-depth -fsearch-include-path
    -fcanonical-system-headers -fpermitted-flt-eval-methods -fstrict-flex-arrays
"""
_SEMANTICS = """
    -fwrapv -fwrapv-pointer -ftrapv -fstrict-overflow -fstrict-aliasing -fexceptions
    -fnon-call-exceptions -fdelete-null-pointer-checks -ffinite-loops -fallow-store-data-races
    -fstrict-volatile-bitfields -fsemantic-interposition -fzero-init-padding-bits -ffast-math
    -fmath-errno -funsafe-math-optimizations -fassociative-math -freciprocal-math
    -ffinite-math-only -fsigned-zeros -ftrapping-math -frounding-math -fsignaling-nans
    -ffp-contract -ffp-int-builtin-inexact -fexcess-precision -ffloat-store -fcx-limited-range
    -fcx-fortran-rules -fcx-method -fsingle-precision-constant
"""
# -fcf-protection=none is here because some -m flags refuse a distribution's default.
_ABI = """
    -fsigned-char -funsigned-char -fsigned-bitfields -funsigned-bitfields -fshort-enums
    -fshort-wchar -fpack-struct -fsso-struct -fpcc-struct-return -freg-struct-return -fcommon
    -fpic -fPIC -fpie -fPIE -fplt -fvisibility -ftls-model -fleading-underscore -fabi-version
    -ffixed-* -fcall-used-* -fcall-saved-* -ftrampolines -ftrampoline-impl -fcf-protection=none
"""
_SETS_MEANING = flag_pattern(_DIALECT + _SEMANTICS + _ABI)
_CXX = """
    -fabi-compat-version -faccess-control -faligned-new -fchar8_t -fcheck-new -fconcepts*
    -fconstexpr-* -fcontract* -fcoroutines -felide-constructors -fenforce-eh-specs
    -fext-numeric-literals -fextern-tls-init -fgnu-keywords -fimmediate-escalation
    -fimplement-inlines -fimplicit-constexpr -fimplicit-inline-templates -fimplicit-templates
    -fnew-inheriting-ctors -fnew-ttp-matching -fnonansi-builtins -fnothrow-opt -foperator-names
    -frange-for-ext-temps -freflection -frtti -fsized-deallocation -fstrict-enums
    -fstrong-eval-order -ftemplate-depth* -fthreadsafe-statics -fuse-cxa-* -fvisibility-* -fweak
    -flifetime-dse -fdelete-dead-exceptions
"""
_FORTRAN = """
    -falign-commons -fall-intrinsics -fallow-* -fautomatic -fbackslash
    -fcoarray -fconvert -fcray-pointer -fd-lines-as-* -fdec* -fdefault-* -fdollar-ok
    -fexternal-blas -ff2c -ffree-* -fimplicit-none -finit-* -finteger-4-integer-8
    -fintrinsic-modules-path -fmax-array-constructor -fmax-identifier-length -fmax-stack-var-size
    -fmax-subrecord-length -fmodule-private -fpad-source -fpre-include -fprotect-parens
    -frange-check -freal-* -frealloc-lhs -frecord-marker -frecursive -frepack-arrays
    -fsecond-underscore -fsign-zero -funderscoring -funsigned
"""
_SETS_OTHER_LANGUAGES = flag_pattern(_CXX + _FORTRAN)

# Build systems add these by the dozen, and nobody expects them to change a feature.
_LAYOUT_ONLY = flag_pattern("""
    -ffunction-sections -fdata-sections -fomit-frame-pointer -f*unwind-tables -fident -falign-*
    -frandom-seed -fno-stack-* -fno-lto
""")
_TARGET = flag_pattern("""
    -m* -f* -O* -std=* -ansi -pthread -undef -E[BL] -G -B -specs --sysroot --no-sysroot-suffix
    -isysroot -isystem -idirafter -iprefix -iwithprefix -imultilib -imultiarch -nostdinc
    -no-canonical-prefixes -target --target --gcc-* -gcc-toolchain -stdlib=* --stdlib* -resource-dir
    -nobuiltininc -nostdlibinc -nostdinc++ -cxx-isystem -isystem-after -arch
""")


def is_kept(option: Option, keep_optimisation: bool) -> bool:
    name = option.name
    if name.startswith("-Wno-"):  # GCC 14 made errors of what old code does freely
        return True
    if name == INPUT or _DISTURBS.match(name):
        return False
    if keep_optimisation:
        return True
    if name == "-D":  # Of all hardening, only this is asked for with a macro.
        return (option.value or "").partition("=")[0] != "_FORTIFY_SOURCE"
    if not name.startswith(("-O", "-f", "--param")):
        return True
    return _SETS_MEANING.match(str(option)) or _SETS_OTHER_LANGUAGES.match(name)


def stage_flags(
    flags: Sequence[str], *, keep_optimisation: bool, keeps: Keeps = is_kept
) -> list[str]:
    """Gives the flags to compile with: none writes a file or disturbs a dump.

    Without `keep_optimisation`, none changes how the code is optimised or instrumented either.
    A flag of no known kind is kept, so that GCC can accept or refuse it.
    """
    return list(_stage_flags(tuple(flags), keep_optimisation, keeps))


@lru_cache(maxsize=256)
def _stage_flags(flags: tuple[str, ...], keep_optimisation: bool, keeps: Keeps) -> list[str]:
    options = parse_options(flags)
    # Such text still has its macros.
    is_half_done = is_preprocessed(flags)
    return option_words(
        option
        for option in options
        if keeps(option, keep_optimisation) or (is_half_done and option.name == "-fdirectives-only")
    )


def build_flags(flags: Sequence[str]) -> list[str]:
    """Gives the flags that decide what the object holds. None of them names an output."""
    options = parse_options(flags)
    kept = option_words(
        option
        for option in options
        if is_kept(option, True)
        or (_SHAPES_OBJECT.match(option.name) and not _WRITES_ELSEWHERE.match(option.name))
    )
    return [*kept, *(word for each in assembler_flags(flags) for word in ("-Xassembler", each))]


def assembler_flags(flags: Sequence[str]) -> list[str]:
    """Gives what GCC hands on to the assembler, but for listings and other outputs."""
    words: list[str] = []
    for option in parse_options(flags):
        if option.name == "-Xassembler":
            words.append(option.value or "")
        elif option.name.startswith("-Wa,"):
            words += option.name.split(",")[1:]
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not _ASSEMBLER_OUTPUT.fullmatch(word)
        and {before, word}.isdisjoint(_ASSEMBLER_OUTPUT_WITH_VALUE)
    ]


def unrepeated_flag(flags: Sequence[str]) -> str | None:
    """Gives a flag in force that changes the machine code, and that featlog's builds leave out."""
    names = (option.name.partition("=")[0] for option in parse_options(flags))
    last = {x.replace("-fno-", "-f"): x for x in names if _CHANGES_MACHINE_CODE.match(x)}
    return next((flag for flag, spelled in last.items() if flag == spelled), None)


def debug_levels(flags: Sequence[str]) -> list[str]:
    return [flag for flag in flags if _DEBUG_LEVEL.fullmatch(flag)]


def is_preprocessed(flags: Sequence[str]) -> bool:
    switches = [flag for flag in flags if flag in (PREPROCESSED_FLAG, "-fno-preprocessed")]
    return switches[-1:] == [PREPROCESSED_FLAG]


def ignored_flags(
    flags: Sequence[str], *, keep_optimisation: bool, keeps: Keeps = is_kept
) -> list[str]:
    """Gives each flag that `stage_flags` drops although a user would expect it to matter."""
    ignored = (
        str(option)
        for option in parse_options(flags)
        if not keeps(option, keep_optimisation)
        and not _LAYOUT_ONLY.match(option.name)
        and (_CHANGES_CODE_ELSEWHERE.match(option.name) or is_kept(option, True))
    )
    return list(dict.fromkeys(ignored))


def target_flags(flags: Sequence[str]) -> list[str]:
    """Gives the flags that decide type sizes, builtins, and the system's macros and headers."""
    return option_words(
        option
        for option in parse_options(flags)
        if _TARGET.match(option.name) and option.name not in _HIDE_MACROS
    )


def optimisation_flags(flags: Sequence[str]) -> list[str]:
    options = parse_options(stage_flags(flags, keep_optimisation=True))
    return option_words(x for x in options if x.name.startswith(("-O", "-f", "-m", "--param")))


def link_flags(flags: Sequence[str]) -> list[str]:
    return option_words(option for option in parse_options(flags) if _LINKS.match(option.name))


def flags_for_linking(flags: Sequence[str], folder: Path) -> list[str]:
    """Gives what a link in any folder needs of the flags that compile a file in `folder`."""
    kept = option_words(option.anchored(folder) for option in parse_options(build_flags(flags)))
    return [*kept, *filter(_LINK_SWITCHES.match, flags)]


def changes_meaning(flag: str) -> bool:
    """Tells whether an -f flag changes the language, what a program computes, or its ABI."""
    return _SETS_MEANING.match(flag)
