"""Measure the LLVM front end: against `opt`, against GCC's values, and against IR2Vec's speed.

python -m benchmarks.accuracy.llvm_ir {agree,correlate,speed} [--clang 14 22] [--also FILE...]

It needs Debian's clang-N and llvm-N for each version. IR is kept in build/llvm/.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

import featlog
from benchmarks.shared import ROOT, corpus, opt_oracle
from benchmarks.speed.extraction import CORES
from benchmarks.usage import GIGABYTE, adopt_orphans, extract, measure, run_quietly, verdict

FOLDER = ROOT / "build" / "llvm"
FLOW_AWARE = """
import sys, ir2vec
for file in sys.argv[1:]:
    ir2vec.initEmbedding(file, "fa", "p").getProgramVector()
"""


def bitcode(version: str, *flags: str) -> Path:
    """A folder with a module for each file of the corpus."""
    folder = FOLDER / f"{version}{''.join(flags)}"
    folder.mkdir(parents=True, exist_ok=True)

    def make(package: str, unit: corpus.Unit) -> None:
        output = folder / f"{package}_{unit.file.parent.name}_{unit.file.stem}.bc"
        words = [*unit.flags, *flags, "-w", "-emit-llvm", "-c", unit.file, "-o", output]
        if not output.exists():
            run_quietly([f"clang-{version}", *words], unit.directory)

    units = [(package, unit) for package in corpus.DEFAULT for unit in corpus.units(package)]
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(make, *zip(*units, strict=True)))
    return folder


def compare(title: str, version: str, modules: list[Path]) -> None:
    with ProcessPoolExecutor(CORES) as pool:
        results = list(pool.map(partial(opt_oracle.compare, f"opt-{version}"), modules))
    differences = [line for _, lines in results for line in lines]
    functions = sum(count for count, _ in results)
    print(f"{title}: {len(modules)} modules, {functions:,} functions, {len(differences)} differ")
    print(*differences[:10], sep="\n", end="\n" * bool(differences), flush=True)


def agree(options: argparse.Namespace) -> None:
    for version in options.clang:
        for flags in (["-O0"], ["-O0", "-g"], ["-O2"], ["-O2", "-g"]):
            folder = bitcode(version, *flags)
            compare(folder.name, version, sorted(folder.glob("*.bc")))
    if options.also:
        compare("the others", max(options.clang, key=int), options.also)


def correlate(options: argparse.Namespace) -> None:
    databases = [corpus.fetch(package) for package in corpus.DEFAULT]

    def table(cc: str) -> pd.DataFrame:
        found = featlog.extract(databases, sets=options.sets, cc=cc, stage=options.stage)
        return found.to_pandas().set_index(["file", "function", "line"])

    by_gcc = table("gcc")
    for version in options.clang:
        ours, theirs = table(f"clang-{version}").align(by_gcc, join="inner")
        varied = [name for name in ours if ours[name].nunique() > 1 or theirs[name].nunique() > 1]
        ranks = ours[varied].corrwith(theirs[varied], method="spearman").fillna(0).sort_values()
        print(f"clang {version}: {len(ours):,} of {len(by_gcc):,} functions")
        columns = {"rank": ranks, "gcc mean": theirs.mean(), "clang mean": ours.mean()}
        print(pd.DataFrame(columns).loc[ranks.index].round(3).to_string())
        print(f"median {ranks.median():.3f} {verdict(ranks.median(), least=0.9)}", flush=True)


def speed(options: argparse.Namespace) -> None:
    adopt_orphans()
    for level in ("-O2", "-O0"):
        folder = bitcode("14", level)  # IR2Vec reads no later one.
        files = sorted(folder.glob("*.bc"))
        largest = max(files, key=lambda file: file.stat().st_size)
        with tempfile.TemporaryDirectory() as name:
            scratch = Path(name)
            theirs = measure(
                partial(run_quietly, [sys.executable, "-c", FLOW_AWARE, *files], scratch)
            )
            ours = measure(partial(extract, [folder], scratch))
            one = measure(partial(extract, [largest, "--no-cache"], scratch))
        ratio = ours.cpu_seconds / theirs.cpu_seconds
        print(
            f"{level}: featlog {ours.cpu_seconds:.1f} s, IR2Vec {theirs.cpu_seconds:.1f} s: "
            f"{ratio:.2f} {verdict(ratio, 1)}; {ours.peak_bytes / GIGABYTE:.2f} GB, "
            f"and {one.peak_bytes / GIGABYTE:.2f} GB for the largest module alone",
            flush=True,
        )


def main() -> None:
    steps = {step.__name__: step for step in (agree, correlate, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("--clang", nargs="*", default=["14", "22"], metavar="VERSION")
    parser.add_argument("--also", nargs="*", type=Path, metavar="FILE", help="more IR to compare")
    parser.add_argument("--sets", nargs="*", default=["milepost"])
    parser.add_argument("--stage", default="early")
    options = parser.parse_args()
    steps[options.step](options)


if __name__ == "__main__":
    main()
