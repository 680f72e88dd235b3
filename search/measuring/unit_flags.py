"""Gives the words that compile a unit as its project does, in a folder of featlog's."""

import os
import re
from pathlib import Path

from featlog.extractor.project import (
    Unit,
    assembler_flags,
    build_flags,
    flag_pattern,
    parse_options,
    stage_flags,
)
from featlog.extractor.toolchain import source_words

_LEVEL = re.compile(r"-O(\d*|[sgz]|fast)")
_NAMES_A_PROFILE = flag_pattern("""
    --coverage -coverage -ftest-coverage -fprofile-arcs -fprofile-generate -fprofile-use
    -fbranch-probabilities -fcondition-coverage -fpath-coverage
""")
_LINK_TIME = flag_pattern("-flto")
_MAPS_FILE_NAMES = flag_pattern("-ffile-prefix-map -fmacro-prefix-map")
# Otherwise two builds with the same flags would differ.
FIXED_SEED = "-frandom-seed=featlog"


def own_flags(unit: Unit) -> list[str]:
    """The project's flags come last, so all but its level win over a configuration's."""
    return [word for word in build_flags(unit.flags) if not _LEVEL.fullmatch(word)]


def gcc_words(unit: Unit, output: Path, source: str | None = None) -> list[str]:
    """Gives all words but the configuration's. `source` takes the place of the unit's own."""
    flags = own_flags(unit)
    if any(map(_LINK_TIME.match, flags)):  # The object must hold code to have a size.
        flags = [FIXED_SEED, *flags, "-ffat-lto-objects"]
    if any(map(_NAMES_A_PROFILE.match, flags)):  # A profile is named after the object.
        notes = f"-fprofile-note={output.with_suffix('.gcno')}"
        flags = [FIXED_SEED, *flags, "-dumpdir", "", "-dumpbase", _own_object_stem(unit), notes]
    words = source_words(source or spelled_source(unit), unit.language_option)
    return [*flags, "-pipe", "-c", *words, "-o", str(output)]


def clang_flags(unit: Unit) -> list[str]:
    """Gives a unit's flags without GCC's own for debugging, profiling and link time."""
    kept = stage_flags(unit.flags, keep_optimisation=True)
    maps = filter(_MAPS_FILE_NAMES.match, unit.flags)
    return [*(word for word in kept if not _LEVEL.fullmatch(word)), *maps]


def assembler_folders(unit: Unit) -> list[str]:
    words = assembler_flags(unit.flags)
    pairs = zip(words, [*words[1:], ""], strict=False)
    return [word[2:] or following for word, following in pairs if word.startswith("-I")]


def has_debug_flags(unit: Unit) -> bool:
    return any(option.name.startswith("-g") for option in parse_options(unit.flags))


def spelled_source(unit: Unit) -> str:
    """Spells the source as the project does, so that `__FILE__` is the same in any folder."""
    spelling = unit.spelling or str(unit.source)
    return f"./{spelling}" if spelling[0] in "-@" else spelling


def _own_object_stem(unit: Unit) -> str:
    outputs = [o.value for o in parse_options(unit.flags) if o.name == "-o" and o.value]
    return os.path.splitext(outputs[-1] if outputs else unit.source.name)[0]
