"""Measure a cold `featlog extract` of `machine` and `decisions` against the build itself at -O2.

python -m benchmarks.speed.labels [PACKAGE...]

"reports" is the build with the flags that make GCC report its decisions, and nothing of featlog.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.accuracy.decision_packages import PACKAGES, database_of
from benchmarks.shared import ROOT
from benchmarks.usage import adopt_orphans, extract, measure, run_quietly

SETS = {
    "machine": ["--set", "machine"],
    "decisions": ["--set", "decisions", "--level", "natural_loop"],
    "both": ["--set", "machine", "--set", "decisions", "--level", "natural_loop"],
}


def build(database: Path, added: list[str], scratch: Path) -> None:
    for entry in json.loads(database.read_text()):
        words = [*entry["arguments"], "-O2", *added, "-o", scratch / "unit.o"]
        run_quietly(words, entry["directory"])


def seconds_of(run) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        return measure(partial(run, Path(scratch))).cpu_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=", ".join(PACKAGES))
    packages = parser.parse_args().packages or ["libpng", "tinyxml2"]
    adopt_orphans()
    # The plugin and Python's modules are compiled once.
    seconds_of(partial(extract, [ROOT / "examples" / "signal.c", *SETS["both"]]))
    for package in packages:
        database = database_of(package)
        runs = {"reports": partial(build, database, ["-fsave-optimization-record"])}
        for name, words in SETS.items():
            runs[name] = partial(extract, [database, *words, "--jobs", "1", "--", "-O2"])
        plain = seconds_of(partial(build, database, []))
        ratios = (f"{name} {seconds_of(run) / plain:.2f}" for name, run in runs.items())
        print(f"{package}: the build takes {plain:.1f} s;", ", ".join(ratios), flush=True)


if __name__ == "__main__":
    main()
