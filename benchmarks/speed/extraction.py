"""Measure the CPU and memory of `featlog extract` against `gcc -O2 -c` on the same files.

python -m benchmarks.speed.extraction [PACKAGE...] [--only CASE]... [--repeat N] [--small]
"""

import argparse
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import pyarrow.parquet

from benchmarks.shared import ROOT, corpus
from benchmarks.usage import (
    GIGABYTE,
    Usage,
    adopt_orphans,
    extract,
    measure,
    median,
    run_featlog,
    run_quietly,
    verdict,
)

NEW_RULE = ROOT / "examples" / "peak_stores.dl"
FLOW_RULE = Path(__file__).with_name("flow_question.dl")
CORES = len(os.sched_getaffinity(0))
# IR2Vec's cheapest way: symbolic embeddings of unoptimised IR, all files in one process. It takes
# each file's sum, since version 2.1.1 aborts on some C names when it lists the functions' vectors.
EMBED = """
import sys, ir2vec
for file in sys.argv[1:]:
    ir2vec.initEmbedding(file, "sym", "p").getProgramVector()
"""


@dataclass(frozen=True)
class Case:
    name: str
    cpu_target: float | None = None  # as a share of the baseline's CPU
    memory_target: float | None = None  # in gigabytes


Run = tuple[Case, Usage, int | None]
"""With the number of functions."""


def for_each_unit(units: Sequence[corpus.Unit], compiler: Callable[[int], list[str]]) -> None:
    def compile_unit(number: int, unit: corpus.Unit) -> None:
        command = [*compiler(number), *unit.flags, "-c", str(unit.file)]
        run_quietly(command, unit.directory, CCACHE_DISABLE="1")

    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(compile_unit, range(len(units)), units))


def measure_compiling(package: str) -> Usage:
    units = corpus.units(package)
    return measure(lambda: for_each_unit(units, lambda _: ["gcc", "-O2", "-o", os.devnull]))


def extracting(case: Case, packages: Sequence[str], scratch: Path, *options: str | Path) -> Run:
    arguments = [*map(corpus.fetch, packages), *options]
    usage = measure(lambda: extract(arguments, scratch))
    return case, usage, pyarrow.parquet.read_metadata(scratch / "x.parquet").num_rows


