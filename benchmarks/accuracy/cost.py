"""Hold the set `cost` to counted runs of the LLVM test suite. It needs clang and opt.

python -m benchmarks.accuracy.cost polybench|ranking LLVM_TEST_SUITE

Counted runs are kept in build/cost-runs, so that a second start only extracts.
"""

import argparse
import json
import re
import subprocess
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import spearmanr
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GroupKFold, cross_val_predict

import featlog
from benchmarks.accuracy import counted_runs
from benchmarks.accuracy.poj_baselines import tokens
from benchmarks.shared import ROOT

KEPT = ROOT / "build" / "cost-runs"
SETTINGS = [(cc, stage) for cc in ("gcc", "clang") for stage in ("source", "early")]
# Read off the kernels' loop nests. Every other kernel has the degree 3, and so does heat-3d, whose
# time loop ends at a macro and not at its parameter.
DEGREES = {
    **dict.fromkeys(["atax", "bicg", "deriche", "durbin", "gemver", "gesummv", "jacobi-1d"], 2),
    **dict.fromkeys(["mvt", "trisolv"], 2),
    "doitgen": 4,
}


def kept_counts(
    source: Path, flags: list[str], counted: re.Pattern[str], limit: int, name: str
) -> dict[str, float]:
    """A program that does not build or run has no counts."""
    kept = KEPT / f"{name}.json"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            try:
                counts = counted_runs.mean_counts(source, flags, counted, limit, Path(folder))
            except (subprocess.SubprocessError, FileNotFoundError) as error:
                print(f"{source.name} is left out: {error}")
                counts = {}
        kept.write_text(json.dumps(counts))
    return dict(json.loads(kept.read_text()))


def polybench(benchmarks: Path, size: str) -> None:
    folder = benchmarks / "Polybench"
    sources = sorted(path for path in folder.rglob("*.c") if path.parent.name != "utilities")
    flags = ["-w", f"-I{folder / 'utilities'}", f"-D{size}_DATASET", "-DFP_ABSTOLERANCE=1e-5"]
    tallies: dict[tuple[str, str], Counter[str]] = {setting: Counter() for setting in SETTINGS}
    for source in sources:
        is_strict = "FMA_DISABLED=1" in source.with_name("CMakeLists.txt").read_text()
        own = [*flags, f"-DFMA_DISABLED={int(is_strict)}"]
        kernel, degree = f"kernel_{source.stem.replace('-', '_')}", DEGREES.get(source.stem, 3)
        name = f"{source.stem}-{size}"
        flops = kept_counts(source, own, counted_runs.FLOPS, 10**15, name)[kernel]
        for (cc, stage), tally in tallies.items():
            table = featlog.extract(source, sets="cost", flags=own, cc=cc, stage=stage, jobs=1)
            (row,) = (row for row in table.to_arrow().to_pylist() if row["function"] == kernel)
            right = row["cost_degree"] == degree, row["exact_flops"] == flops
            tally.update(degrees=right[0], equal=right[1], empty=row["exact_flops"] is None)
            if not all(right):
                print(f"{kernel}, {cc}, {stage}: degree {row['cost_degree']} for {degree},", end="")
                print(f" {row['exact_flops']} flops for {flops:.0f}", flush=True)
    for (cc, stage), tally in tallies.items():
        print(f"{cc}, {stage}: of {len(sources)} kernels, {dict(tally)}")


def function_text(file: str, line: int) -> bytes:
    """Gives the source from a function's line to the brace that closes its body."""
    text = b"".join(Path(file).read_bytes().splitlines(keepends=True)[line - 1 :])
    depth = 0
    for brace in re.finditer(rb"[{}]", text):
        depth += 1 if brace[0] == b"{" else -1
        if depth == 0:
            return text[: brace.end()]
    return text


def ranking(benchmarks: Path) -> None:
    flags = ["-w", "-std=gnu99", "-DSMALL_PROBLEM_SIZE"]
    runs = {}
    for source in sorted(benchmarks.rglob("*.c")):
        name = "-".join(source.relative_to(benchmarks).with_suffix("").parts)
        if not name.startswith("Polybench"):
            runs[source] = kept_counts(source, flags, counted_runs.INSTRUCTIONS, 2 * 10**9, name)
    sources = [source for source, counts in runs.items() if counts]
    cost, milepost = (
        featlog.extract(sources, sets=name, flags=flags, jobs=1) for name in ("cost", "milepost")
    )
    assert cost.keys == milepost.keys
    rows = cost.to_arrow().to_pylist()
    counts = [runs.get(Path(row["file"]).resolve(), {}).get(row["function"]) for row in rows]
    ran = [number for number, count in enumerate(counts) if count]
    truth = np.log([counts[number] or 1 for number in ran])
    programs = [rows[number]["file"] for number in ran]
    print(f"{len(ran)} functions of {len(set(programs))} programs")

    def report(name: str, predicted: NDArray[np.float64]) -> None:
        print(f"{name:<40}Spearman {spearmanr(predicted, truth).statistic:.3f}")

    texts = [function_text(rows[number]["file"], rows[number]["line"]) for number in ran]
    for name, vectors in {
        "cost": np.log1p(np.nan_to_num(cost.to_numpy()[ran], nan=-0.5)),
        "milepost": milepost.to_numpy()[ran],
        "tokens": tokens(texts).toarray(),
    }.items():
        forest = RandomForestRegressor(200, max_features=0.33, random_state=0)
        report(name, cross_val_predict(forest, vectors, truth, groups=programs, cv=GroupKFold(10)))
    estimates = np.array([rows[number]["approximate_instructions"] or 0 for number in ran])
    report("approximate_instructions, with no model", estimates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["polybench", "ranking"])
    parser.add_argument("suite", type=Path, help="a copy of llvm/llvm-test-suite")
    parser.add_argument("--size", default="MEDIUM", help="PolyBench's data set")
    options = parser.parse_args()
    warnings.simplefilter("ignore", featlog.FeatlogWarning)
    KEPT.mkdir(parents=True, exist_ok=True)
    benchmarks = options.suite.resolve() / "SingleSource" / "Benchmarks"
    if options.step == "polybench":
        polybench(benchmarks, options.size)
    else:
        ranking(benchmarks)


if __name__ == "__main__":
    main()
