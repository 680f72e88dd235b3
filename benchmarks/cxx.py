"""Measure a cold `featlog extract` on C++ against `g++ -O2 -c`, each on one core.

python benchmarks/cxx.py COMPILE_COMMANDS.json... [--set NAME]
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

from shared import oracle_languages
from usage import GIGABYTE, adopt_orphans, extract, measure, run_quietly

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def compile_all(database: Path) -> None:
    for unit in oracle_languages.units_of(database):
        run_quietly(["g++", *unit.flags, "-O2", "-c", unit.file, "-o", os.devnull], unit.directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--set", default="milepost")
    options = parser.parse_args()
    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        extract([EXAMPLES], Path(scratch))  # The plugin and Python's modules are compiled once.
    print(f"{'g++ s':>8}{'featlog s':>11}{'ratio':>7}{'g++ GB':>8}{'featlog GB':>12}")
    totals = [0.0, 0.0]
    for database in options.databases:
        plain = measure(partial(compile_all, database))
        with tempfile.TemporaryDirectory() as scratch:
            words = [database, "--set", options.set, "--language", "c++", "-j", "1"]
            ours = measure(partial(extract, words, Path(scratch)))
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
