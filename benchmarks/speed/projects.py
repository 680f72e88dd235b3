"""Measure `featlog extract` on each of some projects of small files, against `gcc -O2 -c`.

python -m benchmarks.speed.projects [PROJECT...] [--repeat N] [--floor]

Every command runs on one core. featlog's speed was tuned without the projects in `HELD_OUT`.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.accuracy.decision_packages import PACKAGES as KNOWN
from benchmarks.shared import corpus
from benchmarks.speed.extraction import NEW_RULE
from benchmarks.training.training_size import candidates
from benchmarks.usage import GIGABYTE, Usage, adopt_orphans, extract, measure, median, run_quietly

PACKAGES = {
    **KNOWN,
    **corpus.PACKAGES,
    "leveldb": replace(
        KNOWN["leveldb"],
        sources=("db/*.cc", "table/*.cc", "util/*.cc", "helpers/memenv/*.cc"),
        excluded=("*_test*", "testutil.cc", "env_windows.cc", "leveldbutil.cc"),
    ),
    "yaml-cpp": corpus.Package(
        corpus.DebianSource(
            "yaml-cpp_0.7.0+dfsg.orig.tar.xz",
            "dc63708605404e0b963e0ca3a9619d1c8270eda2839603e6fa0384e5e51e5312",
        ),
        sources=("src/*.cpp", "src/contrib/*.cpp"),
        flags=("-Iinclude",),
    ),
}
TUNED_ON = (*corpus.SMALL, "bearssl", "opus", "leveldb", "re2")
HELD_OUT = ("libwebp", "yaml-cpp")
BUILD = "gcc -O2 -c"


def units_of(name: str) -> list[corpus.Unit]:
    package = PACKAGES[name]
    with corpus.fetched(name, package.origin) as folder:
        files = candidates(package, folder)
        return [corpus.Unit(folder, folder / file, package.flags) for file in files]


def compile_each(units: Sequence[corpus.Unit], *words: str) -> None:
    for unit in units:
        run_quietly(["gcc", *unit.flags, "-O2", *words, unit.file], unit.directory)


def runs(units: list[corpus.Unit], with_floor: bool) -> Iterator[tuple[str, Usage]]:
    yield BUILD, measure(partial(compile_each, units, "-c", "-o", os.devnull))
    if with_floor:
        yield "gcc -fsyntax-only", measure(partial(compile_each, units, "-fsyntax-only"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        corpus.write_database(units, database := scratch / "compile_commands.json")
        words = [database, "-j1", "--language", "all"]
        yield "milepost, cold", measure(partial(extract, words, scratch))
        yield "a new rule", measure(partial(extract, [*words, "--rules", NEW_RULE], scratch))
    if units[0].file.suffix != ".c":
        folder = units[0].directory
        flags = [flag.replace("-I", f"-I{folder}/") for flag in units[0].flags]
        words = [*(unit.file for unit in units), "-j1", "--", *flags]
        with tempfile.TemporaryDirectory() as name:
            yield "files one by one", measure(partial(extract, words, Path(name)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=", ".join(PACKAGES))
    parser.add_argument("--repeat", type=int, default=1, help="take medians of so many runs")
    parser.add_argument("--floor", action="store_true", help="also time GCC's parser alone")
    options = parser.parse_args()
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        extract([NEW_RULE.parent], Path(scratch))  # The plugin and Python's modules are compiled.
    for name in options.projects or (*TUNED_ON, *HELD_OUT):
        units, usages = units_of(name), defaultdict(list)
        for _ in range(options.repeat):
            for title, usage in runs(units, options.floor):
                usages[title].append(usage)
        print(f"{name}, {len(units)} files")
        for title, usage in zip(usages, map(median, usages.values()), strict=True):
            ratio = usage.cpu_seconds / median(usages[BUILD]).cpu_seconds
            memory = f"{usage.peak_bytes / GIGABYTE:.2f} GB"
            print(f"  {title:<20}{usage.cpu_seconds:7.2f} s {ratio:6.3f}  {memory}", flush=True)


if __name__ == "__main__":
    main()
