"""Asks the user's GCC which optimisation flags it has."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from featlog.extractor import FeatlogError
from featlog.extractor.project import a_few, changes_meaning, flag_pattern
from featlog.extractor.toolchain import NO_OUTPUT, CompileError, Compiler, source_words

from ...objectives import COLLECT_SECTIONS, LINK_TIME, PROFILE, Configuration
from ...workload import Wishes

LEVEL = "-O"

_WORDS_NAMED = 8
_LEVELS = ("-O1", "-O2", "-O3", "-Os", "-Oz")
_STATE = re.compile(r"^ +(-[-\w+=]+)(\S*)[ \t]*(.*)$", re.MULTILINE)
_DESCRIPTION = re.compile(r"^  (-[-\w+=]+)\S*\s+(.*(?:\n {8,}.*)*)", re.MULTILINE)
_NOT_OPTIMISATION = flag_pattern("""
    -fstack-protector* -fstack-check -fstack-clash-protection -fharden-* -fhardcfr-*
    -ftrivial-auto-var-init -fvar-tracking* -fopt-info -fsave-optimization-record -fprofile-*
    -fauto-profile* -fbranch-probabilities -fvpt -f*unwind-tables -flive-patching
    -fhandle-exceptions
    -fkeep-gc-roots-live -fdelete-dead-exceptions -fdevirtualize* -flifetime-dse -fsimd-cost-model
    -funreachable-traps -fassume-sane-operators-new-delete -floop-parallelize-all -fgraphite
    -ftree-lrs -funroll-completely-grow-size -fipa-reorder-for-locality -fopenmp-*
""")
# Beside the flags that set a program's meaning, these can break one that relies on GCC's habits.
_RISKY = flag_pattern("""
    -funconstrained-commons -fipa-strict-aliasing -fisolate-erroneous-paths-attribute
    -fsched-spec-load-dangerous -fstack-reuse
