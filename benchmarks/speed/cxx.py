"""Measure a cold `featlog extract` on C++ against `g++ -O2 -c`, each on one core.

python -m benchmarks.speed.cxx COMPILE_COMMANDS.json... [--set NAME] [--repeat N]
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.shared import ROOT, oracle_languages
from benchmarks.usage import GIGABYTE, Usage, adopt_orphans, extract, measure, median, run_quietly

EXAMPLES = ROOT / "examples"


def compile_all(database: Path) -> None:
    for unit in oracle_languages.units_of(database):
        run_quietly(["g++", *unit.flags, "-O2", "-c", unit.file, "-o", os.devnull], unit.directory)


def measure_both(database: Path, feature_set: str) -> tuple[Usage, Usage]:
    words = [database, "--set", feature_set, "--language", "c++", "-j", "1"]
    with tempfile.TemporaryDirectory() as scratch:
        ours = measure(partial(extract, words, Path(scratch)))
    return measure(partial(compile_all, database)), ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--set", default="milepost")
    parser.add_argument("--repeat", type=int, default=3, help="take medians of so many runs")
    options = parser.parse_args()
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        extract([EXAMPLES], Path(scratch))  # The plugin and Python's modules are compiled once.
    print(f"{'g++ s':>8}{'featlog s':>11}{'ratio':>7}{'g++ GB':>8}{'featlog GB':>12}")
    totals = [0.0, 0.0]
    for database in options.databases:
        runs = [measure_both(database, options.set) for _ in range(options.repeat)]
        plain, ours = (median(list(each)) for each in zip(*runs, strict=True))
        totals = [totals[0] + plain.cpu_seconds, totals[1] + ours.cpu_seconds]
        print(
            f"{plain.cpu_seconds:8.1f}{ours.cpu_seconds:11.1f}"
            f"{ours.cpu_seconds / plain.cpu_seconds:7.2f}{plain.peak_bytes / GIGABYTE:8.2f}"
            f"{ours.peak_bytes / GIGABYTE:12.2f}  {database}",
            flush=True,
        )
    print(f"{totals[0]:8.1f}{totals[1]:11.1f}{totals[1] / totals[0]:7.2f}{'':22}all")


if __name__ == "__main__":
    main()
