"""Groups GCC's command-line words into options, each under one spelling."""

import os
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import FeatlogError
from .path_names import printable

INPUT = ""
"""A word that is not an option has this name."""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# The value follows in the same word or in the next one.
_JOINED_OR_SEPARATE = word_set("""
    -A -B -D -F -G -I -J -L -T -U -l -o -x -MF -MJ -MQ -MT -idirafter -imacros -imultilib -include
    -iprefix -iquote -isysroot -isystem -iwithprefix -iwithprefixbefore
""")
_LONGEST_FIRST = tuple(sorted(_JOINED_OR_SEPARATE, key=len, reverse=True))
# The value is the next word, or follows `=`. Clang's are here so that theirs is not left behind.
_SEPARATE = word_set("""
    --embed-dir --param --sysroot -Tbss -Tdata -Ttext -Xassembler -Xlinker -Xpreprocessor -aux-info
    -dumpbase -dumpbase-ext -dumpdir -e -fintrinsic-modules-path -imultiarch -specs -u -wrapper -z
    --config --serialize-diagnostics --target -Xanalyzer -Xclang -arch -cxx-isystem -framework
    -gcc-toolchain -iframework -include-pch -index-store-path -index-unit-output-path
    -install_name -isystem-after -ivfsoverlay -mllvm -mthread-model -resource-dir -rpath -target
""")
# The preprocessor's own -MD names its output; the driver's does not.
_SEPARATE_IN_PREPROCESSOR = word_set("-MD -MMD")

_LONG_WITH_VALUE = {
    "--assert": "-A",
    "--define-macro": "-D",
    "--dump": "-d",
    "--dumpbase": "-dumpbase",
    "--dumpbase-ext": "-dumpbase-ext",
    "--dumpdir": "-dumpdir",
    "--entry": "-e",
    "--for-assembler": "-Xassembler",
    "--for-linker": "-Xlinker",
    "--force-link": "-u",
    "--imacros": "-imacros",
    "--include": "-include",
    "--include-directory": "-I",
    "--include-directory-after": "-idirafter",
    "--include-prefix": "-iprefix",
    "--include-with-prefix": "-iwithprefix",
    "--include-with-prefix-after": "-iwithprefix",
    "--include-with-prefix-before": "-iwithprefixbefore",
    "--language": "-x",
    "--library-directory": "-L",
    "--machine": "-m",
    "--output": "-o",
    "--prefix": "-B",
    "--print-file-name": "-print-file-name=",
    "--print-prog-name": "-print-prog-name=",
    "--specs": "-specs",
    "--std": "-std=",
    "--undefine-macro": "-U",
}
_LONG_ALONE = {
    "--all-warnings": "-Wall",
    "--assemble": "-S",
    "--comments": "-C",
    "--comments-in-macros": "-CC",
    "--compile": "-c",
    "--debug": "-g",
    "--dependencies": "-M",
    "--extra-warnings": "-Wextra",
    "--include-barrier": "-I-",
    "--no-line-commands": "-P",
    "--no-standard-includes": "-nostdinc",
    "--no-standard-libraries": "-nostdlib",
    "--no-warnings": "-w",
    "--optimize": "-O",
    "--preprocess": "-E",
    "--print-missing-file-dependencies": "-MG",
    "--profile": "-p",
    "--trace-includes": "-H",
    "--user-dependencies": "-MM",
    "--verbose": "-v",
    "--write-dependencies": "-MD",
    "--write-user-dependencies": "-MMD",
}
_ONE_DASH_OR_TWO = word_set("""
    --ansi --no-canonical-prefixes --no-integrated-cpp --pass-exit-codes --pedantic
    --pedantic-errors --pie --pipe --save-temps --shared --static --static-pie --symbolic --time
    --traditional --traditional-cpp --trigraphs
""")
_ONLY_LONG = word_set("""
    -- --completion --coverage --help --no-sysroot-suffix --output-pch --target-help --version
    --analyze --driver-mode --gcc-install-dir --gcc-toolchain --ld-path --rtlib --stdlib --unwindlib
""") | {name for name in _SEPARATE if name.startswith("--")}
_LONG = {*_LONG_WITH_VALUE, *_LONG_ALONE, *_ONE_DASH_OR_TWO, *_ONLY_LONG}
# What GCC makes of any other long option: --no-common is -fno-common.
_LONG_PREFIXES = {"--machine-": "-m", "--warn-": "-W", "--print-": "-print-", "--": "-f"}