def milepost(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    yield extracting(Case("milepost, cold"), packages, scratch)
    yield extracting(Case("  a new rule, cached"), packages, scratch, "--rules", NEW_RULE)
    yield extracting(Case("  milepost again, cached"), packages, scratch)


def facts(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    words = ["facts", *map(corpus.fetch, packages), "-o", "facts"]
    yield Case("featlog facts, cold"), measure(lambda: run_featlog(words, scratch)), None


def dumps(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    with patch.dict(os.environ, FEATLOG_NO_PLUGIN="1"):
        run = extracting(Case("milepost, without the plugin"), packages, scratch)
    yield run


def semantic(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    yield extracting(
        Case("semantic, cold", memory_target=1), packages, scratch, "--set", "semantic"
    )


def loops(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    yield extracting(Case("loops, cold", 1.0), packages, scratch, "--set", "loops")


def calls(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    words = "--set", "calls", "--level", "call", "--stage", "source"
    yield extracting(Case("calls, cold", 1.0), packages, scratch, *words)


def natural_loops(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    words = "--set", "natural_loops", "--level", "natural_loop"
    yield extracting(Case("natural_loops, cold", 1.0), packages, scratch, *words)


def effects(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    yield extracting(Case("effects, cold", 0.8), packages, scratch, "--set", "effects")
    yield extracting(Case("  a Flow rule, cached", 0.15), packages, scratch, "--rules", FLOW_RULE)


def cost(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    yield extracting(Case("cost, cold", 0.8), packages, scratch, "--set", "cost")


def parallelism(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    words = "--set", "parallelism", "--level", "natural_loop"
    yield extracting(Case("parallelism, cold", 0.8), packages, scratch, *words)


def decisions(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    for name in ("decisions, with its build", "  again, cached"):
        yield extracting(Case(name), packages, scratch, "--set", "decisions", "--", "-O2")


def ir2vec(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    units = [unit for package in packages for unit in corpus.units(package)]
    files = [str(scratch / f"{number}.bc") for number in range(len(units))]

    def embed() -> None:
        for_each_unit(units, lambda n: ["clang", "-O0", "-w", "-emit-llvm", "-o", files[n]])
        run_quietly([sys.executable, "-c", EMBED, *files], scratch)

    yield Case("IR2Vec, with clang -O0"), measure(embed), None


def one_file(packages: Sequence[str], scratch: Path) -> Iterator[Run]:
    if "zstd" in packages:
        yield extracting(ONE_FILE, ["zstd"], scratch)


ONE_FILE = Case("zstd's one file, cold", memory_target=1)
CASES = {
    f.__name__.replace("_", "-"): f
    for f in (milepost, dumps, ir2vec, one_file, semantic, loops, calls, natural_loops, decisions)
} | {"effects": effects, "parallelism": parallelism, "cost": cost, "facts": facts}


def count_lines(units: Sequence[corpus.Unit]) -> int:
    """Lines of the sources and of the project headers that they include, each file once."""
    files: set[Path] = set()
    for unit in units:
        rule = run_quietly(
            ["gcc", *unit.flags, "-MM", os.path.relpath(unit.file, unit.directory)], unit.directory
        )
        names = rule.partition(":")[2].replace("\\\n", " ").split()
        files |= {(unit.directory / name).resolve() for name in names}
    return sum(file.read_bytes().count(b"\n") for file in files)


def print_row(case: Case, usage: Usage, baseline_cpu: float, functions: int | None) -> None:
    ratio, gigabytes = usage.cpu_seconds / baseline_cpu, usage.peak_bytes / GIGABYTE
    print(
        f"{case.name:<28}{'' if functions is None else format(functions, ','):>10}"
        f"{usage.wall_seconds:>8.1f}{usage.cpu_seconds:>8.1f}"
        f"{ratio:>7.3f} {verdict(ratio, case.cpu_target):<22}"
        f"{gigabytes:>7.2f} {verdict(gigabytes, case.memory_target)}".rstrip()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_package_argument(parser, corpus.LARGE)
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="take medians of N runs")
    parser.add_argument("--only", "--set", action="append", choices=CASES, help="measure only this")
    parser.add_argument("--small", action="store_true", help="on the corpus of small files")
    options = parser.parse_args()
    if options.repeat < 1:
        parser.error("--repeat must be at least 1")

    packages = options.packages or (corpus.SMALL if options.small else corpus.LARGE)
    units = [unit for name in packages for unit in corpus.units(name)]
    version = run_quietly(["gcc", "-dumpfullversion"], Path.cwd()).strip()
    print(f"{', '.join(packages)}: {len(units)} files, {count_lines(units) / 1000:.0f} KLOC")
    print(f"GCC {version}, {CORES} cores, median of {options.repeat}\n", flush=True)

    adopt_orphans()
    with tempfile.TemporaryDirectory() as scratch:
        extract([NEW_RULE.parent], Path(scratch))  # Python compiles its modules only once.
    compiling: dict[str, list[Usage]] = defaultdict(list)
    runs: dict[Case, list[Usage]] = defaultdict(list)
    functions: dict[Case, int | None] = {}
    # Interleaved, so that a change in the machine's load falls on all cases alike.
    for _ in range(options.repeat):
        for package in packages:
            compiling[package].append(measure_compiling(package))
        for name in options.only or CASES:
            with tempfile.TemporaryDirectory() as scratch:
                for case, usage, count in CASES[name](packages, Path(scratch)):
                    runs[case].append(usage)
                    functions[case] = count

    baselines = {package: median(usages) for package, usages in compiling.items()}
    total = sum(usage.cpu_seconds for usage in baselines.values())
    print(f"{'':<28}{'functions':>10}{'wall s':>8}{'CPU s':>8}{'ratio':>7}{'':<23}{'peak GB':>7}")
    for package, usage in baselines.items():
        print_row(Case(f"gcc -O2 -c, {package}"), usage, total, None)
    for case, usages in runs.items():
        baseline = baselines["zstd"].cpu_seconds if case == ONE_FILE else total
        print_row(case, median(usages), baseline, functions[case])


if __name__ == "__main__":
    main()