""")
_CLASHES = {"-fsection-anchors": "-fno-toplevel-reorder"}
_PARAMETERS = {
    "case-values-threshold": (3, 8, 20),
    "early-inlining-insns": (0, 30, 100),
    "gcse-cost-distance-ratio": (0, 50),
    "gcse-unrestricted-cost": (0, 10),
    "inline-unit-growth": (10, 200),
    "ipa-cp-eval-threshold": (50, 2000),
    "ira-loop-reserved-regs": (0, 5),
    "iv-consider-all-candidates-bound": (5, 200),
    "jump-table-max-growth-ratio-for-size": (100, 200, 600),
    "large-function-growth": (10, 400),
    "large-stack-frame-growth": (100, 10000),
    "lim-expensive": (1, 100),
    "logical-op-non-short-circuit": (0, 1),
    "max-average-unrolled-insns": (20, 400),
    "max-completely-peel-times": (4, 64),
    "max-completely-peeled-insns": (50, 1000),
    "max-crossjump-edges": (1000,),
    "max-cse-path-length": (2, 50),
    "max-grow-copy-bb-insns": (2, 32),
    "max-inline-insns-auto": (5, 100, 400),
    "max-inline-insns-single": (20, 800),
    "max-inline-insns-size": (2, 6),
    "max-jump-thread-duplication-stmts": (0,),  # Above its default, GCC can take hours.
    "max-rtl-if-conversion-insns": (2, 30),
    "max-stores-to-sink": (0, 8),
    "max-tail-merge-comparisons": (100,),
    "max-unroll-times": (2, 4, 16, 32),
    "max-unrolled-insns": (50, 800),
    "max-unswitch-insns": (10, 300),
    "min-crossjump-insns": (1, 10),
    "sink-frequency-threshold": (0, 100),
    "sra-max-scalarization-size-Osize": (8, 128),
    "uninlined-function-insns": (0, 5, 10),
    "vect-epilogues-nomask": (0,),
}


@dataclass(frozen=True)
class Setting:
    name: str
    kind: str
    words: tuple[str, ...]
    is_unsafe: bool = False


def setting_name(word: str) -> str:
    if word.startswith(LEVEL):
        return LEVEL
    return word.rpartition("=")[0] or re.sub("^-fno-", "-f", word)


def wished(flags: Sequence[str], wishes: Wishes) -> Configuration:
    fixed = set(map(setting_name, wishes.fixed))
    kept = (x for x in flags if setting_name(x) not in fixed and not wishes.forbids(x))
    return (*kept, *wishes.fixed)


def consistent(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word for word in words if _CLASHES.get(word) not in words)


@cache
def flag_space(compiler: Compiler, unsafe: bool = False) -> Sequence[Setting]:
    """Lists the settings, the level first. `unsafe` adds those that change semantics or the ABI."""
    listed = [each for each in _listed(compiler) if unsafe or not each.is_unsafe]
    usable = accepted(compiler, [word for setting in listed for word in setting.words])
    return [
        Setting(each.name, each.kind, words, each.is_unsafe)
        for each in listed
        if (words := tuple(word for word in each.words if word in usable))
        and (each.kind != "boolean" or words == each.words)
    ]


@cache
def in_force(compiler: Compiler, level: str) -> frozenset[str]:
    words = set()
    for name, _, state in _states(compiler, level):
        if name.endswith("="):
            words.add(name + state)
        elif state in ("[enabled]", "[disabled]"):
            words.add(name if state == "[enabled]" else _negated(name))
    return frozenset(words)


def accepted(compiler: Compiler, words: Iterable[str]) -> set[str]:
    # The words of one setting would hide each other, so each round has one of them.
    rounds: list[dict[str, str]] = []
    for word in dict.fromkeys(words):
        name = setting_name(word)
        if (free := next((each for each in rounds if name not in each), None)) is None:
            rounds.append(free := {})
        free[name] = word
    return {word for each in rounds for word in _quiet(compiler, list(each.values()))}


def usable_configurations(
    configurations: Sequence[Configuration],
    level: str,
    compiler: Compiler,
    notes: list[str],
    fixed: Container[str] = (),
) -> list[Configuration]:
    """Drops the flags that this compiler lacks. `level` stands in for one that it lacks."""
    words = list(dict.fromkeys(word for each in configurations for word in each))
    # A model may come from anywhere, and options such as -fplugin run code.
    settings = {name.rstrip("=") for name, *_ in _states(compiler, "-O2")} | {LEVEL}
    known = accepted(compiler, (word for word in words if setting_name(word) in settings))
    known |= {LINK_TIME, PROFILE, *COLLECT_SECTIONS}
    if unknown := [word for word in words if word not in known]:
        notes.append(f"dropped what this GCC does not take: {a_few(unknown, _WORDS_NAMED)}")

    def usable(configuration: Configuration) -> Configuration:
        kept = [word for word in configuration if word in known and setting_name(word) not in fixed]
        return tuple(kept if LEVEL in map(setting_name, kept) else [level, *kept])

    return list(map(usable, configurations))


def descriptions(compiler: Compiler) -> dict[str, str]:
    text = "".join(_help(compiler, [f"--help={kind}"]) for kind in ("optimizers", "params"))
    found = {name.rstrip("="): " ".join(said.split()) for name, said in _DESCRIPTION.findall(text)}
    return found | {LEVEL: "The optimisation level."}


def _quiet(compiler: Compiler, words: Sequence[str]) -> list[str]:
    try:
        said = compiler.run(["-O2", *words, *NO_OUTPUT, *source_words(os.devnull)])
    except CompileError as error:
        said = str(error)
    if not said:
        return list(words)
    if len(words) == 1:
        return []
    # GCC often names the culprit, which saves halving.
    named = [word for word in words if re.search(re.escape(word) + r"(?![-\w])", said)]
    half = named if 0 < len(named) < len(words) else words[: len(words) // 2]
    return _quiet(compiler, half) + _quiet(compiler, [word for word in words if word not in half])


def _listed(compiler: Compiler) -> Iterator[Setting]:
    yield Setting(LEVEL, "level", _LEVELS)
    for name, values, state in _states(compiler, "-O2"):
        setting = name.rstrip("=")
        words: tuple[str, ...]
        if name.startswith("--param="):
            numbers = _PARAMETERS.get(setting.removeprefix("--param="), ())
            kind, words = "param", tuple(f"{name}{number}" for number in numbers)
        elif name.endswith("="):
            choices = values.strip("[]").split("|") if values.startswith("[") else []
            kind, words = "choice", tuple(name + choice for choice in choices)
        else:
            is_for_c = name.startswith("-f") and not state.startswith("[available")
            kind, words = "boolean", (name, _negated(name)) if is_for_c else ()
        if words and not _NOT_OPTIMISATION.match(setting) and not name.startswith("-fno-"):
            is_unsafe = changes_meaning(setting) or bool(_RISKY.match(setting))
            yield Setting(setting, kind, words, is_unsafe)


def _negated(flag: str) -> str:
    return f"-fno-{flag[2:]}"


@cache
def _states(compiler: Compiler, level: str) -> list[tuple[str, str, str]]:
    kinds = ("--help=optimizers", "--help=params")
    return _STATE.findall("".join(_help(compiler, [level, "-Q", kind]) for kind in kinds))


def _help(compiler: Compiler, arguments: Sequence[str]) -> str:
    try:
        return compiler.output(arguments)
    except CompileError as error:
        raise FeatlogError(f"{compiler.path} does not list its flags: {error}".strip()) from None
