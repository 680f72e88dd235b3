"""Compare the cyclomatic complexity and the parameters of `metrics` with lizard's, and their CPU.

python -m benchmarks.accuracy.lizard_metrics [PACKAGE...] [--list]
"""

import argparse
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lizard
import pyarrow.parquet as pq

from benchmarks.accuracy.decision_packages import PACKAGES
from benchmarks.shared import corpus
from benchmarks.training.training_size import candidates
from benchmarks.usage import adopt_orphans, extract, measure, run_quietly

FMT = corpus.Package(
    corpus.DebianSource(
        "fmtlib_9.1.0+ds1.orig.tar.gz",
        "84ce1c2d0be3a9863935137969dcec6970125caac032f82474640bfc81463583",
    ),
    sources=("src/format.cc", "src/os.cc"),
    flags=("-Iinclude",),
)
CHOSEN = ("lua", "zlib", "brotli", "mujs", "tinyxml2", "re2", "leveldb", "fmtlib")


def measured(name: str, scratch: Path) -> tuple[list[dict[str, Any]], float, float]:
    """Gives featlog's rows, the CPU time of a cold run, and that of lizard on the rows' files."""
    package = FMT if name == "fmtlib" else PACKAGES[name]
    with corpus.fetched(name, package.origin) as folder:
        units = [
            corpus.Unit(folder, folder / x, package.flags) for x in candidates(package, folder)
        ]
    corpus.write_database(units, database := scratch / "compile_commands.json")
    ours = measure(partial(extract, [database, "--set", "metrics", "-j1"], scratch))
    rows = pq.read_table(scratch / "x.parquet").to_pylist()
    command = [sys.executable, "-m", "lizard", "--csv", *sorted({row["file"] for row in rows})]
    return rows, ours.cpu_seconds, measure(partial(run_quietly, command, scratch)).cpu_seconds


def outcomes(rows: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """Judges each text once, however many instances it has. lizard has no row for a lambda."""
    texts = {(x["file"], x["line"]): x for x in rows if "}::operator()" not in x["function"]}
    found = {file: lizard.analyze_file(file).function_list for file in {f for f, _ in texts}}
    for (file, line), row in texts.items():
        near = [each for each in found[file] if 0 <= line - each.start_line <= 2]
        theirs = max((x for x in near if x.end_line >= line), key=_start, default=None)
        place = f"{file}:{line}"
        if row["total_lines"] is None:
            yield ("only lizard has a text" if theirs else "neither has a text"), place
        elif theirs is None:
            yield "lizard does not find it", place
        else:
            own = row["cyclomatic_complexity"], row["parameter_count"]
            other = theirs.cyclomatic_complexity, theirs.parameter_count
            yield _verdict(own, other, theirs.full_parameters), f"{place} {own} against {other}"


def _start(function: Any) -> int:
    return int(function.start_line)


def _verdict(own: tuple[int, int], other: tuple[int, int], listed: list[str]) -> str:
    if own[0] != other[0]:
        return "complexity differs"
    if own[1] == other[1]:
        return "equal"
    # lizard counts only the parameters that end in a name, so not `int a[]` or `char *`.
    is_listed = own[1] == sum(each.strip() not in ("", "void", "...") for each in listed)
    return "lizard lists a parameter but does not count it" if is_listed else "parameters differ"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", default=CHOSEN)
    parser.add_argument("--list", action="store_true", help="name each function that differs")
    options = parser.parse_args()
    adopt_orphans()
    total = Counter[str]()
    for name in options.packages:
        with tempfile.TemporaryDirectory() as scratch:
            rows, ours, theirs = measured(name, Path(scratch))
        judged = list(outcomes(rows))
        total += (counts := Counter(verdict for verdict, _ in judged))
        print(f"{name}: {dict(counts)}; featlog {ours:.1f} s, lizard {theirs:.1f} s", flush=True)
        for verdict, place in judged if options.list else ():
            if verdict != "equal" and "lists" not in verdict:
                print(f"  {verdict}: {place}")
    print(f"all: {dict(total)}")


if __name__ == "__main__":
    main()