PATH_OPTIONS = word_set("""
    -B -F -I -J --embed-dir --sysroot -fintrinsic-modules-path -idirafter -iprefix -iquote -isysroot
    -isystem
""")
# These try the current folder and then a search path.
SEARCHED_PATH_OPTIONS = word_set("-fplugin -imacros -include -specs")


@dataclass(frozen=True)
class Option:
    """Holds one option. Unless it takes a path or a separate value, `name` is the whole word."""

    name: str
    value: str | None = None
    separator: str = " "
    for_preprocessor: bool = False
    """Marks an option from -Wp or -Xpreprocessor, which GCC reads after plain -D and -U."""

    def words(self) -> list[str]:
        if self.value is None:
            words = [self.name]
        elif self.separator == " ":
            words = [self.name, self.value]
        else:
            words = [self.name + self.separator + self.value]
        if not self.for_preprocessor:
            return words
        if any("," in word for word in words):
            return [part for word in words for part in ("-Xpreprocessor", word)]
        return [",".join(["-Wp", *words])]

    def __str__(self) -> str:
        return " ".join(self.words())

    def anchored(self, folder: Path) -> "Option":
        """Gives the option that means, in any folder, what this one means in `folder`."""
        if not self.value or self.value == "-" or self.value.startswith(("=", "$SYSROOT")):
            return self
        path = os.path.join(folder, self.value)  # keeps the final slash of a prefix
        if self.name in PATH_OPTIONS or (
            self.name in SEARCHED_PATH_OPTIONS and os.path.isfile(path)
        ):
            return replace(self, value=path)
        return self


def parse_options(words: Iterable[str]) -> list[Option]:
    options = []
    pending = deque(words)
    while pending:
        option = _take_option(pending)
        handed_on = _preprocessor_words(option)
        if handed_on is None:
            options.append(option)
            continue
        # A value may come in a later wrapper: -Xpreprocessor -MD -Xpreprocessor a.d
        while pending and pending[0].startswith(("-Wp,", "-Xpreprocessor")):
            handed_on += _preprocessor_words(_take_option(pending)) or []
        inner = deque(handed_on)
        while inner:
            option = _take_option(inner, _SEPARATE_IN_PREPROCESSOR)
            options.append(replace(option, for_preprocessor=True))
    return options


def option_words(options: Iterable[Option]) -> list[str]:
    return [word for option in options for word in option.words()]


def _preprocessor_words(option: Option) -> list[str] | None:
    if option.name == "-Xpreprocessor":
        return [option.value or ""]
    if option.name.startswith("-Wp,"):
        return [word for word in option.name.split(",")[1:] if word]
    return None


def _take_option(pending: deque[str], also_separate: frozenset[str] = frozenset()) -> Option:
    word = pending.popleft()
    if word == "-" or not word.startswith("-"):
        return Option(INPUT, word, "")
    if word.startswith("--"):
        word = _shorten(word, pending)
    if word in _SEPARATE or word in _JOINED_OR_SEPARATE or word in also_separate:
        return Option(word, _take_value(word, pending))
    name, equals, value = word.partition("=")
    if equals and (name in _SEPARATE or name == "-fplugin"):
        return Option(name, value, "=")
    if word.startswith(_LONGEST_FIRST):
        name = next(name for name in _LONGEST_FIRST if word.startswith(name))
        return Option(name, word[len(name) :], "")
    return Option(word)


def _take_value(name: str, pending: deque[str]) -> str:
    if not pending:
        raise FeatlogError(f"the flag {printable(name)} needs a value after it")
    return pending.popleft()


def _shorten(word: str, pending: deque[str]) -> str:
    """Gives the short spelling of a long option. A separate value is left in `pending`."""
    name, equals, value = word.partition("=")
    if name not in _LONG and not equals:
        completions = [known for known in _LONG if known.startswith(name)]
        if len(completions) == 1:  # GCC accepts abbreviations
            name = completions[0]
    if name in _ONLY_LONG:
        return name + equals + value
    if name in _ONE_DASH_OR_TWO:
        return name[1:] + equals + value
    if name in _LONG_ALONE:
        return _LONG_ALONE[name] + value
    if name in _LONG_WITH_VALUE:
        short = _LONG_WITH_VALUE[name]
        value = value if equals else _take_value(name, pending)
        if short not in _SEPARATE and short not in _JOINED_OR_SEPARATE:
            return short + value
        pending.appendleft(value)
        return short
    prefix = next(prefix for prefix in _LONG_PREFIXES if word.startswith(prefix))
    return _LONG_PREFIXES[prefix] + word.removeprefix(prefix)
